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
from goldless.runtime.training import Losses, fit, once, schedule

TrainingRow = dict[str, Any]
LEFT_WHOLE = 1 / 8  # of trimmed contexts, or the reader would never meet a full window


@dataclass(frozen=True)
class Training:
    learning_rate: float = 5e-5
    batch_size: int = 16
    epochs: int = 3
    max_tokens: int | None = None  # per epoch
    seed: int = 0
    context_words: int | None = None  # trim the contexts to this many, round their answers


@dataclass(frozen=True)
class Trained:
    path: Path  # loads with `Reader(path)` or transformers' `from_pretrained`
    losses: pd.DataFrame  # step, tokens, split (train or dev), loss
    questions: int  # how many the token budget allowed


def finetune(
    reader: Reader, train: list[Example], dev: list[Example], training: Training
) -> Trained:
    """Train a copy of `reader`. `dev` only draws the curve: the last weights are kept."""
    if words := training.context_words:
        train = [_mostly_trimmed(example, words, training.seed) for example in train]
    rows, questions = labelled_windows(reader, train, training.max_tokens)
    dev_rows, _ = labelled_windows(reader, dev)

    def run(folder: Path) -> Losses:
        model, size, seed = reader.load_model(), training.batch_size, training.seed
        losses = fit(
            model,
            schedule(rows, training.epochs, size, seed),
            DataCollatorWithPadding(reader.tokenizer),
            folder,
            training.learning_rate,
            size,
            seed,
            dev=sorted(dev_rows, key=lambda row: len(row["input_ids"])),
        )
        model.save_pretrained(folder / "model")
        reader.tokenizer.save_pretrained(folder / "model")
        return losses

    settings = {"version": 1, "reader": reader.settings, "data": digest(rows, dev_rows)}
    return Trained(*once("finetune", settings | asdict(training), run), questions)


def trimmed(example: Example, words: int, rng: np.random.Generator) -> Example:
    """Keep a run of `words` words that holds the answer, or the answer alone if it is longer.

    Every such run is equally likely, or the reader would learn to look in the middle.
    """
    context, gold = example.question.context, example.gold
    starts, ends = np.array([word.span() for word in re.finditer(r"\S+", context)]).T
    first, last = ends.searchsorted(gold.start, "right"), starts.searchsorted(gold.end) - 1
    length = min(max(words, last - first + 1), len(starts))
    begin = rng.integers(max(last + 1 - length, 0), min(first, len(starts) - length) + 1)
    left, right = min(int(starts[begin]), gold.start), max(int(ends[begin + length - 1]), gold.end)
    return replace(
        example,
        question=replace(example.question, context=context[left:right]),
        gold=replace(gold, start=gold.start - left, end=gold.end - left),
    )


def _mostly_trimmed(example: Example, words: int, seed: int) -> Example:
    rng = np.random.default_rng(int(digest(seed, "trim", example.content)[:16], 16))
    return example if rng.random() < LEFT_WHOLE else trimmed(example, words, rng)


def label(window: Window, gold_start: int, gold_end: int) -> tuple[int, int]:
    """Return the answer's first and last position, or the first token's unless all of it is in."""
    tokens = window.tokens(gold_start, gold_end)
    if not len(tokens) or window.chars[0, 0] > gold_start or window.chars[-1, 1] < gold_end:
        return 0, 0
    return int(tokens[0]), int(tokens[-1])


def labelled_windows(
    reader: Reader, examples: list[Example], max_tokens: int | None = None
) -> tuple[list[TrainingRow], int]:
    """Take examples in order until `max_tokens` is reached. Return their windows and number."""
    reader.require_first_token()
    rows, tokens, taken = [], 0, 0
    for example in examples:
        if max_tokens is not None and tokens >= max_tokens:
            break
        taken += 1
        for window in reader.windows(example.question):
            start, end = label(window, *_without_spaces(example.gold, example.question.context))
            rows.append({**window.inputs, "start_positions": start, "end_positions": end})
            tokens += len(window.inputs["input_ids"])
    return rows, taken


def _without_spaces(gold: Gold, context: str) -> tuple[int, int]:
    text = context[gold.start : gold.end]
    return gold.end - len(text.lstrip()), gold.start + len(text.rstrip())
