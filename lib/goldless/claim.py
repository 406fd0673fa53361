"""A claim, and the rules that turn its numbers into a verdict."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

REPRODUCED, PARTLY, NOT_REPRODUCED, NOT_TESTABLE = VERDICTS = (
    "reproduced",
    "partly",
    "not reproduced",
    "not testable here",
)
OURS = "Ours"  # the part that holds our own findings
NEAR = 0.10
Measured = tuple[float, float, float]  # the figure, and its interval
Tables = Callable[[str], Any]  # gives a run's table by name, or None


class Claim(NamedTuple):
    claim: str
    paper: float
    ours: float
    low: float
    high: float
    verdict: str

    def named(self, part: str, *key: object) -> "Named":
        """File the claim under a part, such as "QA Table 1", with a key that is unique there."""
        named = Named(*self)
        named.part = part
        named.id = "/".join([part.lower().replace(" ", "-"), *map(str, key)])
        return named


class Named(Claim):
    """Programs know a claim by its id, which stays the same when its wording changes."""

    part: str
    id: str


def untestable(text: str, paper: float = math.nan, ours: float = math.nan) -> Claim:
    return Claim(text, paper, ours, math.nan, math.nan, NOT_TESTABLE)


def level(text: str, paper: float, measured: Measured) -> Claim:
    """Reproduced if our interval holds the paper's value; partly if ours is within 10 points."""
    ours, low, high = measured
    near = PARTLY if abs(ours - paper) <= NEAR else NOT_REPRODUCED
    verdict = NOT_TESTABLE if math.isnan(ours) else REPRODUCED if low <= paper <= high else near
    return Claim(text, paper, *measured, verdict)


def beyond(
    text: str, measured: Measured, bound: float = 0, above: bool = True, paper: float = math.nan
) -> Claim:
    """Reproduced if our interval is on the claimed side of `bound`; partly if our figure is."""
    ours, low, high = ((value - bound) * (1 if above else -1) for value in measured)
    side = PARTLY if ours > 0 else NOT_REPRODUCED
    verdict = NOT_TESTABLE if math.isnan(ours) else REPRODUCED if min(low, high) > 0 else side
    return Claim(text, paper, *measured, verdict)


def no_difference(text: str, measured: Measured, paper: float = math.nan) -> Claim:
    """Reproduced if our interval holds zero too; partly if ours lies where the paper's leant."""
    ours, low, high = measured
    side = PARTLY if ours * paper > 0 else NOT_REPRODUCED
    verdict = NOT_TESTABLE if math.isnan(ours) else REPRODUCED if low <= 0 <= high else side
    return Claim(text, paper, *measured, verdict)


def mean_of(figures: list[Measured]) -> Measured:
    """The mean of independent figures, with their intervals' half-widths added in quadrature."""
    mean = sum(figure[0] for figure in figures) / len(figures)
    reach = math.hypot(*((high - low) / 2 for _, low, high in figures)) / len(figures)
    return mean, mean - reach, mean + reach
