"""The reader's and the encoders' speed. Models are loaded and warmed up before the clock starts."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch

from goldless.benchmarks import peers
from goldless.benchmarks.peers import plain_route
from goldless.benchmarks.timing import Routes, collection, examples, in_turns, tool
from goldless.qa.data.examples import Question
from goldless.qa.reading.measurement import answer_all
from goldless.runtime.forward import in_half_precision
from goldless.runtime.hardware import device
from goldless.search.engines.encoders import Encoder
from goldless.search.text.language import ENCODERS

TURNS = 3


def reader(sample: bool) -> pd.DataFrame:
    questions = [example.question for example in examples(sample, 5 if sample else 97)]
    (own, exact), (_, fast) = tool(fast=False), tool(fast=True)
    model = own.load_model().to(device()).eval()

    def study(part: list[Question]) -> Any:
        return answer_all(own, part)[["start", "end", "predicted_cos_6"]].to_numpy()

    with peers.onnx_session(own) as session:
        routes: Routes = {
            "plain": partial(plain_route, own, model),
            "goldless, with every layer's PCA": study,
            "transformers, batches of 16": partial(peers.in_sixteens, own, model),
            "ONNX Runtime, 32 bits": partial(peers.onnx_runtime, own, session),
            "goldless qa": lambda part: exact(part)[["start", "end"]].to_numpy(int),
            "goldless qa --fast": lambda part: fast(part)[["start", "end"]].to_numpy(int),
        }
        table, found = in_turns(routes, questions, TURNS)
    plain, *_ = results = [np.array(rows) for rows in found.values()]
    same = [(rows[:, :2] == plain[:, :2]).all(axis=1) for rows in results]
    gaps = pd.Series(results[1][:, 2] - plain[:, 2])[same[1]].abs()
    return table.assign(
        same_answers=np.sum(same, axis=1), largest_cosine_gap=pd.Series({1: gaps.max()})
    )


def host(sample: bool) -> pd.DataFrame:
    """The GPU's route with a network that takes no time: what the rest of `goldless qa` allows.

    On a machine with a GPU, the second row is the route itself.
    """
    questions = [example.question for example in examples(sample, None)]
    questions = sorted(questions, key=lambda question: question.context)[: 9 if sample else 2001]
    idle, without_network = tool(fast=False)
    idle.route = replace(in_half_precision(), name="no network")

    def call(model: Any, features: dict[str, torch.Tensor]) -> tuple[torch.Tensor, ...]:
        ids = features["input_ids"]
        return torch.stack([ids % 7, ids % 11], dim=1) / 2, torch.ones_like(ids[..., None]) / 2

    vars(idle)["call"] = call
    routes: Routes = {"no network": partial(without_network, calibrated=False)}
    if device() != "cpu":
        routes[device()] = tool(fast=False)[1]
    return in_turns(routes, questions, 1)[0].drop(columns="times_plain")


def encoder(sample: bool) -> pd.DataFrame:
    texts = [document.text for document in collection(sample).documents[: 7 if sample else 193]]
    tables = []
    for name in ENCODERS["en"][: 1 if sample else None]:
        exact, fast = Encoder(name), Encoder(name, fast=True)
        options = {"prompt": exact.prefix("passage"), "normalize_embeddings": True}
        routes: Routes = {
            "sentence-transformers": partial(exact.model.encode, **options),
            "goldless": partial(exact.embed, role="passage"),
            "goldless --fast": partial(fast.embed, role="passage"),
        }
        table, found = in_turns(routes, texts, TURNS)
        plain, *_ = results = [np.array(rows) for rows in found.values()]
        least = [f"{(rows * plain).sum(axis=1).min():.5f}" for rows in results]
        tables.append(table.assign(encoder=exact.name, least_cosine=least))
    return pd.concat(tables, ignore_index=True)
