"""Cut a question and a context of any length into overlapping windows that fit a model."""

import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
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

    def __len__(self) -> int:
        return len(self.inputs["input_ids"])

    def tokens(self, start: int, end: int) -> np.ndarray:
        """Return the positions of the tokens that touch the characters `start:end`."""
        return self.context[(self.chars[:, 1] > start) & (self.chars[:, 0] < end)]


def cut(question: Question, tokenizer: Any, windowing: Windowing) -> list[Window]:
    """Tokenize once and slice, since the tokenizer's own windows panic on some sizes."""
    pattern, context = _pattern(tokenizer), _context(tokenizer, question.context)
    asked = _asked(tokenizer, question.text)
    if not context.solid.any() or not asked:
        raise InputError(f"The question {question.text!r} or its context has no text.")
    windows = []
    for part in _slices(len(pattern.parts) - 2 + len(asked), len(context.ids), windowing):
        real = context.solid[part]
        if real.any():
            inputs, asked_at, context_at = pattern.filled(asked, context.ids[part])
            windows.append(
                Window(
                    inputs=inputs,
                    question=asked_at + np.arange(len(asked)),
                    context=context_at + np.flatnonzero(real),
                    chars=context.chars[part][real],
                    word_chars=context.word_chars[part][real],
                )
            )
    return windows


def window_of(windows: list[Window], start: int, end: int) -> int:
    """Return the first window that holds the most of the characters `start:end`."""
    return int(np.argmax([len(window.tokens(start, end)) for window in windows]))


def counts(questions: list[Question], tokenizer: Any, windowing: Windowing) -> list[int]:
    """How many windows each question will have, at a fraction of the cost of cutting them."""
    texts = list({text: None for q in questions for text in (q.text, q.context)})
    tokens: dict[str, int] = {}
    for first in range(0, len(texts), 256):
        batch = texts[first : first + 256]
        ids = tokenizer(batch, add_special_tokens=False, verbose=False)["input_ids"]
        tokens |= zip(batch, map(len, ids), strict=True)
    special = len(_pattern(tokenizer).parts) - 2
    return [
        len(
            _slices(
                special + min(tokens[q.text], MAX_QUESTION_TOKENS), tokens[q.context], windowing
            )
        )
        for q in questions
    ]


def _slices(frame: int, tokens: int, windowing: Windowing) -> list[slice]:
    """Share out a context's `tokens` among windows that each hold `frame` others."""
    room = windowing.length - frame
    if room < 1:
        raise InputError(
            f"A window of {windowing.length} tokens has no room for context beside a question "
            f"of {frame}. Use longer windows."
        )
    overlap = min(windowing.overlap, room * 3 // 4)
    firsts = range(0, max(tokens - overlap, 1), room - overlap)
    return [slice(first, first + room) for first in firsts]


@dataclass(frozen=True)
class _Pattern:
    """How a tokenizer lays out a pair: its special tokens, and one place for each text."""

    parts: list[int | None]  # 0 for the question's place, 1 for the context's
    columns: dict[str, list[int]]

    def filled(self, *texts: list[int]) -> tuple[dict[str, list[int]], int, int]:
        """Return the model's inputs, and where the question and the context begin in them."""
        inputs: dict[str, list[int]] = {name: [] for name in self.columns}
        begins = {}
        for place, part in enumerate(self.parts):
            begins[part] = len(inputs["input_ids"])
            for name, column in self.columns.items():
                if part is not None and name == "input_ids":
                    inputs[name] += texts[part]
                else:
                    inputs[name] += [column[place]] * (1 if part is None else len(texts[part]))
        return inputs, begins[0], begins[1]


@dataclass(frozen=True)
class _Context:
    ids: list[int]
    solid: np.ndarray  # which tokens are not blank
    chars: np.ndarray
    word_chars: np.ndarray


@lru_cache(maxsize=4)
def _pattern(tokenizer: Any) -> _Pattern:
    encoded = tokenizer("a", "b")
    parts = encoded.sequence_ids()
    kept = [at for at, part in enumerate(parts) if part is None or part not in parts[:at]]
    columns = {name: [encoded[name][at] for at in kept] for name in tokenizer.model_input_names}
    return _Pattern([parts[at] for at in kept], columns)


def _asked(tokenizer: Any, text: str) -> list[int]:
    ids = tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
    return ids[:MAX_QUESTION_TOKENS]


@lru_cache(maxsize=32)  # a file's questions often share their contexts
def _context(tokenizer: Any, text: str) -> _Context:
    encoded = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    chars = _without_spaces(encoded["offset_mapping"], text)
    solid, word_chars = chars[:, 1] > chars[:, 0], chars.copy()
    if solid.any():
        word_chars[solid] = _whole_words(chars[solid], text)
    return _Context(encoded["input_ids"], solid, chars, word_chars)


def _without_spaces(offsets: list[tuple[int, int]], text: str) -> np.ndarray:
    """Byte-level and SentencePiece tokens may claim the space before them."""
    spans = [
        (end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip()))
        for start, end in offsets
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


@cache
def _in_word(char: str) -> bool:
    """Letters, digits and accents join up, but not where spaces do not mark the words."""
    unspaced = unicodedata.name(char, "").startswith(UNSPACED_SCRIPTS)
    return unicodedata.category(char)[0] in "LNM" and not unspaced
