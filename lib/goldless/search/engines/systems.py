"""The systems that are compared, each ranking whole documents: BM25, encoders and their hybrids."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from timeit import timeit
from typing import Any

import numpy as np
import pandas as pd

from goldless.search.data.corpora import Document
from goldless.search.data.trec import Rankings, Topics
from goldless.search.engines.base import DEPTH, HYBRID, System
from goldless.search.engines.encoders import Encoder
from goldless.search.engines.passages import passages
from goldless.search.engines.reranking import CrossEncoder, Reranked, named_after
from goldless.search.engines.retrievers import FUSION_K, Bm25, Retriever, Semantic, fuse
from goldless.search.evaluation import leaderboard
from goldless.search.evaluation.pooling import Pool

BM25 = "bm25"
PLAIN_BM25 = "bm25-unstemmed"
TIMED_QUERIES = 20


def members(encoders: Sequence[str]) -> dict[str, list[str]]:
    """The default systems by name, each with the single systems that it is made of.

    They are both BM25s, each encoder alone and fused with BM25, and, if there are several
    encoders, all of them fused with and without BM25.
    """
    groups = [[name] for name in (BM25, PLAIN_BM25, *encoders)]
    groups += [[BM25, name] for name in encoders]
    if len(encoders) > 1:
        groups += [list(encoders), [BM25, *encoders]]
    return {"+".join(group): group for group in groups}


class Indexed(System):
    """A `Retriever` as a system: the positions that it returns are looked up in `ids`."""

    def __init__(self, retriever: Retriever, ids: pd.Index, **settings: Any) -> None:
        self.kind = getattr(retriever, "kind", self.kind)
        super().__init__(getattr(retriever, "settings", {}) | settings)
        self.retriever = retriever
        self.ids = ids.to_numpy()
        self._cost = (np.nan, np.nan)

    def search(self, queries: Sequence[str], depth: int) -> list[list[str]]:
        return [self.ids[ranking].tolist() for ranking in self.retriever.search(queries, depth)]

    def own_cost(self, queries: Sequence[str]) -> tuple[float, float]:
        """The median time of a query by itself, and the bytes of the index. It is timed once."""
        if np.isnan(self._cost[0]):
            seconds = self._time_queries(list(queries[:TIMED_QUERIES]))
            self._cost = float(np.median(seconds)), getattr(self.retriever, "bytes", np.nan)
        return self._cost

    def _time_queries(self, queries: list[str]) -> np.ndarray:
        """An encoder's embeddings come from the cache, so their time is measured apart."""
        retriever = self.retriever
        if not isinstance(retriever, Semantic):
            searches = [partial(retriever.search, [query], DEPTH) for query in queries]
            return np.array([timeit(search, number=1) for search in searches])
        vectors = retriever.encoder.embed(queries, "query")
        embedding_seconds = retriever.encoder.seconds_alone(queries)
        search_seconds = [
            timeit(partial(retriever.nearest, [query], vector[None], DEPTH), number=1)
            for query, vector in zip(queries, vectors, strict=True)
        ]
        return np.add(search_seconds, embedding_seconds)


class Hybrid(System):
    """The reciprocal rank fusion of its `parts`, which all search the documents with these ids."""

    kind = HYBRID

    def __init__(self, parts: Mapping[str, System], ids: pd.Index) -> None:
        fusion = {"fusion": "reciprocal rank", "k": FUSION_K, "depth": DEPTH}
        super().__init__({"of": list(parts), **fusion}, list(parts.values()))
        self.ids = ids.to_numpy()
        self.positions = {id_: position for position, id_ in enumerate(ids)}

    def search(self, queries: Sequence[str], depth: int) -> list[list[str]]:
        def as_positions(ranking: list[str]) -> np.ndarray:
            return np.array([self.positions[id_] for id_ in ranking], dtype=int)

        results_by_part = [part.cached_search(queries) for part in self.parts]
        fused = []
        for query, *rankings in zip(queries, *results_by_part, strict=True):
            positions = fuse(query, [as_positions(ranking) for ranking in rankings], depth)
            fused.append(self.ids[positions].tolist())
        return fused

    def own_cost(self, queries: Sequence[str]) -> tuple[float, float]:
        """Fusing costs next to nothing."""
        return 0, 0


class Systems:
    """The systems that search one corpus, by name. It starts with those that `members` lists.

    If queries were held out of the `documents`, `cut_as` is the corpus as it was before: see
    `passages`. With `approximate`, the encoders' indexes are too: see `faiss_index`.
    """

    def __init__(
        self,
        documents: list[Document],
        language: str,
        encoders: dict[str, Encoder],
        cut_as: list[Document] | None = None,
        approximate: bool = False,
    ) -> None:
        self._texts = [document.text for document in documents]
        self._originals = [document.text for document in cut_as or documents]
        self._language = language
        self._approximate = approximate
        self._built: dict[str, System] = {}
        self.ids = np.array([document.id for document in documents], dtype=object)
        self.members = members(list(encoders))
        self.single: dict[str, Retriever] = {
            BM25: Bm25(self._texts, language),
            PLAIN_BM25: Bm25(self._texts, None),
        }
        for name, encoder in encoders.items():
            self.add_encoder(name, encoder)

    def __getitem__(self, name: str) -> System:
        """The system of this name, which is built when it is first asked for."""
        if name not in self._built:
            group = self.members[name]
            ids = pd.Index(self.ids)
            if len(group) > 1:
                self._built[name] = Hybrid({member: self[member] for member in group}, ids)
            else:
                self._built[name] = Indexed(self.single[name], ids)
        return self._built[name]

    def add(self, name: str, system: System | Retriever) -> None:
        """Compare one more system. A retriever returns positions among the given documents."""
        self.members[name] = [name]
        if isinstance(system, System):
            self._built[name] = system
        else:
            self.single[name] = system

    def add_encoder(self, name: str, encoder: Encoder, tokens: int | None = None) -> None:
        """Add it alone, and fused with BM25. Its passages hold `tokens`, or all that it reads."""
        texts, owners = passages(self._texts, encoder, self._originals, tokens)
        self.single[name] = Semantic(texts, encoder, owners, self._approximate)
        settings = {"passage_tokens": tokens or encoder.room, "passages": len(texts)}
        self.add(name, Indexed(self.single[name], pd.Index(self.ids), **settings))
        self.members[f"{BM25}+{name}"] = [BM25, name]

    def add_reranker(self, model: CrossEncoder, first: str, name: str = "") -> None:
        """Add the system that reorders the results of the `first` one."""
        texts = dict(zip(self.ids, self._texts, strict=True))
        reranked = Reranked(first, self[first], model, texts, self._language)
        self.add(name or named_after(first, model.name), reranked)

    @property
    def biggest(self) -> str:
        """The name of the hybrid of BM25 with every encoder, or of BM25 if there is no encoder."""
        return max(self.members, key=lambda name: len(self.members[name]))

    @property
    def kinds(self) -> dict[str, str]:
        """Each system's kind, such as BM25, encoder or hybrid."""
        return {name: self[name].kind for name in self.members}

    def runs_by_style(
        self, styles: Mapping[str, Topics], deciding: Collection[str] | None = None
    ) -> dict[str, dict[str, Rankings]]:
        """Return style -> system -> query -> documents' ids.

        If the `deciding` styles are given, a slow system searches only those.
        """
        runs: dict[str, dict[str, Rankings]] = {style: {} for style in styles}
        for name in self.members:
            system = self[name]
            asked = {style: topics.queries for style, topics in styles.items()}
            if system.is_slow and deciding is not None:
                asked = {style: asked[style] for style in asked if style in deciding}
            # One call for all the styles lets a model fill its batches.
            system.cached_search([text for queries in asked.values() for text in queries.values()])
            for style, queries in asked.items():
                rankings = system.cached_search(list(queries.values()))
                runs[style][name] = dict(zip(queries, rankings, strict=True))
        return runs

    def ndcg_table(
        self,
        styles: Mapping[str, Topics],
        by_document: bool = True,
        deciding: Collection[str] | None = None,
    ) -> pd.DataFrame:
        """Each system's nDCG@10 on each query that it searches, as in `leaderboard.ndcg_table`."""
        runs = self.runs_by_style(styles, deciding)
        return pd.concat(
            leaderboard.ndcg_table(style, runs[style], topics.qrels, by_document)
            for style, topics in styles.items()
        )

    def pool_table(self, style: str, topics: Topics) -> pd.DataFrame:
        """Return the rank in each system, and the grade, of every result in some top ten."""
        pool = Pool.of(list(topics.queries), self.runs_by_style({style: topics})[style])
        return pool.as_table(topics.qrels).assign(style=style)

    def costs(self, queries: Sequence[str]) -> pd.DataFrame:
        """A row per `system`: a query's time, `query_ms`, and its indexes' size, `index_mb`."""
        rows = []
        for name in self.members:
            seconds, size = self[name].cost(queries)
            rows.append((name, seconds * 1e3, size * 1e-6))
        return pd.DataFrame(rows, columns=["system", "query_ms", "index_mb"])
