"""Label the windows of examples, and fine-tune a reader on them."""

import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from transformers import DataCollatorWithPadding

from goldless.io.storage import digest
from goldless.qa.data.examples import Example, Gold
from goldless.qa.reading.reader import Reader
from goldless.qa.reading.windows import Window
from goldless.runtime.training import Losses, fit, order_in_batches, train_once

TrainingRow = dict[str, Any]  # a window's inputs, with `start_positions` and `end_positions`
LEFT_WHOLE = 1 / 8  # the share of contexts not trimmed, so that the reader meets full windows too


@dataclass(frozen=True)
class Training:
    """The settings of one fine-tuning."""

    learning_rate: float = 5e-5
    batch_size: int = 16
    epochs: int = 3
    max_tokens: int | None = None  # the budget of one epoch
    seed: int = 0
    context_words: int | None = None  # trim the contexts to this many, around their answers


@dataclass(frozen=True)
class Trained:
    """The result of one fine-tuning."""

    path: Path  # loads with `Reader(path)` or transformers' `from_pretrained`
    losses: pd.DataFrame  # step, tokens, split (train or dev), loss
    questions: int  # how many the token budget allowed


def finetune(
    reader: Reader, train: list[Example], dev: list[Example], training: Training
) -> Trained:
    """Train a copy of `reader`, or fetch it from the cache if that was done before.

    The loss of a window is -(ln p_start(first token) + ln p_end(last token)) / 2, for the tokens
    that `label` gives. `dev` only draws the curve of losses: the last weights are the ones kept.
    """
    if words := training.context_words:
        train = [_usually_trimmed(example, words, training.seed) for example in train]
    rows, question_count = labelled_windows(reader, train, training.max_tokens)
    dev_rows, _ = labelled_windows(reader, dev)

    def train_and_save(folder: Path) -> Losses:
        model = reader.load_model()
        losses = fit(
            model,
            order_in_batches(rows, training.epochs, training.batch_size, training.seed),
            DataCollatorWithPadding(reader.tokenizer),
            folder,
            training.learning_rate,
            training.batch_size,
            training.seed,
            dev=sorted(dev_rows, key=lambda row: len(row["input_ids"])),
        )
        model.save_pretrained(folder / "model")
        reader.tokenizer.save_pretrained(folder / "model")
        return losses

    settings = {"version": 1, "reader": reader.settings, "data": digest(rows, dev_rows)}
    path, losses = train_once("finetune", settings | asdict(training), train_and_save)
    return Trained(path, losses, question_count)


def trimmed(example: Example, words: int, rng: np.random.Generator) -> Example:
    """Cut the context to a run of `words` words that holds the answer, or to a longer answer.

    Every such run is equally likely, or the reader would learn to look in the middle.
    """
    context, gold = example.question.context, example.gold
    word_starts, word_ends = np.array([word.span() for word in re.finditer(r"\S+", context)]).T
    answer_first = word_ends.searchsorted(gold.start, "right")
    answer_last = word_starts.searchsorted(gold.end) - 1
    length = min(max(words, answer_last - answer_first + 1), len(word_starts))

    earliest = max(answer_last + 1 - length, 0)
    latest = min(answer_first, len(word_starts) - length)
    first_word = rng.integers(earliest, latest + 1)
    left = min(int(word_starts[first_word]), gold.start)
    right = max(int(word_ends[first_word + length - 1]), gold.end)
    return replace(
        example,
        question=replace(example.question, context=context[left:right]),
        gold=replace(gold, start=gold.start - left, end=gold.end - left),
    )


def _usually_trimmed(example: Example, words: int, seed: int) -> Example:
    """The draws are seeded by the example's content, so other examples do not affect them."""
    rng = np.random.default_rng(int(digest(seed, "trim", example.content)[:16], 16))
    return example if rng.random() < LEFT_WHOLE else trimmed(example, words, rng)


def label(window: Window, gold_start: int, gold_end: int) -> tuple[int, int]:
    """Return the positions of the answer's first and last token in the window.

    A window that does not hold the whole answer gets (0, 0). That points at its first token, which
    stands for "no answer here".
    """
    tokens = window.tokens(gold_start, gold_end)
    if not len(tokens) or window.chars[0, 0] > gold_start or window.chars[-1, 1] < gold_end:
        return 0, 0
    return int(tokens[0]), int(tokens[-1])


def labelled_windows(
    reader: Reader, examples: list[Example], max_tokens: int | None = None
) -> tuple[list[TrainingRow], int]:
    """Label every window of the examples, in order, until the windows hold `max_tokens` tokens.

    Return a row for each window, and how many examples were used.
    """
    reader.require_first_token()
    rows = []
    token_count = example_count = 0
    for example in examples:
        if max_tokens is not None and token_count >= max_tokens:
            break
        example_count += 1
        gold_span = _without_spaces(example.gold, example.question.context)
        for window in reader.windows(example.question):
            start, end = label(window, *gold_span)
            rows.append({**window.inputs, "start_positions": start, "end_positions": end})
            token_count += len(window)
    return rows, example_count


def _without_spaces(gold: Gold, context: str) -> tuple[int, int]:
    """The gold span's start and end, less any spaces at its edges."""
    text = context[gold.start : gold.end]
    return gold.end - len(text.lstrip()), gold.start + len(text.rstrip())
