"""The systems that are worth marking, when there are only generated queries."""

import math
from collections.abc import Iterable

import pandas as pd

NAME, LEADER = "the shortlist", "the leader alone"


def of(scores: pd.Series, share: float) -> list[str]:
    """That share of the systems, rounded up, best first."""
    ordered = scores.sort_values(ascending=False, kind="stable")
    return list(ordered.index[: math.ceil(share * len(scores) - 1e-9)])


def share_needed(pairs: Iterable[tuple[pd.Series, pd.Series]]) -> float:
    """The least share that holds the best system in each pair of generated and real scores."""
    return max((of(own, 1).index(real.idxmax()) + 1) / len(own) for own, real in pairs)
