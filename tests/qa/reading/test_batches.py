"""The code that a GPU runs, on the CPU, against reading one window at a time."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from goldless.qa.data import datasets
from goldless.qa.data.examples import Question
from goldless.qa.reading.decoding import BestSpans, rank_spans
from goldless.qa.reading.model_signals import VECTORS, confidence
from goldless.qa.reading.question_numbers import gather_numbers
from goldless.qa.reading.reader import Reader
from goldless.qa.reading.windows import Windowing
from goldless.runtime.forward import Route

EXAMPLES = datasets.load("sample:reviews-dev")[:12]


@pytest.fixture(scope="module", params=["distilbert", "bert", "roberta"])
def folder(request, tiny):
    return tiny(request.param)


@pytest.fixture(scope="module")
def windows(folder):
    reader = Reader(folder, Windowing(32, 12))
    contexts = ["the river, Zyxwvut  café " * 9, "x", "unbelievably " * 20]
    return [reader.windows(Question("Where?", context)) for context in contexts]


def as_rows(spans):
    return list(zip(spans.start, spans.end, spans.window, spans.score, strict=True))


@given(st.integers(0, 1000), st.integers(1, 40), st.integers(1, 5), st.booleans())
def test_the_best_spans_are_those_of_the_full_ranking(windows, seed, longest, size, with_ties):
    rng = np.random.default_rng(seed)
    window_counts = [len(question_windows) for question_windows in windows]
    logits = rng.normal(size=(sum(window_counts), 2, 32)).round(0 if with_ties else 9)
    best_spans = BestSpans(windows, longest, "cpu")
    order = rng.permutation(len(logits)).tolist()
    for first in range(0, len(order), size):
        batch = order[first : first + size]
        best_spans.add(batch, torch.from_numpy(logits[batch]))
    logits_by_question = np.split(logits, np.cumsum(window_counts)[:-1])
    for batched, question_windows, question_logits in zip(
        best_spans.best(20), windows, logits_by_question, strict=True
    ):
        plain = rank_spans(question_windows, list(question_logits), longest)
        np.testing.assert_allclose(batched.probability, plain.probability[:20])
        if with_ties:
            assert set(as_rows(batched)) <= set(as_rows(plain))
        else:
            assert as_rows(batched) == as_rows(plain)[:20]


def test_padded_batches_read_as_single_windows_do(folder):
    reader = Reader(folder, Windowing(96, 16))
    plain = [reader.read(example.question) for example in EXAMPLES]
    reader.route = Route("batches", tokens=700)
    for one, many in zip(
        plain, reader.read_many([example.question for example in EXAMPLES]), strict=True
    ):
        assert (one.span, one.window) == (many.span, many.window)
        assert confidence(many) == pytest.approx(confidence(one), abs=1e-5)
        assert list(many._hidden) == [many.window]
        torch.testing.assert_close(many.hidden(many.window), one.hidden(one.window))


def test_a_pass_in_batches_gives_the_same_rows(folder):
    single, batched = Reader(folder, Windowing(96, 16)), Reader(folder, Windowing(96, 16))
    batched.route = Route("batches", tokens=2000)
    expected = gather_numbers(single, EXAMPLES).drop(columns=VECTORS)
    rows = gather_numbers(batched, EXAMPLES).drop(columns=VECTORS)
    pd.testing.assert_frame_equal(rows, expected, atol=1e-3)


def test_the_real_reader_gives_the_same_answers_in_half_precision(real_reader, as_on_a_gpu):
    questions = [
        Question("Who lives in Porto?", "Rui lives in Porto." + " Wind blew." * n) for n in (0, 3)
    ]
    plain = [real_reader.read(question) for question in questions]
    halved = as_on_a_gpu(Reader(real_reader.version.name))
    for one, many in zip(plain, halved.read_many(questions), strict=True):
        assert many.answer == one.answer == "Rui"
        assert 0 < np.abs(many.logits[0] - one.logits[0]).max() < 0.05
