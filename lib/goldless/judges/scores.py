"""A judge's score, from a cell or a reply, and the scale that its scores are on."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from goldless.errors import InputError
from goldless.io.cells import as_cell

JUDGE = "judge:"  # how the name of a column of one judge's scores begins
PASS_MARK = 0.5  # an item passes from the middle of the judge's scale on
VERDICTS = dict.fromkeys(["yes", "y", "true", "pass", "passed", "correct"], 1.0)
VERDICTS |= dict.fromkeys(["no", "n", "false", "fail", "failed", "incorrect"], 0.0)
_MISSING = ("", "nan", "na", "n/a", "#n/a", "<na>", "none", "null")
_USUAL_SCALES = [(0.0, 1.0), (1.0, 5.0), (0.0, 5.0), (0.0, 10.0), (0.0, 100.0)]
_ROUNDING = 1e-6  # by which a score may lie outside its scale


def read_score(cell: object, place: str) -> float:
    """A number, 1 for yes, 0 for no, or NaN for a missing verdict. An error names the `place`."""
    text = as_cell(cell).strip().casefold().removesuffix(".")
    if text in _MISSING:
        return math.nan
    if text in VERDICTS:
        return VERDICTS[text]
    try:
        score = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise InputError(
            f"{place}: {text[:40]!r} is no score. Write a number, yes or no, pass or fail, true or "
            "false, or nothing."
        )
    return score / 100 if text.endswith("%") else score


def ask_function(
    name: str, function: Callable[..., Any], items: list[Any], places: list[str], things: str
) -> list[float]:
    """Give a user's function all the `items`, and read its score for each.

    An error says which of the `things` it is about, by its place.
    """
    scores = function(items)
    is_list = isinstance(scores, Iterable) and not isinstance(scores, str | Mapping)
    scores = list(scores) if is_list else []
    if len(scores) != len(items):
        raise InputError(
            f"The judge {name} is given a list of {len(items):,} {things}, and must return a list "
            f"with a score for each. It returned {len(scores):,}."
        )
    return list(map(read_score, scores, (f"The judge {name}, on {place}" for place in places)))


def scale_of(
    scores: Sequence[float] | np.ndarray, usual: Sequence[tuple[float, float]] = _USUAL_SCALES
) -> tuple[float, float]:
    """The first `usual` scale that holds the scores, or else their own range.

    A usual scale stays the same from one batch to the next, and so does its pass mark.
    """
    lowest, highest = float(np.nanmin(scores)), float(np.nanmax(scores))
    for low, high in usual:
        if low - _ROUNDING <= lowest and highest <= high + _ROUNDING:
            return low, high
    return lowest, highest if highest > lowest else lowest + 1


def rescaled(scores: np.ndarray, scale: tuple[float, float]) -> np.ndarray:
    """The scores from 0 to 1."""
    low, high = scale
    return ((scores - low) / (high - low)).clip(0, 1)
