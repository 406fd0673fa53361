"""The two models' routes, against plain transformers."""

import numpy as np
import pytest
import torch
import transformers

from goldless import InputError
from goldless.qa.grounding.entailment import EntailmentModel
from goldless.qa.grounding.shift import LanguageModel
from goldless.qa.grounding.statements import Exchange
from goldless.runtime import forward

CONTEXT = "The bridge opened in 1987, and it is long."
ANSWERS = ["It opened in 1987.", "No", "The river under it is wide and very cold in winter."]


@pytest.fixture(params=["32 bits", "as this machine can", "as on a GPU"])
def routed(request, monkeypatch, as_on_a_gpu):
    """A function that puts a model on a route, and the error that the route may make."""
    if request.param == "as this machine can":
        return (lambda model: model), 0.1
    monkeypatch.setattr(forward, "has_bfloat16", lambda: False)
    return (as_on_a_gpu, 0.03) if request.param == "as on a GPU" else (lambda model: model, 1e-4)


def test_entailment_in_batches_is_that_of_each_pair_alone(tiny_entailment, routed):
    on_route, error = routed
    pairs = [(CONTEXT, answer) for answer in [*ANSWERS, ANSWERS[0]]]
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_entailment)
    plain = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_entailment)
    expected = [
        plain(**tokenizer(*pair, return_tensors="pt")).logits.softmax(-1)[0, 1].item()
        for pair in pairs
    ]
    assert np.ptp(expected) > 0.01
    assert on_route(EntailmentModel(tiny_entailment)).entailed(pairs) == pytest.approx(
        expected, abs=error
    )


def test_answers_that_share_a_prompt_are_read_as_if_each_were_alone(tiny_chat_model, routed):
    on_route, error = routed
    model = on_route(LanguageModel(tiny_chat_model))
    rows = model.shifts([Exchange("When?", CONTEXT, answer) for answer in ANSWERS])
    plain = transformers.AutoModelForCausalLM.from_pretrained(tiny_chat_model)

    @torch.no_grad()
    def read(message, answer):
        texts = [f"User: {message}\nAssistant:", answer]
        prompt, tokens = model.tokenizer(texts, add_special_tokens=False)["input_ids"]
        output = plain(torch.tensor([prompt + tokens]), output_hidden_states=True)
        log_p = output.logits[0, len(prompt) - 1 : -1].log_softmax(-1)[range(len(tokens)), tokens]
        return log_p.numpy(), output.hidden_states[2][0, len(prompt) :].mean(0)

    for answer, row in zip(ANSWERS, rows.itertuples(), strict=True):
        (log_p, state), (blind_log_p, blind) = (
            read(f"{CONTEXT}\n\nWhen?", answer),
            read("When?", answer),
        )
        assert row.log_p == pytest.approx(log_p, abs=3 * error)
        assert row.blind_log_p == pytest.approx(blind_log_p, abs=3 * error)
        assert row.shift[2] == pytest.approx(
            1 - torch.cosine_similarity(state, blind, 0).item(), abs=error
        )


def test_a_model_of_another_kind_is_refused(tiny):
    with pytest.raises(InputError, match="no entailment model"):
        EntailmentModel(tiny())
    with pytest.raises(InputError, match="no chat model"):
        LanguageModel(tiny())
