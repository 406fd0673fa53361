"""ForwardPass, tried with a small subclass such as a user would write."""

import shutil
from functools import cached_property

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from goldless import InputError
from goldless.runtime import int8, models
from goldless.runtime.forward import ForwardPass, Route, half_precision_route

TEXTS = ["the river " * count for count in (3, 30, 1, 12, 12, 20)]
LENGTHS = [text.count("river") for text in TEXTS]


class Reranker(ForwardPass):
    def __init__(self, folder, fast=False):
        self.version = models.locate(folder)
        self.fast = fast
        self.sizes = []  # of the batches so far
        self.tokenizer = self.version.load(AutoTokenizer)

    def load_model(self):
        return self.version.load(AutoModelForSequenceClassification)

    @cached_property
    def network(self):
        return self.load_model()

    def collate(self, inputs):
        self.sizes.append(len(inputs))
        queries = ["where?"] * len(inputs)
        return dict(self.tokenizer(queries, inputs, padding=True, return_tensors="pt"))

    def call(self, model, features):
        return (model(**features).logits,)

    def as_input(self, text):
        return text

    def scores(self):
        by_position = {}
        for positions, (logits,) in self.batches(TEXTS, LENGTHS):
            by_position |= zip(positions, logits.float(), strict=True)
        return torch.stack([by_position[position] for position in range(len(TEXTS))])


@pytest.fixture(scope="module")
def folder(tiny, tmp_path_factory):
    path = shutil.copytree(tiny("bert", head=False), tmp_path_factory.mktemp("cross") / "model")
    torch.manual_seed(0)
    AutoModelForSequenceClassification.from_pretrained(path, num_labels=8).save_pretrained(path)
    return path


@pytest.fixture(scope="module")
def plain(folder):
    reranker = Reranker(folder)
    return torch.cat(
        [reranker.network(**reranker.collate([text])).logits for text in TEXTS]
    ).detach()


def test_batches_are_sorted_by_length_and_fill_their_tokens(folder, plain):
    reranker = Reranker(folder)
    reranker.route = Route("batches", tokens=44)
    torch.testing.assert_close(reranker.scores(), plain)
    assert reranker.sizes == [1, 2, 3]  # 30, then 20 and 12, then 12, 3 and 1


@pytest.mark.parametrize("max_batch", [2, 0])
def test_a_batch_that_does_not_fit_is_halved(folder, plain, max_batch):
    class Cramped(Reranker):
        def call(self, model, features):
            if len(features["input_ids"]) > max_batch:
                raise torch.OutOfMemoryError
            return super().call(model, features)

    reranker = Cramped(folder)
    reranker.route = Route("batches", tokens=1000)
    if max_batch:
        torch.testing.assert_close(reranker.scores(), plain)
        assert reranker.sizes[:3] == [6, 3, 1]
        reranker.sizes.clear()
        max_batch = 6  # the memory is free again
        reranker.scores()
        assert reranker.sizes == [6]
    else:
        with pytest.raises(InputError, match="no room"):
            reranker.scores()


def test_a_group_that_does_not_fit_is_halved_and_keeps_its_order(folder):
    def work(group):
        if len(group) > 2:
            raise torch.OutOfMemoryError
        return [text.upper() for text in group]

    reranker = Reranker(folder)
    reranker.route = Route("batches", tokens=1000)
    assert list(reranker.in_groups(work, TEXTS, LENGTHS)) == [text.upper() for text in TEXTS]


def test_a_batch_that_overflows_half_precision_is_run_again_in_full(folder, plain):
    class Huge(Reranker):
        def call(self, model, features):
            return (super().call(model, features)[0] * 1e4 * 1e4,)

    reranker = Huge(folder)
    reranker.route = half_precision_route()
    torch.testing.assert_close(reranker.scores() / 1e8, plain)


def test_a_model_whose_constants_overflow_half_precision_runs_in_full(folder, plain):
    class Masking(Reranker):
        def call(self, model, features):
            (logits,) = super().call(model, features)
            never = torch.zeros_like(logits, dtype=torch.bool)
            return (logits.masked_fill(never, torch.finfo(torch.float32).min),)

    reranker = Masking(folder)
    reranker.route = half_precision_route()
    torch.testing.assert_close(reranker.scores(), plain)


def test_a_model_is_converted_once_and_again_if_its_file_is_damaged(folder, plain, cache, capsys):
    for _ in range(2):
        scores = Reranker(folder, fast=True).scores()
        assert 0 < (scores - plain).norm() / plain.norm() < 0.05
    assert capsys.readouterr().err.count("Converting") == 1
    (file,) = cache.rglob("*.onnx")
    file.write_bytes(file.read_bytes()[:-9])
    assert (Reranker(folder, fast=True).scores() == scores).all()


@pytest.mark.parametrize("fault", ["export", "drift"])
def test_a_model_that_cannot_be_converted_runs_as_it_is(folder, plain, cache, monkeypatch, fault):
    def refuse(*arguments, **options):
        raise RuntimeError("unsupported operator\nand a long story")

    if fault == "export":
        monkeypatch.setattr(torch.onnx, "export", refuse)
    else:
        monkeypatch.setattr(int8, "TOLERANCE", 1e-9)
    reranker = Reranker(folder, fast=True)
    torch.testing.assert_close(reranker.scores(), plain)
    cause = {"export": "unsupported operator.", "drift": "its output is off by"}[fault]
    assert cause in reranker.route.note and reranker.route.name == Reranker(folder).route.name
    assert not list(cache.rglob("*.onnx"))


def test_evening_out_leaves_a_layer_as_it_was():
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(16, 4), torch.randn(1, 9, 16)
    inputs[0, 3] *= 1000
    with torch.no_grad():
        evened = int8._Evened(linear, inputs)
    assert evened.by_token
    torch.testing.assert_close(evened(inputs), linear(inputs), rtol=1e-4, atol=1e-4)


def test_the_exporter_is_given_its_path_as_text(tmp_path, monkeypatch):
    """Only then can it write a model of over 2 GB, whose weights go in files of their own."""
    paths = []
    monkeypatch.setattr("torch.onnx.export", lambda _, __, path, **options: paths.append(path))
    int8.export(torch.nn.Linear(1, 1), None, {}, tmp_path / "a.onnx")
    assert paths == [str(tmp_path / "a.onnx")]
