"""Fit a calibrator for a reader, from labelled files or the public sets."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from goldless.errors import InputError
from goldless.io.storage import write_files
from goldless.progress import tell
from goldless.qa.data import datasets
from goldless.qa.data.examples import Example, Gold
from goldless.qa.data.golds import taken_and_ignored
from goldless.qa.data.question_files import COLUMNS, golds_of, read_entries
from goldless.qa.data.squad_metrics import CRITERIA
from goldless.qa.reading.reader import Reader
from goldless.qa.trust.calibrator import SHIPPED, Calibrator
from goldless.qa.trust.graded_answers import GradedAnswers, as_they_come
from goldless.qa.trust.two_readers import CHECKED, Readings, grade_readings
from goldless.tools.answers.panel import as_trained, named_checker
from goldless.tools.outcomes import columns_line

MIN_QUESTIONS = 30
PUBLIC, PER_PUBLIC_SET = list(datasets.TITLES), 500  # as the shipped calibrator had them


def calibrate(
    files: Sequence[str],
    out: Path,
    model: str | None,
    columns: Mapping[str, str],
    checker: str | None = None,
) -> str:
    """Write the calibrator to `out`, and describe it. Each file counts as one data set."""
    if out.is_dir() or (
        out.exists() and not out.read_bytes().startswith(b'{"goldless_calibrator"')
    ):
        raise InputError(f"{out} exists and is not a calibrator. Name a new file with --out.")
    data_sets = {name: _labelled(name, columns) for name in files} or {
        name: _public(name) for name in PUBLIC
    }
    everything = [example for examples in data_sets.values() for example in examples]
    if len(everything) < MIN_QUESTIONS or len({example.group for example in everything}) < 2:
        raise InputError(
            f"A calibrator needs at least {MIN_QUESTIONS} labelled questions, on two or more "
            f"contexts, and there are {len(everything)}. Several hundred are better."
        )
    shipped = Calibrator.load(SHIPPED)
    reader = as_trained(Reader(model or shipped.reader["name"]))
    second = named_checker(checker, shipped.checker["name"])
    tell(f"Reading {len(everything):,} questions.")
    parts = [
        grade_readings(
            Readings.of(reader, second, [example.question for example in examples]),
            examples,
            data_set=name,
            family=datasets.FAMILIES.get(name, name),
        )
        for name, examples in data_sets.items()
    ]
    data, given = (GradedAnswers.stack(list(own)) for own in zip(*parts, strict=True))
    if data.truth["overlap"].nunique() < 2:
        kind = "right" if data.truth["overlap"].all() else "wrong"
        raise InputError(
            f"The reader gets every question {kind}, so there is nothing to learn. Add other "
            "questions."
        )
    calibrator = Calibrator.fit(reader, data)
    if second:
        calibrator = calibrator.with_checker(second, data, given)
    write_files({out: calibrator.to_json()})
    lines = [
        f"Wrote {out}, for {reader.version.name}, from {len(everything):,} questions. "
        f"{calibrator.trained_on['unanswerable']:,} of them have no answer."
    ]
    for criterion in CRITERIA:
        errors = (calibrator.judges.get(CHECKED) or calibrator).errors[criterion]
        lines.append(
            f"{criterion}: {data.truth[criterion].mean():.1%} are right. On left-out data, the "
            f"estimate was off by up to {100 * max(map(abs, errors.values())):.1f} points."
        )
    return "\n".join(lines)


def _labelled(file: str, columns: Mapping[str, str]) -> list[Example]:
    roles = COLUMNS.choosing(columns)
    entries = read_entries(file, roles)
    asked, says_so = [entry.asked for entry in entries], "is_impossible" in roles.headings_by_role
    golds = [entry.golds for entry in entries] if says_so else golds_of(entries)
    gold, ignored = taken_and_ignored(roles)
    taken = {role: roles.headings_by_role[role] for role in roles.required} | gold
    tell(f"{file}: {columns_line(taken)}" + f" Not taken as gold: {ignored[:5]}." * bool(ignored))
    examples = [
        Example(row.id, row.question.context, "all", row.question, Gold(texts, 0, 0))
        for row, texts in zip(asked, golds, strict=True)
        if texts is not None and not row.note
    ]
    if not examples:
        raise InputError(
            f"{file} has no gold answers. Add a column 'answers', or name it with --column "
            "answers=NAME."
        )
    if left := len(asked) - len(examples):
        tell(
            f"{file}: {left:,} rows lack a question, a context or a gold answer, and are left out."
        )
    return examples


def _public(name: str) -> list[Example]:
    return [example for half in as_they_come(name, PER_PUBLIC_SET).values() for example in half]
