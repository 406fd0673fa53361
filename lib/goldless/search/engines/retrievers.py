"""BM25 and FAISS search over passages, with ties broken alike and blind to the label."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

import bm25s
import faiss
import numpy as np
import pandas as pd

from goldless.io.storage import digest
from goldless.progress import tell
from goldless.search.engines.encoders import Encoder
from goldless.search.text.terms import LANGUAGES, analyzer, words

GPU_MAX_DEPTH = 2048  # FAISS's limit
MIN_APPROXIMATE = 10_000  # below this many vectors, clusters save nothing
CLUSTERS_SEARCHED = 32
FUSION_K = 60


class Retriever(Protocol):
    def search(self, queries: Sequence[str], depth: int) -> list[np.ndarray]:
        """Return, for each query, the positions of up to `depth` passages, best first."""


def best_first(query: str, positions: np.ndarray, scores: np.ndarray, depth: int) -> np.ndarray:
    """Order by score. Equal scores are ordered by lot: a hash of the query and the position."""
    if len(scores) > depth:
        contenders = scores >= np.partition(scores, -depth)[-depth]
        positions, scores = positions[contenders], scores[contenders]
    lot = pd.util.hash_array(positions.astype(np.uint64) ^ np.uint64(int(digest(query)[:16], 16)))
    return positions[np.lexsort((lot, -scores))[:depth]]


class Bm25:
    """Lucene's formula, the one in Elasticsearch. A passage that shares no term is not returned.

    Without a `language`, words are not stemmed and stop words stay.
    """

    kind = "BM25"

    def __init__(self, passages: Sequence[str], language: str | None) -> None:
        stemmer, stop_words = LANGUAGES[language] if language else (None, ())
        formula: dict[str, Any] = {"method": "lucene", "k1": 1.2, "b": 0.75}
        self.settings = formula | {"stemmer": stemmer, "stop_words": len(stop_words)}
        self.terms = analyzer(language) if language else words
        tokens = [self.terms(passage) for passage in passages]
        self.engine = bm25s.BM25(**formula) if any(tokens) else None
        if self.engine:
            self.engine.index(tokens, show_progress=False)
        self.size = len(passages)

    @property
    def bytes(self) -> int:
        parts = self.engine.scores if self.engine else {}
        return sum(part.nbytes for part in parts.values() if isinstance(part, np.ndarray))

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


def faiss_index(vectors: np.ndarray, approximate: bool = False) -> Any:
    """Index vectors for their inner product, which for unit vectors is the cosine.

    The approximate index sorts them into about sqrt(n) clusters, and searches the nearest ones.
    """
    count, width = vectors.shape
    index: Any = faiss.IndexFlatIP(width)
    if approximate and count >= MIN_APPROXIMATE:
        clusters = round(count**0.5)
        index = faiss.IndexIVFFlat(index, width, clusters, faiss.METRIC_INNER_PRODUCT)
        index.cp.max_points_per_centroid = 64
        index.train(vectors)
        index.nprobe = CLUSTERS_SEARCHED
    index.add(vectors)
    return index


@cache
def _gpu_resources() -> Any:
    """One set serves every index: each would take over a gigabyte of working memory."""
    return faiss.StandardGpuResources()


def on_gpu(index: Any) -> Any:
    """Return a copy on the first GPU, or None if there is none or it has no room."""
    if not faiss.get_num_gpus():
        return None
    try:
        return faiss.index_cpu_to_gpu(_gpu_resources(), 0, index)
    except RuntimeError as error:
        tell(f"An index stays on the CPU: {str(error).strip().splitlines()[0]}")
        return None


class Semantic:
    """FAISS search over passages. Given their `owners`, it ranks those by their best passage."""

    kind = "encoder"

    def __init__(
        self,
        passages: Sequence[str],
        encoder: Encoder,
        owners: Sequence[int] | None = None,
        approximate: bool = False,
    ) -> None:
        self.encoder = encoder
        self.owners = np.arange(len(passages)) if owners is None else np.asarray(owners)
        self.index = faiss_index(encoder.embed(passages, "passage"), approximate)
        self.on_gpu = on_gpu(self.index)

    @property
    def bytes(self) -> int:
        return self.index.ntotal * self.index.d * 4

    @property
    def settings(self) -> dict[str, Any]:
        own, is_exact = self.encoder, not hasattr(self.index, "nprobe")
        return {
            "model": own.version.name,
            "revision": own.version.revision,
            "query_prefix": own.prefix("query"),
            "document_prefix": own.prefix("passage"),
            "similarity": own.similarity,
            "route": own.route.name,
            "index": "exact" if is_exact else f"{self.index.nprobe} of {self.index.nlist} clusters",
        }

    def search(self, queries: Sequence[str], depth: int) -> list[np.ndarray]:
        return self.nearest(queries, self.encoder.embed(queries, "query"), depth)

    def nearest(self, queries: Sequence[str], vectors: np.ndarray, depth: int) -> list[np.ndarray]:
        """Look deeper until `depth` owners are found and no tie runs past the end."""
        rankings: dict[int, np.ndarray] = {}
        k = depth
        while waiting := [row for row in range(len(queries)) if row not in rankings]:
            k = min(2 * k, self.index.ntotal)
            index = self.on_gpu if self.on_gpu and k <= GPU_MAX_DEPTH else self.index
            for row, scores, found in zip(waiting, *index.search(vectors[waiting], k), strict=True):
                real = found >= 0  # FAISS pads with -1
                scores = scores[real].round(5)  # copies of a passage may differ in the last bits
                owners, best = np.unique(self.owners[found[real]], return_index=True)
                exhausted = k == self.index.ntotal or not real.all()
                if exhausted or (scores[best] > scores[-1]).sum() >= depth:
                    rankings[row] = best_first(queries[row], owners, scores[best], depth)
        return [rankings[row] for row in range(len(queries))]


def fuse(query: str, rankings: Sequence[np.ndarray], depth: int) -> np.ndarray:
    """Reciprocal rank fusion: each ranking gives an item 1 / (60 + its rank)."""
    items, inverse = np.unique(np.concatenate(rankings), return_inverse=True)
    credit = np.concatenate([1 / (FUSION_K + 1 + np.arange(len(ranking))) for ranking in rankings])
    return best_first(query, items, np.bincount(inverse, credit).round(12), depth)
