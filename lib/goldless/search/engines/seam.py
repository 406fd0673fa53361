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

DEPTH = 100
HYBRID = "hybrid"


class System(ABC):
    kind = "other"
    is_slow = False  # a slow one is asked only the queries that decide a ranking
    is_blind = False  # to the documents that are searched: its own index may hold the queries

    def __init__(self, settings: dict[str, Any], parts: Sequence["System"] = ()) -> None:
        """`settings` say how to build it again. `parts` are the systems that it calls."""
        self.settings, self.parts = {"kind": self.kind, **settings}, list(parts)
        self._found: dict[str, list[str]] = {}
        self._seconds = 0.0

    @abstractmethod
    def search(self, queries: Sequence[str], depth: int) -> list[list[str]]:
        """Return, for each query, the ids of up to `depth` documents, best first."""

    def found(self, queries: Sequence[str]) -> list[list[str]]:
        """The same, but no text is searched twice."""
        if new := [query for query in dict.fromkeys(queries) if query not in self._found]:
            began = time.perf_counter()
            self._found |= zip(new, self.search(new, DEPTH), strict=True)
            self._seconds += time.perf_counter() - began
        return [self._found[query] for query in queries]

    def own_cost(self, queries: Sequence[str]) -> tuple[float, float]:
        """Seconds per query and bytes of index, without those of its parts."""
        return self._seconds / len(self._found) if self._found else np.nan, np.nan

    def cost(self, queries: Sequence[str]) -> np.ndarray:
        return np.array(self.own_cost(queries)) + sum(part.cost(queries) for part in self.parts)


class Function(System):
    """A user's `search(queries, depth)`. If it takes `documents` too, it gets those searched."""

    kind = "function"

    def __init__(self, name: str, search: Callable[..., Any], documents: list[Document]) -> None:
        wanted = f"systems[{name!r}] must be a function search(queries, depth)"
        try:
            signature = inspect.signature(search)
            self.is_blind = "documents" not in signature.parameters
            self.given = {} if self.is_blind else {"documents": {d.id: d.text for d in documents}}
            signature.bind([], DEPTH, **self.given)
        except (TypeError, ValueError):
            raise InputError(f"{wanted}, or search(queries, depth, documents).") from None
        super().__init__({"function": getattr(search, "__qualname__", type(search).__name__)})
        self.function, self.wanted, self.known = search, wanted, {d.id for d in documents}

    def search(self, queries: Sequence[str], depth: int) -> list[list[str]]:
        found = self.function(list(queries), depth, **self.given)
        if isinstance(found, str | Mapping) or not np.iterable(found):
            raise InputError(f"{self.wanted} that returns a list, with a ranking for each query.")
        if len(found := list(found)) != len(queries):
            raise InputError(
                f"{self.wanted} that returns a ranking for each query. It returned {len(found):,} "
                f"for {len(queries):,}."
            )
        pairs = zip(queries, found, strict=True)
        rankings = (trec.as_ranking(query, own, self.wanted)[:depth] for query, own in pairs)
        return [[trec.resolve_judged(id_, self.known) for id_ in own] for own in rankings]
