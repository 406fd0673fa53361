import signal
import threading
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_similarity
from tqdm import tqdm

from goldless.qa.data import datasets
from goldless.qa.data.examples import Example, Gold, Question
from goldless.qa.data.squad_metrics import exact_match
from goldless.qa.reading import heuristics, model_signals
from goldless.qa.reading.decoding import rank_spans
from goldless.qa.reading.geometry import cosine_mean_and_std, principal_components
from goldless.qa.reading.question_numbers import answer_all, gather_numbers
from goldless.qa.reading.reader import Reader
from goldless.qa.reading.windows import Windowing
from goldless.qa.replication import protocols
from goldless.runtime.provenance import used

EXAMPLES = datasets.load("sample:reviews-dev")[:8]


@pytest.mark.parametrize("variance", [0.5, 0.95])
def test_the_fast_pca_equals_scikit_learns_on_real_hidden_states(real_reader, variance):
    for layer in real_reader.read(EXAMPLES[0].question).hidden(0):
        plain = PCA(variance, svd_solver="full").fit_transform(layer.double().numpy())
        fast = principal_components(layer, variance)
        assert fast.shape == plain.shape
        np.testing.assert_allclose(cosine_similarity(fast), cosine_similarity(plain), atol=1e-3)


def test_equation_1_by_hand():
    # The three cosines are 0, 1 and 0.
    assert cosine_mean_and_std(np.array([[1, 0], [0, 2], [3, 0]])) == pytest.approx(
        (1 / 3, 2**0.5 / 3)
    )


def test_cosines_come_from_each_spans_own_window(tiny):
    reader = Reader(tiny(), Windowing(24, 6))
    example = replace(EXAMPLES[0], gold=Gold(("x",), 400, 415))
    reading, row = reader.read(example.question), gather_numbers(reader, [example]).iloc[0]
    assert reading.window_of(400, 415) > 8  # past the windows whose states are kept
    for name, span, index in [
        ("gold", (400, 415), reading.window_of(400, 415)),
        ("predicted", reading.span, reading.window),
    ]:
        window = reading.windows[index]
        hidden = reader.forward(window)[1][1].double().numpy()
        plain = PCA(0.95, svd_solver="full").fit_transform(hidden)[window.tokens(*span)]
        cosines = pd.Series(1 - pdist(plain, "cosine"))
        expected = pytest.approx([cosines.mean(), cosines.std(ddof=0)], abs=1e-3, nan_ok=True)
        assert [row[f"{name}_cos_2"], row[f"{name}_std_2"]] == expected


def test_a_question_alone_and_among_others_gives_the_same_row(tiny, monkeypatch, tmp_path):
    together = gather_numbers(Reader(tiny()), EXAMPLES)
    monkeypatch.setenv("GOLDLESS_CACHE", str(tmp_path / "other"))
    pd.testing.assert_frame_equal(gather_numbers(Reader(tiny()), EXAMPLES[:1]), together[:1])


def test_label_free_columns_do_not_depend_on_the_gold_answer(tiny):
    other = [replace(example, gold=Gold(("other",), 0, 30)) for example in EXAMPLES]
    views = [
        protocols.LABEL_FREE.view(gather_numbers(Reader(tiny()), rows))
        for rows in (EXAMPLES, other)
    ]
    pd.testing.assert_frame_equal(*(view.drop(columns=["exact", "f1"]) for view in views))


def test_a_one_token_answer_is_scored_without_a_cosine(tiny):
    example = Example("q", "g", "all", Question("Where?", "river"), Gold(("river",), 0, 5))
    rows = gather_numbers(Reader(tiny()), [example])
    assert rows["exact"].item() and np.isnan(rows["predicted_cos_1"].item())
    assert [len(protocol.view(rows)) for protocol in protocols.PROTOCOLS] == [0, 1]


def test_a_second_pass_loads_no_weights(tiny):
    first, again = gather_numbers(Reader(tiny()), EXAMPLES), Reader(tiny())
    pd.testing.assert_frame_equal(gather_numbers(again, EXAMPLES), first)
    assert "model" not in vars(again)


def test_the_confidence_signals_by_hand(tiny):
    reading = Reader(tiny()).read(Question("Where?", "river water"))
    (window,) = reading.windows
    assert len(window.context) == 2
    logits = np.full((2, len(window)), -99.0)
    logits[:, 0] = 0, 0
    logits[:, window.context] = np.log([[2, 1], [3, 1]])
    # exp(start + end) is 6 for "river", 2 for "river water", 1 for "water" and 1 for no answer.
    reading = replace(reading, logits=[logits], spans=rank_spans([window], [logits], 30))

    def entropy(*weights):
        return -sum(weight / sum(weights) * np.log(weight / sum(weights)) for weight in weights)

    assert model_signals.confidence(reading) == pytest.approx(
        {
            "max_prob": 6 / 9,
            "prob_2": 2 / 9,
            "prob_3": 1 / 9,
            "prob_4": 0,
            "prob_5": 0,
            "margin": 4 / 9,
            "entropy": entropy(6, 2, 1),
            "expected_f1": 6 / 9 * 1 + 2 / 9 * 2 / 3 + 1 / 9 * 0,
            "span_logit": np.log(6),
            "null_odds": -np.log(6),
            "start_entropy": entropy(1, 2, 1),
            "end_entropy": entropy(1, 3, 1),
        }
    )


def test_word_overlap_by_hand():
    row = heuristics.shared_ngrams("the old bridge", "Who built the old mill?")
    assert [row[name] for name in heuristics.COLUMNS[3:]] == [2 / 3, 2 / 5, 1 / 2, 1 / 4, 0, 0]
    assert heuristics.shared_ngrams("Old mill", "old mill")["bleu"] == pytest.approx(1)
    assert set(heuristics.shared_ngrams("", "Who?").values()) == {0}


def test_another_route_never_meets_a_cached_reading(tiny, as_on_a_gpu):
    gather_numbers(Reader(tiny()), EXAMPLES[:2])
    halved = as_on_a_gpu(Reader(tiny()))
    for reader, computed in [(Reader(tiny()), 0), (halved, 2), (Reader(tiny(), fast=True), 2)]:
        used.clear()
        gather_numbers(reader, EXAMPLES[:2])
        assert len(used.computed) == computed


def test_without_a_variance_only_the_cosines_are_missing(tiny, monkeypatch):
    questions = [example.question for example in EXAMPLES]
    full = answer_all(Reader(tiny()), questions)
    monkeypatch.setattr(torch.linalg, "eigh", None)
    expected = full.drop(columns=full.filter(regex="^predicted_(cos|std)").columns)
    pd.testing.assert_frame_equal(answer_all(Reader(tiny()), questions, None), expected)


def test_the_bar_counts_windows_and_gives_the_time_left(tiny, monkeypatch):
    reader, bars = Reader(tiny(), Windowing(64, 8)), []

    class Kept(tqdm):
        def close(self):
            bars.append(str(self))
            super().close()

    monkeypatch.setattr("goldless.progress.tqdm", Kept)
    windows = sum(len(reader.windows(example.question)) for example in EXAMPLES)
    gather_numbers(reader, EXAMPLES)
    assert windows > 2 * len(EXAMPLES) and f"{windows} of {windows} windows, 00:00 left" in bars[0]


@pytest.fixture
def ctrl_c():
    """A process that was started in the background ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="it sends a POSIX signal")
@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_stops_a_long_context_between_its_windows_and_keeps_what_is_done(tiny, monkeypatch):
    reader, read, call = Reader(tiny()), [], Reader.call
    short, long = Question("Why?", "It rained."), Question("Why?", "The sky was grey. " * 10_000)

    def interrupted(self, model, features):
        read.append(features)
        if len(read) == 10:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.02)
        return call(self, model, features)

    monkeypatch.setattr(Reader, "call", interrupted)
    with pytest.raises(KeyboardInterrupt):
        answer_all(reader, [short, long])
    assert len(read) < len(reader.windows(long)) / 4
    monkeypatch.setattr(Reader, "call", None)
    assert len(answer_all(reader, [short])) == 1


@pytest.mark.parametrize(
    ("first", "last", "text"),
    [("Porto", "today", "Porto,  today"), ("today", "Porto", ""), ("live", "Rui", "live? Rui")],
)
def test_each_end_decoded_alone(real_reader, first, last, text):
    reading = real_reader.read(Question("Where does she live?", "Rui is in Porto,  today."))
    names = real_reader.tokenizer.convert_ids_to_tokens(reading.windows[0].inputs["input_ids"])
    ends = names.index(first), names.index("##ui" if last == "Rui" else last)
    reading.logits[0][[0, 1], ends] = 99
    tokens, answer = reading.independent_answer()
    assert answer == text and list(tokens) == list(range(ends[0], ends[1] + 1))


def test_each_way_to_decode_and_mark_has_its_own_features_and_labels(tiny):
    reader = Reader(tiny())
    examples = datasets.load("sample:reviews-test")[:12]
    rows = gather_numbers(reader, examples, independent=True)
    assert (
        "independent_answer" not in rows
        and not gather_numbers(reader, examples).filter(like="independent").size
    )
    views = protocols.by_decoding(rows).set_index("id")
    for example in (example for example in examples if example.id in views.index):
        tokens, answer = reader.read(example.question).independent_answer()
        best, _, _, independent = views.loc[example.id].itertuples()
        assert best.exact == rows.set_index("id").loc[example.id, "exact"]
        assert independent.predicted_tokens == len(tokens)
        assert independent.exact == exact_match(answer, example.gold.texts[:1])
    assert views.groupby("decoding")["predicted_tokens"].sum().nunique() == 2
