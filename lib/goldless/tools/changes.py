"""`goldless compare` on two folders of one tool: are the new results worse than the old?"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from goldless.errors import InputError
from goldless.io.output_folder import tool_of
from goldless.judges.scores import JUDGE, rescaled, scale_of
from goldless.marks.cards import printable
from goldless.qa.trust import changes
from goldless.qa.trust.changes import Change
from goldless.qa.trust.with_labels import AccuracyEstimate
from goldless.stats import paired_difference
from goldless.tools.answers.names import READERS
from goldless.tools.outcomes import AnswerAssessment, SearchComparison

MARKS = "marks"  # the evidence that is not a judge's
MOST = 0.8  # of each side's rows must pair for a paired test, or be scored for a judge to count
COLUMNS = ["system", "evidence", "old", "new", "change", "low", "high", "paired", "verdict"]
WORSE, BETTER, UNCLEAR = "worse", "better", "no clear change"


@dataclass(frozen=True, eq=False)
class ResultsChange:
    """`table` has `COLUMNS`: a row for each system and kind of evidence, with new less old."""

    table: pd.DataFrame
    is_worse: bool
    verdict: str
    notes: list[str]

    def __str__(self) -> str:
        shown = self.table.copy()
        for column in ["old", "new", "change", "low", "high"]:
            pattern = "{:.1f}" if column in ("old", "new") else "{:+.1f}"
            shown[column] = (100 * shown[column]).map(pattern.format)
        shown["paired"] = shown["paired"].map({True: "yes", False: "no"})
        table = shown.to_string(index=False)
        return printable("\n".join([self.verdict, "", table, "", *self.notes]))


def compare_results(old: str | Path, new: str | Path) -> ResultsChange:
    """Compare two folders that `goldless qa` wrote, or two that `goldless search` did."""
    tools = {tool_of(old), tool_of(new)}
    if tools == {"qa"}:
        return _compare_answers(AnswerAssessment.load(old), AnswerAssessment.load(new))
    if tools == {"search"}:
        return _compare_search(SearchComparison.load(old), SearchComparison.load(new))
    old_kind, new_kind = (
        f"the results of goldless {tool}" if (tool := tool_of(folder)) else "no tool's results"
        for folder in (old, new)
    )
    raise InputError(f"{old} holds {old_kind}, and {new} {new_kind}. Give two of one kind.")


# goldless qa


@dataclass(frozen=True)
class _Batch:
    """One system's part of a folder: its section of the summary, and its answered rows."""

    name: str
    summary: dict[str, Any]
    rows: pd.DataFrame
    has_marks: bool
    has_plain_sample: bool  # whether its marks are a plain random sample, with no strata

    def scores(self, judge: str) -> pd.Series:
        """On the judge's own scale, which the two batches may not have been taken to share."""
        entries = [entry for entry in self.summary.get("judges", []) if entry["name"] == judge]
        low, high = entries[0]["scale"] if entries else (0, 1)
        return low + (high - low) * self.rows[JUDGE + judge].dropna()

    @property
    def judges(self) -> list[str]:
        columns = [column for column in self.rows if column.startswith(JUDGE)]
        counted = [column for column in columns if self.rows[column].notna().mean() >= MOST]
        return [column.removeprefix(JUDGE) for column in counted]


def _batches(result: AnswerAssessment) -> dict[str, _Batch]:
    summary, table = result.summary, result.table
    table = table[table["note"] == ""]
    if not any(column.startswith(JUDGE) for column in table):
        table = table.assign(**{JUDGE + READERS: table["p_correct"]})
    batches = {}
    for section in summary.get("systems", [summary]):
        name = section.get("name", summary.get("system", ""))
        rows = table[table["system"] == name] if "system" in table else table
        has_marks = summary["method"].startswith("prediction-powered") and "waiting" not in section
        is_plain = has_marks and "mark" in rows and "systems" not in summary
        batches[name] = _Batch(name, section, rows, has_marks, is_plain)
    return batches


def _compare_answers(old: AnswerAssessment, new: AnswerAssessment) -> ResultsChange:
    """Systems of one name are compared, or failing any, the two leaders.

    The marks decide where they show a change. Otherwise a judge's drop does. The judges' tests
    share one risk of a false alarm, by Bonferroni's rule.
    """
    olds, news = _batches(old), _batches(new)
    pairs = [(olds[name], news[name]) for name in news if name in olds]
    pairs = pairs or [(olds[old.summary.get("system", "")], news[new.summary.get("system", "")])]
    tests = sum(judge in before.judges for before, after in pairs for judge in after.judges)
    rows = []
    for before, after in pairs:
        name = after.name if before.name == after.name else f"{before.name} to {after.name}"
        if before.has_marks and after.has_marks:
            rows.append((name, MARKS, *_by_marks(before, after)))
        for judge in after.judges:
            if judge in before.judges:
                rows.append((name, judge, *_by_judge(judge, before, after, 0.05 / tests)))
    if not rows:
        raise InputError(
            "The two folders have no judge in common, and they do not both have marks. Run both "
            "with the same options, or mark both."
        )
    table = pd.DataFrame(rows, columns=COLUMNS)
    by_marks = table[table["evidence"] == MARKS]
    settled = by_marks.loc[by_marks["verdict"] != UNCLEAR, "system"]
    by_judges = table[table["evidence"].ne(MARKS) & ~table["system"].isin(settled)]
    is_worse = True
    if by_marks["verdict"].eq(WORSE).any():
        verdict = "The new answers are worse, by the marks."
    elif by_judges["verdict"].eq(WORSE).any():
        verdict = "The new answers are worse, in a judge's opinion. No marks confirm it."
    elif by_marks["verdict"].eq(BETTER).any():
        is_worse, verdict = False, "The new answers are better, by the marks."
    else:
        is_worse, verdict = False, "Nothing shows that the new answers are worse."
    return ResultsChange(table, is_worse, verdict, _notes_on_answers(old, new, table))


def _by_marks(old: _Batch, new: _Batch) -> tuple[Any, ...]:
    if old.has_plain_sample and new.has_plain_sample:
        pairs = _paired(old, new, old.rows["mark"].dropna(), new.rows["mark"].dropna())
        if pairs is not None:
            change = Change(*paired_difference(pairs["new"], pairs["old"]))
            return pairs["old"].mean(), pairs["new"].mean(), *change, True, _verdict(change)
    before, after = (
        changes.beyond_the_batch(
            AccuracyEstimate(batch.summary["estimated_accuracy"], *batch.summary["interval"]),
            len(batch.rows),
        )
        for batch in (old, new)
    )
    change = changes.in_estimates(before, after)
    return before.accuracy, after.accuracy, *change, False, _verdict(change)


def _by_judge(judge: str, old: _Batch, new: _Batch, alpha: float) -> tuple[Any, ...]:
    before, after = old.scores(judge), new.scores(judge)
    pairs = _paired(old, new, before, after)
    if pairs is not None:
        before, after = pairs["old"], pairs["new"]
    scale = scale_of([*before, *after])
    before, after = (rescaled(scores.to_numpy(float), scale) for scores in (before, after))
    change = changes.in_scores(before, after, pairs is not None, alpha)
    verdict = _verdict(change) if changes.is_clear(change) else UNCLEAR
    return before.mean(), after.mean(), *change, pairs is not None, verdict


def _paired(old: _Batch, new: _Batch, before: pd.Series, after: pd.Series) -> pd.DataFrame | None:
    """The `old` and `new` values of each question, if most of both batches' questions are the same.

    A question is known by its text, and by its id too where several have one text.
    """
    has_repeats = any(batch.rows["question"].duplicated().any() for batch in (old, new))
    keys = ["id", "question"] if has_repeats else ["question"]
    pairs = pd.merge(
        old.rows.loc[before.index, keys].assign(old=before),
        new.rows.loc[after.index, keys].assign(new=after),
    )
    return pairs if len(pairs) >= max(MOST * max(len(before), len(after)), 1) else None


def _verdict(change: Change) -> str:
    if change.high < 0:
        return WORSE
    return BETTER if change.low > 0 else UNCLEAR


def _notes_on_answers(
    old: AnswerAssessment, new: AnswerAssessment, table: pd.DataFrame
) -> list[str]:
    notes = [
        "Figures are out of 100: the share right for marks, and the mean score for a judge. A drop "
        "as large as the one under low is not ruled out."
    ]
    if table["evidence"].ne(MARKS).any():
        notes.append(
            "A judge's score also moves with a system's length and style, and misses some faults. "
            "Marks on both batches settle it."
        )
    for key in ("rubric", "criterion", "model", "checker", "entailment"):
        if key in old.summary and key in new.summary and old.summary[key] != new.summary[key]:
            notes.append(f"The two runs differ in their {key}, which may explain a change.")
    return notes


# goldless search


def _compare_search(old: SearchComparison, new: SearchComparison) -> ResultsChange:
    """The old leader is set beside the same system in the new results, or else the new leader."""
    basis = new.summary["basis"]
    if old.summary["basis"] != basis:
        raise InputError(
            f"One folder's scores rest on {old.summary['basis']} and the other's on {basis}, so "
            "they do not compare. Run both with the same options."
        )
    before, rivals = old.deciding.iloc[0], new.deciding
    namesakes = rivals[rivals["system"] == before["system"]]
    after = (namesakes if len(namesakes) else rivals).iloc[0]
    name = after["system"] if len(namesakes) else f"{before['system']} to {after['system']}"
    estimates = [AccuracyEstimate(*row[["ndcg", "low", "high"]]) for row in (before, after)]
    change = changes.in_estimates(*estimates)
    row = (name, basis, before["ndcg"], after["ndcg"], *change, False, _verdict(change))
    verdicts = {
        WORSE: "The new results are worse.",
        BETTER: "The new results are better.",
        UNCLEAR: "Nothing shows that the new results are worse.",
    }
    note = "Figures are nDCG@10 out of 100. They compare only if the two sets of queries are alike."
    table = pd.DataFrame([row], columns=COLUMNS)
    return ResultsChange(table, row[-1] == WORSE, verdicts[row[-1]], [note])
