"""BM25 and FAISS search over passages, and the fusion of their rankings.

All three break ties in the same way, which cannot favour the right answer.
"""

import logging
from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

import bm25s
import faiss
import numpy as np
import pandas as pd

from goldless.io.storage import digest
from goldless.progress import tell
from goldless.runtime.hardware import device
from goldless.search.engines.encoders import Encoder
from goldless.text.language import STEMMER_AND_STOP_WORDS, analyzer, words

GPU_MAX_DEPTH = 2048  # FAISS's limit
MIN_APPROXIMATE = 10_000  # below this many vectors, clusters save nothing
CLUSTERS_SEARCHED = 32
FUSION_K = 60  # the value that the method's authors chose
logging.getLogger("bm25s").setLevel(logging.WARNING)  # it sets itself to DEBUG


class Retriever(Protocol):
    """Anything that searches a list of passages, and knows them by their positions in it."""

    def search(self, queries: Sequence[str], depth: int) -> list[np.ndarray]:
        """Return, for each query, the positions of up to `depth` passages, best first."""


def best_first(query: str, positions: np.ndarray, scores: np.ndarray, depth: int) -> np.ndarray:
    """The `depth` of these `positions` that have the highest `scores`, best first.

    Equal scores are ordered by a hash of the query and the position. That is as fair as a random
    order, and the same in every run.
    """
    if len(scores) > depth:
        contenders = scores >= np.partition(scores, -depth)[-depth]
        positions, scores = positions[contenders], scores[contenders]
    query_hash = np.uint64(int(digest(query)[:16], 16))
    tie_breaker = pd.util.hash_array(positions.astype(np.uint64) ^ query_hash)
    return positions[np.lexsort((tie_breaker, -scores))[:depth]]


class Bm25:
    """BM25 (Robertson and Zaragoza, 2009), in the form that Lucene and Elasticsearch use.

        score = sum over the query's terms of  idf f / (f + k1 (1 - b + b length / mean length))
        idf   = ln(1 + (N - n + 0.5) / (n + 0.5))

    The term occurs f times in the passage, and in n of the N passages. k1 is 1.2 and b is 0.75.
    A passage that shares no term with the query is not returned. Without a `language`, words are
    not stemmed and stop words stay.
    """

    kind = "BM25"

    def __init__(self, passages: Sequence[str], language: str | None) -> None:
        stemmer, stop_words = STEMMER_AND_STOP_WORDS[language] if language else (None, ())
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
        """The size of the index."""
        parts = self.engine.scores if self.engine else {}
        return sum(part.nbytes for part in parts.values() if isinstance(part, np.ndarray))

    def scores(self, query: str) -> np.ndarray:
        """(passages,) each one's score for this query."""
        terms = self.terms(query)
        if not self.engine or not terms:
            return np.zeros(self.size)
        return self.engine.get_scores(terms)

    def search(self, queries: Sequence[str], depth: int) -> list[np.ndarray]:
        rankings = []
        for query in queries:
            scores = self.scores(query)
            matches = np.flatnonzero(scores > 0)
            rankings.append(best_first(query, matches, scores[matches], depth))
        return rankings


def faiss_index(vectors: np.ndarray, approximate: bool = False) -> Any:
    """Index (count, width) vectors for their inner product, which for unit vectors is the cosine.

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
    """Return a copy on the first GPU, or None if there is none or it has no room.

    FAISS aborts the process on a card that is too old, so it uses only one that torch can use.
    """
    if device() == "cpu" or not faiss.get_num_gpus():
        return None
    try:
        return faiss.index_cpu_to_gpu(_gpu_resources(), 0, index)
    except RuntimeError as error:
        tell(f"An index stays on the CPU: {str(error).strip().splitlines()[0]}")
        return None


class Semantic:
    """Search by the inner product of an encoder's vectors, with FAISS.

    `owners` gives the position of each passage's document. With it, the results are documents,
    each scored by its best passage.
    """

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
        """The size of the vectors, at four bytes to a number."""
        return self.index.ntotal * self.index.d * 4

    @property
    def settings(self) -> dict[str, Any]:
        """What it takes to build the same search elsewhere."""
        index_kind = "exact"
        if hasattr(self.index, "nprobe"):
            index_kind = f"{self.index.nprobe} of {self.index.nlist} clusters"
        return {
            "model": self.encoder.version.name,
            "revision": self.encoder.version.revision,
            "query_prefix": self.encoder.prefix("query"),
            "document_prefix": self.encoder.prefix("passage"),
            "similarity": self.encoder.similarity,
            "route": self.encoder.route.name,
            "index": index_kind,
        }

    def search(self, queries: Sequence[str], depth: int) -> list[np.ndarray]:
        return self.nearest(queries, self.encoder.embed(queries, "query"), depth)

    def nearest(self, queries: Sequence[str], vectors: np.ndarray, depth: int) -> list[np.ndarray]:
        """Search with the queries' `vectors`, of shape (queries, dimensions).

        FAISS returns the k best passages, but many may be of one document, and a tie may run past
        the last. So k doubles until `depth` documents score above the last passage.
        """
        rankings: dict[int, np.ndarray] = {}
        k = depth
        while waiting := [row for row in range(len(queries)) if row not in rankings]:
            k = min(2 * k, self.index.ntotal)
            index = self.on_gpu if self.on_gpu and k <= GPU_MAX_DEPTH else self.index
            all_scores, all_hits = index.search(vectors[waiting], k)
            for row, scores, hits in zip(waiting, all_scores, all_hits, strict=True):
                is_hit = hits >= 0  # FAISS pads with -1
                scores = scores[is_hit].round(5)  # copies of a passage may differ in the last bits
                documents, best_hits = np.unique(self.owners[hits[is_hit]], return_index=True)
                document_scores = scores[best_hits]
                is_exhausted = k == self.index.ntotal or not is_hit.all()
                if is_exhausted or (document_scores > scores[-1]).sum() >= depth:
                    rankings[row] = best_first(queries[row], documents, document_scores, depth)
        return [rankings[row] for row in range(len(queries))]


def fuse(query: str, rankings: Sequence[np.ndarray], depth: int) -> np.ndarray:
    """Reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009) of one query's `rankings`.

        score = sum of 1 / (60 + rank), over the rankings that hold the item

    Each ranking is an array of positions, best first, and so is the result.
    """
    items, item_of_entry = np.unique(np.concatenate(rankings), return_inverse=True)
    credit = np.concatenate([1 / (FUSION_K + 1 + np.arange(len(ranking))) for ranking in rankings])
    scores = np.bincount(item_of_entry, credit).round(12)  # rounding error must not break a tie
    return best_first(query, items, scores, depth)
