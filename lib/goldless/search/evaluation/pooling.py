"""The pool: each query with every document that some system puts in its top ten.

Only these pairs count towards any system's DCG@10, so only they are worth marking. A pool may have
another `cut` than ten.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from goldless.search.data.trec import Qrels, Rankings
from goldless.search.evaluation.leaderboard import CUT

Pair = tuple[str, str]  # the ids of a query and of a document
SEEN = 50  # the deepest rank that still says something about a document


def discount(ranks: np.ndarray, cut: int) -> np.ndarray:
    """What a relevant document adds to DCG: 1 / log2(1 + rank) down to the `cut`, and 0 below."""
    return np.where(ranks <= cut, 1 / np.log2(1 + ranks), 0)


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
    ranks: np.ndarray  # (pairs, systems) from 1, and infinite beyond `SEEN` and the `cut`
    cut: int = CUT  # the results of each query that count
    frequencies: Sequence[float] | None = None  # (queries,) how often each was asked. None is once
    passage_sizes: Sequence[int] | None = None  # (systems,) if they return passages

    @classmethod
    def of(
        cls,
        queries: Sequence[str],
        runs: Mapping[str, Rankings],
        fused: Collection[str] = (),
        corpus_ids: Collection[str] | None = None,
        cut: int = CUT,
        frequencies: Sequence[float] | None = None,
    ) -> Self:
        """Pool the `runs`, which give system -> query -> documents' ids, best first.

        A document that is not among the `corpus_ids` cannot be relevant, and is left out.
        """
        pairs, rows = [], []
        for query in queries:
            rankings = [run.get(query, [])[: max(SEEN, cut)] for run in runs.values()]
            ranks_by_system = [
                {id_: rank for rank, id_ in enumerate(ranking, start=1)} for ranking in rankings
            ]
            pooled = {id_ for ranking in rankings for id_ in ranking[:cut]}
            for id_ in sorted(pooled):
                if corpus_ids is None or id_ in corpus_ids:
                    pairs.append((query, id_))
                    rows.append([rank_of.get(id_, np.inf) for rank_of in ranks_by_system])
        ranks = np.array(rows, dtype=float).reshape(-1, len(runs))
        return cls(list(queries), list(runs), fused, pairs, ranks, cut, frequencies)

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

    def only(self, queries: Iterable[str]) -> tuple[Self, np.ndarray]:
        """The pool of some of these queries, each counted once, and (pairs,) which pairs it has."""
        wanted = set(queries)
        is_kept = np.array([query in wanted for query, _ in self.pairs], dtype=bool)
        smaller = replace(
            self,
            queries=[query for query in self.queries if query in wanted],
            pairs=[pair for pair in self.pairs if pair[0] in wanted],
            ranks=self.ranks[is_kept],
            frequencies=None,
        )
        return smaller, is_kept

    def runs(self) -> dict[str, Rankings]:
        """Each system's results down to the `cut`, as `of` took them."""
        positions = self.by_rank(np.arange(1, len(self.pairs) + 1)).astype(int)  # 0 for no result
        return {
            system: {
                query: [self.pairs[position - 1][1] for position in row if position]
                for query, row in zip(self.queries, positions[:, column], strict=True)
            }
            for column, system in enumerate(self.systems)
        }

    def values_from(self, qrels: Qrels, missing: float = 0) -> np.ndarray:
        """(pairs,) each pair's grade, or `missing` if the `qrels` have none."""
        grades = [qrels.get(query, {}).get(document, missing) for query, document in self.pairs]
        return np.array(grades, dtype=float)

    @property
    def single_systems(self) -> list[str]:
        """The systems that are not hybrids."""
        return [name for name in self.systems if name not in self.fused]

    @property
    def searches(self) -> float:
        """How many searches the queries stand for."""
        return len(self.queries) if self.frequencies is None else sum(self.frequencies)

    @cached_property
    def query_shares(self) -> np.ndarray:
        """(queries,) each one's share of the `searches`, which is its weight in a mean."""
        once = np.ones(len(self.queries))
        return (once if self.frequencies is None else np.array(self.frequencies)) / self.searches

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
        """(pairs, systems) the `discount` of each pair in each system."""
        return discount(self.ranks, self.cut)

    def by_query(self, values: np.ndarray) -> np.ndarray:
        """Sum within each query: (pairs,) becomes (queries,), and (pairs, n) (queries, n)."""
        return self._membership @ values

    def by_rank(self, values: np.ndarray) -> np.ndarray:
        """Put each value at its pair's ranks: (pairs,) becomes (queries, systems, cut).

        A rank that holds no pooled document gets 0.
        """
        ranked_values = np.zeros((len(self.queries), len(self.systems), self.cut))
        pairs, systems = np.nonzero(self.ranks <= self.cut)
        places = self.ranks[pairs, systems].astype(int) - 1
        ranked_values[self.query_index[pairs], systems, places] = values[pairs]
        return ranked_values

    @cached_property
    def _membership(self) -> csr_array:
        """(queries, pairs) 1 where the pair is the query's."""
        count = len(self.pairs)
        places = self.query_index, np.arange(count)
        return csr_array((np.ones(count), places), shape=(len(self.queries), count))
