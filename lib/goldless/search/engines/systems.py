"""The systems that are compared, each ranking whole documents: BM25, encoders and their hybrids."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from timeit import timeit
from typing import Any

import numpy as np
import pandas as pd

from goldless.search.data.corpora import Document
from goldless.search.data.trec import Rankings, Topics
from goldless.search.engines.encoders import Encoder
from goldless.search.engines.passages import passages
from goldless.search.engines.reranking import CrossEncoder, Reranked, named_after
from goldless.search.engines.retrievers import FUSION_K, Bm25, Retriever, Semantic, fuse
from goldless.search.engines.seam import DEPTH, HYBRID, System
from goldless.search.evaluation import leaderboard
from goldless.search.evaluation.pooling import Pool

BM25, PLAIN_BM25 = "bm25", "bm25-unstemmed"
TIMED_QUERIES = 20


def members(encoders: Sequence[str]) -> dict[str, list[str]]:
    """Name every system, with the single systems that it is made of."""
    groups = [[name] for name in (BM25, PLAIN_BM25, *encoders)]
    groups += [[BM25, name] for name in encoders]
    if len(encoders) > 1:
        groups += [list(encoders), [BM25, *encoders]]
    return {"+".join(group): group for group in groups}


class Indexed(System):
    """A retriever, which knows documents by their positions among `ids`."""

    def __init__(self, retriever: Retriever, ids: pd.Index, **settings: Any) -> None:
        self.kind = getattr(retriever, "kind", self.kind)
        super().__init__(getattr(retriever, "settings", {}) | settings)
        self.retriever, self.ids, self._cost = retriever, ids.to_numpy(), (np.nan, np.nan)

    def search(self, queries: Sequence[str], depth: int) -> list[list[str]]:
        return [self.ids[at].tolist() for at in self.retriever.search(queries, depth)]

    def own_cost(self, queries: Sequence[str]) -> tuple[float, float]:
        """The median time of a query by itself, its embedding included."""
        own, timed = self.retriever, list(queries[:TIMED_QUERIES])
        if np.isnan(self._cost[0]):
            if isinstance(own, Semantic):
                vectors = own.encoder.embed(timed, "query")[:, None]
                calls = [
                    partial(own.nearest, [q], v, DEPTH) for q, v in zip(timed, vectors, strict=True)
                ]
                besides = own.encoder.seconds_alone(timed)
            else:
                calls, besides = [partial(own.search, [q], DEPTH) for q in timed], [0.0]
            seconds = np.add([timeit(call, number=1) for call in calls], besides)
            self._cost = float(np.median(seconds)), getattr(own, "bytes", np.nan)
        return self._cost


class Hybrid(System):
    kind = HYBRID

    def __init__(self, parts: Mapping[str, System], ids: pd.Index) -> None:
        fusion = {"fusion": "reciprocal rank", "k": FUSION_K, "depth": DEPTH}
        super().__init__({"of": list(parts), **fusion}, list(parts.values()))
        self.ids, self.places = ids.to_numpy(), {id_: at for at, id_ in enumerate(ids)}

    def search(self, queries: Sequence[str], depth: int) -> list[list[str]]:
        def positions(ranking: list[str]) -> np.ndarray:
            return np.array([self.places[id_] for id_ in ranking], dtype=int)

        each = zip(queries, *(part.found(queries) for part in self.parts), strict=True)
        return [self.ids[fuse(q, [*map(positions, own)], depth)].tolist() for q, *own in each]

    def own_cost(self, queries: Sequence[str]) -> tuple[float, float]:
        return 0, 0


class Systems:
    """Indexes of one corpus. `cut_as` is that corpus before queries were held out of it."""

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
        self._language, self._approximate = language, approximate
        self._made: dict[str, System] = {}
        self.ids = np.array([document.id for document in documents], dtype=object)
        self.members = members(list(encoders))
        self.single: dict[str, Retriever] = {
            BM25: Bm25(self._texts, language),
            PLAIN_BM25: Bm25(self._texts, None),
        }
        for name, encoder in encoders.items():
            self.add_encoder(name, encoder)

    def __getitem__(self, name: str) -> System:
        if name not in self._made:
            group, ids = self.members[name], pd.Index(self.ids)
            self._made[name] = (
                Hybrid({member: self[member] for member in group}, ids)
                if len(group) > 1
                else Indexed(self.single[name], ids)
            )
        return self._made[name]

    def add(self, name: str, system: System | Retriever) -> None:
        """Compare one more system. A retriever returns positions among the given documents."""
        self.members[name] = [name]
        if isinstance(system, System):
            self._made[name] = system
        else:
            self.single[name] = system

    def add_encoder(self, name: str, encoder: Encoder, tokens: int | None = None) -> None:
        """Add it alone, and fused with BM25. Its passages hold `tokens`, or all that it reads."""
        parts, owners = passages(self._texts, encoder, self._originals, tokens)
        self.single[name] = Semantic(parts, encoder, owners, self._approximate)
        cut = {"passage_tokens": tokens or encoder.room, "passages": len(parts)}
        self.add(name, Indexed(self.single[name], pd.Index(self.ids), **cut))
        self.members[f"{BM25}+{name}"] = [BM25, name]

    def add_reranker(self, model: CrossEncoder, first: str, name: str = "") -> None:
        """Add the system that reorders the results of the `first` one."""
        texts = dict(zip(self.ids, self._texts, strict=True))
        reranked = Reranked(first, self[first], model, texts, self._language)
        self.add(name or named_after(first, model.name), reranked)

    @property
    def biggest(self) -> str:
        """The hybrid of BM25 with every encoder."""
        return max(self.members, key=lambda name: len(self.members[name]))

    @property
    def kinds(self) -> dict[str, str]:
        """Each system's kind, such as BM25, encoder or hybrid."""
        return {name: self[name].kind for name in self.members}

    def runs_by_style(
        self, styles: Mapping[str, Topics], deciding: Collection[str] | None = None
    ) -> dict[str, dict[str, Rankings]]:
        """Return style -> system -> run. A slow system searches only the `deciding` styles."""
        runs: dict[str, dict[str, Rankings]] = {style: {} for style in styles}
        for name in self.members:
            skips = self[name].is_slow and deciding is not None
            own = {s: t.queries for s, t in styles.items() if not skips or s in (deciding or ())}
            self[name].found([text for queries in own.values() for text in queries.values()])
            for style, queries in own.items():
                found = self[name].found(list(queries.values()))
                runs[style][name] = dict(zip(queries, found, strict=True))
        return runs

    def ndcg_table(
        self,
        styles: Mapping[str, Topics],
        by_document: bool = True,
        deciding: Collection[str] | None = None,
    ) -> pd.DataFrame:
        """Return each system's nDCG@10 on each query of each style that it searches."""
        runs = self.runs_by_style(styles, deciding)
        return pd.concat(
            leaderboard.ndcg_table(s, runs[s], styles[s].qrels, by_document) for s in styles
        )

    def pool_table(self, style: str, topics: Topics) -> pd.DataFrame:
        """Return the rank in each system, and the grade, of every result in some top ten."""
        pool = Pool.of(list(topics.queries), self.runs_by_style({style: topics})[style])
        return pool.as_table(topics.qrels).assign(style=style)

    def costs(self, queries: Sequence[str]) -> pd.DataFrame:
        """Per system: the time of a query, and the size of its indexes."""
        rows = [(name, *self[name].cost(queries) * [1e3, 1e-6]) for name in self.members]
        return pd.DataFrame(rows, columns=["system", "query_ms", "index_mb"])
