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
from goldless.search.engines.base import System
from goldless.text.excerpts import Excerpts

Pair = tuple[str, str]  # a query and a text
RERANKED = 20  # results of each query
CHARACTERS = 1500  # of a long document, which is about what 512 tokens hold
TOKENS = 512  # of a query and a text together
TIMED_QUERIES = 3


class CrossEncoder(ForwardPass):
    """A model that scores how relevant a text is to a query.

    With `fast`, it runs in 8 bits on the CPU.
    """

    cpu_tokens = 1000
    _tokenizing = threading.Lock()  # a tokenizer changes its own options at each call

    def __init__(self, model: str | Path, fast: bool = False) -> None:
        models.silence_transformers()
        self.version = models.locate(model)
        self.name = Path(model).name
        self.fast = fast
        conventions.require_cross_encoder(self.version)
        self.tokenizer = self.version.load(AutoTokenizer)
        positions = self.version.config().get("max_position_embeddings", TOKENS)
        self.tokens = min(self.tokenizer.model_max_length, positions, TOKENS)

    def scores(self, pairs: Sequence[Pair]) -> np.ndarray:
        """(pairs,) logits of relevance. Each is computed once, and kept in the cache."""
        by_length = sorted(set(pairs), key=lambda pair: (_characters(pair), pair))
        rows = cached_rows("reranking", self._settings(), by_length, list, self._with_bar, None)
        score_of = dict(zip(by_length, rows.get("score", []), strict=True))
        return np.array([score_of[pair] for pair in pairs])

    def seconds(self, groups: list[list[Pair]]) -> list[float]:
        """Time each group of pairs, once per machine."""

        def run(group: list[Pair]) -> None:
            list(self._logits(group))

        def compute(untimed: list[list[Pair]]) -> list[Row]:
            self.prepare()
            return [{"seconds": timeit(partial(run, group), number=1)} for group in untimed]

        settings = self._settings() | {"on": node()}
        return list(cached_rows("timing", settings, groups, list, compute, 64)["seconds"])

    # The next five methods override those of `ForwardPass`.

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
        """The cache key of a score, apart from its pair."""
        return {"version": 1, "model": self.version.revision, "backend": self.route.name}

    def _logits(self, pairs: list[Pair]) -> Iterator[float]:
        """Yield each pair's logit, without the cache."""

        def lengths(group: list[Pair]) -> list[int]:
            return [min(_characters(pair) // 3 + 3, self.tokens) for pair in group]

        def score(group: list[Pair]) -> list[float]:
            group_scores = np.empty(len(group))
            for positions, (batch,) in self.batches(group, lengths(group)):
                logits = batch.float().cpu().numpy()
                # A single logit is the score. Of two, it is "relevant" less "not relevant".
                group_scores[positions] = logits[:, -1] - logits[:, :-1].sum(axis=1)
            return group_scores.tolist()

        with closing(self.in_groups(score, pairs, lengths(pairs))) as scores:
            yield from scores

    def _with_bar(self, pairs: list[Pair]) -> Iterator[Row]:
        """Yield rows for the cache, and show the progress."""
        self.prepare()
        sizes = [_characters(pair) for pair in pairs]
        with bar(f"reranking with {self.name}", sum(sizes), "characters") as advance:
            for size, score in zip(sizes, self._logits(pairs), strict=True):
                advance(size)
                yield {"score": score}


def named_after(first: str, model: str) -> str:
    """The name of the system in which `model` reranks the results of `first`."""
    return f"{first}-then-{model}"


class Reranked(System):
    """Another system, with its top `RERANKED` results put in a cross-encoder's order.

    Lower results keep their order, and so do equal scores. Of a long document, the model reads an
    excerpt that is chosen for the query.
    """

    kind = "reranker"
    is_slow = True

    def __init__(
        self, name: str, first: System, model: CrossEncoder, texts: Mapping[str, str], language: str
    ) -> None:
        """`name` is that of the `first` stage. `texts` are the documents, by id."""
        settings = {
            "of": [name],
            "model": model.version.name,
            "revision": model.version.revision,
            "reranks": RERANKED,
            "characters": CHARACTERS,
            "tokens": model.tokens,
            "route": model.route.name,
        }
        super().__init__(settings, [first])
        self.model = model
        self.texts = texts
        self.excerpt = Excerpts(language, CHARACTERS)

    def search(self, queries: Sequence[str], depth: int) -> list[list[str]]:
        groups = self._pairs(queries)
        all_scores = self.model.scores([pair for group in groups for pair in group]).round(4)
        scores_by_query = np.split(all_scores, np.cumsum([len(group) for group in groups])[:-1])
        first_stage = self.parts[0].cached_search(queries)
        rankings = []
        for ranking, scores in zip(first_stage, scores_by_query, strict=True):
            top = [ranking[position] for position in np.argsort(-scores, kind="stable")]
            rankings.append([*top, *ranking[RERANKED:]][:depth])
        return rankings

    def own_cost(self, queries: Sequence[str]) -> tuple[float, float]:
        """The median time to score one query's results. It has no index."""
        seconds = self.model.seconds(self._pairs(queries[:TIMED_QUERIES]))
        return float(np.median(seconds)), 0

    def _pairs(self, queries: Sequence[str]) -> list[list[Pair]]:
        """For each query, the pairs that the model reads."""
        first_stage = self.parts[0].cached_search(queries)
        return [
            [(query, self.excerpt(query, self.texts[id_])) for id_ in ranking[:RERANKED]]
            for query, ranking in zip(queries, first_stage, strict=True)
        ]


def _characters(pair: Pair) -> int:
    query, text = pair
    return len(query) + len(text)
