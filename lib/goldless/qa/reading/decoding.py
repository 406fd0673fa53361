"""Turn the start and end logits of all windows into one ranked list of spans."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax

from goldless.qa.reading.windows import Window


@dataclass(frozen=True)
class Spans:
    """Candidate answers, best first: spans of whole words, each listed once.

    The arrays have an entry per span. They hold all spans, or only the best few if `total` is set.
    """

    start: np.ndarray  # characters of the context
    end: np.ndarray
    window: np.ndarray  # the window in which the span scored best
    score: np.ndarray  # start logit plus end logit
    total: float | None = None  # the log of the summed exp(score) of all spans, listed or not

    @property
    def probability(self) -> np.ndarray:
        """One softmax over the spans of all windows, so that windows can be compared."""
        return softmax(self.score) if self.total is None else np.exp(self.score - self.total)


def rank_spans(windows: list[Window], logits: list[np.ndarray], max_tokens: int) -> Spans:
    """Score and rank every span of one question's context.

    `logits` has an array of 2 x tokens per window: the start logits s, and the end logits e. The
    span from token i to token j scores s_i + e_j, where 0 <= j - i < `max_tokens`. It is then
    widened to whole words. A span that arises more than once keeps its best score.
    """
    by_window = []
    for index, (window, (start_logits, end_logits)) in enumerate(zip(windows, logits, strict=True)):
        is_valid = np.triu(np.tri(len(window.context), k=max_tokens - 1, dtype=bool))
        first, last = np.nonzero(is_valid)
        score = start_logits[window.context[first]].astype(float) + end_logits[window.context[last]]
        chars = window.word_chars
        by_window.append((chars[first, 0], chars[last, 1], np.full(len(first), index), score))
    start, end, window_index, score = map(np.concatenate, zip(*by_window, strict=True))
    order = np.argsort(-score, kind="stable")
    span_ids = start * (end.max() + 1) + end
    _, best_of_each = np.unique(span_ids[order], return_index=True)
    order = order[np.sort(best_of_each)]
    return Spans(start[order], end[order], window_index[order], score[order])


class BestSpans:
    """`rank_spans` for many questions at once, on the device that holds the logits.

    It keeps a table with a cell for each span. The row is the span's first word, among the words
    of all the contexts, and the column is the number of words after that one. `add` raises the
    cells to the best score seen so far, and `best` reads off each question's best cells.

    Attributes, where a window's index counts through the windows of all the questions:
        longest: the most tokens in a span, which is also the number of columns
        first_row: each question's first row, and last the number of rows
        chars: rows x 2, the start and end of each word in its context
        positions: by window index, the positions of its context's tokens
        rows: by window index, the row of each of those tokens
        numbers: by window index, its number among the windows of its question
        score: the flattened table, with -inf in a cell that no window has reached
        window: for each cell, the number of the window that gave its score
    """

    def __init__(self, windows: list[list[Window]], max_tokens: int, device: str) -> None:
        """`windows` has a list for each question."""
        self.positions: list[np.ndarray] = []
        self.rows: list[np.ndarray] = []
        self.numbers: list[int] = []
        self.first_row = [0]
        word_chars = []
        for question_windows in windows:
            by_token = np.concatenate([window.word_chars for window in question_windows])
            word_starts, first_tokens = np.unique(by_token[:, 0], return_index=True)
            first_row = self.first_row[-1]
            for number, window in enumerate(question_windows):
                self.positions.append(window.context)
                self.rows.append(first_row + word_starts.searchsorted(window.word_chars[:, 0]))
                self.numbers.append(number)
            word_chars.append(by_token[first_tokens])
            self.first_row.append(first_row + len(word_starts))
        self.chars = np.concatenate(word_chars)
        self.longest = min(max_tokens, max(map(len, self.positions)))
        cell_count = len(self.chars) * self.longest
        self.score = torch.full((cell_count,), -torch.inf, dtype=torch.float64, device=device)
        self.window = torch.zeros(cell_count, dtype=torch.long, device=device)

    def add(self, chosen: list[int], logits: torch.Tensor) -> list[float]:
        """Enter a batch of windows in the table, and return the best score in each window.

        `chosen` holds the windows' indices, and `logits` is windows x 2 x tokens.
        """
        scores, cells = self._score_spans(chosen, logits)
        flat_scores = scores.flatten()
        best_before = self.score[cells]
        self.score.scatter_reduce_(0, cells, flat_scores, "amax")
        best_now = self.score[cells]

        # Of the windows that reach a cell's best score, the earliest is its window. So a cell that
        # has improved first forgets its window, by taking a number above them all.
        no_window = max(self.numbers) + 1
        forgotten = torch.where(best_now > best_before, no_window, 0)
        self.window.scatter_reduce_(0, cells, forgotten, "amax")
        numbers = torch.tensor([self.numbers[index] for index in chosen], device=logits.device)
        span_windows = numbers.repeat_interleave(scores[0].numel())
        candidates = torch.where(flat_scores == best_now, span_windows, no_window)
        self.window.scatter_reduce_(0, cells, candidates, "amin")
        return scores.flatten(1).amax(dim=1).tolist()

    def _score_spans(
        self, chosen: list[int], logits: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the spans' scores, as windows x first token x length, and their cells, flattened.

        A span that runs past the end of its window scores -inf, so its cell does not matter.
        """
        width = max(len(self.rows[index]) for index in chosen) + self.longest - 1
        padded = np.full((2, len(chosen), width), -1)
        for slot, index in enumerate(chosen):
            padded[:, slot, : len(self.rows[index])] = self.positions[index], self.rows[index]
        positions, rows = torch.from_numpy(padded).to(logits.device)  # each windows x width

        context_logits = logits.double().gather(
            2, positions.clamp(min=0)[:, None].expand(-1, 2, -1)
        )
        is_padding = positions[:, None] < 0
        start_logits, end_logits = context_logits.masked_fill(is_padding, -torch.inf).unbind(1)
        end_logits = end_logits.unfold(1, self.longest, 1)
        scores = start_logits[:, : end_logits.shape[1], None] + end_logits

        last_word = rows.unfold(1, self.longest, 1)
        first_word = last_word[:, :, :1]
        cells = torch.where(last_word < 0, 0, first_word * self.longest + last_word - first_word)
        return scores, cells.flatten()

    def best(self, count: int) -> list[Spans]:
        """Return the best `count` spans of each question."""
        first_cell = torch.tensor(self.first_row, device=self.score.device) * self.longest
        question_of_cell = torch.repeat_interleave(first_cell.diff())
        order = self.score.argsort(descending=True, stable=True)
        order = order[question_of_cell[order].argsort(stable=True)]  # by question, then by score

        # These three are questions x count. A question with too few cells is padded with -inf.
        places = first_cell[:-1, None] + torch.arange(count, device=first_cell.device)
        best_cells = order[places.clamp(max=len(order) - 1)]
        best_scores = self.score[best_cells].masked_fill(places >= first_cell[1:, None], -torch.inf)

        # The log of the summed exp(score) of each question, shifted so that exp cannot overflow.
        top_score = best_scores[:, 0]
        shifted = (self.score - top_score[question_of_cell]).exp()
        sums = torch.zeros_like(top_score).index_add(0, question_of_cell, shifted)
        totals = top_score + sums.log()

        tensors = best_cells, self.window[best_cells], best_scores, totals
        arrays = [tensor.cpu().numpy() for tensor in tensors]
        spans = []
        for cells, windows, scores, total in zip(*arrays, strict=True):
            is_span = scores > -np.inf
            first_word, further_words = np.divmod(cells[is_span], self.longest)
            start, end = self.chars[first_word, 0], self.chars[first_word + further_words, 1]
            spans.append(Spans(start, end, windows[is_span], scores[is_span], float(total)))
        return spans
