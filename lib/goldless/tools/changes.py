"""`goldless compare` on two folders of one tool: are the new results worse than the old?

This file compares answers. `corpus/changes.py` compares searches.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.io.output_folder import tool_of
from goldless.judges.scores import JUDGE, rescaled, scale_of
from goldless.qa.trust import changes, prose
from goldless.qa.trust.changes import Change
from goldless.qa.trust.with_labels import AccuracyEstimate
from goldless.stats import paired_difference
from goldless.tools.answers.names import ANSWERING, BUILT_IN, MARKS, READERS
from goldless.tools.change_table import BETTER, COLUMNS, UNCLEAR, WORSE, ResultsChange, verdict_of
from goldless.tools.corpus.changes import compare_searches
from goldless.tools.outcomes import AnswerAssessment

MOST = 0.8  # of each side's rows must pair for a paired test
SMALL_DROP = 0.05  # marks that rule out a larger one overrule the judges
ANSWERING_ALPHA = 0.001  # so small that it hardly adds to the false alarms


def compare_results(old: str | Path, new: str | Path) -> ResultsChange:
    """Compare two folders that `goldless qa` wrote, or two that `goldless search` did."""
    tools = {tool_of(old), tool_of(new)}
    if tools == {"qa"}:
        return _compare_answers(AnswerAssessment.load(old), AnswerAssessment.load(new))
    if tools == {"search"}:
        return compare_searches(Path(old).expanduser(), Path(new).expanduser())
    old_kind, new_kind = (
        f"the results of goldless {tool}" if (tool := tool_of(folder)) else "no tool's results"
        for folder in (old, new)
    )
    raise InputError(f"{old} holds {old_kind}, and {new} {new_kind}. Give two of one kind.")


@dataclass(frozen=True)
class _Batch:
    """One system's part of a folder: its section of the summary, and its answered rows."""

    name: str
    summary: dict[str, Any]
    rows: pd.DataFrame
    has_marks: bool
    has_plain_sample: bool  # whether its marks are a plain random sample, with no strata
    gives_answer: np.ndarray  # for every question: 0 if its answer is missing or a refusal

    def scores(self, judge: str) -> pd.Series:
        """On the judge's own scale, which the two batches may not have been taken to share."""
        if judge in BUILT_IN:  # they share out the answers, and count as one
            return self.rows.filter([JUDGE + name for name in BUILT_IN]).max(axis=1).dropna()
        entries = [entry for entry in self.summary.get("judges", []) if entry["name"] == judge]
        low, high = entries[0]["scale"] if entries else (0, 1)
        return low + (high - low) * self.rows[JUDGE + judge].dropna()

    @property
    def judges(self) -> list[str]:
        columns = [column for column in self.rows if column.startswith(JUDGE)]
        counts = self.rows[columns].count().sort_values(ascending=False, kind="stable")
        return [column.removeprefix(JUDGE) for column in counts.index[counts > 0]]


def _shared_judges(old: _Batch, new: _Batch) -> list[str]:
    """The built-in judges go under the name of the one that scored most of the new answers."""
    shared = [judge for judge in new.judges if judge in old.judges]
    built_in = [judge for judge in shared if judge in BUILT_IN]
    return built_in[:1] + [judge for judge in shared if judge not in BUILT_IN]


def _batches(result: AnswerAssessment) -> dict[str, _Batch]:
    summary, table = result.summary, result.table
    if not any(column.startswith(JUDGE) for column in table):
        table = table.assign(**{JUDGE + READERS: table["p_correct"]})
    batches = {}
    for section in summary.get("systems", [summary]):
        name = section.get("name", summary.get("system", ""))
        rows = table[table["system"] == name] if "system" in table else table
        has_marks = summary["method"].startswith("prediction-powered") and "waiting" not in section
        is_plain = has_marks and "mark" in rows and "systems" not in summary
        is_judged = rows["note"] == ""
        declines = rows["answer"].fillna("").map(lambda answer: prose.is_no_answer(answer, ""))
        gives_answer = (is_judged & ~declines).to_numpy(float)
        batches[name] = _Batch(name, section, rows[is_judged], has_marks, is_plain, gives_answer)
    return batches


def _compare_answers(old: AnswerAssessment, new: AnswerAssessment) -> ResultsChange:
    """Systems of one name are compared, or failing any, the two leaders.

    The marks decide where they show a change, or rule out all but a small drop. Otherwise a judge's
    drop does. The judges' tests share one risk of a false alarm, by Bonferroni's rule. A judge may
    not see that answers are missing or decline, so a clear rise in those counts too.
    """
    olds, news = _batches(old), _batches(new)
    pairs = [(olds[name], news[name]) for name in news if name in olds]
    pairs = pairs or [(olds[old.summary.get("system", "")], news[new.summary.get("system", "")])]
    tests = sum(len(_shared_judges(*pair)) for pair in pairs)
    rows = []
    for before, after in pairs:
        name = after.name if before.name == after.name else f"{before.name} to {after.name}"
        if before.has_marks and after.has_marks:
            rows.append((name, MARKS, *_by_marks(before, after)))
        for judge in _shared_judges(before, after):
            rows.append((name, judge, *_by_judge(judge, before, after, 0.05 / tests)))
        shares = before.gives_answer, after.gives_answer
        change = changes.in_scores(*shares, False, ANSWERING_ALPHA)
        if changes.is_clear(change) and change.high < 0:
            rows.append((name, ANSWERING, *map(np.mean, shares), *change, False, WORSE))
    if not rows:
        raise InputError(
            "The two folders have no judge in common, and they do not both have marks. Run both "
            "with the same options, or mark both."
        )
    table = pd.DataFrame(rows, columns=COLUMNS)
    is_worse, verdict = _conclusion(table)
    notes = _notes_on_answers(old, new, table)
    notes += [note for pair in pairs for note in _on_missing_verdicts(*pair)]
    return ResultsChange(table, is_worse, verdict, notes)


def _conclusion(table: pd.DataFrame) -> tuple[bool, str]:
    """Whether the new answers are worse, and the sentence that says why."""
    by_marks = table[table["evidence"] == MARKS]
    is_settled = by_marks["verdict"].ne(UNCLEAR) | by_marks["low"].ge(-SMALL_DROP)
    is_open = ~table["system"].isin(by_marks.loc[is_settled, "system"])
    other_evidence = table[table["evidence"].ne(MARKS) & is_open]
    if by_marks["verdict"].eq(WORSE).any():
        return True, "The new answers are worse, by the marks."
    if other_evidence["evidence"].eq(ANSWERING).any():
        return True, "The new answers are worse: more of them are missing, or decline."
    if other_evidence["verdict"].eq(WORSE).any():
        return True, "The new answers are worse, in a judge's opinion. No marks confirm it."
    if by_marks["verdict"].eq(BETTER).any():
        return False, "The new answers are better, by the marks."
    return False, "Nothing shows that the new answers are worse."


def _by_marks(old: _Batch, new: _Batch) -> tuple[Any, ...]:
    if old.has_plain_sample and new.has_plain_sample and not _lost_marks(old, new):
        pairs = _paired(old, new, old.rows["mark"].dropna(), new.rows["mark"].dropna())
        if pairs is not None:
            change = Change(*paired_difference(pairs["new"], pairs["old"]))
            return pairs["old"].mean(), pairs["new"].mean(), *change, True, verdict_of(change)
    before, after = (
        changes.beyond_the_batch(
            AccuracyEstimate(batch.summary["estimated_accuracy"], *batch.summary["interval"]),
            len(batch.rows),
        )
        for batch in (old, new)
    )
    change = changes.in_estimates(before, after)
    return before.accuracy, after.accuracy, *change, False, verdict_of(change)


def _lost_marks(old: _Batch, new: _Batch) -> bool:
    """Whether a changed answer has a mark on one side only, as when old marks are given again.

    The pairs that remain would then hide the change.
    """
    both = pd.merge(old.rows, new.rows, on=_keys(old, new), suffixes=("", " now"))
    is_half_marked = both["mark"].isna() != both["mark now"].isna()
    return bool((is_half_marked & both["answer"].ne(both["answer now"])).any())


def _by_judge(judge: str, old: _Batch, new: _Batch, alpha: float) -> tuple[Any, ...]:
    before, after = old.scores(judge), new.scores(judge)
    pairs = _paired(old, new, before, after)
    if pairs is not None:
        before, after = pairs["old"], pairs["new"]
    scale = scale_of([*before, *after])
    before, after = (rescaled(scores.to_numpy(float), scale) for scores in (before, after))
    change = changes.in_scores(before, after, pairs is not None, alpha)
    verdict = verdict_of(change) if changes.is_clear(change) else UNCLEAR
    return before.mean(), after.mean(), *change, pairs is not None, verdict


def _paired(old: _Batch, new: _Batch, before: pd.Series, after: pd.Series) -> pd.DataFrame | None:
    """The `old` and `new` values of each question, if most of the questions are the same."""
    keys = _keys(old, new)
    pairs = pd.merge(
        old.rows.loc[before.index, keys].assign(old=before),
        new.rows.loc[after.index, keys].assign(new=after),
    )
    return pairs if len(pairs) >= max(MOST * max(len(before), len(after)), 1) else None


def _keys(old: _Batch, new: _Batch) -> list[str]:
    """A question is known by its text, and by its id too where several have one text."""
    has_repeats = any(batch.rows["question"].duplicated().any() for batch in (old, new))
    return ["id", "question"] if has_repeats else ["question"]


def _on_missing_verdicts(old: _Batch, new: _Batch) -> list[str]:
    shared, unshared = _shared_judges(old, new), set(old.judges) ^ set(new.judges)
    if set(shared) & set(BUILT_IN):  # they were compared as one
        unshared -= set(BUILT_IN)
    notes = [
        f"The judge {judge} is not compared, since only one batch has its scores."
        for judge in sorted(unshared)
    ]
    for judge in shared:
        missing = [len(batch.rows) - len(batch.scores(judge)) for batch in (old, new)]
        if any(missing):
            notes.append(
                f"The judge {judge} has no verdict on {missing[0]:,} old and {missing[1]:,} new "
                "answers, which its figures leave out."
            )
    return notes


def _notes_on_answers(
    old: AnswerAssessment, new: AnswerAssessment, table: pd.DataFrame
) -> list[str]:
    notes = [
        "Figures are out of 100: the share right for marks, and the mean score for a judge. A drop "
        "as large as the one under low is not ruled out."
    ]
    if not table["evidence"].eq(MARKS).any():
        notes.append(
            "A judge's score also moves with a system's length and style, and misses some faults. "
            "Marks on both batches settle it."
        )
    for key in ("rubric", "criterion", "model", "checker", "entailment"):
        if key in old.summary and key in new.summary and old.summary[key] != new.summary[key]:
            notes.append(f"The two runs differ in their {key}, which may explain a change.")
    return notes
