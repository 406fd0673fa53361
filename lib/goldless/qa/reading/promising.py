"""Choose the windows of a long context that are worth reading: those worded like the question."""

import re
from functools import lru_cache

import numpy as np

from goldless.qa.data.examples import Question
from goldless.qa.reading.windows import Window
from goldless.scripts import UNSPACED

AT_LEAST, ONE_IN = 5, 5
NEARBY, BM25_WEIGHT = 12, 0.7  # terms on each side. Chosen on SQuAD's training articles
STEM = 5  # letters of a word that count, which stands in for stemming in any language
RULE = {"version": 2, "at_least": AT_LEAST, "one_in": ONE_IN}  # for the cache's key


def how_many(windows: int) -> int:
    return min(windows, max(AT_LEAST, windows // ONE_IN))


def among(windows: list[Window], question: Question) -> list[Window]:
    """Keep the best windows, in their order. Ties go to the earlier.

    A window scores by BM25, and by its spot that has the most of the question's rare terms nearby.
    A spot counts once, or the windows that overlap there would all be chosen.
    """
    if how_many(len(windows)) == len(windows):
        return windows
    terms, places = _terms(question.context)
    edges = places.searchsorted([(window.chars[0, 0], window.chars[-1, 1]) for window in windows])
    spots = np.arange(len(terms) + 1)
    around = np.column_stack([spots - NEARBY, spots + NEARBY]).clip(0, len(terms))
    bm25, nearby = np.zeros(len(windows)), np.zeros(len(spots))
    for term in sorted(set(_terms.__wrapped__(question.text)[0])):
        so_far = np.concatenate([[0], np.cumsum(terms == term)])
        found, near = np.diff(so_far[edges]).ravel(), np.diff(so_far[around]).ravel() > 0
        bm25 += _rarity(found > 0, len(windows)) * found / (found + 1.2)  # all are of one length
        nearby += _rarity(near, len(terms) / (2 * NEARBY)) * near
    chosen: list[int] = []
    for _ in range(how_many(len(windows))):
        scores = np.maximum.reduceat(nearby, edges.ravel())[::2] + BM25_WEIGHT * bm25
        scores[chosen] = -1
        chosen.append(int(scores.argmax()))
        nearby[slice(*edges[chosen[-1]])] = 0
    return [windows[at] for at in sorted(chosen)]


def _rarity(holds: np.ndarray, count: float) -> float:
    """BM25's inverse document frequency, were these `count` documents."""
    holding = holds.mean() * count
    return np.log1p((count - holding + 0.5) / (holding + 0.5))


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
