"""Rounding to bfloat16 never changes an answer, and is used only where a probe shows a gain."""

import numpy as np
import pytest
import torch

from goldless.qa.data import datasets
from goldless.qa.reading.reader import Reader
from goldless.runtime import bfloat16, hardware


@pytest.mark.parametrize(("gain", "pays"), [(2.0, True), (1.2, False)])
def test_the_probe_decides_once(monkeypatch, gain, pays):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda: True)
    monkeypatch.setattr(hardware, "can_pack", lambda: True)
    monkeypatch.setattr(bfloat16, "_gain", iter([gain]).__next__)
    assert [bfloat16.pays_for(kind) for kind in ("bert", "bert", "other")] == [pays, pays, False]


def test_a_close_call_is_read_again_in_32_bits(tiny, monkeypatch):
    """Noise on the logits stands in for rounding, so this runs on any processor."""

    def noisy(model, rounded):
        torch.nn.init.normal_(model.qa_outputs.weight, generator=torch.Generator().manual_seed(0))
        if rounded:
            model.qa_outputs.register_forward_hook(lambda _, __, out: out + (1e3 * out).sin() / 15)
        return model.eval()

    monkeypatch.setattr(bfloat16, "pays_for", lambda kind: True)
    monkeypatch.setattr("goldless.qa.reading.reader.for_inference", noisy)
    questions = [example.question for example in datasets.load("sample:encyclopedia-test")]
    exact, rounded, checked = (
        Reader(tiny(), rounding=rounding).read_many(questions)
        for rounding in ("never", "always", "unless close")
    )
    spans = [[reading.span for reading in readings] for readings in (exact, rounded, checked)]
    assert spans[0] == spans[2] != spans[1]
    is_exact = [a.spans.score[0] == b.spans.score[0] for a, b in zip(exact, checked, strict=True)]
    assert 0 < np.mean(is_exact) < 0.5


def test_real_rounding_gives_the_same_answers(real_reader, monkeypatch):
    monkeypatch.delenv(hardware.BFLOAT16_VARIABLE)
    reader = Reader(real_reader.version.name, rounding="unless close")
    if not reader.route.rounded:
        pytest.skip("bfloat16 is not faster on this processor")
    questions = [example.question for example in datasets.load("sample:reviews-test")[:20]]
    pairs = list(zip(real_reader.read_many(questions), reader.read_many(questions), strict=True))
    assert all(exact.span == rounded.span for exact, rounded in pairs)
    assert 0 < max(abs(a.spans.probability[0] - b.spans.probability[0]) for a, b in pairs) < 0.03
