"""One cached pass of a reader over a data set, gathering every per-question number."""

from functools import cache, partial

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.qa.data.examples import Example, Question
from goldless.qa.data.squad_metrics import exact_match, f1
from goldless.qa.reading import model_signals
from goldless.qa.reading.geometry import agreement, principal_components
from goldless.qa.reading.heuristics import with_heuristics
from goldless.qa.reading.reader import Reader
from goldless.runtime.cache import Row, cached_rows
from goldless.runtime.hardware import across_cores

Job = tuple[Question, tuple[int, int] | None]  # and a second span to take cosines over


def answer_all(reader: Reader, questions: list[Question], variance: float = 0.95) -> pd.DataFrame:
    """Return a row per question: the answer, its signals and its cosines per layer."""
    return _pass("answering", reader, [(question, None) for question in questions], variance)


def measure(reader: Reader, examples: list[Example], variance: float = 0.95) -> pd.DataFrame:
    """The same for examples, with their scores and the cosines of their gold spans.

    The reader sees the question alone. Only `exact`, `f1` and the columns that begin with
    `gold_` draw on the gold answer.
    """
    jobs: list[Job] = [(e.question, (e.gold.start, e.gold.end)) for e in examples]
    rows = _pass("reading", reader, jobs, variance)
    pairs = list(zip(rows["answer"], (example.gold.texts for example in examples), strict=True))
    scores = {
        "id": [example.id for example in examples],
        "exact": [exact_match(answer, golds) for answer, golds in pairs],
        "f1": [f1(answer, golds) for answer, golds in pairs],
        "gold_first_exact": [exact_match(answer, golds[:1]) for answer, golds in pairs],
    }
    return pd.concat([pd.DataFrame(scores), rows], axis=1)


def _pass(step: str, reader: Reader, jobs: list[Job], variance: float) -> pd.DataFrame:
    if not 0 < variance <= 1:
        raise InputError(f"variance must be above 0 and at most 1, not {variance}.")

    def compute(piece: list[Job]) -> list[Row]:
        reader.model.eval()  # load the weights before the workers need them
        return across_cores(partial(_measure_one, reader, variance), piece)

    def content(job: Job) -> object:
        return job[0].text, job[0].context, *(job[1] or ())

    settings = {"version": 1, "reader": reader.settings, "variance": variance}
    rows = cached_rows(step, settings, jobs, content, compute, piece_size=64)
    questions = [question for question, _ in jobs]
    spans = zip(questions, rows["start"], rows["end"], strict=True)
    rows.insert(0, "answer", [question.context[start:end] for question, start, end in spans])
    return with_heuristics(rows, questions)


def _measure_one(reader: Reader, variance: float, job: Job) -> Row:
    reading, gold = reader.read(job[0]), job[1]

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

    window = reading.windows[reading.window]
    return {
        "start": reading.span[0],
        "end": reading.span[1],
        "windows": len(reading.windows),
        "window_tokens": len(window.inputs["input_ids"]),
        "question_tokens": len(window.question),
        **model_signals.confidence(reading),
        **cosines("predicted", reading.window, reading.span),
        **(cosines("gold", reading.window_of(*gold), gold) if gold else {}),
        **model_signals.vectors(reading),
    }
