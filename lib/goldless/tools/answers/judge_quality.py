"""What the marks make of the judges: one score from all of them, and how good each one was."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from goldless.judges.scores import JUDGE, PASS_MARK
from goldless.qa.trust import combining
from goldless.stats import proportion
from goldless.tools.answers import estimate
from goldless.tools.answers.draw import Sample
from goldless.tools.answers.names import BUILT_IN, READERS
from goldless.tools.answers.scoring import Scored, scores_of

BACKWARDS = 0.35  # an AUROC below this, on enough marks, suggests that a low score means good
MIN_OF_EACH = 5  # marks of yes and of no, for an AUROC
MANY_REFUSALS = 0.05


def learn_from_marks(scored: Scored, sample: Sample) -> None:
    """Add the column `combined`, which the estimates use, and have `p_correct` follow the marks.

    The readers alone are left as they are: their `p_correct` has a calibrator of its own.
    """
    table = scored.answers.table
    answered = table[table["note"] == ""]
    known = sample.known[~table.loc[sample.known.index, "system"].isin(sample.waiting)]
    if list(scored.kinds) == [READERS] or len(known) < combining.MIN_MARKS:
        return
    marks = answered.index.get_indexer(known.index), known.to_numpy(bool)
    groups = answered["system"].to_numpy(), answered["row"].to_numpy()
    combined = combining.combined(scores_of(answered), *marks, *groups)
    table.loc[answered.index, "combined"] = combined
    chances = combining.probabilities(combined, *marks, *groups)
    table.loc[answered.index, "p_correct"] = chances.round(6)


def describe(summary: dict[str, Any], scored: Scored, sample: Sample) -> None:
    """Add `judges` to the summary and to each of its systems, and what should be said of them."""
    table = scored.answers.table
    answered = table[table["note"] == ""]
    for section in [summary, *summary.get("systems", [])]:
        rows = answered[answered["system"] == section.get("name", summary.get("system", ""))]
        known = sample.known[sample.known.index.isin(rows.index)]
        if section.get("waiting"):
            known = known[:0]
        section["judges"] = [
            _on_one_judge(name, scored, rows, known)
            for name in scored.kinds
            if rows[JUDGE + name].notna().any()
        ]
        if len(known):
            section["marks_saved"] = _marks_saved(rows, known)
    summary["notes"] += scored.notes + _notes(summary, answered)


def _on_one_judge(
    name: str, scored: Scored, rows: pd.DataFrame, known: pd.Series
) -> dict[str, Any]:
    """Its `bias` is its pass rate less the marks' estimate, on the answers that it scored."""
    all_scores = rows[JUDGE + name]
    scores = all_scores.dropna()
    passes = scores >= PASS_MARK
    entry: dict[str, Any] = {"name": name, "kind": scored.kinds[name], "answers": len(scores)}
    entry |= {"pass_rate": float(passes.mean()), "scale": list(scored.scales.get(name, (0, 1)))}
    marks = known[known.index.isin(scores.index)]
    if marks.empty:
        return entry
    agreement = proportion(passes[marks.index] == marks)
    truth = estimate.with_marks(rows.loc[scores.index], marks)
    has_both = min(marks.sum(), (~marks).sum()) >= MIN_OF_EACH
    return entry | {
        "marks": len(marks),
        "agreement": float(agreement["rate"]),
        "agreement_interval": [float(agreement["low"]), float(agreement["high"])],
        "auroc": float(roc_auc_score(marks, scores[marks.index])) if has_both else None,
        "bias": entry["pass_rate"] - truth.accuracy,
        "bias_interval": [entry["pass_rate"] - end for end in (truth.high, truth.low)],
        "marks_saved": _marks_saved(rows.assign(combined=all_scores.fillna(scores.mean())), known),
    }


def _marks_saved(rows: pd.DataFrame, known: pd.Series) -> int:
    """How many more marks would give as narrow an interval with no judge.

    An interval's width falls with the root of the marks. No more can be saved than are left.
    """
    helped = estimate.with_marks(rows, known)
    alone = estimate.with_marks(rows.assign(combined=0.5), known)
    if helped.high == helped.low:
        return 0
    worth = len(known) * ((alone.high - alone.low) / (helped.high - helped.low)) ** 2
    worth = 1 / (1 / worth + (1 - len(known) / worth) / len(rows))  # the file is finite
    return int(np.clip(round(worth) - len(known), 0, len(rows) - len(known)))


def _notes(summary: dict[str, Any], answered: pd.DataFrame) -> list[str]:
    notes = [
        f"The judge {judge['name']} gives lower scores to the answers marked right. If its scores "
        "count faults, turn them round: higher must be better."
        for judge in summary["judges"]
        if judge["name"] not in BUILT_IN
        and judge.get("auroc") is not None
        and judge["auroc"] < BACKWARDS
    ]
    prose_rows = answered[answered["judged_by"].isin(set(BUILT_IN) - {READERS})]
    if len(prose_rows):
        notes.append(
            "Prose is judged by whether its passages support it. Support is not truth: the "
            "passages may be wrong, and a supported answer may miss the question."
        )
        declines = prose_rows["abstains"] & prose_rows["stated"].ne("")
        if declines.mean() >= MANY_REFUSALS:
            notes.append(
                f"{declines.sum():,} of those answers decline. Whether they pass or not, only "
                "marks or a --judge can tell whether declining was right."
            )
    return notes
