"""Choose the windows of a long context that are worth reading: those worded like the question."""

import re
from functools import lru_cache

import numpy as np

from goldless.qa.data.examples import Question
from goldless.qa.reading.windows import Window
from goldless.writing_systems import UNSPACED

MIN_WINDOWS = 5
KEEP_ONE_IN = 5
# These two were chosen on SQuAD's training articles.
NEARBY_TERMS = 12  # on each side of a position
BM25_WEIGHT = 0.7
STEM_LETTERS = 5  # a word is cut to this many, which stands in for stemming in any language
CACHE_SETTINGS = {"version": 2, "at_least": MIN_WINDOWS, "one_in": KEEP_ONE_IN}
_BM25_K1 = 1.2


def selected_count(windows: int) -> int:
    """How many of so many windows `select_windows` keeps."""
    return min(windows, max(MIN_WINDOWS, windows // KEEP_ONE_IN))


def select_windows(windows: list[Window], question: Question) -> list[Window]:
    """Keep the windows that best match the question's terms, in their order in the context.

        score(window) = max over its positions of proximity(position) + BM25_WEIGHT * BM25(window)
        proximity(position) = the summed IDF of the question's terms within NEARBY_TERMS of it
        BM25(window) = sum over the question's terms of IDF * count / (count + k1)

    Windows are equally long, so BM25 needs no correction for length. They are chosen one at a
    time, and ties go to the earlier. The positions of a chosen window then lose their proximity,
    or the windows that overlap at one good position would all be chosen.
    """
    count = selected_count(len(windows))
    if count == len(windows):
        return windows
    terms, term_starts = _context_terms(question.context)
    question_terms, _ = _terms(question.text)

    # Both are ranges of terms, with a row of the first and of one past the last.
    window_chars = [(window.chars[0, 0], window.chars[-1, 1]) for window in windows]
    window_ranges = term_starts.searchsorted(window_chars)
    positions = np.arange(len(terms) + 1)
    nearby_ranges = np.column_stack([positions - NEARBY_TERMS, positions + NEARBY_TERMS])
    nearby_ranges = nearby_ranges.clip(0, len(terms))

    bm25 = np.zeros(len(windows))
    proximity = np.zeros(len(positions))
    for term in sorted(set(question_terms)):
        running_count = np.concatenate([[0], np.cumsum(terms == term)])
        in_window = np.diff(running_count[window_ranges]).ravel()
        is_nearby = np.diff(running_count[nearby_ranges]).ravel() > 0
        bm25 += _idf(in_window > 0, len(windows)) * in_window / (in_window + _BM25_K1)
        proximity[is_nearby] += _idf(is_nearby, len(terms) / (2 * NEARBY_TERMS))

    chosen: list[int] = []
    for _ in range(count):
        # reduceat also reduces from each window's end to the next one's start: skip those.
        best_proximity = np.maximum.reduceat(proximity, window_ranges.ravel())[::2]
        scores = best_proximity + BM25_WEIGHT * bm25
        scores[chosen] = -1
        best = int(scores.argmax())
        chosen.append(best)
        first, end = window_ranges[best]
        proximity[first:end] = 0
    return [windows[index] for index in sorted(chosen)]


def _idf(has_term: np.ndarray, documents: float) -> float:
    """BM25's inverse document frequency, ln(1 + (N - n + 0.5) / (n + 0.5)).

    N is `documents`, and n is the same share of them as is true in `has_term`.
    """
    with_term = has_term.mean() * documents
    return np.log1p((documents - with_term + 0.5) / (with_term + 0.5))


def _terms(text: str) -> tuple[np.ndarray, np.ndarray]:
    """Return a text's terms, and the character at which each starts.

    A term is the stem of a word. In writing without spaces, it is a pair of characters.
    """
    terms = [
        (run[0][offset : offset + 2], run.start() + offset)
        for run in UNSPACED.finditer(text)
        for offset in range(len(run[0]))
    ]
    spaced_text = UNSPACED.sub(lambda run: " " * len(run[0]), text)
    for word in re.finditer(r"\w+", spaced_text):
        terms.append((word[0].lower()[:STEM_LETTERS], word.start()))
    terms.sort(key=lambda term_and_start: term_and_start[1])
    return np.array([term for term, _ in terms], str), np.array([start for _, start in terms], int)


_context_terms = lru_cache(maxsize=32)(_terms)  # a file's questions often share their contexts
