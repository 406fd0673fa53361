"""Cut a question and a context of any length into overlapping windows that fit a model."""

import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from goldless.errors import InputError
from goldless.qa.data.examples import Question

MAX_QUESTION_TOKENS = 64  # a longer question is cut short
# How the Unicode names begin of characters that each count as a word.
UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
_TEXTS_PER_BATCH = 256


@dataclass(frozen=True)
class Windowing:
    """How long the windows are, and how far they overlap."""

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
    """One input of a reader: the question, a stretch of the context, and the special tokens."""

    inputs: dict[str, list[int]]  # the model's arguments, such as `input_ids`
    question: np.ndarray  # positions of the question's tokens
    context: np.ndarray  # positions of the context's tokens, blank ones aside
    chars: np.ndarray  # those tokens x 2: the start and end of each in the context
    word_chars: np.ndarray  # the same, widened to the word that it is part of

    def __len__(self) -> int:
        return len(self.inputs["input_ids"])

    def tokens(self, start: int, end: int) -> np.ndarray:
        """Return the positions of the tokens that touch the characters `start:end`."""
        return self.context[(self.chars[:, 1] > start) & (self.chars[:, 0] < end)]


def cut(question: Question, tokenizer: Any, windowing: Windowing) -> list[Window]:
    """Return the question's windows in order, less any whose stretch of context is blank.

    The context is tokenized once and sliced, since the tokenizer's own windows panic on some sizes.
    """
    template = _pair_template(tokenizer)
    context = _tokenize_context(tokenizer, question.context)
    question_ids = _tokenize_question(tokenizer, question.text)
    if not context.has_text.any() or not question_ids:
        raise InputError(f"The question {question.text!r} or its context has no text.")
    other_tokens = template.special_tokens + len(question_ids)
    windows = []
    for stretch in _stretches(other_tokens, len(context.ids), windowing):
        has_text = context.has_text[stretch]
        if has_text.any():
            inputs, question_start, context_start = template.fill(
                question_ids, context.ids[stretch]
            )
            windows.append(
                Window(
                    inputs=inputs,
                    question=question_start + np.arange(len(question_ids)),
                    context=context_start + np.flatnonzero(has_text),
                    chars=context.chars[stretch][has_text],
                    word_chars=context.word_chars[stretch][has_text],
                )
            )
    return windows


def window_of(windows: list[Window], start: int, end: int) -> int:
    """Return the number of the first window that holds the most of the characters `start:end`."""
    return int(np.argmax([len(window.tokens(start, end)) for window in windows]))


def count_windows(questions: list[Question], tokenizer: Any, windowing: Windowing) -> list[int]:
    """How many windows each question will have, at a fraction of the cost of cutting them."""
    all_texts = (text for question in questions for text in (question.text, question.context))
    texts = list(dict.fromkeys(all_texts))
    token_count: dict[str, int] = {}
    for first in range(0, len(texts), _TEXTS_PER_BATCH):
        batch = texts[first : first + _TEXTS_PER_BATCH]
        ids = tokenizer(batch, add_special_tokens=False, verbose=False)["input_ids"]
        token_count.update(zip(batch, map(len, ids), strict=True))
    special_tokens = _pair_template(tokenizer).special_tokens
    counts = []
    for question in questions:
        other_tokens = special_tokens + min(token_count[question.text], MAX_QUESTION_TOKENS)
        counts.append(len(_stretches(other_tokens, token_count[question.context], windowing)))
    return counts


def _stretches(other_tokens: int, context_tokens: int, windowing: Windowing) -> list[slice]:
    """Share out a context among windows, each of which also holds `other_tokens` tokens."""
    room = windowing.length - other_tokens
    if room < 1:
        raise InputError(
            f"A window of {windowing.length} tokens has no room for context beside a question "
            f"of {other_tokens}. Use longer windows."
        )
    overlap = min(windowing.overlap, room * 3 // 4)
    starts = range(0, max(context_tokens - overlap, 1), room - overlap)
    return [slice(start, start + room) for start in starts]


@dataclass(frozen=True)
class _PairTemplate:
    """How a tokenizer lays out two texts, such as [CLS] question [SEP] context [SEP]."""

    slots: list[int | None]  # None for a special token, 0 for the question, 1 for the context
    values: dict[str, list[int]]  # for each of the model's arguments, its value in each slot

    @property
    def special_tokens(self) -> int:
        return len(self.slots) - 2

    def fill(self, *texts: list[int]) -> tuple[dict[str, list[int]], int, int]:
        """Take the ids of the question and of the context.

        Return the model's inputs, and the positions at which the two texts start in them.
        """
        inputs: dict[str, list[int]] = {name: [] for name in self.values}
        starts = {}
        for index, slot in enumerate(self.slots):
            starts[slot] = len(inputs["input_ids"])
            for name, values in self.values.items():
                if slot is None:
                    inputs[name].append(values[index])
                elif name == "input_ids":
                    inputs[name] += texts[slot]
                else:
                    inputs[name] += [values[index]] * len(texts[slot])
        return inputs, starts[0], starts[1]


@dataclass(frozen=True)
class _TokenizedContext:
    ids: list[int]
    has_text: np.ndarray  # for each token, whether it is more than spaces
    chars: np.ndarray  # tokens x 2, as in `Window`
    word_chars: np.ndarray


@lru_cache(maxsize=4)
def _pair_template(tokenizer: Any) -> _PairTemplate:
    """Learn the layout from a tiny pair: keep its special tokens, and each text's first token."""
    encoded = tokenizer("a", "b")
    slots = encoded.sequence_ids()
    kept = [index for index, slot in enumerate(slots) if slot is None or slot not in slots[:index]]
    values = {
        name: [encoded[name][index] for index in kept] for name in tokenizer.model_input_names
    }
    return _PairTemplate([slots[index] for index in kept], values)


def _tokenize_question(tokenizer: Any, text: str) -> list[int]:
    ids = tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
    return ids[:MAX_QUESTION_TOKENS]


@lru_cache(maxsize=32)  # a file's questions often share their contexts
def _tokenize_context(tokenizer: Any, text: str) -> _TokenizedContext:
    encoded = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    chars = _without_spaces(encoded["offset_mapping"], text)
    has_text = chars[:, 1] > chars[:, 0]
    word_chars = chars.copy()
    if has_text.any():
        word_chars[has_text] = _whole_words(chars[has_text], text)
    return _TokenizedContext(encoded["input_ids"], has_text, chars, word_chars)


def _without_spaces(offsets: list[tuple[int, int]], text: str) -> np.ndarray:
    """Narrow tokens' offsets: byte-level and SentencePiece tokens may claim a space before them."""
    spans = [
        (end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip()))
        for start, end in offsets
    ]
    return np.array(spans, dtype=int).reshape(-1, 2)


def _whole_words(chars: np.ndarray, text: str) -> np.ndarray:
    """Widen each token's start and end (tokens x 2) to those of the word that it is part of."""

    def continues_word(start: int, previous_end: int) -> bool:
        if start == previous_end:
            return _is_word_character(text[start - 1]) and _is_word_character(text[start])
        return start < previous_end  # byte-level tokens may share one character

    continues = map(continues_word, chars[1:, 0].tolist(), chars[:-1, 1].tolist())
    starts_word = ~np.array([False, *continues])
    ends_word = np.roll(starts_word, -1)
    word_of_token = np.cumsum(starts_word) - 1
    words = np.column_stack([chars[starts_word, 0], chars[ends_word, 1]])
    return words[word_of_token]


@cache
def _is_word_character(char: str) -> bool:
    """Letters, digits and accents join up into words, except in the `UNSPACED_SCRIPTS`."""
    is_unspaced = unicodedata.name(char, "").startswith(UNSPACED_SCRIPTS)
    return unicodedata.category(char)[0] in "LNM" and not is_unspaced
