"""Run every system on the queries that it may fairly be asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from goldless.search.data.corpora import Document
from goldless.search.data.trec import Rankings, Topics
from goldless.search.engines.base import System
from goldless.search.querying.recipe import HARD, HeldOut
from goldless.tools.corpus import given
from goldless.tools.corpus.candidates import Candidates
from goldless.tools.corpus.given import GIVEN


@dataclass
class Searches:
    candidates: Candidates
    language: str
    approximate: bool
    notes: list[str]
    runs: dict[str, dict[str, Rankings]] = field(default_factory=dict)  # by style, then system
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    blind: set[str] = field(default_factory=set)  # systems whose indexes were not made here
    _costs: dict[str, Any] = field(default_factory=dict)

    def held_out(self, held: HeldOut, whole: list[Document], styles: dict[str, Topics]) -> None:
        """An engine joins only if its index is seen to lack the queries."""
        texts, joining = {document.id: document.text for document in held.documents}, {}
        for name, engine in self.candidates.engines.items():
            if engine.lacks_queries(styles[HARD], texts):
                joining[name] = engine
                self.notes.append(
                    f"{name} holds the held-out corpus, so it is scored on the generated queries. "
                    "On real queries, the missing sentences count against it."
                )
            else:
                self.notes.append(
                    f"{name} is not scored on the generated queries, as its index may still hold "
                    "their sentences. Compare it on real ones, or index held_out/corpus.jsonl."
                )
        self._with_corpus(held.documents, whole, styles, joining)

    def real(self, documents: list[Document], topics: Topics) -> None:
        """With no documents, the engines search alone."""
        if documents:
            self._with_corpus(documents, None, {GIVEN: topics}, self.candidates.engines)
            return
        texts, self.runs[GIVEN] = list(topics.queries.values()), {}
        for name, engine in self.candidates.engines.items():
            self.runs[GIVEN][name] = dict(
                zip(topics.queries, engine.cached_search(texts), strict=True)
            )
            self._note(name, engine, texts)

    def add(self, runs: Mapping[str, Mapping[str, Rankings]]) -> None:
        """Add the runs that were made elsewhere, by style."""
        for style, own in runs.items():
            self.runs[style] |= own
            self.blind |= own.keys()
            self.settings |= {name: {"kind": "run"} for name in own}

    @property
    def costs(self) -> pd.DataFrame:
        table = pd.DataFrame(self._costs, ["query_ms", "index_mb"]).T.reindex(list(self.settings))
        return table.rename_axis("system").reset_index()

    def _with_corpus(
        self,
        documents: list[Document],
        cut_as: list[Document] | None,
        styles: dict[str, Topics],
        engines: Mapping[str, System],
    ) -> None:
        systems = self.candidates.on(documents, self.language, cut_as, self.approximate)
        for name, engine in engines.items():
            systems.add(name, engine)
        deciding = GIVEN if GIVEN in styles else HARD
        for name in [*engines, *self.candidates.functions]:  # first, as these are likeliest to fail
            found = systems[name].cached_search(list(styles[deciding].queries.values()))
            given.require_known(name, f"{name}:{deciding}", found, set(systems.ids), self.notes)
        self.runs |= systems.runs_by_style(styles, [deciding])
        for name in systems.members:
            self._note(name, systems[name], list(styles[deciding].queries.values()))

    def _note(self, name: str, system: System, queries: list[str]) -> None:
        """The settings are those on the whole corpus, if that is searched too."""
        self.settings[name] = system.settings
        if name not in self._costs:
            self._costs[name] = system.cost(queries) * [1e3, 1e-6]
        if system.is_blind:
            self.blind.add(name)
