"""`goldless compare` on two folders of `goldless search`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.judges.scores import rescaled
from goldless.qa.trust import changes
from goldless.qa.trust.with_labels import AccuracyEstimate
from goldless.search.evaluation.leaderboard import CUT
from goldless.search.evaluation.pooling import discount
from goldless.tools.change_table import BETTER, COLUMNS, UNCLEAR, WORSE, ResultsChange, verdict_of
from goldless.tools.corpus.estimate import GENERATED, JUDGMENTS, LOG
from goldless.tools.corpus.query_log import QueryLog
from goldless.tools.outcomes import SearchComparison

_SAME_OPTIONS = {"top": CUT, "passages": False, "by_frequency": False}  # with their defaults
_VERDICTS = {
    WORSE: "The new results are worse",
    BETTER: "The new results are better",
    UNCLEAR: "Nothing shows that the new results are worse",
}
_IN_ONE_RUN = "To compare two versions, give both to one goldless search, as --run or --engine."


def compare_searches(old_folder: Path, new_folder: Path) -> ResultsChange:
    """The old leader is set beside the same system in the new results, or else the new leader.

    With no marks, the estimate on a log is too rough to show a change. A judge's own scores are
    then compared, or failing a judge, those on the generated queries.
    """
    old, new = SearchComparison.load(old_folder), SearchComparison.load(new_folder)
    for option, default in _SAME_OPTIONS.items():
        if old.summary.get(option, default) != new.summary.get(option, default):
            flag = option.replace("_", "-")
            raise InputError(f"The two folders do not compare. Run both with the same --{flag}.")
    bases = {old.summary["basis"], new.summary["basis"]}
    notes = [
        f"Figures are nDCG@{new.top} out of 100. They compare only if the two sets of queries are "
        "alike."
    ]
    if bases == {LOG} and (old.summary["judges"] or new.summary["judges"]):
        return _by_judges(QueryLog.load(old_folder), QueryLog.load(new_folder), _pair(old, new))
    if LOG in bases and bases <= {LOG, GENERATED}:
        old, new = _on_generated_queries(old), _on_generated_queries(new)
        notes.append("With no marks and no judge, only the generated queries are compared.")
    elif len(bases) > 1:
        raise InputError(
            f"One folder's scores rest on {old.summary['basis']} and the other's on "
            f"{new.summary['basis']}, so they do not compare. Run both with the same options."
        )
    elif bases == {JUDGMENTS} and set(old.table["system"]) != set(new.table["system"]):
        raise InputError(
            "The two folders have other systems. A score from marks counts only what some system "
            f"found, so it falls when a good rival joins. {_IN_ONE_RUN}"
        )

    names = _pair(old, new)
    before, after = (
        AccuracyEstimate(*result.deciding.set_index("system").loc[name, ["ndcg", "low", "high"]])
        for result, name in zip((old, new), names, strict=True)
    )
    change = changes.in_estimates(before, after)
    verdict, basis = verdict_of(change), new.summary["basis"]
    row = (_label(names), basis, before.accuracy, after.accuracy, *change, False, verdict)
    table = pd.DataFrame([row], columns=COLUMNS)
    return ResultsChange(table, verdict == WORSE, f"{_VERDICTS[verdict]}.", notes)


def _pair(old: SearchComparison, new: SearchComparison) -> tuple[str, str]:
    leader, rivals = old.deciding["system"].iloc[0], list(new.deciding["system"])
    return leader, leader if leader in rivals else rivals[0]


def _label(names: tuple[str, str]) -> str:
    return " to ".join(dict.fromkeys(names))


def _on_generated_queries(result: SearchComparison) -> SearchComparison:
    if set(result.summary["ranking"]) != set(result.table["system"]):
        raise InputError(
            "With no marks and no judge, nothing shows how well your own systems did on the log. "
            f"Add --judge, or mark both folders. {_IN_ONE_RUN}"
        )
    return replace(result, summary=result.summary | {"basis": GENERATED})


def _by_judges(old: QueryLog, new: QueryLog, names: tuple[str, str]) -> ResultsChange:
    """The judges' tests share one risk of a false alarm, by Bonferroni's rule."""
    judges = [name for name in new.judges if name in old.judges]
    if not judges:
        raise InputError("The two folders have no judge in common. Run both with the same --judge.")
    rows: list[tuple[Any, ...]] = []
    for judge in judges:
        ends = [*old.judges[judge].scale, *new.judges[judge].scale]
        before, after = (
            _by_query(log, name, judge, (min(ends), max(ends)))
            for log, name in zip((old, new), names, strict=True)
        )
        is_paired = set(before.index) == set(after.index)
        if is_paired:
            after = after[before.index]
        change = changes.in_scores(
            before.to_numpy(), after.to_numpy(), is_paired, 0.05 / len(judges)
        )
        verdict = verdict_of(change) if changes.is_clear(change) else UNCLEAR
        rows.append(
            (_label(names), judge, before.mean(), after.mean(), *change, is_paired, verdict)
        )
    table = pd.DataFrame(rows, columns=COLUMNS)
    is_worse = bool(table["verdict"].eq(WORSE).any())
    said = (
        f"{_VERDICTS[WORSE if is_worse else UNCLEAR]}, in a judge's opinion. No marks confirm it."
    )
    note = "Figures are the judge's mean score out of 100, with the first results counting most."
    return ResultsChange(table, is_worse, said, [note])


def _by_query(log: QueryLog, system: str, judge: str, scale: tuple[float, float]) -> pd.Series:
    """A system's DCG by the judge's scores, over the most that it could be, by each query's text.

    Unlike nDCG on a pool, that does not depend on what other systems found. A missing verdict
    counts as the judge's mean.
    """
    low, high = log.judges[judge].scale
    scores = rescaled(low + (high - low) * log.judges[judge].array, scale)
    scores = np.nan_to_num(scores, nan=np.nanmean(scores))
    dcg = log.pool.by_query(log.pool.discounts[:, log.pool.systems.index(system)] * scores)
    most = discount(np.arange(1, log.top + 1), log.top).sum()
    return pd.Series(dcg / most, [text.casefold() for text in log.queries.values()])
