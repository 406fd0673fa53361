"""Turn the start and end logits of all windows into one ranked list of spans."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax

from goldless.qa.reading.windows import Window


@dataclass(frozen=True)
class Spans:
    """Valid spans of whole words, best first, each once: all, or with `total` the best few."""

    start: np.ndarray  # characters
    end: np.ndarray
    window: np.ndarray  # where the span scored best
    score: np.ndarray  # start logit plus end logit
    total: float | None = None  # the log of the summed exp(score) of all spans

    @property
    def probability(self) -> np.ndarray:
        """One softmax over the spans of all windows, so that windows can be compared."""
        return softmax(self.score) if self.total is None else np.exp(self.score - self.total)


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


class BestSpans:
    """`rank_spans` for many questions at once, on the device that holds the logits.

    A table has a row per word of every context, and a column per length in words. Each batch of
    windows raises its cells to the best score yet seen. Windows are numbered across the questions.
    """

    def __init__(self, windows: list[list[Window]], max_tokens: int, device: str) -> None:
        self.longest = min(max_tokens, max(len(w.context) for own in windows for w in own))
        self.positions = [window.context for own in windows for window in own]
        self.rows: list[np.ndarray] = []  # per window, the table's row of each context token
        self.numbers = [number for own in windows for number in range(len(own))]
        chars, self.first_row = [], [0]
        for own in windows:
            every = np.concatenate([window.word_chars for window in own])
            starts, at = np.unique(every[:, 0], return_index=True)
            self.rows += [self.first_row[-1] + starts.searchsorted(w.word_chars[:, 0]) for w in own]
            chars.append(every[at])
            self.first_row.append(self.first_row[-1] + len(at))
        self.chars = np.concatenate(chars)
        cells = len(self.chars) * self.longest
        self.score = torch.full((cells,), -torch.inf, dtype=torch.float64, device=device)
        self.window = torch.zeros(cells, dtype=torch.long, device=device)

    def add(self, chosen: list[int], logits: torch.Tensor) -> list[float]:
        """Take the logits (windows x 2 x tokens) of some windows. Return each one's best score."""
        width = max(len(self.rows[at]) for at in chosen) + self.longest - 1
        padded = np.full((2, len(chosen), width), -1)
        for row, at in enumerate(chosen):
            padded[:, row, : len(self.rows[at])] = self.positions[at], self.rows[at]
        positions, rows = torch.from_numpy(padded).to(logits.device)
        own = logits.double().gather(2, positions.clamp(min=0)[:, None].expand(-1, 2, -1))
        starts, ends = own.masked_fill(positions[:, None] < 0, -torch.inf).unbind(1)
        ends, last = ends.unfold(1, self.longest, 1), rows.unfold(1, self.longest, 1)
        scores, first = starts[:, : ends.shape[1], None] + ends, last[:, :, :1]
        cells = torch.where(last < 0, 0, first * self.longest + last - first).flatten()
        before, flat = self.score[cells], scores.flatten()
        self.score.scatter_reduce_(0, cells, flat, "amax")

        # Of the windows that reach a cell's best score, the first is its window.
        numbers = torch.tensor([self.numbers[at] for at in chosen], device=logits.device)
        now, never = self.score[cells], max(self.numbers) + 1
        self.window.scatter_reduce_(0, cells, (now > before) * never, "amax")
        offered = torch.where(flat == now, numbers.repeat_interleave(scores[0].numel()), never)
        self.window.scatter_reduce_(0, cells, offered, "amin")
        return scores.flatten(1).amax(dim=1).tolist()

    def best(self, count: int) -> list[Spans]:
        """Return the best `count` spans of each question."""
        edges = torch.tensor(self.first_row, device=self.score.device) * self.longest
        owner = torch.repeat_interleave(edges.diff())
        order = self.score.argsort(descending=True, stable=True)
        order = order[owner[order].argsort(stable=True)]
        places = edges[:-1, None] + torch.arange(count, device=edges.device)
        cells = order[places.clamp(max=len(order) - 1)]
        scores = self.score[cells].masked_fill(places >= edges[1:, None], -torch.inf)
        top = scores[:, 0]
        sums = torch.zeros_like(top).index_add(0, owner, (self.score - top[owner]).exp())
        parts = cells, self.window[cells], scores, top + sums.log()
        found = []
        for own, window, score, total in zip(*(part.cpu().numpy() for part in parts), strict=True):
            real = score > -np.inf
            first, words = np.divmod(own[real], self.longest)
            start, end = self.chars[first, 0], self.chars[first + words, 1]
            found.append(Spans(start, end, window[real], score[real], float(total)))
        return found
