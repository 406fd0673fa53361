"""Cut a question and a context of any length into overlapping windows that fit a model."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np

from goldless.errors import InputError
from goldless.qa.data.examples import Question

MAX_QUESTION_TOKENS = 64
UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")


@dataclass(frozen=True)
class Windowing:
    length: int = 384  # tokens in a window, the question's and the special ones included
    overlap: int = 128  # context tokens shared by neighbours; less if the question leaves no room

    def __post_init__(self) -> None:
        if not 0 <= self.overlap < self.length:
            raise InputError(
                f"The overlap ({self.overlap}) must be 0 or more, and below the window's "
                f"length ({self.length})."
            )


@dataclass(frozen=True)
class Window:
    inputs: dict[str, list[int]]
    question: np.ndarray  # positions of the question's tokens
    context: np.ndarray  # positions of the context's tokens, blank ones aside
    chars: np.ndarray  # for each of those, its start and end in the context
    word_chars: np.ndarray  # the same, widened to the word that it is part of

    def tokens(self, start: int, end: int) -> np.ndarray:
        """Return the positions of the tokens that touch the characters `start:end`."""
        return self.context[(self.chars[:, 1] > start) & (self.chars[:, 0] < end)]


def cut(question: Question, tokenizer: Any, windowing: Windowing) -> list[Window]:
    """Tokenize once and slice, since the tokenizer's own windows panic on some sizes."""
    encoded = tokenizer(question.text, question.context, return_offsets_mapping=True, verbose=False)
    parts = np.array([-1 if part is None else part for part in encoded.sequence_ids()])
    asked, context = np.flatnonzero(parts == 0), np.flatnonzero(parts == 1)
    chars = _without_spaces(np.array(encoded["offset_mapping"])[context], question.context)
    solid = chars[:, 1] > chars[:, 0]
    if not solid.any() or not len(asked):
        raise InputError(f"The question {question.text!r} or its context has no text.")
    frame = np.union1d(np.flatnonzero(parts == -1), asked[:MAX_QUESTION_TOKENS])
    room = windowing.length - len(frame)
    if room < 1:
        raise InputError(
            f"A window of {windowing.length} tokens has no room for context beside a question "
            f"of {len(frame)}. Use longer windows."
        )
    word_chars = chars.copy()
    word_chars[solid] = _whole_words(chars[solid], question.context)
    columns = {name: np.array(encoded[name]) for name in tokenizer.model_input_names}
    overlap = min(windowing.overlap, room * 3 // 4)
    windows = []
    for first in range(0, max(len(context) - overlap, 1), room - overlap):
        part = slice(first, first + room)
        kept, real = np.union1d(frame, context[part]), solid[part]
        if real.any():
            windows.append(
                Window(
                    inputs={name: column[kept].tolist() for name, column in columns.items()},
                    question=np.flatnonzero(parts[kept] == 0),
                    context=np.flatnonzero(parts[kept] == 1)[real],
                    chars=chars[part][real],
                    word_chars=word_chars[part][real],
                )
            )
    return windows


def _without_spaces(offsets: np.ndarray, text: str) -> np.ndarray:
    """Byte-level and SentencePiece tokens may claim the space before them."""
    spans = [
        (end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip()))
        for start, end in offsets.tolist()
    ]
    return np.array(spans, dtype=int).reshape(-1, 2)


def _whole_words(chars: np.ndarray, text: str) -> np.ndarray:
    joined = [
        start < end or (start == end and _in_word(text[end - 1]) and _in_word(text[start]))
        for start, end in zip(chars[1:, 0].tolist(), chars[:-1, 1].tolist(), strict=True)
    ]
    opens = ~np.array([False, *joined])
    word, closes = np.cumsum(opens) - 1, np.roll(opens, -1)
    return np.column_stack([chars[opens, 0][word], chars[closes, 1][word]])


def _in_word(char: str) -> bool:
    """Letters, digits and accents join up, but not where spaces do not mark the words."""
    unspaced = unicodedata.name(char, "").startswith(UNSPACED_SCRIPTS)
    return unicodedata.category(char)[0] in "LNM" and not unspaced
