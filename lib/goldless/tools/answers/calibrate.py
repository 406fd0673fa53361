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
from goldless.tools.answers.judge import as_trained, named_checker
from goldless.tools.outcomes import columns_line

MIN_QUESTIONS = 30
PUBLIC = list(datasets.TITLES)  # the data sets to learn from when no file is named
PER_PUBLIC_SET = 500  # questions, as the shipped calibrator had them


def calibrate(
    files: Sequence[str],
    out: Path,
    model: str | None,
    columns: Mapping[str, str],
    checker: str | None = None,
) -> str:
    """Fit a calibrator for the reader `model`, write it to `out`, and return a description of it.

    Each of `files` is one data set of questions with gold answers. With none, `PUBLIC` is used.
    """
    if out.exists() and not _is_calibrator(out):
        raise InputError(f"{out} exists and is not a calibrator. Name a new file with --out.")
    if files:
        data_sets = {file: _labelled_examples(file, columns) for file in files}
    else:
        data_sets = {name: _public_examples(name) for name in PUBLIC}
    all_examples = [example for examples in data_sets.values() for example in examples]
    count = len(all_examples)
    if count < MIN_QUESTIONS or len({example.group for example in all_examples}) < 2:
        raise InputError(
            f"A calibrator needs at least {MIN_QUESTIONS} labelled questions, on two or more "
            f"contexts, and there are {count}. Several hundred are better."
        )

    shipped = Calibrator.load(SHIPPED)
    reader = as_trained(Reader(model or shipped.reader["name"]))
    second_reader = named_checker(checker, shipped.checker["name"])
    tell(f"Reading {count:,} questions.")
    graded, stand_ins = _read_and_grade(reader, second_reader, data_sets)
    if graded.truth["overlap"].nunique() < 2:
        outcome = "right" if graded.truth["overlap"].all() else "wrong"
        raise InputError(
            f"The reader gets every question {outcome}, so there is nothing to learn. Add other "
            "questions."
        )
    calibrator = Calibrator.fit(reader, graded)
    if second_reader:
        calibrator = calibrator.with_checker(second_reader, graded, stand_ins)
    write_files({out: calibrator.to_json()})

    lines = [
        f"Wrote {out}, for {reader.version.name}, from {count:,} questions. "
        f"{calibrator.trained_on['unanswerable']:,} of them have no answer."
    ]
    for criterion in CRITERIA:
        errors = (calibrator.judges.get(CHECKED) or calibrator).errors[criterion]
        worst_error = max(abs(error) for error in errors.values())
        lines.append(
            f"{criterion}: {graded.truth[criterion].mean():.1%} are right. On left-out data, the "
            f"estimate was off by up to {100 * worst_error:.1f} points."
        )
    return "\n".join(lines)


def _is_calibrator(path: Path) -> bool:
    return not path.is_dir() and path.read_bytes().startswith(b'{"goldless_calibrator"')


def _read_and_grade(
    reader: Reader, checker: Reader | None, data_sets: dict[str, list[Example]]
) -> tuple[GradedAnswers, GradedAnswers]:
    """The reader's graded answers on all the data sets, and stand-ins for other systems'."""
    graded_parts, stand_in_parts = [], []
    for name, examples in data_sets.items():
        readings = Readings.of(reader, checker, [example.question for example in examples])
        family = datasets.FAMILIES.get(name, name)
        graded, stand_ins = grade_readings(readings, examples, data_set=name, family=family)
        graded_parts.append(graded)
        stand_in_parts.append(stand_ins)
    return GradedAnswers.stack(graded_parts), GradedAnswers.stack(stand_in_parts)


def _labelled_examples(file: str, columns: Mapping[str, str]) -> list[Example]:
    """The file's rows that have a question, a context and gold. The user is told what was read."""
    roles = COLUMNS.choosing(columns)
    entries = read_entries(file, roles)
    asked = [entry.asked for entry in entries]
    if "is_impossible" in roles.headings_by_role:  # the file itself says which have no answer
        golds = [entry.golds for entry in entries]
    else:
        golds = golds_of(entries)
    gold_columns, ignored_columns = taken_and_ignored(roles)
    used_columns = {role: roles.headings_by_role[role] for role in roles.required} | gold_columns
    message = f"{file}: {columns_line(used_columns)}"
    if ignored_columns:
        message += f" Not taken as gold: {ignored_columns[:5]}."
    tell(message)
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


def _public_examples(name: str) -> list[Example]:
    return [example for half in as_they_come(name, PER_PUBLIC_SET).values() for example in half]
