"""The pool: each query with every document that some system puts in its top ten.

Only these pairs count towards any system's DCG@10, so only they are worth marking.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from goldless.search.data.trec import Qrels, Rankings
from goldless.search.evaluation.leaderboard import CUT

Pair = tuple[str, str]  # the ids of a query and of a document
SEEN = 50  # the deepest rank that still says something about a document


@dataclass(frozen=True, eq=False)
class Pool:
    """The pooled pairs, and the rank of each in every system.

    An array with a row per pair follows the order of `pairs`, and one with a column per system the
    order of `systems`.
    """

    queries: list[str]
    systems: list[str]
    fused: Collection[str]  # the hybrids, which only combine other systems
    pairs: list[Pair]
    ranks: np.ndarray  # (pairs, systems) from 1, and infinite beyond `SEEN`

    @classmethod
    def of(
        cls,
        queries: Sequence[str],
        runs: Mapping[str, Rankings],
        fused: Collection[str] = (),
        corpus_ids: Collection[str] | None = None,
    ) -> Self:
        """Pool the `runs`, which give system -> query -> documents' ids, best first.

        A document that is not among the `corpus_ids` cannot be relevant, and is left out.
        """
        pairs, rows = [], []
        for query in queries:
            rankings = [run.get(query, [])[:SEEN] for run in runs.values()]
            ranks_by_system = [
                {id_: rank for rank, id_ in enumerate(ranking, start=1)} for ranking in rankings
            ]
            pooled = {id_ for ranking in rankings for id_ in ranking[:CUT]}
            for id_ in sorted(pooled):
                if corpus_ids is None or id_ in corpus_ids:
                    pairs.append((query, id_))
                    rows.append([rank_of.get(id_, np.inf) for rank_of in ranks_by_system])
        ranks = np.array(rows, dtype=float).reshape(-1, len(runs))
        return cls(list(queries), list(runs), fused, pairs, ranks)

    @classmethod
    def from_table(
        cls, table: pd.DataFrame, systems: Sequence[str], fused: Collection[str]
    ) -> Self:
        """Read a table that `as_table` made."""
        ranks = table[list(systems)].astype(float).fillna(np.inf).to_numpy()
        pairs = list(zip(table["query"], table["document"], strict=True))
        return cls(list(table["query"].unique()), list(systems), fused, pairs, ranks)

    def as_table(self, qrels: Qrels) -> pd.DataFrame:
        """A row per pair: `query`, `document`, `grade`, and its rank in each system. No text."""
        ranks = pd.DataFrame(self.ranks, columns=self.systems).replace(np.inf, np.nan)
        graded = [(query, id_, qrels[query].get(id_, 0)) for query, id_ in self.pairs]
        pairs = pd.DataFrame(graded, columns=["query", "document", "grade"])
        return pairs.join(ranks.astype("UInt8"))

    @cached_property
    def is_single(self) -> np.ndarray:
        """(systems,) true for each that is not a hybrid."""
        return np.array([name not in self.fused for name in self.systems])

    @cached_property
    def query_index(self) -> np.ndarray:
        """(pairs,) the position in `queries` of each pair's query."""
        return pd.Index(self.queries).get_indexer([query for query, _ in self.pairs])

    @cached_property
    def position(self) -> dict[Pair, int]:
        """Each pair's position in `pairs`."""
        return {pair: position for position, pair in enumerate(self.pairs)}

    @cached_property
    def discounts(self) -> np.ndarray:
        """(pairs, systems) what the document adds to the system's DCG@10 if it is relevant.

        That is 1 / log2(1 + rank) in the top ten, and 0 below.
        """
        return np.where(self.ranks <= CUT, 1 / np.log2(1 + self.ranks), 0)

    def by_query(self, values: np.ndarray) -> np.ndarray:
        """Sum within each query: (pairs, ...) becomes (queries, ...)."""
        sums = np.zeros((len(self.queries), *values.shape[1:]))
        np.add.at(sums, self.query_index, values)
        return sums

    def by_rank(self, values: np.ndarray) -> np.ndarray:
        """Put each value at its pair's ranks: (pairs,) becomes (queries, systems, 10).

        A rank that holds no pooled document gets 0.
        """
        ranked_values = np.zeros((len(self.queries), len(self.systems), CUT))
        pairs, systems = np.nonzero(self.ranks <= CUT)
        places = self.ranks[pairs, systems].astype(int) - 1
        ranked_values[self.query_index[pairs], systems, places] = values[pairs]
        return ranked_values
