"""Release 0.1's rules for a verdict, and claims that the study no longer makes."""

import math
from collections.abc import Iterator

import pandas as pd

from goldless.reporting.claim import (
    INCONCLUSIVE,
    NOT_REPRODUCED,
    NOT_TESTABLE,
    OURS,
    PARTLY,
    REPRODUCED,
    Claim,
    FigureWithInterval,
    NamedClaim,
    _claim,
    _excess,
    threshold,
)

VERDICTS = (REPRODUCED, PARTLY, NOT_REPRODUCED, NOT_TESTABLE, INCONCLUSIVE)
NEAR = 0.10


def level(text: str, paper: float, measured: FigureWithInterval) -> Claim:
    """The paper's score is in our interval. It is partly so if it is within `NEAR` of ours."""
    ours, low, high = measured
    otherwise = PARTLY if abs(ours - paper) <= NEAR else NOT_REPRODUCED
    return _claim(text, paper, measured, REPRODUCED if low <= paper <= high else otherwise)


def beyond(
    text: str,
    measured: FigureWithInterval,
    bound: float = 0,
    above: bool = True,
    paper: float = math.nan,
) -> Claim:
    """Our interval is beyond the bound. It is partly so if only our figure is."""
    ours, low, _ = _excess(measured, bound, above)
    otherwise = PARTLY if ours > 0 else NOT_REPRODUCED
    return _claim(text, paper, measured, REPRODUCED if low > 0 else otherwise)


def no_difference(text: str, measured: FigureWithInterval, paper: float = math.nan) -> Claim:
    """Our interval holds zero. It is partly so if our gap has the sign of the paper's."""
    ours, low, high = measured
    otherwise = PARTLY if ours * paper > 0 else NOT_REPRODUCED
    return _claim(text, paper, measured, REPRODUCED if low <= 0 <= high else otherwise)


def holding_out(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Top 1 is above 90% with the query's sentence kept, and below it with that held out."""
    for row in table[table["measure"] == "Top 1"].itertuples():
        is_kept = row.condition == "kept"
        text = (
            f"Ours: with the sentence {row.condition}, Top 1 of {row.system} is "
            f"{'above' if is_kept else 'below'} 90%"
        )
        claim = threshold(text, (row.rate, row.low, row.high), 0.9, above=is_kept)
        yield claim.named(OURS, "top-1", row.condition, row.system)
