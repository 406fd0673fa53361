"""`goldless label`: mark a folder's sheet in the terminal, and bring its results up to date."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from goldless.errors import InputError
from goldless.io.files import read_json
from goldless.io.output_folder import REPORT, Folder, tool_of
from goldless.marks import sheets, terminal
from goldless.marks.cards import printable
from goldless.marks.sheets import KEPT, UNNAMED
from goldless.marks.store import Store
from goldless.search.evaluation.pooling import Pair
from goldless.tools.answers import marking as answers
from goldless.tools.corpus import estimate, write
from goldless.tools.corpus import marking as results
from goldless.tools.corpus.query_log import QueryLog
from goldless.tools.outcomes import AnswerAssessment, SearchComparison
from goldless.tools.report import write_report


def label(folder: str | Path, marker: str = UNNAMED) -> str:
    """Ask `marker` about each unmarked row, and return what the marks show."""
    marker = sheets.as_name(marker)
    if not marker:
        raise InputError("--marker needs a name.")
    tool = tool_of(folder)
    if tool == "qa":
        return label_answers(folder, marker)
    if tool == "search":
        return label_search(folder, marker)
    raise InputError(f"{folder} holds no results of goldless qa or search.")


def label_answers(folder: str | Path, marker: str = UNNAMED) -> str:
    """Mark to_label.csv, then run `goldless qa` again as it was called, with those marks."""
    out = Folder(folder, "qa")
    summary = out.summary()
    options, sheet = _options_of_qa(out.path), out.path / answers.LAYOUT.file
    seed = options["seed"] if options else 0
    default_rubric = answers.default_rubric(summary["criterion"], "documents" in summary)
    rubric = summary.get("rubric", default_rubric)
    with out.held([]):
        items = _answers_in(out)
        was_edited, before = out.is_edited(sheet.name), Store(out, items, seed=seed).tally.marks
        store = terminal.mark(out, items, marker, rubric, seed)
        page = store.page(store.asked, answers.TITLE, rubric)
        out.write(store.files(store.asked) | page, add=True)

    marks = store.tally.marks
    marked = len(store.asked) - len(store.unmarked(store.asked))
    saved = f"\n{marked} of {len(store.asked)} answers are marked in {sheet}."
    are_all_used = len(marks) == summary["labels"] and not summary.get("marks_not_given")
    if marks == before and are_all_used and not (was_edited and marks):
        return saved
    if options is None:
        return f"{saved} To use them, run goldless qa as before, with --labels {sheet}."
    print(saved, flush=True)
    from goldless.tools.answers.assess import assess_answers  # only now: it loads torch

    return f"\n{assess_answers(out=out.path, labels=sheet if marks else None, **options)}"


def _answers_in(out: Folder) -> answers.AnswerItems:
    """The questions' file may be gone, so the answers to mark are read from the sheet itself."""
    sheet = out.path / answers.LAYOUT.file
    if not sheet.is_file():
        raise InputError(
            f"{sheet} is gone. Run goldless qa again, which restores it and its marks."
        )
    rows = sheets.read_stored(sheet, answers.LAYOUT, strictly=True)
    checks = {row.check for row in rows}
    kept = sheets.read_stored(out.path / KEPT, answers.LAYOUT)
    rows += [row for row in kept if row.check not in checks]
    rows = [row for row in rows if row.cells["question"] and not row.set_aside]
    if not rows:
        raise InputError(f"{sheet} has no answers to mark. Delete it, and run goldless qa again.")
    return answers.AnswerItems.of_sheet(rows, AnswerAssessment.load(out.path).table)


def _options_of_qa(folder: Path) -> dict[str, Any] | None:
    """How `goldless qa` was called. Release 0.1 did not say, nor does a call with a DataFrame."""
    path = folder / answers.OPTIONS
    if not path.is_file():
        return None
    record = read_json(path)
    if not isinstance(record, dict) or record.get("format") != answers.OPTIONS_FORMAT:
        raise InputError(f"{path} has an unknown format. Upgrade goldless.")
    if record["marks_elsewhere"]:  # release 0.2 did not copy every mark into the folder
        raise InputError(
            f"These results rest on marks that are not in {folder / answers.LAYOUT.file}. Copy "
            "them in first: run goldless qa again with the same --labels."
        )
    return record["options"]


def label_search(folder: str | Path, marker: str = UNNAMED) -> str:
    """Mark to_judge.csv in rounds, each drawn from the marks so far. Nothing is searched again."""
    out, before = Folder(folder, "search"), SearchComparison.load(folder)
    rubric = before.summary.get("rubric", results.DEFAULT_RUBRIC)
    with out.held([]):
        log = QueryLog.load(out.path)

        def next_round(store: Store[Pair]) -> dict[Pair, str]:
            summary = estimate.by_marks(before, log, store.tally).summary
            click.echo(printable(f"\n{summary['verdict']}\n{summary['next_step']}"))
            return results.next_round(log, store.tally)

        items, seed = results.ResultItems(log), before.summary["seed"]
        store = terminal.mark(out, items, marker, rubric, seed, next_round)
        asked = store.asked
        if not store.unmarked(asked):
            asked = asked | results.next_round(log, store.tally)
        out.write(results.files(store, asked, None, rubric), add=True)

        saved = f"\n{len(store.tally.marks)} pairs are marked in {out.path / results.LAYOUT.file}."
        result = estimate.by_marks(before, log, store.tally)
        if result.summary == before.summary:
            return saved
        verdict_on = store.tally.verdicts.get
        result = replace(result, differences=write.differences(log, result.summary, verdict_on))
        out.write(write.results(result), add=True)
        if (out.path / REPORT[0]).exists():
            write_report(out, "your_corpus")
    return f"{saved}\n\n{result}"
