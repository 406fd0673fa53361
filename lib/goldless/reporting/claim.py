"""A claim, and the rules that turn its numbers into a verdict: the papers' and our own alike.

There are four kinds of claim, each with a function: `direction`, `threshold`, `value` and `no_gap`.
Notebook 12 sets their rules out in a table. A claim whose figure is NaN is not testable.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

REPRODUCED = "reproduced"
PARTLY = "partly"
INCONCLUSIVE = "inconclusive"
NOT_REPRODUCED = "not reproduced"
NOT_TESTABLE = "not testable here"
IN_ORDER = (REPRODUCED, PARTLY, INCONCLUSIVE, NOT_REPRODUCED, NOT_TESTABLE)

OURS = "Ours"  # the part that holds our own findings
EFFECT = 0.01  # a smaller gap, in any score that runs to 1, is no effect
CLOSE = 0.05  # how far a score may be from the paper's, which had other readers and other data
FigureWithInterval = tuple[float, float, float]  # our figure, then its interval's low and high ends
Tables = Callable[[str], Any]  # gives a run's table by name, or None


class Claim(NamedTuple):
    """A statement, with the paper's figure (or NaN), our figure and interval, and the verdict."""

    claim: str
    paper: float
    ours: float
    low: float
    high: float
    verdict: str

    def named(
        self, part: str, *key: object, others: "Mapping[str, Claim] | None" = None
    ) -> "NamedClaim":
        """File the claim under a part, such as "QA Table 1", with a key that is unique there.

        `others` are the same claim by another protocol, score or classifier.
        """
        named = NamedClaim(*self)
        named.part = part
        named.id = "/".join([part.lower().replace(" ", "-"), *map(str, key)])
        named.otherwise = "; ".join(
            f"{condition}: {other.ours:.3f}, {other.verdict}"
            for condition, other in (others or {}).items()
            if other.verdict != NOT_TESTABLE
        )
        return named


class NamedClaim(Claim):
    """A claim with its place in `claims.csv`, as `Claim.named` gives it.

    Programs know it by its `id`, which stays the same when its wording changes.
    """

    part: str  # of a paper, such as "QA Table 1", or `OURS`
    id: str
    otherwise: str  # our figure and verdict under each other condition


def untestable(text: str, paper: float = math.nan, ours: float = math.nan) -> Claim:
    """A claim that needs a model or data which the run lacks."""
    return Claim(text, paper, ours, math.nan, math.nan, NOT_TESTABLE)


def direction(
    text: str, measured: FigureWithInterval, above: bool = True, paper: float = math.nan
) -> Claim:
    """A gap is above zero, or below it.

    It is reproduced if the gap reaches `EFFECT` and its interval misses zero, but only partly if
    the whole interval is under half the paper's gap. It is not reproduced if the interval rules
    out a gap of `EFFECT`.
    """
    gap, low, high = _excess(measured, 0, above)
    if low > 0 and gap >= EFFECT:
        verdict = PARTLY if high < abs(paper) / 2 else REPRODUCED
    else:
        verdict = NOT_REPRODUCED if high < EFFECT else INCONCLUSIVE
    return _claim(text, paper, measured, verdict)


def threshold(text: str, measured: FigureWithInterval, bound: float, above: bool = True) -> Claim:
    """A score is above a stated bound, or below it. The whole interval must be on one side."""
    _, low, high = _excess(measured, bound, above)
    if low > 0:
        verdict = REPRODUCED
    elif high < 0:
        verdict = NOT_REPRODUCED
    else:
        verdict = INCONCLUSIVE
    return _claim(text, math.nan, measured, verdict)


def value(text: str, paper: float, measured: FigureWithInterval) -> Claim:
    """A score is the paper's, to within `CLOSE`."""
    return _claim(text, paper, measured, _equivalence(_excess(measured, paper), CLOSE))


def no_gap(text: str, measured: FigureWithInterval, paper: float = math.nan) -> Claim:
    """Two things do not differ by as much as `EFFECT`."""
    return _claim(text, paper, measured, _equivalence(measured, EFFECT))


def mean_of(figures: list[FigureWithInterval]) -> FigureWithInterval:
    """The mean of n independent figures, with an interval.

    If theirs have the half-widths h_1 to h_n, the mean's has sqrt(h_1² + … + h_n²) / n.
    """
    mean = sum(figure for figure, _, _ in figures) / len(figures)
    half_widths = [(high - low) / 2 for _, low, high in figures]
    half_width = math.hypot(*half_widths) / len(figures)
    return mean, mean - half_width, mean + half_width


def _equivalence(difference: FigureWithInterval, margin: float) -> str:
    """The verdict on the claim that a difference is within `margin` of zero."""
    gap, low, high = difference
    if -margin < low and high < margin:
        return REPRODUCED
    misses_zero = low > 0 or high < 0
    return NOT_REPRODUCED if abs(gap) >= margin and misses_zero else INCONCLUSIVE


def _excess(measured: FigureWithInterval, origin: float, above: bool = True) -> FigureWithInterval:
    """How far a figure and its interval are above `origin`, or else how far below it."""
    ours, low, high = (figure - origin for figure in measured)
    return (ours, low, high) if above else (-ours, -high, -low)


def _claim(text: str, paper: float, measured: FigureWithInterval, verdict: str) -> Claim:
    ours, low, high = measured
    return Claim(text, paper, ours, low, high, NOT_TESTABLE if math.isnan(ours) else verdict)
