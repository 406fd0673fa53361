"""BM25 and FAISS search over passages, with ties broken alike and blind to the label."""

from collections.abc import Sequence
from typing import Protocol

import bm25s
import faiss
import numpy as np
import pandas as pd

from goldless.search.encoders import Encoder
from goldless.search.terms import analyzer
from goldless.storage import digest

GPU_MAX_DEPTH = 2048  # FAISS's limit


class Retriever(Protocol):
    def search(self, queries: Sequence[str], depth: int) -> list[np.ndarray]:
        """Return, for each query, the positions of up to `depth` passages, best first."""


def best_first(query: str, positions: np.ndarray, scores: np.ndarray, depth: int) -> np.ndarray:
    """Order by score. Equal scores are ordered by lot: a hash of the query and the position."""
    lot = pd.util.hash_array(positions.astype(np.uint64) ^ np.uint64(int(digest(query)[:16], 16)))
    return positions[np.lexsort((lot, -scores))[:depth]]


class Bm25:
    """Lucene's formula, the one in Elasticsearch. A passage that shares no term is not returned."""

    def __init__(self, passages: Sequence[str], language: str) -> None:
        self.terms = analyzer(language)
        tokens = [self.terms(passage) for passage in passages]
        self.engine = bm25s.BM25(k1=1.2, b=0.75, method="lucene") if any(tokens) else None
        if self.engine:
            self.engine.index(tokens, show_progress=False)
        self.size = len(passages)

    def scores(self, query: str) -> np.ndarray:
        terms = self.terms(query)
        return self.engine.get_scores(terms) if self.engine and terms else np.zeros(self.size)

    def search(self, queries: Sequence[str], depth: int) -> list[np.ndarray]:
        rankings = []
        for query in queries:
            scores = self.scores(query)
            matches = np.flatnonzero(scores > 0)
            rankings.append(best_first(query, matches, scores[matches], depth))
        return rankings


class Semantic:
    """An exact FAISS index of unit vectors, whose inner product is the cosine."""

    def __init__(self, passages: Sequence[str], encoder: Encoder) -> None:
        self.encoder = encoder
        vectors = encoder.embed(passages, "passage")
        self.index = faiss.IndexFlatIP(vectors.shape[1])
        self.index.add(vectors)
        self.on_gpu = faiss.index_cpu_to_all_gpus(self.index) if faiss.get_num_gpus() else None

    def search(self, queries: Sequence[str], depth: int) -> list[np.ndarray]:
        vectors, size = self.encoder.embed(queries, "query"), self.index.ntotal
        k = depth
        while True:  # look deeper until no tie runs past the end, where FAISS would settle it
            k = min(2 * k, size)
            index = self.on_gpu if self.on_gpu and k <= GPU_MAX_DEPTH else self.index
            scores, positions = index.search(vectors, k)
            scores = scores.round(5)  # copies of a passage may differ in the last bits
            if k == size or (scores[:, -1] < scores[:, depth - 1]).all():
                break
        return [best_first(*row, depth) for row in zip(queries, positions, scores, strict=True)]
