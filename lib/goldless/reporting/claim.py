"""A claim, and the rules that turn its numbers into a verdict: the papers' and our own alike."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

REPRODUCED, PARTLY, NOT_REPRODUCED, NOT_TESTABLE, INCONCLUSIVE = VERDICTS = (
    "reproduced",
    "partly",
    "not reproduced",
    "not testable here",
    "inconclusive",
)
IN_ORDER = (REPRODUCED, PARTLY, INCONCLUSIVE, NOT_REPRODUCED, NOT_TESTABLE)
OURS = "Ours"  # the part that holds our own findings
EFFECT = 0.01  # a smaller gap, in any score that runs to 1, is no effect
CLOSE = 0.05  # how far a score may be from the paper's, which had other readers and other data
Measured = tuple[float, float, float]  # the figure, and its interval
Tables = Callable[[str], Any]  # gives a run's table by name, or None


class Claim(NamedTuple):
    claim: str
    paper: float
    ours: float
    low: float
    high: float
    verdict: str

    def named(
        self, part: str, *key: object, others: "Mapping[str, Claim] | None" = None
    ) -> "Named":
        """File the claim under a part, such as "QA Table 1", with a key that is unique there.

        `others` are the same claim by another protocol, score or classifier.
        """
        named = Named(*self)
        named.part = part
        named.id = "/".join([part.lower().replace(" ", "-"), *map(str, key)])
        named.otherwise = "; ".join(
            f"{how}: {other.ours:.3f}, {other.verdict}"
            for how, other in (others or {}).items()
            if other.verdict != NOT_TESTABLE
        )
        return named


class Named(Claim):
    """Programs know a claim by its id, which stays the same when its wording changes."""

    part: str
    id: str
    otherwise: str


def untestable(text: str, paper: float = math.nan, ours: float = math.nan) -> Claim:
    return Claim(text, paper, ours, math.nan, math.nan, NOT_TESTABLE)


def direction(text: str, measured: Measured, above: bool = True, paper: float = math.nan) -> Claim:
    """A gap is above zero, or below it. It is partly so if it is surely under half the paper's."""
    ours, low, high = _towards(measured, 0, above)
    if low > 0 and ours >= EFFECT:
        verdict = PARTLY if high < abs(paper) / 2 else REPRODUCED
    else:
        verdict = NOT_REPRODUCED if high < EFFECT else INCONCLUSIVE
    return _judged(text, paper, measured, verdict)


def threshold(text: str, measured: Measured, bound: float, above: bool = True) -> Claim:
    """A score is above a stated bound, or below it. The whole interval must be on one side."""
    _, low, high = _towards(measured, bound, above)
    verdict = REPRODUCED if low > 0 else NOT_REPRODUCED if high < 0 else INCONCLUSIVE
    return _judged(text, math.nan, measured, verdict)


def value(text: str, paper: float, measured: Measured) -> Claim:
    """A score is the paper's, to within `CLOSE`."""
    return _judged(text, paper, measured, _same(_towards(measured, paper), CLOSE))


def no_gap(text: str, measured: Measured, paper: float = math.nan) -> Claim:
    """Two things do not differ by as much as `EFFECT`."""
    return _judged(text, paper, measured, _same(measured, EFFECT))


def _same(gap: Measured, margin: float) -> str:
    ours, low, high = gap
    if -margin < low and high < margin:
        return REPRODUCED
    return NOT_REPRODUCED if abs(ours) >= margin and (low > 0 or high < 0) else INCONCLUSIVE


def _towards(measured: Measured, origin: float, above: bool = True) -> Measured:
    ours, low, high = (figure - origin for figure in measured)
    return (ours, low, high) if above else (-ours, -high, -low)


def _judged(text: str, paper: float, measured: Measured, verdict: str) -> Claim:
    return Claim(text, paper, *measured, NOT_TESTABLE if math.isnan(measured[0]) else verdict)


def mean_of(figures: list[Measured]) -> Measured:
    """The mean of independent figures, with their intervals' half-widths added in quadrature."""
    mean = sum(figure[0] for figure in figures) / len(figures)
    reach = math.hypot(*((high - low) / 2 for _, low, high in figures)) / len(figures)
    return mean, mean - reach, mean + reach


# Release 0.1's rules, which copies of its notebook 12 check. The study does not use them.
NEAR = 0.10


def level(text: str, paper: float, measured: Measured) -> Claim:
    ours, low, high = measured
    near = PARTLY if abs(ours - paper) <= NEAR else NOT_REPRODUCED
    return _judged(text, paper, measured, REPRODUCED if low <= paper <= high else near)


def beyond(
    text: str, measured: Measured, bound: float = 0, above: bool = True, paper: float = math.nan
) -> Claim:
    ours, low, _ = _towards(measured, bound, above)
    side = PARTLY if ours > 0 else NOT_REPRODUCED
    return _judged(text, paper, measured, REPRODUCED if low > 0 else side)


def no_difference(text: str, measured: Measured, paper: float = math.nan) -> Claim:
    ours, low, high = measured
    side = PARTLY if ours * paper > 0 else NOT_REPRODUCED
    return _judged(text, paper, measured, REPRODUCED if low <= 0 <= high else side)
