"""Run every system on the queries that it may fairly be asked."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from statistics import median
from typing import Any

import pandas as pd

from goldless.errors import InputError
from goldless.search.data import trec
from goldless.search.data.corpora import Document
from goldless.search.data.trec import Qrels, Rankings, Topics
from goldless.search.engines.base import HYBRID, System
from goldless.search.engines.systems import PLAIN_BM25
from goldless.search.evaluation.first_guess import Taught
from goldless.search.evaluation.leaderboard import CUT
from goldless.search.evaluation.pooling import Pool
from goldless.search.querying.recipe import HARD, HeldOut
from goldless.text.language import words
from goldless.tools.corpus.candidates import Candidates
from goldless.tools.corpus.exclusion import Exclusion
from goldless.tools.corpus.query_log import QueryLog
from goldless.tools.corpus.read import GIVEN, require_known

RESCUED = 0.75  # an honest run seldom puts first this share of what the best system here misses
MIN_RESCUED = 3  # queries, since fewer can be luck
SAME_DOCUMENT = 0.7  # of the shorter text's words


@dataclass
class Searches:
    """The results of all the searches so far. `settings` describes each system, by name."""

    candidates: Candidates
    language: str
    approximate: bool
    notes: list[str]
    runs: dict[str, dict[str, Rankings]] = field(default_factory=dict)  # by style, then system
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    blind: set[str] = field(default_factory=set)  # systems whose indexes were not made here
    _costs: dict[str, Any] = field(default_factory=dict)  # by system: its row of `costs`
    top: int = CUT  # the results of each query that count
    exclusion: Exclusion = field(default_factory=Exclusion)
    passages: list[Document] = field(default_factory=list)  # see `real_on_passages`

    def held_out(self, held_out: HeldOut, whole: list[Document], styles: dict[str, Topics]) -> None:
        """Search the held-out corpus with the generated queries. `whole` is the original corpus.

        An engine takes part only if its index is seen to lack the queries' sentences.
        """
        texts = {document.id: document.text for document in held_out.documents}
        fair_engines = {}
        for name, engine in self.candidates.engines.items():
            if engine.lacks_queries(styles[HARD], texts):
                fair_engines[name] = engine
                self.notes.append(
                    f"{name} holds the held-out corpus, so it is scored on the generated queries. "
                    "On real queries, the missing sentences count against it."
                )
            else:
                self.notes.append(
                    f"{name} is not scored on the generated queries, as its index may still hold "
                    "their sentences. Compare it on real ones, or index held_out/corpus.jsonl."
                )
        self._search_corpus(held_out.documents, whole, styles, fair_engines)

    def real(self, documents: list[Document], topics: Topics) -> None:
        """Search the whole corpus with the real queries. With no documents, only the engines do."""
        if documents:
            self._search_corpus(documents, None, {GIVEN: topics}, self.candidates.engines)
            return
        queries = list(topics.queries.values())
        self.runs[GIVEN] = {}
        for name, engine in self.candidates.engines.items():
            rankings = engine.cached_search(queries)
            self.runs[GIVEN][name] = dict(zip(topics.queries, rankings, strict=True))
            self._record(name, engine, queries)

    def real_on_passages(self, passages_by_size: dict[int, list[Document]], topics: Topics) -> None:
        """Search the passages of each size with the real queries, as if they were the documents.

        Marks must part all the systems, so each size gets few: no plain BM25, and only the hybrid
        of BM25 with every encoder.
        """
        queries = list(topics.queries.values())
        self.runs[GIVEN] = {}
        for size, documents in passages_by_size.items():
            self.passages += documents
            systems = self.candidates.on(documents, self.language, None, self.approximate)
            for name, members in systems.members.items():
                if name == PLAIN_BM25 or (len(members) > 1 and name != systems.biggest):
                    continue
                sized_name = f"{name}-chunk{size}"
                rankings = systems[name].cached_search(queries)
                self.runs[GIVEN][sized_name] = dict(zip(topics.queries, rankings, strict=True))
                self._record(sized_name, systems[name], queries)
                settings = self.settings[sized_name]
                if "of" in settings:
                    settings["of"] = [f"{part}-chunk{size}" for part in settings["of"]]
                settings |= {"passage_tokens": size, "tokens_returned": size * self.top}

    def add(self, runs: Mapping[str, Mapping[str, Rankings]]) -> None:
        """Add the runs that were made elsewhere, by style and then system."""
        for style, by_system in runs.items():
            self.runs[style] |= by_system
            self.blind |= by_system.keys()
            self.settings |= {name: {"kind": "run"} for name in by_system}

    @property
    def costs(self) -> pd.DataFrame:
        """A row per `system`, with `query_ms` and `index_mb`. A run made elsewhere has neither."""
        table = pd.DataFrame(self._costs, index=["query_ms", "index_mb"]).T
        return table.astype(float).reindex(list(self.settings)).rename_axis("system").reset_index()

    def pooled(self, styles: dict[str, Topics], documents: list[Document]) -> QueryLog:
        """The results of the real queries, or else of the hard ones, with their texts."""
        style = GIVEN if GIVEN in styles else HARD
        texts = {document.id: document.text for document in self.passages or documents}
        if not documents:
            for engine in self.candidates.engines.values():
                for id_, text in engine.texts.items():
                    texts[id_] = max(text, texts.get(id_, ""), key=len)
            for name, run in self.runs[style].items():
                if name not in self.candidates.engines:
                    texts = {id_: id_ for ranking in run.values() for id_ in ranking} | texts
        log = QueryLog.of(
            styles[style].queries,
            self.runs[style],
            fused=self._hybrids,
            texts=texts,
            language=self.language,
            is_live=bool(self.candidates.engines) and not documents,
            formatted={document.id: document.formatted for document in documents},
            top=self.top,
        )
        if self.passages:
            sizes = {name: self.settings[name]["passage_tokens"] for name in log.runs}
            log = replace(log, passage_sizes=sizes)
        return replace(log, frequencies=styles[style].frequencies)

    def taught(self, styles: dict[str, Topics], leaking: Collection[str]) -> Taught | None:
        """What the hard queries teach about the systems that also searched the real ones."""
        runs = {
            name: run
            for name, run in self.runs.get(HARD, {}).items()
            if name in self.runs[GIVEN] and name not in leaking
        }
        if not runs:
            return None
        pool = Pool.of(list(styles[HARD].queries), runs, self._hybrids)
        return Taught.of(pool, pool.values_from(styles[HARD].qrels) > 0)

    @property
    def _hybrids(self) -> list[str]:
        return [name for name, settings in self.settings.items() if settings["kind"] == HYBRID]

    def without_corpus(self, qrels: Qrels) -> None:
        """With no corpus, the documents are those that were returned. Check them, and exclude some.

        A query of the `qrels` is dropped if that leaves it no relevant document.
        """
        self.match_engines(qrels)
        runs = self.runs[GIVEN]
        if returned := {id_ for run in runs.values() for ids in run.values() for id_ in ids}:
            self.exclusion.match_against(returned)
        if all(map(self.exclusion.covers, returned)):
            raise InputError("No system has any result to score. Check the runs, and --exclude.")
        self.runs[GIVEN] = {name: self.exclusion.applied_to(run) for name, run in runs.items()}
        had_qrels = bool(qrels)
        for query in list(qrels):
            kept = {
                id_: grade for id_, grade in qrels[query].items() if not self.exclusion.covers(id_)
            }
            qrels[query] = kept
            if not any(kept.values()):
                del qrels[query]
        if had_qrels and not qrels:
            raise InputError("--exclude leaves no relevant document.")

    def match_engines(self, qrels: Qrels) -> None:
        """With no corpus, the engines' hits must show their texts, and all share the `qrels`' ids.

        Those ids are respelt in place, as the systems have them.
        """
        engines = self.candidates.engines
        for name, engine in engines.items():
            if not engine.texts:
                raise InputError(f"--engine {name} finds nothing. Check its index and its request.")
            if not qrels and not any(engine.texts.values()):
                raise InputError(
                    f"--engine {name}: its hits hold no text to mark. Ask for it in the "
                    "template's _source, or name the corpus."
                )
        for first, second in combinations(engines, 2):
            if not _are_the_same_documents(engines[first].texts, engines[second].texts):
                self.notes.append(
                    f"{first} and {second} return different texts under the same ids. This "
                    "comparison holds only if an id is the same document in both. If not, name "
                    "a #FIELD."
                )
        returned = {
            name: {id_ for ranking in run.values() for id_ in ranking}
            for name, run in self.runs[GIVEN].items()
        }
        ids = set().union(*returned.values())
        for query, grades in qrels.items():
            qrels[query] = {trec.resolve_judged(id_, ids): grade for id_, grade in grades.items()}
        judged = {id_ for grades in qrels.values() for id_ in grades}
        for name, its_ids in returned.items():
            others = set().union(*(own for other, own in returned.items() if other != name))
            if its_ids and others and its_ids.isdisjoint(others):
                self.notes.append(
                    f"{name} shares no document with any other system. Check that its ids, such "
                    f"as {min(its_ids)!r}, are written as theirs are."
                )
            if qrels and its_ids and its_ids.isdisjoint(judged):
                if name not in engines:
                    raise InputError(
                        f"--run {name}: none of its documents, such as {min(its_ids)!r}, is in "
                        "the qrels. Use the same ids in both."
                    )
                raise InputError(
                    f"--engine {name}: none of its documents, such as {min(its_ids)!r}, is in the "
                    "qrels. If a field holds their ids, name it, as in URL/INDEX#FIELD."
                )

    def _search_corpus(
        self,
        documents: list[Document],
        cut_as: list[Document] | None,
        styles: dict[str, Topics],
        engines: Mapping[str, System],
    ) -> None:
        systems = self.candidates.on(documents, self.language, cut_as, self.approximate)
        for name, engine in engines.items():
            systems.add(name, engine)
        deciding_style = GIVEN if GIVEN in styles else HARD
        queries = list(styles[deciding_style].queries.values())
        for name in [*engines, *self.candidates.functions]:  # first, as these are likeliest to fail
            run = dict(zip(queries, systems[name].cached_search(queries), strict=True))
            rankings = self.exclusion.applied_to(run).values()
            require_known(name, f"{name}:{deciding_style}", rankings, set(systems.ids), self.notes)
        for style, runs in systems.runs_by_style(styles, [deciding_style]).items():
            self.runs[style] = {name: self.exclusion.applied_to(run) for name, run in runs.items()}
        for name in systems.members:
            self._record(name, systems[name], queries)

    def _record(self, name: str, system: System, queries: list[str]) -> None:
        """Keep a system's first costs, and its last settings: those on the whole corpus, if any."""
        self.settings[name] = system.settings
        if name not in self._costs:
            seconds_per_query, index_bytes = system.cost(queries)
            self._costs[name] = [seconds_per_query * 1e3, index_bytes * 1e-6]
        if system.is_blind:
            self.blind.add(name)


def _are_the_same_documents(first: Mapping[str, str], second: Mapping[str, str]) -> bool:
    """Whether two engines' texts mostly have the same words where they have the same id."""
    overlaps = []
    for id_ in first.keys() & second.keys():
        if first[id_] and second[id_]:
            one, other = set(words(first[id_])), set(words(second[id_]))
            overlaps.append(len(one & other) / max(min(len(one), len(other)), 1))
    return not overlaps or median(overlaps) >= SAME_DOCUMENT


def leaking(
    topics: Topics,
    local_runs: Mapping[str, Rankings],
    others: Mapping[str, Rankings],
    notes: list[str],
) -> list[str]:
    """Name the `others` that seem to have searched documents which still hold the queries.

    Such a run puts the right document first even where the best of the `local_runs` does not. It is
    named if it does so for the share `RESCUED` of those queries, and for `MIN_RESCUED` at least.
    For a run that misses no query at all, one is enough.
    """

    def solved_by(run: Rankings) -> set[str]:
        top = {query: ranking[0] for query, ranking in run.items() if ranking}
        return {query for query, grades in topics.qrels.items() if top.get(query) in grades}

    solved_by_best = max((solved_by(run) for run in local_runs.values()), key=len)
    missed_by_best = topics.qrels.keys() - solved_by_best
    suspects = []
    for name, run in others.items():
        attempted, solved = missed_by_best & run.keys(), solved_by(run)
        rescued = len(attempted & solved)
        minimum = 1 if solved == topics.qrels.keys() else MIN_RESCUED
        if rescued >= max(RESCUED * len(attempted), minimum):
            suspects.append(name)
            notes.append(
                f"{name} is suspiciously good, and is not ranked: it puts first {rescued:,} of "
                f"{len(attempted):,} documents that the best other system misses. An index that "
                "still holds the queries' sentences does that. Index held_out/corpus.jsonl, or "
                "compare on real queries."
            )
    return suspects
