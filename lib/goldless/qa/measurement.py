"""One cached pass of a reader over a data set, gathering every per-question number."""

from functools import cache, partial

import numpy as np
import pandas as pd

from goldless.cache import Row, cached_rows
from goldless.errors import InputError
from goldless.hardware import across_cores
from goldless.qa import signals
from goldless.qa.examples import Example
from goldless.qa.geometry import agreement, principal_components
from goldless.qa.heuristics import with_heuristics
from goldless.qa.metrics import exact_match, f1
from goldless.qa.reader import Reader


def measure(reader: Reader, examples: list[Example], variance: float = 0.95) -> pd.DataFrame:
    """Return a row per example: the answer, its scores, its signals and its cosines per layer.

    The reader sees the question alone. Only `exact`, `f1` and the columns that begin with
    `gold_` draw on the gold answer.
    """
    if not 0 < variance <= 1:
        raise InputError(f"variance must be above 0 and at most 1, not {variance}.")

    def compute(piece: list[Example]) -> list[Row]:
        reader.model.eval()  # load the weights before the workers need them
        return across_cores(partial(_measure_one, reader, variance), piece)

    settings = {"version": 1, "reader": reader.settings, "variance": variance}
    rows = cached_rows("reading", settings, examples, lambda e: e.content, compute, piece_size=64)
    spans = zip(examples, rows["start"], rows["end"], strict=True)
    answers = [example.question.context[start:end] for example, start, end in spans]
    pairs = list(zip(answers, (example.gold.texts for example in examples), strict=True))
    scores = {
        "id": [example.id for example in examples],
        "answer": answers,
        "exact": [exact_match(answer, golds) for answer, golds in pairs],
        "f1": [f1(answer, golds) for answer, golds in pairs],
        "gold_first_exact": [exact_match(answer, golds[:1]) for answer, golds in pairs],
    }
    rows = pd.concat([pd.DataFrame(scores), rows], axis=1)
    return with_heuristics(rows, [example.question for example in examples])


def _measure_one(reader: Reader, variance: float, example: Example) -> Row:
    reading = reader.read(example.question)

    @cache
    def components(window: int) -> list[np.ndarray]:
        return [principal_components(layer, variance) for layer in reading.hidden(window)]

    def cosines(prefix: str, window: int, span: tuple[int, int]) -> Row:
        tokens = reading.windows[window].tokens(*span)
        row: Row = {f"{prefix}_tokens": len(tokens)}
        for layer in range(len(reading.hidden(window))):
            pair = agreement(components(window)[layer][tokens]) if len(tokens) > 1 else [np.nan] * 2
            row[f"{prefix}_cos_{layer + 1}"], row[f"{prefix}_std_{layer + 1}"] = pair
        return row

    window, gold = reading.windows[reading.window], (example.gold.start, example.gold.end)
    return {
        "start": reading.span[0],
        "end": reading.span[1],
        "windows": len(reading.windows),
        "window_tokens": len(window.inputs["input_ids"]),
        "question_tokens": len(window.question),
        **signals.confidence(reading),
        **cosines("predicted", reading.window, reading.span),
        **cosines("gold", reading.window_of(*gold), gold),
        **signals.vectors(reading),
    }
