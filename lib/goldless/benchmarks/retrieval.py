"""The benchmark's parts on search: the encoders, BM25, and FAISS's approximate index."""

from functools import partial
from typing import Any

import bm25s
import numpy as np
import pandas as pd
from rank_bm25 import BM25Okapi

from goldless.benchmarks.timing import TURNS, Routes, load_collection, time_in_turns, timed
from goldless.search.engines.encoders import Encoder
from goldless.search.engines.retrievers import CLUSTERS_SEARCHED, Bm25, best_first, faiss_index
from goldless.search.engines.systems import Systems
from goldless.text.language import ENCODERS, MINILM

DEPTH = 10  # results per query


def encoder_speed(sample: bool) -> pd.DataFrame:
    """Time each default encoder beside sentence-transformers, with and without `--fast`.

    `least_cosine` is the lowest cosine between a text's vector and sentence-transformers' own.
    """
    documents = load_collection(sample).documents[: 7 if sample else 193]
    texts = [document.text for document in documents]
    names = ENCODERS["en"][:1] if sample else ENCODERS["en"]
    tables = []
    for name in names:
        exact, fast = Encoder(name), Encoder(name, fast=True)
        rounded = Encoder(name)
        rounded.may_round = True
        options = {"prompt": exact.prefix("passage"), "normalize_embeddings": True}
        routes: Routes = {
            "sentence-transformers": partial(exact.model.encode, **options),
            "goldless, 32 bits": partial(exact.embed, role="passage"),
            "goldless --fast": partial(fast.embed, role="passage"),
        }
        if rounded.route.rounded:
            routes["goldless, bfloat16"] = partial(rounded.embed, role="passage")
        table, vectors_by_route = time_in_turns(routes, texts, TURNS)
        reference = np.array(vectors_by_route["sentence-transformers"])
        least_cosines = [
            f"{(np.array(vectors) * reference).sum(axis=1).min():.5f}"
            for vectors in vectors_by_route.values()
        ]
        tables.append(table.assign(encoder=exact.name, least_cosine=least_cosines))
    return pd.concat(tables, ignore_index=True)


def fast_search_quality(sample: bool) -> pd.DataFrame:
    """One encoder's indexing time and its nDCG@10 on real queries, with and without `--fast`."""
    collection = load_collection(sample)
    rows = []
    for fast in (False, True):
        encoder = Encoder(MINILM, fast=fast)
        encoder.prepare()
        systems, seconds = timed(Systems, collection.documents, "en", {encoder.name: encoder})
        ndcg = systems.ndcg_table({"real": collection.real}, by_document=False)[encoder.name]
        route = f"{encoder.name} --fast" if fast else encoder.name
        rows.append((route, len(collection.documents), seconds, ndcg.mean()))
    return pd.DataFrame(rows, columns=["route", "documents", "indexing_s", "ndcg_at_10"])


def bm25(sample: bool) -> pd.DataFrame:
    """Time our BM25 beside rank-bm25, from each query's text to its ten best documents.

    Both are given rank-bm25's formula, so `same_rankings` should equal `queries`.
    """
    collection = load_collection(sample)
    texts = [document.text for document in collection.documents]
    queries = list(collection.real.queries.values())
    ours = Bm25(texts, "en")
    terms = [ours.terms(text) for text in texts]
    ours.engine = bm25s.BM25(k1=1.2, b=0.75, method="atire", idf_method="robertson")
    ours.engine.index(terms, show_progress=False)
    reference = BM25Okapi(terms, k1=1.2, b=0.75, epsilon=0)

    def search_with_rank_bm25(query: str) -> np.ndarray:
        scores = reference.get_scores(ours.terms(query))
        return best_first(query, np.flatnonzero(scores > 0), scores[scores > 0], DEPTH)

    expected, reference_seconds = timed(lambda: [search_with_rank_bm25(query) for query in queries])
    rankings, seconds = timed(ours.search, queries, DEPTH)
    row = {
        "queries": len(queries),
        "same_rankings": sum(
            np.array_equal(*pair) for pair in zip(expected, rankings, strict=True)
        ),
        "rank_bm25_s": reference_seconds,
        "goldless_s": seconds,
        "times_plain": reference_seconds / seconds,
    }
    return pd.DataFrame([row])


def faiss(sample: bool) -> pd.DataFrame:
    """Time FAISS's approximate index beside its exact one, and measure its recall at 10.

    The vectors are made up: each is a blend of two real titles' embeddings, with noise.
    """
    titles = [document.text[:100] for document in load_collection(sample).documents[:2000]]
    embeddings = Encoder(MINILM).embed(titles, "passage")
    rng = np.random.default_rng(0)

    def blends(count: int) -> np.ndarray:
        first, second = embeddings[rng.integers(len(embeddings), size=(2, count))]
        mixed = first + 0.7 * second + 0.03 * rng.standard_normal(first.shape, np.float32)
        return mixed / np.linalg.norm(mixed, axis=1, keepdims=True)

    queries = blends(50)

    def search_one_by_one(index: Any) -> np.ndarray:
        return np.vstack([index.search(query[None], DEPTH)[1] for query in queries])

    sizes = [10_000] if sample else [10_000, 100_000, 1_000_000]
    rows = []
    for size in sizes:
        vectors = np.vstack([blends(10_000) for _ in range(size // 10_000)])
        exact, seconds = timed(search_one_by_one, faiss_index(vectors))
        rows.append((size, "exact", np.nan, 1e3 * seconds / len(queries), 1.0))
        index, build_seconds = timed(faiss_index, vectors, approximate=True)
        for clusters in (CLUSTERS_SEARCHED // 4, CLUSTERS_SEARCHED, CLUSTERS_SEARCHED * 4):
            index.nprobe = clusters
            approximate, seconds = timed(search_one_by_one, index)
            recalls = [np.isin(*pair).mean() for pair in zip(exact, approximate, strict=True)]
            ms_per_query = 1e3 * seconds / len(queries)
            searched = f"{index.nprobe} clusters"
            rows.append((size, searched, build_seconds, ms_per_query, np.mean(recalls)))
    return pd.DataFrame(
        rows, columns=["vectors", "searched", "build_s", "ms_per_query", "recall_at_10"]
    )
