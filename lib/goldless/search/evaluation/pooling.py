"""The pool: each query with every document that some system puts in its top ten."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np

from goldless.search.data.trec import Rankings
from goldless.search.evaluation.leaderboard import CUT

Pair = tuple[str, str]  # the ids of a query and of a document
SEEN = 50  # ranks that still say something about a document


class Pool:
    """`fused` are the systems that only combine others. Only `known` documents can be relevant."""

    def __init__(
        self,
        queries: Sequence[str],
        runs: Mapping[str, Rankings],
        fused: Collection[str] = (),
        known: Collection[str] | None = None,
    ) -> None:
        self.queries, self.systems = list(queries), list(runs)
        self.is_single = np.array([name not in fused for name in runs])
        self.pairs: list[Pair] = []
        rows, owners = [], []
        for at, query in enumerate(queries):
            ranked = [run.get(query, [])[:SEEN] for run in runs.values()]
            ranks = [{id_: rank for rank, id_ in enumerate(own, start=1)} for own in ranked]
            pooled = {id_ for own in ranked for id_ in own[:CUT] if known is None or id_ in known}
            for id_ in sorted(pooled):
                self.pairs.append((query, id_))
                rows.append([own.get(id_, np.inf) for own in ranks])
                owners.append(at)
        self.ranks = np.array(rows, dtype=float).reshape(-1, len(runs))  # pairs x systems
        self.owners = np.array(owners, dtype=int)  # each pair's query, by position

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
        laid[self.owners[pairs], systems, self.ranks[pairs, systems].astype(int) - 1] = values[
            pairs
        ]
        return laid
