"""BM25 beside rank-bm25, and FAISS's approximate index beside its exact one."""

from typing import Any

import bm25s
import numpy as np
import pandas as pd
from rank_bm25 import BM25Okapi

from goldless.benchmarks.timing import collection, timed
from goldless.search.engines.encoders import Encoder
from goldless.search.engines.retrievers import CLUSTERS_SEARCHED, Bm25, best_first, faiss_index
from goldless.search.text.language import MINILM

DEPTH = 10


def bm25(sample: bool) -> pd.DataFrame:
    """Both are given rank-bm25's formula, and turn each query's text into its ten best."""
    found = collection(sample)
    texts, queries = (
        [document.text for document in found.documents],
        list(found.real.queries.values()),
    )
    fast = Bm25(texts, "en")
    tokens = [fast.terms(text) for text in texts]
    fast.engine = bm25s.BM25(k1=1.2, b=0.75, method="atire", idf_method="robertson")
    fast.engine.index(tokens, show_progress=False)
    reference = BM25Okapi(tokens, k1=1.2, b=0.75, epsilon=0)

    def plain(query: str) -> np.ndarray:
        scores = reference.get_scores(fast.terms(query))
        return best_first(query, np.flatnonzero(scores > 0), scores[scores > 0], DEPTH)

    expected, slow = timed(list, map(plain, queries))
    rankings, seconds = timed(fast.search, queries, DEPTH)
    same = sum(np.array_equal(a, b) for a, b in zip(expected, rankings, strict=True))
    row = {
        "queries": len(queries),
        "same_rankings": same,
        "rank_bm25_s": slow,
        "goldless_s": seconds,
    }
    return pd.DataFrame([row | {"times_plain": slow / seconds}])


def faiss(sample: bool) -> pd.DataFrame:
    """The vectors are made up: each is a blend of two real titles' embeddings, with noise."""
    titles = [document.text[:100] for document in collection(sample).documents[:2000]]
    real, rng, rows = Encoder(MINILM).embed(titles, "passage"), np.random.default_rng(0), []

    def blends(count: int) -> np.ndarray:
        first, second = real[rng.integers(len(real), size=(2, count))]
        mixed = first + 0.7 * second + 0.03 * rng.standard_normal(first.shape, np.float32)
        return mixed / np.linalg.norm(mixed, axis=1, keepdims=True)

    queries = blends(50)

    def one_by_one(index: Any) -> np.ndarray:
        return np.vstack([index.search(query[None], DEPTH)[1] for query in queries])

    for count in [10_000] if sample else [10_000, 100_000, 1_000_000]:
        vectors = np.vstack([blends(10_000) for _ in range(count // 10_000)])
        truth, seconds = timed(one_by_one, faiss_index(vectors))
        rows.append((count, "exact", np.nan, 1e3 * seconds / len(queries), 1.0))
        index, building = timed(faiss_index, vectors, approximate=True)
        for clusters in (CLUSTERS_SEARCHED // 4, CLUSTERS_SEARCHED, CLUSTERS_SEARCHED * 4):
            index.nprobe = clusters
            found, seconds = timed(one_by_one, index)
            recall = np.mean([np.isin(a, b).mean() for a, b in zip(truth, found, strict=True)])
            rows.append(
                (count, f"{index.nprobe} clusters", building, 1e3 * seconds / len(queries), recall)
            )
    return pd.DataFrame(
        rows, columns=["vectors", "searched", "build_s", "ms_per_query", "recall_at_10"]
    )
