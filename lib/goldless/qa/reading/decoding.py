"""Turn the start and end logits of all windows into one ranked list of spans."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from goldless.qa.reading.windows import Window


@dataclass(frozen=True)
class Spans:
    """Every valid span of whole words, best first, each once."""

    start: np.ndarray  # characters
    end: np.ndarray
    window: np.ndarray  # where the span scored best
    score: np.ndarray  # start logit plus end logit

    @property
    def probability(self) -> np.ndarray:
        """One softmax over the spans of all windows, so that windows can be compared."""
        return softmax(self.score)


def rank_spans(windows: list[Window], logits: list[np.ndarray], max_tokens: int) -> Spans:
    """`logits` holds, per window, an array with a row of start and a row of end logits."""
    found = []
    for index, (window, (starts, ends)) in enumerate(zip(windows, logits, strict=True)):
        size = len(window.context)
        first, last = np.nonzero(np.triu(np.tri(size, k=max_tokens - 1, dtype=bool)))
        score = starts[window.context[first]].astype(float) + ends[window.context[last]]
        chars = window.word_chars
        found.append((chars[first, 0], chars[last, 1], np.full(len(first), index), score))
    start, end, window_of, score = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(-score, kind="stable")
    _, best = np.unique((start * (end.max() + 1) + end)[order], return_index=True)
    order = order[np.sort(best)]
    return Spans(start[order], end[order], window_of[order], score[order])
