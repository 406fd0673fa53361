import re

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from goldless import InputError
from goldless.qa.data.examples import Question
from goldless.qa.reading.decoding import rank_spans
from goldless.qa.reading.finetune import label
from goldless.qa.reading.reader import Reader
from goldless.qa.reading.windows import Windowing, cut

WORDS = ["the", "river", "Zyxwvut", "café", "1984", "unbelievably", "x"]


@pytest.fixture(scope="module", params=["distilbert", "bert", "roberta"])
def reader(request, tiny):
    return Reader(tiny(request.param), Windowing(32, 8))


@given(
    st.lists(
        st.tuples(st.sampled_from([" ", "  ", "\n", ", "]), st.sampled_from(WORDS)), min_size=1
    )
)
def test_every_span_is_whole_words_without_spaces_and_every_word_can_be_found(reader, parts):
    context = "".join(gap + word for gap, word in parts)
    spans = reader.read(Question("Where?", context)).spans
    words = [word.span() for word in re.finditer(r"\w+|,", context)]
    assert (set(spans.start), set(spans.end)) == tuple(map(set, zip(*words, strict=True)))
    assert len(set(zip(spans.start, spans.end, strict=True))) == len(spans.start)
    assert (spans.start < spans.end).all()


@given(st.integers(0, 1000), st.integers(1, 6))
def test_decoding_equals_a_plain_search(reader, seed, longest):
    windows = reader.windows(Question("Where?", "the river, " * 30))
    rng = np.random.default_rng(seed)
    logits = [rng.normal(size=(2, len(window.inputs["input_ids"]))) for window in windows]
    best = max(
        (starts[first] + ends[last], window.word_chars[i, 0], window.word_chars[j, 1])
        for window, (starts, ends) in zip(windows, logits, strict=True)
        for i, first in enumerate(window.context)
        for j, last in enumerate(window.context)
        if 0 <= j - i < longest
    )
    spans = rank_spans(windows, logits, longest)
    assert (spans.score[0], spans.start[0], spans.end[0]) == best


def test_one_window_is_the_tokenizers_own_encoding(reader):
    (window,) = reader.windows(Question("Where?", " Rui lives in Porto."))
    assert window.inputs == dict(reader.tokenizer("Where?", " Rui lives in Porto."))


@pytest.mark.parametrize("context", ["river", " the  river, café\n" * 30, "Zyxwvut. " * 41])
def test_windows_are_slices_of_the_tokenizers_own_encoding_and_can_be_counted(reader, context):
    question = Question(" Where is it? ", context)
    whole, windows = reader.tokenizer(question.text, context), reader.windows(question)
    ids, parts = np.array(whole["input_ids"]), np.array(whole.sequence_ids(), float)
    frame, context_ids = ids[parts != 1].tolist(), ids[parts == 1].tolist()
    first, room = int(np.argmax(parts == 1)), 32 - len(frame)
    for number, window in enumerate(windows):
        part = context_ids[number * (room - 8) :][:room]
        assert window.inputs["input_ids"] == frame[:first] + part + frame[first:]
        assert window.question.tolist() == np.flatnonzero(parts == 0).tolist()
    assert reader.window_counts([question]) == [len(windows)]


def test_a_long_question_with_a_large_overlap_works(reader):
    windows = cut(Question("the " * 40, "the " * 400), reader.tokenizer, Windowing(128, 96))
    assert max(len(window.inputs["input_ids"]) for window in windows) == 128
    assert windows[-1].chars[-1, 1] == 4 * 400 - 1


def test_a_window_that_ends_inside_the_answer_is_no_positive_example(reader):
    windows = reader.windows(Question("Where?", "the " * 60))
    start, end = windows[0].chars[-1, 0], windows[0].chars[-1, 1] + 4
    assert label(windows[0], start, end) == (0, 0)
    first, last = label(windows[1], start, end)
    assert first > 0 and last == first + 1


def test_a_script_without_spaces_is_not_one_long_word(tiny):
    spans = Reader(tiny("roberta")).read(Question("Where?", "กขค")).spans
    assert (set(spans.start), set(spans.end)) == ({0, 1, 2}, {1, 2, 3})


def test_twelve_layers_begin_after_the_embeddings(tiny):
    reader = Reader(tiny("bert", layers=12))
    reading = reader.read(Question("Where?", "In the river."))
    inputs = reader.tokenizer("Where?", "In the river.", return_tensors="pt")
    states = reader.model(**inputs.to(reader.model.device), output_hidden_states=True).hidden_states
    assert len(reading.hidden(0)) == 12
    assert torch.allclose(reading.hidden(0)[0], states[1][0].cpu())


def test_bad_input_says_why(tiny, tmp_path):
    question = Question("the " * 20, "In the river.")
    for message, action in {
        "no room for context": lambda: Reader(tiny(), Windowing(16, 4)).read(question),
        "has no text": lambda: Reader(tiny()).read(Question("Where?", " \n")),
        "at most 512 tokens": lambda: Reader(tiny(), Windowing(600, 4)),
        "below the window's length": lambda: Windowing(128, 128),
        "no trained question answering head": lambda: Reader(tiny(head=False)).read(question),
        "has no config": lambda: Reader(tmp_path),
    }.items():
        with pytest.raises(InputError, match=message):
            action()


@pytest.mark.parametrize("filler", [0, 300])
def test_the_real_reader_finds_an_answer_among_filler(real_reader, filler):
    context = "Rain fell. " * (filler // 2) + " Rui lives in Porto." + " Wind blew." * (filler // 6)
    reading = real_reader.read(Question("Where does Rui live?", context))
    assert reading.answer == "Porto"
    assert reading.window == (1 if filler else 0)


def test_the_answer_is_empty_only_if_the_reader_may_abstain(tiny, monkeypatch):
    forward = Reader.forward

    def prefer_no_answer(reader, window):
        logits, hidden = forward(reader, window)
        logits = logits.copy()
        logits[:, 0] += 9
        return logits, hidden

    monkeypatch.setattr(Reader, "forward", prefer_no_answer)
    question = Question("Where?", "river")
    assert Reader(tiny()).read(question).answer == "river"
    assert Reader(tiny(), may_abstain=True).read(question).answer == ""
