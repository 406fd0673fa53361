"""The benchmark's part `gpu`: does each CUDA path give the CPU's results, and how fast is it?

Each check returns a row. Its `error` is the distance between the two results, as a share of the
CPU's result's size. Random weights give much the same result for any input, so `of_spread` also
gives that distance as a share of how far the CPU's results vary.
"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from transformers import DataCollatorWithPadding

from goldless.benchmarks import random_models
from goldless.benchmarks.timing import load_examples, timed
from goldless.qa.data.examples import Example
from goldless.qa.grounding.entailment import EntailmentModel
from goldless.qa.grounding.shift import Conversation, LanguageModel
from goldless.qa.reading.decoding import rank_spans
from goldless.qa.reading.finetune import labelled_windows
from goldless.qa.reading.geometry import span_cosines
from goldless.qa.reading.reader import Reader, Reading
from goldless.runtime import models, training
from goldless.runtime.forward import GPU_TOKENS, ForwardPass, half_precision_route
from goldless.runtime.hardware import device
from goldless.search.engines.encoders import Encoder
from goldless.search.engines.reranking import CrossEncoder
from goldless.search.engines.retrievers import faiss_index, on_gpu

Row = dict[str, Any]
TOLERANCE = 0.02  # half precision has three digits, and loses some in each layer
SPREAD_TOLERANCE = 0.5  # results that belong to other inputs would give about 1.4
CHECKED = 8  # inputs that also run on the CPU
PLAIN_BATCH = 16
SPARE_BYTES = 150e6  # beside the weights, when memory is short


def check_gpu(sample: bool) -> pd.DataFrame:
    """A row per path. With `sample` the models are tiny, and the CPU may stand in for a GPU."""
    if device() == "cpu" and not sample:
        return pd.DataFrame({"result": ["not run: there is no GPU that torch can use"]})
    models.silence_transformers()
    examples = list(islice(cycle(load_examples(True, None)), 16 if sample else 1024))
    with tempfile.TemporaryDirectory() as scratch:
        folders = random_models.save_all(Path(scratch), tiny=sample)
        checks: dict[str, Callable[[], Row]] = {
            "reader": partial(_reading, folders["reader"], examples),
            "checker": partial(_reading, folders["checker"], examples),
            "ranking spans": partial(_ranking, folders["reader"], examples),
            "PCA": _pca,
            "encoder": partial(_encoding, folders["encoder"], examples),
            "reranker": partial(_scoring_pairs, CrossEncoder, folders["reranker"], examples),
            "entailment": partial(_scoring_pairs, EntailmentModel, folders["entailment"], examples),
            "chat model": partial(_chatting, folders["chat model"], examples[:64]),
            "training": partial(_training, folders["reader"], examples, Path(scratch, "training")),
            "FAISS": _faiss,
            "short of memory": partial(_short_of_memory, folders["reader"], examples),
        }
        return pd.DataFrame({"path": name, **_judged(check)} for name, check in checks.items())


def _judged(check: Callable[[], Row]) -> Row:
    try:
        row = check()
    except Exception as error:  # one path's failure is a result, and must not hide the others
        return {"result": f"FAILS: {type(error).__name__}: {' '.join(str(error).split())[:200]}"}
    finally:
        torch.cuda.empty_cache()
    if "error" not in row:
        return row
    agrees = row["error"] < TOLERANCE and row.get("of_spread", 0) < SPREAD_TOLERANCE
    return {"result": "agrees" if agrees else "DIFFERS", **row}


def _error(ours: Any, on_cpu: Any) -> float:
    ours, on_cpu = (np.concatenate([np.ravel(each) for each in side]) for side in (ours, on_cpu))
    return float(np.linalg.norm(ours - on_cpu) / np.linalg.norm(on_cpu))


def _less_the_usual(ours: list[Any], on_cpu: list[Any]) -> tuple[list[Any], list[Any]]:
    """Take from both sides what the CPU's results have in common."""
    is_one_shape = len({np.shape(result) for result in on_cpu}) == 1
    usual = np.mean(on_cpu, axis=0) if is_one_shape else np.mean([each.mean() for each in on_cpu])
    return [result - usual for result in ours], [result - usual for result in on_cpu]


def _beside_plain(model: ForwardPass, inputs: list[Any], lengths: list[int]) -> Row:
    """Check a model's first output against 32 bits on the CPU, and time it beside plain batches.

    The plain batches are in 32 bits on the device, and in the order in which the inputs come.
    """
    model.route = half_precision_route()
    plain_model = model.load_model().eval().cpu()
    batch_size = min(PLAIN_BATCH, GPU_TOKENS // max(lengths))

    def run_plainly(batch: list[Any], where: str) -> np.ndarray:
        features = {
            name: value.to(where) if torch.is_tensor(value) else value
            for name, value in model.collate(batch).items()
        }
        with torch.inference_mode():
            return model.call(plain_model, features)[0].cpu().numpy()

    def run_batches() -> None:
        for start in range(0, len(inputs), batch_size):
            run_plainly(inputs[start : start + batch_size], device())

    def run_group(group: list[int]) -> list[np.ndarray]:
        by_position: dict[int, np.ndarray] = {}
        batches = model.batches([inputs[i] for i in group], [lengths[i] for i in group])
        for positions, (first_output, *_) in batches:
            by_position |= dict(zip(positions, first_output.float().cpu().numpy(), strict=True))
        return [by_position[position] for position in range(len(group))]

    def run_ours() -> list[np.ndarray]:
        return list(model.in_groups(run_group, range(len(inputs)), lengths))

    on_cpu = [run_plainly([one], "cpu")[0] for one in inputs[:CHECKED]]
    ours = run_ours()  # this also warms the device up
    unpadded = [got[tuple(map(slice, want.shape))] for got, want in zip(ours, on_cpu, strict=False)]
    _, seconds = timed(run_ours)
    plain_model.to(device())
    run_plainly(inputs[:1], device())
    _, plain_seconds = timed(run_batches)
    return {
        "error": _error(unpadded, on_cpu),
        "of_spread": _error(*_less_the_usual(unpadded, on_cpu)),
        "per_second": len(inputs) / seconds,
        "plain_per_second": len(inputs) / plain_seconds,
        "times_plain": plain_seconds / seconds,
    }


def _reading(folder: Path, examples: list[Example]) -> Row:
    reader = Reader(folder)
    windows = [reader.windows(example.question)[0] for example in examples]
    return _beside_plain(reader, windows, list(map(len, windows)))


def _encoding(folder: Path, examples: list[Example]) -> Row:
    encoder = Encoder(folder)
    texts = [example.question.context for example in examples]
    lengths = [len(encoder.tokenizer.encode(text)) for text in texts]
    return _beside_plain(encoder, list(map(encoder.as_input, texts)), lengths)


def _scoring_pairs(kind: Any, folder: Path, examples: list[Example]) -> Row:
    model = kind(folder)
    pairs = [(example.question.text, example.question.context) for example in examples]
    return _beside_plain(model, pairs, [len(model.tokenizer.encode(*pair)) for pair in pairs])


def _chatting(folder: Path, examples: list[Example]) -> Row:
    model = LanguageModel(folder)
    conversations = []
    for example in examples:
        prompt = model.prompt(example.question.text, example.question.context)
        conversations.append(Conversation(prompt, [model.tokens(example.gold.texts[0])]))
    return _beside_plain(model, conversations, [GPU_TOKENS] * len(examples))  # each is run alone


def _ranking(folder: Path, examples: list[Example]) -> Row:
    """The best spans' scores as the device ranks them, and as numpy does from the same logits."""
    reader = Reader(folder)
    reader.route = half_precision_route()
    readings = reader.read_many([example.question for example in examples[:CHECKED]])
    ours = [reading.spans.score for reading in readings]
    on_cpu = [
        rank_spans(reading.windows, reading.logits, reader.max_answer_tokens).score[: len(scores)]
        for reading, scores in zip(readings, ours, strict=True)
    ]
    return {"error": _error(ours, on_cpu)}


def _pca() -> Row:
    layers = torch.randn(6, 200, 768).cumsum(dim=1)  # neighbouring tokens are alike
    spans = [np.arange(50, 55)]
    on_cpu = span_cosines(layers, spans, 0.95)
    ours = span_cosines(layers.to(device()), spans, 0.95)
    _, seconds = timed(span_cosines, layers.to(device()), spans, 0.95)
    return {"error": _error(ours, on_cpu), "per_second": 1 / seconds}


def _training(folder: Path, examples: list[Example], scratch: Path) -> Row:
    """The first step's loss is the CPU's, and steps on one batch lower it."""
    reader = Reader(folder)
    batch = labelled_windows(reader, examples[:CHECKED])[0]
    collate = DataCollatorWithPadding(reader.tokenizer)
    model = reader.load_model()
    on_cpu = model(**collate(batch)).loss.item()
    steps = 20
    losses, seconds = timed(
        training.fit, model, batch * steps, collate, scratch, 1e-4, len(batch), seed=0
    )
    if not losses[-1]["loss"] < losses[0]["loss"]:
        return {"result": "FAILS: the loss did not fall"}
    error = _error([losses[0]["loss"]], [on_cpu])
    return {"error": error, "per_second": steps * len(batch) / seconds}


def _faiss() -> Row:
    vectors = np.random.default_rng(0).normal(size=(20_000, 384)).astype("float32")
    index, queries = faiss_index(vectors, approximate=False), vectors[:500]
    copy = on_gpu(index)
    if copy is None:
        return {"result": "not run: this FAISS has no GPU"}
    copy.search(queries, 10)
    (ours, _), seconds = timed(copy.search, queries, 10)
    (on_cpu, _), cpu_seconds = timed(index.search, queries, 10)
    return {
        "error": _error(ours, on_cpu),
        "per_second": len(queries) / seconds,
        "times_plain": cpu_seconds / seconds,
    }


def _short_of_memory(folder: Path, examples: list[Example]) -> Row:
    """With little room beside the weights, the reader still gives the same logits."""
    if device() == "cpu":
        return {"result": "not run: it needs a GPU"}
    reader, questions = Reader(folder), [example.question for example in examples[:256]]
    lengths = reader.group_lengths(reader.window_counts(questions))

    def read() -> list[Reading]:
        return list(reader.in_groups(reader.read_many, questions, lengths))

    with_room = read()
    failures_before = torch.cuda.memory_stats()["num_ooms"]
    with _little_memory():
        cramped, seconds = timed(read)
    if torch.cuda.memory_stats()["num_ooms"] == failures_before:
        return {"result": "not run: memory never ran out"}
    ours, expected = ([one.logits[0] for one in readings] for readings in (cramped, with_room))
    return {"error": _error(ours, expected), "per_second": len(questions) / seconds}


@contextmanager
def _little_memory() -> Iterator[None]:
    """Let this process take only `SPARE_BYTES` more of the GPU's memory than it has now."""
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + SPARE_BYTES
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
