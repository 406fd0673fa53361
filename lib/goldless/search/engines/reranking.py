"""A cross-encoder reads a query and a document together, and reorders another system's results."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from platform import node
from timeit import timeit
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from goldless.progress import bar
from goldless.runtime import models
from goldless.runtime.cache import Row, cached_rows
from goldless.runtime.forward import Features, ForwardPass, Outputs
from goldless.runtime.hardware import for_inference
from goldless.search.engines import conventions
from goldless.search.engines.seam import System
from goldless.search.text.excerpts import Excerpts

Pair = tuple[str, str]  # a query and a text
RERANKED = 20  # results of each query
CHARACTERS = 1500  # of a long document, which is about what 512 tokens hold
TOKENS = 512
TIMED_QUERIES = 3


class CrossEncoder(ForwardPass):
    """With `fast`, it runs in 8 bits on the CPU."""

    cpu_tokens = 1000
    _tokenizing = threading.Lock()  # a tokenizer changes its own options at each call

    def __init__(self, model: str | Path, fast: bool = False) -> None:
        models.quieten()
        self.version, self.name, self.fast = models.locate(model), Path(model).name, fast
        conventions.require_cross_encoder(self.version)
        self.tokenizer = self.version.load(AutoTokenizer)
        positions = self.version.config().get("max_position_embeddings", TOKENS)
        self.tokens = min(self.tokenizer.model_max_length, positions, TOKENS)

    def scores(self, pairs: Sequence[Pair]) -> np.ndarray:
        """The logit of relevance, computed once for each pair."""
        by_length = sorted(set(pairs), key=lambda pair: (sum(map(len, pair)), pair))
        rows = cached_rows("reranking", self._settings(), by_length, list, self._with_bar, None)
        found = dict(zip(by_length, rows.get("score", []), strict=True))
        return np.array([found[pair] for pair in pairs])

    def seconds(self, groups: list[list[Pair]]) -> list[float]:
        """Time each group of pairs, once per machine."""

        def run(group: list[Pair]) -> None:
            list(self._logits(group))

        def compute(todo: list[list[Pair]]) -> list[Row]:
            self.prepare()
            return [{"seconds": timeit(partial(run, group), number=1)} for group in todo]

        settings = self._settings() | {"on": node()}
        return list(cached_rows("timing", settings, groups, list, compute, 64)["seconds"])

    def load_model(self) -> Any:
        return self.version.load(AutoModelForSequenceClassification, dtype=torch.float32)

    @cached_property
    def network(self) -> Any:
        return for_inference(self.load_model())

    def collate(self, inputs: list[Pair]) -> Features:
        queries, texts = map(list, zip(*inputs, strict=True))
        options = {"padding": True, "truncation": True, "max_length": self.tokens}
        with self._tokenizing:
            return dict(self.tokenizer(queries, texts, return_tensors="pt", **options))

    def call(self, model: Any, features: Features) -> Outputs:
        return (model(**features).logits,)

    def as_input(self, text: str) -> Pair:
        return "where is the river", text

    def _settings(self) -> dict[str, object]:
        return {"version": 1, "model": self.version.revision, "backend": self.route.name}

    def _logits(self, pairs: list[Pair]) -> Iterator[float]:
        def lengths(group: list[Pair]) -> list[int]:
            return [min(sum(map(len, pair)) // 3 + 3, self.tokens) for pair in group]

        def score(group: list[Pair]) -> list[float]:
            found = np.empty(len(group))
            for chosen, (block,) in self.batches(group, lengths(group)):
                logits = block.float().cpu().numpy()  # with two, the second is for "relevant"
                found[chosen] = logits[:, -1] - logits[:, :-1].sum(axis=1)
            return found.tolist()

        with closing(self.in_groups(score, pairs, lengths(pairs))) as scores:
            yield from scores

    def _with_bar(self, pairs: list[Pair]) -> Iterator[Row]:
        self.prepare()
        sizes = [sum(map(len, pair)) for pair in pairs]
        with bar(f"reranking with {self.name}", sum(sizes), "characters") as advance:
            for size, score in zip(sizes, self._logits(pairs), strict=True):
                advance(size)
                yield {"score": score}


def named_after(first: str, model: str) -> str:
    return f"{first}-then-{model}"


class Reranked(System):
    """Results below the first `RERANKED` keep their order, and so do equal scores."""

    kind = "reranker"
    is_slow = True

    def __init__(
        self, name: str, first: System, model: CrossEncoder, texts: Mapping[str, str], language: str
    ) -> None:
        """`name` is that of the `first` stage."""
        version = {"model": model.version.name, "revision": model.version.revision}
        reads = {"reranks": RERANKED, "characters": CHARACTERS, "tokens": model.tokens}
        super().__init__({"of": [name], **version, **reads, "route": model.route.name}, [first])
        self.model, self.texts, self.excerpt = model, texts, Excerpts(language, CHARACTERS)

    def search(self, queries: Sequence[str], depth: int) -> list[list[str]]:
        groups = self._pairs(queries)
        scores = self.model.scores([pair for group in groups for pair in group]).round(4)
        each = np.split(scores, np.cumsum([len(group) for group in groups])[:-1])
        return [
            [*(first[at] for at in np.argsort(-own, kind="stable")), *first[RERANKED:]][:depth]
            for first, own in zip(self.parts[0].found(queries), each, strict=True)
        ]

    def own_cost(self, queries: Sequence[str]) -> tuple[float, float]:
        return float(np.median(self.model.seconds(self._pairs(queries[:TIMED_QUERIES])))), 0

    def _pairs(self, queries: Sequence[str]) -> list[list[Pair]]:
        return [
            [(query, self.excerpt(query, self.texts[id_])) for id_ in first[:RERANKED]]
            for query, first in zip(queries, self.parts[0].found(queries), strict=True)
        ]
