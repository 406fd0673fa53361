"""The systems that are compared, each ranking whole documents: BM25, encoders and their hybrids."""

import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from goldless.search.data.corpora import Document
from goldless.search.data.trec import Rankings, Topics
from goldless.search.engines.encoders import Encoder
from goldless.search.engines.passages import passages
from goldless.search.engines.retrievers import Bm25, Retriever, Semantic, fuse
from goldless.search.evaluation import leaderboard

BM25, PLAIN_BM25 = "bm25", "bm25-unstemmed"
DEPTH = 100
TIMED_QUERIES = 20


def members(encoders: Sequence[str]) -> dict[str, list[str]]:
    """Name every system, with the single systems that it is made of."""
    groups = [[name] for name in (BM25, PLAIN_BM25, *encoders)]
    groups += [[BM25, name] for name in encoders]
    if len(encoders) > 1:
        groups += [list(encoders), [BM25, *encoders]]
    return {"+".join(group): group for group in groups}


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
        texts = [document.text for document in documents]
        originals = [document.text for document in cut_as or documents]
        self.ids = np.array([document.id for document in documents], dtype=object)
        self.members = members(list(encoders))
        self.single: dict[str, Retriever] = {
            BM25: Bm25(texts, language),
            PLAIN_BM25: Bm25(texts, None),
        }
        for name, encoder in encoders.items():
            parts, owners = passages(texts, encoder, originals)
            self.single[name] = Semantic(parts, encoder, owners, approximate)

    def add(self, name: str, retriever: Retriever) -> None:
        """Compare one more system. It returns positions among the documents that were given."""
        self.single[name], self.members[name] = retriever, [name]

    @property
    def kinds(self) -> dict[str, str]:
        """Each system's kind: BM25, encoder, hybrid or other."""
        known = {Bm25: "BM25", Semantic: "encoder"}
        single = {name: known.get(type(system), "other") for name, system in self.single.items()}
        return {name: single.get(name, "hybrid") for name in self.members}

    def runs_by_style(self, styles: Mapping[str, Topics]) -> dict[str, dict[str, Rankings]]:
        """Return style -> system -> run. A text that several styles share is searched once."""
        texts = list(
            dict.fromkeys(t for topics in styles.values() for t in topics.queries.values())
        )
        found = {name: system.search(texts, DEPTH) for name, system in self.single.items()}
        for name, group in self.members.items():
            if len(group) > 1:
                each = zip(texts, *(found[member] for member in group), strict=True)
                found[name] = [fuse(text, rankings, DEPTH) for text, *rankings in each]
        ranked = {
            name: {text: self.ids[at].tolist() for text, at in zip(texts, found[name], strict=True)}
            for name in self.members
        }
        return {
            style: {
                name: {q: own[t] for q, t in topics.queries.items()} for name, own in ranked.items()
            }
            for style, topics in styles.items()
        }

    def ndcg_table(self, styles: Mapping[str, Topics], by_document: bool = True) -> pd.DataFrame:
        """Return each system's nDCG@10 on each query of each style."""
        runs = self.runs_by_style(styles)
        return pd.concat(
            leaderboard.ndcg_table(s, runs[s], styles[s].qrels, by_document) for s in styles
        )

    def costs(self, queries: Sequence[str]) -> pd.DataFrame:
        """Per system: the median time of a query, its embedding included, and the index's size."""
        costs = {}
        for name, system in self.single.items():
            timed = list(queries[:TIMED_QUERIES])
            if not isinstance(system, Semantic):
                seconds = [_seconds(system.search, [query], DEPTH) for query in timed]
            else:
                vectors = system.encoder.embed(timed, "query")[:, None]
                pairs = zip(timed, vectors, system.encoder.seconds_alone(timed), strict=True)
                seconds = [s + _seconds(system.nearest, [q], v, DEPTH) for q, v, s in pairs]
            costs[name] = np.array(
                [1e3 * np.median(seconds), getattr(system, "bytes", np.nan) / 1e6]
            )
        rows = [
            (name, *np.sum([costs[m] for m in group], axis=0))
            for name, group in self.members.items()
        ]
        return pd.DataFrame(rows, columns=["system", "query_ms", "index_mb"])


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began
