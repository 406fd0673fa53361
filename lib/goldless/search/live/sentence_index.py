"""The paper's index: each sentence's text, vector and source document, in a search server."""

import json
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.search.engines.encoders import Encoder
from goldless.search.engines.retrievers import Retriever
from goldless.search.live.server import Server
from goldless.search.text.terms import analyzer

BATCH = 500
# A score may not be negative, so 1 is added. OpenSearch has vector fields only with a plug-in.
COSINE = {
    "opensearch": """
        def own = params._source.vector; double product = 0, a = 0, b = 0;
        for (int i = 0; i < own.size(); i++) {
            double x = own[i], y = params.vector[i]; product += x * y; a += x * x; b += y * y;
        }
        return Math.max(1 + product / Math.sqrt(a * b), 0);""",
    "elasticsearch": "Math.max(1 + cosineSimilarity(params.vector, 'vector'), 0)",
}


@dataclass(frozen=True)
class InServer:
    """A retriever of the sentences. `clauses` turns queries into the server's own."""

    server: Server
    index: str
    clauses: Callable[[Sequence[str]], list[dict[str, Any]]]

    def search(self, queries: Sequence[str], depth: int) -> list[np.ndarray]:
        bodies = ({"query": own, "size": depth, "_source": False} for own in self.clauses(queries))
        replies = (self.server.request("POST", f"{self.index}/_search", json=b) for b in bodies)
        return [np.array([int(hit["_id"]) for hit in r["hits"]["hits"]], int) for r in replies]


@contextmanager
def indexed(
    url: str, sentences: pd.DataFrame, encoder: Encoder, language: str
) -> Iterator[tuple[InServer, InServer]]:
    """Yield searches by BM25 and by cosine, in a new index that is deleted afterwards.

    The server's BM25 is given our terms, so that the two differ only in how they score.
    """
    server, index, terms = Server(url), f"goldless-{uuid.uuid4().hex}", analyzer(language)
    version = server.request("GET", "").get("version", {})
    product = "opensearch" if version.get("distribution") == "opensearch" else "elasticsearch"
    vectors = encoder.embed(sentences["text"], "passage")

    def by_terms(queries: Sequence[str]) -> list[dict[str, Any]]:
        return [{"match": {"terms": " ".join(terms(query))}} for query in queries]

    def by_cosine(queries: Sequence[str]) -> list[dict[str, Any]]:
        given = encoder.embed(queries, "query").tolist()
        scripts = ({"source": COSINE[product], "params": {"vector": own}} for own in given)
        return [{"script_score": {"query": {"match_all": {}}, "script": s}} for s in scripts]

    rows = [
        {"text": text, "terms": " ".join(terms(text)), "document": document}
        for text, document in zip(sentences["text"], sentences["document"], strict=True)
    ]
    server.request("PUT", index, json=_layout(product, vectors.shape[1]))
    try:
        _fill(server, index, rows, vectors)
        yield InServer(server, index, by_terms), InServer(server, index, by_cosine)
    finally:
        server.request("DELETE", index)


def agreement(theirs: Retriever, ours: Retriever, queries: Sequence[str], depth: int) -> pd.Series:
    """How often two retrievers put the same passage first, and give the same ones in all."""
    pairs = zip(theirs.search(queries, depth), ours.search(queries, depth), strict=True)
    rows = [(list(a[:1]) == list(b[:1]), set(a) == set(b), list(a) == list(b)) for a, b in pairs]
    names = ["same first", f"same top {depth}", "and in the same order"]
    return pd.DataFrame(rows, columns=names).mean()


def _layout(product: str, width: int) -> dict[str, Any]:
    """One shard, since each counts its terms by itself."""
    vector: dict[str, Any] = {"type": "dense_vector", "dims": width, "index": False}
    if product == "opensearch":
        vector = {"type": "float", "index": False, "doc_values": False}
    fields = {
        "text": {"type": "text"},
        "terms": {"type": "text", "analyzer": "whitespace"},
        "document": {"type": "keyword"},
        "vector": vector,
    }
    settings = {"number_of_shards": 1, "number_of_replicas": 0}
    return {"settings": settings, "mappings": {"properties": fields}}


def _fill(server: Server, index: str, rows: list[dict[str, Any]], vectors: np.ndarray) -> None:
    for first in range(0, len(rows), BATCH):
        lines = []
        for at, row in enumerate(rows[first : first + BATCH], first):
            vector = vectors[at].astype(float).round(7).tolist()
            lines += [{"index": {"_id": str(at)}}, row | {"vector": vector}]
        data = "".join(json.dumps(line) + "\n" for line in lines)
        kind = {"Content-Type": "application/x-ndjson"}
        reply = server.request("POST", f"{index}/_bulk", data=data, headers=kind)
        if reply.get("errors"):
            errors = (item["index"].get("error") for item in reply["items"])
            reason = next(filter(None, errors)).get("reason")
            raise InputError(f"{server.url} did not take every sentence. It says {reason!r}.")
    server.request("POST", f"{index}/_refresh")
