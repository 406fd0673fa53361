"""Other ways to read the same windows. Each gives the answers' spans."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.decomposition import PCA

from goldless.qa.data.examples import Question
from goldless.qa.reading.decoding import Spans, rank_spans
from goldless.qa.reading.geometry import agreement, principal_components
from goldless.qa.reading.reader import Reader
from goldless.qa.reading.windows import Window
from goldless.runtime import int8
from goldless.runtime.hardware import across_cores

Span = tuple[int, int]


def _padded(
    reader: Reader, model: Any, questions: list[Question], size: int, states: bool
) -> Iterator[tuple[Window, Spans, list[torch.Tensor]]]:
    """Batches padded to 384, as transformers' examples do. Yield each answer and its window."""
    for first in range(0, len(questions), size):
        cut = [reader.windows(question) for question in questions[first : first + size]]
        inputs = [window.inputs for windows in cut for window in windows]
        batch = reader.tokenizer.pad(inputs, "max_length", 384, return_tensors="pt")
        with torch.inference_mode():
            output = model(**batch.to(model.device), output_hidden_states=states)
        logits, row = torch.stack([output.start_logits, output.end_logits], dim=1).cpu().numpy(), 0
        for windows in cut:
            own = list(logits[row : row + len(windows)])
            spans = rank_spans(windows, own, reader.max_answer_tokens)
            best = spans.window[0]
            layers = output.hidden_states[1:] if states else []
            yield windows[best], spans, [each[row + best, : len(windows[best])] for each in layers]
            row += len(windows)


def plain_route(
    reader: Reader, model: Any, questions: list[Question]
) -> list[tuple[int, int, float]]:
    """Batches of 8, and scikit-learn's PCA per layer. Also gives the last layer's cosine."""
    results = []
    for window, spans, layers in _padded(reader, model, questions, 8, states=True):
        tokens = window.tokens(spans.start[0], spans.end[0])
        projected = (PCA(0.95).fit_transform(layer.cpu().numpy()) for layer in layers)
        cosines = [agreement(layer[tokens])[0] for layer in projected]
        results.append((spans.start[0], spans.end[0], cosines[-1]))
    return results


def in_sixteens(reader: Reader, model: Any, questions: list[Question]) -> list[Span]:
    """The forward pass and decoding alone."""
    found = _padded(reader, model, questions, 16, states=False)
    return [(spans.start[0], spans.end[0]) for _, spans, _ in found]


def every_window(reader: Reader, questions: list[Question]) -> list[Span]:
    """Every window in 32 bits, and a PCA per layer: what `goldless qa` did in release 0.1."""

    def one(question: Question) -> Span:
        reading = reader.read(question)
        if len(reading.windows[reading.window].tokens(*reading.span)) > 1:
            list(map(principal_components, reading.hidden(reading.window)))
        return reading.span

    return across_cores(one, questions)


@contextmanager
def onnx_session(reader: Reader) -> Iterator[int8.Int8]:
    """The reader's logits alone, in 32 bits under ONNX Runtime."""
    example = reader.collate([reader.as_input(int8.PROBES[0])])

    def logits(model: Any, features: int8.Features) -> int8.Outputs:
        return reader.call(model, features)[:1]

    with tempfile.TemporaryDirectory() as scratch:
        int8.export(reader.load_model().eval(), logits, example, Path(scratch, "model.onnx"))
        yield int8.Int8(Path(scratch, "model.onnx"))


def onnx_runtime(reader: Reader, session: int8.Int8, questions: list[Question]) -> list[Span]:
    """Unpadded windows on a single-threaded worker per core, and decoding."""

    def one(question: Question) -> Span:
        windows = reader.windows(question)
        logits = [np.asarray(session(reader.collate([window]))[0][0]) for window in windows]
        spans = rank_spans(windows, logits, reader.max_answer_tokens)
        return spans.start[0], spans.end[0]

    return across_cores(one, questions)
