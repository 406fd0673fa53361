"""Choose the windows of a long context that are worth reading: those worded like the question."""

import re
from functools import lru_cache

import numpy as np

from goldless.qa.data.examples import Question
from goldless.qa.reading.windows import Window
from goldless.scripts import UNSPACED

AT_LEAST, ONE_IN = 4, 5
STEM = 5  # letters of a word that count, which stands in for stemming in any language
RULE = {"version": 1, "at_least": AT_LEAST, "one_in": ONE_IN}  # for the cache's key


def how_many(windows: int) -> int:
    return min(windows, max(AT_LEAST, windows // ONE_IN))


def among(windows: list[Window], question: Question) -> list[Window]:
    """Keep the windows with the best BM25 scores, in their order. Ties go to the earlier."""
    if how_many(len(windows)) == len(windows):
        return windows
    terms, places = _terms(question.context)
    edges = np.array([(window.chars[0, 0], window.chars[-1, 1]) for window in windows])
    scores = np.zeros(len(windows))
    for term in sorted(set(_terms.__wrapped__(question.text)[0])):
        found = np.diff(places[terms == term].searchsorted(edges)).ravel()
        holding = np.count_nonzero(found)
        rarity = np.log1p((len(windows) - holding + 0.5) / (holding + 0.5))
        scores += rarity * found / (found + 1.2)  # the windows are of one length
    best = np.argsort(-scores, kind="stable")[: how_many(len(windows))]
    return [windows[at] for at in sorted(best)]


@lru_cache(maxsize=32)
def _terms(text: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the terms and where they start. Without spaces, a pair of characters is a term."""
    found = [
        (run[0][at : at + 2], run.start() + at)
        for run in UNSPACED.finditer(text)
        for at in range(len(run[0]))
    ]
    spaced = UNSPACED.sub(lambda run: " " * len(run[0]), text)
    found += [(word[0].lower()[:STEM], word.start()) for word in re.finditer(r"\w+", spaced)]
    found.sort(key=lambda pair: pair[1])
    return np.array([term for term, _ in found], str), np.array([at for _, at in found], int)
