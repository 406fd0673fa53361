"""The benchmark's parts on question answering: the reader's speed, and what `--fast` costs.

The other ways of reading the same windows, which ours is timed against, come last.
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.decomposition import PCA

from goldless.benchmarks.timing import TURNS, Routes, load_examples, qa_tool, time_in_turns
from goldless.qa.data import splits
from goldless.qa.data.examples import Example, Question
from goldless.qa.data.squad_metrics import f1
from goldless.qa.reading.decoding import Spans, rank_spans
from goldless.qa.reading.geometry import cosine_mean_and_std, principal_components
from goldless.qa.reading.question_numbers import answer_all
from goldless.qa.reading.reader import Reader
from goldless.qa.reading.windows import Window
from goldless.runtime import int8
from goldless.runtime.forward import half_precision_route
from goldless.runtime.hardware import across_cores, device

Span = tuple[int, int]  # an answer's start and end in its context, in characters
LONG_CONTEXT_WORDS = 4000


def reader_speed(sample: bool) -> pd.DataFrame:
    """Time each way of reading beside the plain one, and count the answers that are the same.

    `largest_cosine_gap` compares the last layer's cosine in the study's route with the plain one.
    """
    questions = [example.question for example in load_examples(sample, 5 if sample else 97)]
    reader, answer_exactly = qa_tool(fast=False)
    _, answer_fast = qa_tool(fast=True)
    model = reader.load_model().to(device()).eval()

    def study_route(part: list[Question]) -> Any:
        return answer_all(reader, part)[["start", "end", "predicted_cos_6"]].to_numpy()

    with onnx_session(reader) as session:
        routes: Routes = {
            "plain": partial(plain_route, reader, model),
            "goldless, with every layer's PCA": study_route,
            "transformers, batches of 16": partial(transformers_route, reader, model),
            "ONNX Runtime, 32 bits": partial(onnx_route, reader, session),
            "goldless qa, 32 bits": partial(_tool_route, answer_exactly),
            "goldless qa --fast": partial(_tool_route, answer_fast),
        }
        table, rows_by_route = time_in_turns(routes, questions, TURNS)
    # Every route gives a start and an end for each question. The first two also give a cosine.
    results = [np.array(rows) for rows in rows_by_route.values()]
    plain, study = results[:2]
    same_answer = [(rows[:, :2] == plain[:, :2]).all(axis=1) for rows in results]
    cosine_gaps = pd.Series(study[:, 2] - plain[:, 2])[same_answer[1]].abs()
    return table.assign(
        same_answers=np.sum(same_answer, axis=1),
        largest_cosine_gap=pd.Series({1: cosine_gaps.max()}),  # in the study's row alone
    )


def speed_without_network(sample: bool) -> pd.DataFrame:
    """Time the GPU's route with a neural network that takes no time.

    That is the most that the rest of `goldless qa` allows, however fast the GPU. On a machine with
    a GPU, a second row times the real route.
    """
    questions = [example.question for example in load_examples(sample, None)]
    questions = sorted(questions, key=lambda question: question.context)[: 9 if sample else 2001]
    reader, answer_questions = qa_tool(fast=False)
    reader.route = replace(half_precision_route(), name="no network")

    def made_up_outputs(model: Any, features: dict[str, torch.Tensor]) -> tuple[torch.Tensor, ...]:
        ids = features["input_ids"]
        logits = torch.stack([ids % 7, ids % 11], dim=1) / 2
        hidden_states = torch.ones_like(ids[..., None]) / 2
        return logits, hidden_states

    vars(reader)["call"] = made_up_outputs
    routes: Routes = {"no network": partial(answer_questions, calibrated=False)}
    if device() != "cpu":
        _, answer_on_gpu = qa_tool(fast=False)
        routes[device()] = answer_on_gpu
    table, _ = time_in_turns(routes, questions, 1)
    return table.drop(columns="times_plain")


def with_long_contexts(examples: list[Example], words: int) -> dict[str, Question]:
    """Return the questions by id, each with a context of at least `words` words.

    An article's consecutive paragraphs are joined until they are long enough. The questions on any
    paragraphs that are left at its end are dropped.
    """
    articles: dict[str, dict[str, list[Example]]] = defaultdict(lambda: defaultdict(list))
    for example in examples:
        articles[example.group][example.question.context].append(example)
    questions: dict[str, Question] = {}
    for examples_by_paragraph in articles.values():
        paragraphs: list[str] = []
        waiting: list[Example] = []
        for paragraph, its_examples in examples_by_paragraph.items():
            paragraphs.append(paragraph)
            waiting += its_examples
            context = "\n\n".join(paragraphs)
            if len(context.split()) >= words:
                for example in waiting:
                    questions[example.id] = Question(example.question.text, context)
                paragraphs, waiting = [], []
    return questions


def long_contexts(sample: bool) -> pd.DataFrame:
    """Time and score `--fast`, which skips most windows of a long context, beside reading them all.

    `answer_is_read` is the share of a larger draw whose gold answer lies in a window that is read.
    """
    all_examples = load_examples(sample, None)
    long_questions = with_long_contexts(all_examples, 300 if sample else LONG_CONTEXT_WORDS)
    eligible = [example for example in all_examples if example.id in long_questions]
    examples = splits.draw(eligible, 4 if sample else 101)
    questions = [long_questions[example.id] for example in examples]
    full_reader, _ = qa_tool(fast=False)
    fast_reader, answer_fast = qa_tool(fast=True)
    routes: Routes = {
        "every window": partial(every_window_route, full_reader),
        "goldless qa --fast": partial(_tool_route, answer_fast),
    }
    table, spans_by_route = time_in_turns(routes, questions, TURNS)

    def f1_scores(spans: list[Span]) -> list[float]:
        return [
            f1(long_questions[example.id].context[start:end], example.gold.texts)
            for (start, end), example in zip(spans, examples[1:], strict=True)  # 0 was the warm-up
        ]

    scores = [f1_scores(spans) for spans in spans_by_route.values()]
    change = 100 * (np.array(scores) - scores[0])  # (routes, questions)
    larger_draw = splits.draw(eligible, 4 if sample else 2000)

    def share_read(reader: Reader) -> Any:
        return np.mean(
            [_reads_gold(reader, example, long_questions[example.id]) for example in larger_draw]
        )

    return table.assign(
        answer_is_read=[share_read(full_reader), share_read(fast_reader)],
        words=round(np.mean([len(question.context.split()) for question in questions])),
        f1=100 * np.mean(scores, axis=1),
        standard_error_of_change=change.std(axis=1) / np.sqrt(change.shape[1]),
    )


def _reads_gold(reader: Reader, example: Example, long_question: Question) -> bool:
    """Whether one of the windows that `reader` reads holds the whole gold answer."""
    offset = long_question.context.index(example.question.context)
    start, end = offset + example.gold.start, offset + example.gold.end
    windows = reader.windows(long_question)
    return any(window.chars[0, 0] <= start and end <= window.chars[-1, 1] for window in windows)


# The routes that are timed. Each gives an answer's span for every question.


def _tool_route(answer_questions: Callable[..., pd.DataFrame], questions: list[Question]) -> Any:
    return answer_questions(questions)[["start", "end"]].to_numpy(int)


def _read_padded(
    reader: Reader, model: Any, questions: list[Question], batch_size: int, with_states: bool
) -> Iterator[tuple[Window, Spans, list[torch.Tensor]]]:
    """Read in batches that are padded to 384 tokens, as transformers' examples do.

    For each question, yield its best window, its ranked spans and, if asked for, that window's
    hidden states: a tensor of (tokens, width) for each layer.
    """
    for first in range(0, len(questions), batch_size):
        windows_by_question = list(map(reader.windows, questions[first : first + batch_size]))
        inputs = [window.inputs for windows in windows_by_question for window in windows]
        batch = reader.tokenizer.pad(inputs, "max_length", 384, return_tensors="pt")
        with torch.inference_mode():
            output = model(**batch.to(model.device), output_hidden_states=with_states)
        logits = torch.stack([output.start_logits, output.end_logits], dim=1).cpu().numpy()
        layers = output.hidden_states[1:] if with_states else []
        first_row = 0
        for windows in windows_by_question:
            window_logits = list(logits[first_row : first_row + len(windows)])
            spans = rank_spans(windows, window_logits, reader.max_answer_tokens)
            best = spans.window[0]
            states = [layer[first_row + best, : len(windows[best])] for layer in layers]
            yield windows[best], spans, states
            first_row += len(windows)


def plain_route(
    reader: Reader, model: Any, questions: list[Question]
) -> list[tuple[int, int, float]]:
    """Padded batches of 8, and scikit-learn's PCA per layer. Also gives the last layer's cosine."""
    results = []
    for window, spans, layers in _read_padded(reader, model, questions, 8, with_states=True):
        tokens = window.tokens(spans.start[0], spans.end[0])
        projected = (PCA(0.95).fit_transform(layer.cpu().numpy()) for layer in layers)
        cosines = [cosine_mean_and_std(layer[tokens])[0] for layer in projected]
        results.append((spans.start[0], spans.end[0], cosines[-1]))
    return results


def transformers_route(reader: Reader, model: Any, questions: list[Question]) -> list[Span]:
    """Padded batches of 16: the forward pass and decoding alone."""
    readings = _read_padded(reader, model, questions, 16, with_states=False)
    return [(spans.start[0], spans.end[0]) for _, spans, _ in readings]


def every_window_route(reader: Reader, questions: list[Question]) -> list[Span]:
    """Every window in 32 bits, and a PCA per layer: what `goldless qa` did in release 0.1."""

    def read(question: Question) -> Span:
        reading = reader.read(question)
        if len(reading.windows[reading.window].tokens(*reading.span)) > 1:
            for layer in reading.hidden(reading.window):
                principal_components(layer)  # only for the time that it takes
        return reading.span

    return across_cores(read, questions)


@contextmanager
def onnx_session(reader: Reader) -> Iterator[int8.Int8]:
    """Yield a model that gives the reader's logits alone, in 32 bits under ONNX Runtime."""
    example = reader.collate([reader.as_input(int8.PROBES[0])])

    def logits(model: Any, features: int8.Features) -> int8.Outputs:
        return reader.call(model, features)[:1]

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.onnx")
        int8.export(reader.load_model().eval(), logits, example, path)
        yield int8.Int8(path)


def onnx_route(reader: Reader, session: int8.Int8, questions: list[Question]) -> list[Span]:
    """ONNX Runtime on unpadded windows, with a single-threaded worker per core, and decoding."""

    def read(question: Question) -> Span:
        windows = reader.windows(question)
        logits = [np.asarray(session(reader.collate([window]))[0][0]) for window in windows]
        spans = rank_spans(windows, logits, reader.max_answer_tokens)
        return spans.start[0], spans.end[0]

    return across_cores(read, questions)
