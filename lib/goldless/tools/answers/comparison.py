"""Compare several systems' answers to the same questions."""

import numpy as np
import pandas as pd

from goldless.stats import paired_difference

MARGIN = 0.05  # without marks, a smaller lead may be the judges' taste. Notebook 07b tests it
RISK = 0.05  # with marks, of naming a system that is not the best


def same_answer(table: pd.DataFrame) -> pd.Series:
    """Number the rows so that those share a number which give one question one answer."""
    plain = table["answer"].map(lambda text: " ".join(text.casefold().split()).rstrip("."))
    return table.groupby([table["row"], plain], sort=False).ngroup()


def differing(table: pd.DataFrame) -> pd.Series:
    """Mark the rows of the questions to which the systems give different answers, by `item`."""
    return table["item"].groupby(table["row"]).transform("nunique") > 1


def whole_questions(table: pd.DataFrame, known: pd.Series) -> pd.Series:
    """Keep the marks of the questions whose every answer is marked: only those are a fair draw."""
    whole = table.index.to_series().isin(known.index).groupby(table["row"]).transform("all")
    return known[whole[known.index].to_numpy(bool)]


def best_by_marks(table: pd.DataFrame, known: pd.Series, leader: str) -> str | None:
    """The leader, if it beats each rival where answers differ. Elsewhere all are equally right."""
    marks = table.assign(mark=known)[table["differs"]].pivot(
        index="row", columns="system", values="mark"
    )
    seen = marks.dropna().astype(bool)
    if seen.empty:
        return None
    alpha = min(2 * RISK / (len(seen.columns) - 1), 0.05)  # a lead is tested on one side
    for rival in seen.columns.drop(leader):
        gap, low, _ = paired_difference(seen[leader], seen[rival], alpha)
        if (gap if len(seen) == len(marks) else low) <= 0:
            return None
    return leader


def best_without_marks(table: pd.DataFrame, leader: str) -> str | None:
    """The leader, if its mean `p_correct` passes each rival's by `MARGIN` and by chance's share."""
    p = table.pivot(index="row", columns="system", values="p_correct")
    gaps = p.drop(columns=leader).rsub(p[leader], axis=0)
    is_clear = np.all(gaps.mean() - 1.96 * gaps.sem() > MARGIN)
    return leader if is_clear and table["checkable"].mean() > 1 - MARGIN else None
