"""What a search system is: queries in, documents' ids out. A new kind is one subclass."""

import inspect
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from goldless.errors import InputError
from goldless.search.data import trec
from goldless.search.data.corpora import Document

DEPTH = 100  # results that are kept for each query
HYBRID = "hybrid"  # the kind of a system that only fuses others


class System(ABC):
    """A search system. A subclass defines `search`, and may set these three.

    Attributes:
        kind: what sort of system it is, such as BM25, encoder or hybrid.
        is_slow: it is asked only the queries that decide a ranking.
        is_blind: it is not given the documents, and searches an index of its own. That index may
            still hold the sentences that were held out as queries.
    """

    kind = "other"
    is_slow = False
    is_blind = False

    def __init__(self, settings: dict[str, Any], parts: Sequence["System"] = ()) -> None:
        """`settings` say how to build it again. `parts` are the systems that it calls."""
        self.settings = {"kind": self.kind, **settings}
        self.parts = list(parts)
        self._cached_rankings: dict[str, list[str]] = {}
        self._seconds = 0.0

    @abstractmethod
    def search(self, queries: Sequence[str], depth: int) -> list[list[str]]:
        """Return, for each query, the ids of up to `depth` documents, best first."""

    def cached_search(self, queries: Sequence[str]) -> list[list[str]]:
        """`search` to the usual `DEPTH`. A query that was searched before is not searched again."""
        new = [query for query in dict.fromkeys(queries) if query not in self._cached_rankings]
        if new:
            began = time.perf_counter()
            self._cached_rankings |= zip(new, self.search(new, DEPTH), strict=True)
            self._seconds += time.perf_counter() - began
        return [self._cached_rankings[query] for query in queries]

    def own_cost(self, queries: Sequence[str]) -> tuple[float, float]:
        """Seconds per query and bytes of index, without those of its parts. NaN is unknown.

        By default, the time is the mean over the searches so far.
        """
        if not self._cached_rankings:
            return np.nan, np.nan
        return self._seconds / len(self._cached_rankings), np.nan

    def cost(self, queries: Sequence[str]) -> np.ndarray:
        """Seconds per query and bytes of index, with those of its parts."""
        return np.array(self.own_cost(queries)) + sum(part.cost(queries) for part in self.parts)


class Function(System):
    """A user's function `search(queries, depth)` as a system.

    If it also takes `documents`, it is given the texts to search, by id.
    """

    kind = "function"

    def __init__(self, name: str, search: Callable[..., Any], documents: list[Document]) -> None:
        self.function = search
        self.requirement = f"systems[{name!r}] must be a function search(queries, depth)"
        self.corpus_ids = {document.id for document in documents}
        self.extra_arguments: dict[str, dict[str, str]] = {}
        try:
            signature = inspect.signature(search)
            self.is_blind = "documents" not in signature.parameters
            if not self.is_blind:
                texts = {document.id: document.text for document in documents}
                self.extra_arguments["documents"] = texts
            signature.bind([], DEPTH, **self.extra_arguments)
        except (TypeError, ValueError):
            raise InputError(f"{self.requirement}, or search(queries, depth, documents).") from None
        super().__init__({"function": getattr(search, "__qualname__", type(search).__name__)})

    def search(self, queries: Sequence[str], depth: int) -> list[list[str]]:
        """Call the function, and refuse anything but a ranking of ids for each query."""
        returned = self.function(list(queries), depth, **self.extra_arguments)
        if isinstance(returned, str | Mapping) or not np.iterable(returned):
            raise InputError(
                f"{self.requirement} that returns a list, with a ranking for each query."
            )
        results = list(returned)
        if len(results) != len(queries):
            raise InputError(
                f"{self.requirement} that returns a ranking for each query. "
                f"It returned {len(results):,} for {len(queries):,}."
            )
        rankings = []
        for query, result in zip(queries, results, strict=True):
            ranking = trec.as_ranking(query, result, self.requirement)[:depth]
            rankings.append([trec.resolve_judged(id_, self.corpus_ids) for id_ in ranking])
        return rankings
