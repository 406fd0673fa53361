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
from goldless.text.language import analyzer

BATCH = 500  # sentences in one request
# Each product's script for the cosine. A score may not be negative, so 1 is added. OpenSearch has
# vector fields only with a plug-in, so its script does the sums itself.
COSINE = {
    "opensearch": """
        def stored = params._source.vector; double product = 0, a = 0, b = 0;
        for (int i = 0; i < stored.size(); i++) {
            double x = stored[i], y = params.vector[i]; product += x * y; a += x * x; b += y * y;
        }
        return Math.max(1 + product / Math.sqrt(a * b), 0);""",
    "elasticsearch": "Math.max(1 + cosineSimilarity(params.vector, 'vector'), 0)",
}


@dataclass(frozen=True)
class InServer:
    """A `Retriever` of the indexed sentences. `clauses` puts queries in the server's language."""

    server: Server
    index: str
    clauses: Callable[[Sequence[str]], list[dict[str, Any]]]

    def search(self, queries: Sequence[str], depth: int) -> list[np.ndarray]:
        rankings = []
        for clause in self.clauses(queries):
            body = {"query": clause, "size": depth, "_source": False}
            reply = self.server.request("POST", f"{self.index}/_search", json=body)
            rankings.append(np.array([int(hit["_id"]) for hit in reply["hits"]["hits"]], int))
        return rankings


@contextmanager
def indexed(
    url: str, sentences: pd.DataFrame, encoder: Encoder, language: str
) -> Iterator[tuple[InServer, InServer]]:
    """Yield searches by BM25 and by cosine, in a new index that is deleted afterwards.

    `sentences` has the columns `text` and `document`. The server's BM25 is given our terms, so that
    it can differ from ours only in how it scores.
    """
    server = Server(url)
    index = f"goldless-{uuid.uuid4().hex}"
    terms = analyzer(language)
    version = server.request("GET", "").get("version", {})
    product = "opensearch" if version.get("distribution") == "opensearch" else "elasticsearch"
    vectors = encoder.embed(sentences["text"], "passage")

    def by_terms(queries: Sequence[str]) -> list[dict[str, Any]]:
        return [{"match": {"terms": " ".join(terms(query))}} for query in queries]

    def by_cosine(queries: Sequence[str]) -> list[dict[str, Any]]:
        clauses = []
        for vector in encoder.embed(queries, "query").tolist():
            script = {"source": COSINE[product], "params": {"vector": vector}}
            clauses.append({"script_score": {"query": {"match_all": {}}, "script": script}})
        return clauses

    rows = [
        {"text": text, "terms": " ".join(terms(text)), "document": document}
        for text, document in zip(sentences["text"], sentences["document"], strict=True)
    ]
    server.request("PUT", index, json=_index_definition(product, vectors.shape[1]))
    try:
        _fill(server, index, rows, vectors)
        yield InServer(server, index, by_terms), InServer(server, index, by_cosine)
    finally:
        server.request("DELETE", index)


def agreement(theirs: Retriever, ours: Retriever, queries: Sequence[str], depth: int) -> pd.Series:
    """The shares of the queries on which two retrievers agree, by three measures."""
    rows = []
    pairs = zip(theirs.search(queries, depth), ours.search(queries, depth), strict=True)
    for their_ranking, our_ranking in pairs:
        same_first = list(their_ranking[:1]) == list(our_ranking[:1])
        same_passages = set(their_ranking) == set(our_ranking)
        same_order = list(their_ranking) == list(our_ranking)
        rows.append((same_first, same_passages, same_order))
    names = ["same first", f"same top {depth}", "and in the same order"]
    return pd.DataFrame(rows, columns=names).mean()


def _index_definition(product: str, width: int) -> dict[str, Any]:
    """It has one shard, since each shard would count the terms for BM25 by itself."""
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
    """Add the rows with their vectors. Each one's id is its position."""
    for first in range(0, len(rows), BATCH):
        lines = []
        for position, row in enumerate(rows[first : first + BATCH], first):
            vector = vectors[position].astype(float).round(7).tolist()
            lines += [{"index": {"_id": str(position)}}, row | {"vector": vector}]
        data = "".join(json.dumps(line) + "\n" for line in lines)
        headers = {"Content-Type": "application/x-ndjson"}
        reply = server.request("POST", f"{index}/_bulk", data=data, headers=headers)
        if reply.get("errors"):
            outcomes = [item["index"] for item in reply["items"]]
            errors = [outcome["error"] for outcome in outcomes if outcome.get("error")]
            reason = errors[0].get("reason")
            raise InputError(f"{server.url} did not take every sentence. It says {reason!r}.")
    server.request("POST", f"{index}/_refresh")
