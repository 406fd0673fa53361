"""The pool: each query with every document that some system puts in its top ten."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from goldless.search.data.trec import Qrels, Rankings
from goldless.search.evaluation.leaderboard import CUT

Pair = tuple[str, str]  # the ids of a query and of a document
SEEN = 50  # ranks that still say something about a document


@dataclass(frozen=True, eq=False)
class Pool:
    queries: list[str]
    systems: list[str]
    fused: Collection[str]  # the systems that only combine others
    pairs: list[Pair]
    ranks: np.ndarray  # pairs x systems, infinite below the first `SEEN`

    @classmethod
    def of(
        cls,
        queries: Sequence[str],
        runs: Mapping[str, Rankings],
        fused: Collection[str] = (),
        known: Collection[str] | None = None,
    ) -> Self:
        """Only `known` documents can be relevant."""
        pairs, rows = [], []
        for query in queries:
            ranked = [run.get(query, [])[:SEEN] for run in runs.values()]
            ranks = [{id_: rank for rank, id_ in enumerate(own, start=1)} for own in ranked]
            pooled = {id_ for own in ranked for id_ in own[:CUT] if known is None or id_ in known}
            for id_ in sorted(pooled):
                pairs.append((query, id_))
                rows.append([own.get(id_, np.inf) for own in ranks])
        laid = np.array(rows, dtype=float).reshape(-1, len(runs))
        return cls(list(queries), list(runs), fused, pairs, laid)

    @classmethod
    def from_table(
        cls, table: pd.DataFrame, systems: Sequence[str], fused: Collection[str]
    ) -> Self:
        """Read what `as_table` gave."""
        ranks = table[list(systems)].astype(float).fillna(np.inf).to_numpy()
        pairs = list(zip(table["query"], table["document"], strict=True))
        return cls(list(table["query"].unique()), list(systems), fused, pairs, ranks)

    def as_table(self, qrels: Qrels) -> pd.DataFrame:
        """A row per pair: its ids, its grade, and its rank in each system. It holds no text."""
        ranks = pd.DataFrame(self.ranks, columns=self.systems).replace(np.inf, np.nan)
        graded = [(query, id_, qrels[query].get(id_, 0)) for query, id_ in self.pairs]
        pairs = pd.DataFrame(graded, columns=["query", "document", "grade"])
        return pairs.join(ranks.astype("UInt8"))

    @cached_property
    def is_single(self) -> np.ndarray:
        return np.array([name not in self.fused for name in self.systems])

    @cached_property
    def owners(self) -> np.ndarray:
        """Each pair's query, by position."""
        return pd.Index(self.queries).get_indexer([query for query, _ in self.pairs])

    @cached_property
    def position(self) -> dict[Pair, int]:
        return {pair: at for at, pair in enumerate(self.pairs)}

    @cached_property
    def discounts(self) -> np.ndarray:
        """What a relevant document adds to each system's DCG@10."""
        return np.where(self.ranks <= CUT, 1 / np.log2(1 + self.ranks), 0)

    def by_query(self, values: np.ndarray) -> np.ndarray:
        """Sum the pairs' values, or rows of values, within each query."""
        sums = np.zeros((len(self.queries), *values.shape[1:]))
        np.add.at(sums, self.owners, values)
        return sums

    def by_rank(self, values: np.ndarray) -> np.ndarray:
        """Lay the pairs' values out as queries x systems x the top ten."""
        laid = np.zeros((len(self.queries), len(self.systems), CUT))
        pairs, systems = np.nonzero(self.ranks <= CUT)
        places = self.ranks[pairs, systems].astype(int) - 1
        laid[self.owners[pairs], systems, places] = values[pairs]
        return laid
