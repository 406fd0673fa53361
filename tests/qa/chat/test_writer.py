"""The chat model's answers and numbers, against plain transformers and scikit-learn."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch
import transformers
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_similarity

from goldless.qa.chat import writer
from goldless.qa.data.examples import Example, Gold, Question
from goldless.runtime import forward

QUESTION = Question("When did it open?", "The bridge opened in 1987, and it is long.")
EXAMPLE = Example("1", "bridges", "all", QUESTION, Gold(("1987",), 21, 25))


@pytest.fixture
def model(tiny_chat_model, monkeypatch):
    monkeypatch.setattr(forward, "has_bfloat16", lambda: False)
    monkeypatch.setattr(writer, "MAX_TOKENS", 6)
    return writer.Writer(tiny_chat_model)


@pytest.fixture
def plain(model, tiny_chat_model):
    """Seven greedy tokens, their probabilities, the prompt's length, and layer 2's states."""
    network = transformers.AutoModelForCausalLM.from_pretrained(tiny_chat_model)
    message = f"User: {QUESTION.context}\n\n{QUESTION.text}\n{writer.INSTRUCTION}\nAssistant:"
    ids = model.tokens(message) + model.tokens(writer.OPENING)
    length, probabilities = len(ids), []
    with torch.no_grad():
        for _ in range(7):
            best = network(torch.tensor([ids])).logits[0, -1].softmax(-1).max(-1)
            ids.append(best.indices.item())
            probabilities.append(best.values.item())
        states = network(torch.tensor([ids]), output_hidden_states=True).hidden_states[2][0]
    return ids[length:], probabilities, length, states.numpy()


def test_an_answer_that_never_ends_is_cut_and_measured_as_by_plain_code(model, plain, monkeypatch):
    monkeypatch.setattr(model, "_ends", lambda token: False)
    tokens, probabilities, length, states = plain
    row = writer.answer_examples(model, [EXAMPLE]).iloc[0]
    assert (row.answer, row.tokens) == (model.tokenizer.decode(tokens[:6]).strip(), 6)
    assert row.probability == pytest.approx(np.prod(probabilities), rel=1e-3)

    answer = states[length:-1]
    assert model.layer == 2 and row.state == pytest.approx(answer.mean(axis=0), abs=1e-4)
    from_the_passage = states[len(model.tokens("User:")) : length - 1]
    projected = PCA(0.95).fit_transform(np.vstack([from_the_passage, answer]))[-6:]
    cosines = [cosine_similarity([a], [b]).item() for a, b in combinations(projected, 2)]
    assert [row.cos_2, row.std_2] == pytest.approx([np.mean(cosines), np.std(cosines)], abs=1e-3)


def test_the_closing_token_counts_in_the_probability_and_not_in_the_answer(
    model, plain, monkeypatch
):
    tokens, probabilities, _, _ = plain
    closing = tokens.index(tokens[3])
    monkeypatch.setattr(model, "_ends", lambda token: token == tokens[3])
    written = model.write(QUESTION)
    assert written.text == model.tokenizer.decode(tokens[:closing]).strip()
    assert written.probabilities == pytest.approx(probabilities[: closing + 1], abs=1e-4)
    assert len(written.answer_states) == closing


def test_a_quotation_mark_or_the_end_of_the_reply_closes_an_answer(model):
    ends = [model._ends(model.tokens(text)[-1]) for text in ['"', "\n", "bridge"]]
    assert ends == [True, True, False] and model._ends(model.tokenizer.eos_token_id)


def test_one_token_has_no_cosine_and_the_gold_answer_changes_only_the_grades(model, monkeypatch):
    monkeypatch.setattr(writer, "MAX_TOKENS", 1)
    monkeypatch.setattr(model, "_ends", lambda token: False)
    monkeypatch.setattr(model.tokenizer, "decode", lambda ids: "In 1987")
    other_gold = replace(EXAMPLE, gold=Gold(("it is long",), 31, 41))
    rows = writer.answer_examples(model, [EXAMPLE, other_gold])
    assert rows[["tokens", "in_passage", "exact", "overlap"]].to_numpy().tolist() == [
        [1, True, False, True],
        [1, True, False, False],
    ]
    assert rows["cos_1"].isna().all() and rows["probability"].nunique() == 1


def test_an_answer_that_closes_at_once_is_empty_and_wrong(model, monkeypatch):
    monkeypatch.setattr(model, "_ends", lambda token: True)
    row = writer.answer_examples(model, [EXAMPLE]).iloc[0]
    assert (row.answer, row.tokens, row.overlap, row.in_passage) == ("", 0, False, False)
    assert np.isfinite(row.state).all()
