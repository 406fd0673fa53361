"""From the systems' runs to the result, and from the result to its folder."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from statistics import median
from typing import Any

import pandas as pd

from goldless.errors import InputError
from goldless.io.output_folder import Folder
from goldless.search.data import trec
from goldless.search.data.corpora import Document
from goldless.search.data.trec import Topics
from goldless.search.engines.base import HYBRID
from goldless.search.engines.systems import PLAIN_BM25
from goldless.search.querying.recipe import HARD, HeldOut
from goldless.search.text.language import words
from goldless.tools.corpus import (
    differences,
    evidence,
    given,
    logged,
    outputs,
    recommendation,
    sheet,
)
from goldless.tools.corpus.given import GIVEN
from goldless.tools.corpus.searching import Searches
from goldless.tools.corpus.sheet import SHEET
from goldless.tools.outcomes import SearchComparison

SAME_DOCUMENT = 0.7  # of the shorter text's words


def _shared_words(first: str, second: str) -> float:
    one, two = set(words(first)), set(words(second))
    return len(one & two) / max(min(len(one), len(two)), 1)


@dataclass
class Conclusion:
    searches: Searches
    styles: dict[str, Topics]
    documents: list[Document]
    about: dict[str, Any]  # for the summary

    @property
    def has_log(self) -> bool:
        return GIVEN in self.styles and not self.styles[GIVEN].qrels

    @cached_property
    def found(self) -> logged.Logged:
        """The results of the real queries, or else of the hard ones."""
        own, style = self.searches, GIVEN if GIVEN in self.styles else HARD
        texts = {document.id: document.text for document in self.documents}
        for engine in () if self.documents else own.candidates.engines.values():
            texts |= {d: t for d, t in engine.texts.items() if len(t) >= len(texts.get(d, ""))}
        fused = [name for name, settings in own.settings.items() if settings["kind"] == HYBRID]
        queries = self.styles[style].queries
        return logged.Logged.of(
            queries, own.runs[style], fused, texts, own.language, not self.documents
        )

    def result(self, marks: list[sheet.Row], count: int) -> SearchComparison:
        if not self.documents:
            self._match_the_engines()
        result = self._label_free()
        if self.has_log:
            result = evidence.by_marks(result, self.found, marks, count)
            if marks and not result.summary["judgments"]["marks"]:
                raise InputError(
                    f"{marks[0].place}: this mark matches no result of these queries, nor does "
                    "any other. Use the log and the corpus that the sheet was made from."
                )
            return result
        if real := self.styles.get(GIVEN):
            result = evidence.by_qrels(result, real, self.searches.runs[GIVEN], self.about["seed"])
        qrels = (real or self.styles[HARD]).qrels

        def mark(pair: tuple[str, str]) -> bool | None:
            return None if (grade := qrels[pair[0]].get(pair[1])) is None else grade > 0

        return replace(result, differences=differences.table(self.found, result.summary, mark))

    def write(
        self, folder: Folder, result: SearchComparison, held: HeldOut | None, marks: list[sheet.Row]
    ) -> None:
        """Marks that are only in the folder's sheet are never lost."""
        earlier = []
        with suppress(InputError):  # it is absent, or so edited that the folder keeps it anyway
            earlier = sheet.marked(sheet.read(folder.path / SHEET))
        used = {(row.query_id, row.document_id, row.relevant) for row in marks}
        unused = [r for r in earlier if (r.query_id, r.document_id, r.relevant) not in used]
        if earlier and not marks:
            result.summary["marks_not_given"] = len(earlier)
        files = outputs.files(result, held, self.styles, self.searches.runs)
        if self.has_log:
            files[logged.FILE] = self.found.as_file()
        if earlier and not marks:
            files.pop(SHEET, None)
        stays = SHEET if earlier or self.has_log else ""
        folder.write(files, to_fill_in=stays, precious=SHEET if unused else "")

    def _label_free(self) -> SearchComparison:
        own, leaking = self.searches, []
        missed = pd.DataFrame(columns=["query", "document", "best"])
        if hard := own.runs.get(HARD):
            ours = {name: run for name, run in hard.items() if name not in own.blind}
            theirs = {name: run for name, run in hard.items() if name in own.blind}
            leaking = given.leaking(self.styles[HARD], ours, theirs, own.notes)
            singles = [n for n in hard if own.settings[n]["kind"] != HYBRID and n != PLAIN_BM25]
            missed = recommendation.disagreements(self.styles[HARD], hard, singles)
        table = outputs.systems_table(self.styles, own.runs, own.costs, self.about["seed"], leaking)
        summary = outputs.summarise(table, len(self.documents), self.styles, own.notes)
        summary |= self.about | {"systems": own.settings}
        return evidence.by_generated(SearchComparison(table, summary, missed))

    def _match_the_engines(self) -> None:
        """With no corpus, the engines' hits must show their texts, and share the qrels' ids."""
        qrels, runs = self.styles[GIVEN].qrels, self.searches.runs[GIVEN]
        for name, engine in self.searches.candidates.engines.items():
            if not engine.texts:
                raise InputError(f"--engine {name} finds nothing. Check its index and its request.")
            if not qrels and not any(engine.texts.values()):
                raise InputError(
                    f"--engine {name}: its hits hold no text to mark. Ask for it in the "
                    "template's _source, or name the corpus."
                )
        for (name, one), (other, two) in combinations(self.searches.candidates.engines.items(), 2):
            texts = ((one.texts[d], two.texts[d]) for d in one.texts.keys() & two.texts.keys())
            shared = [_shared_words(*pair) for pair in texts if all(pair)]
            if shared and median(shared) < SAME_DOCUMENT:
                self.searches.notes.append(
                    f"{name} and {other} return different texts under the same ids. This "
                    "comparison holds only if an id is the same document in both. If not, name "
                    "a #FIELD."
                )
        ids = {name: {d for found in run.values() for d in found} for name, run in runs.items()}
        known = set().union(*ids.values())
        for query, own in qrels.items():
            qrels[query] = {trec.resolve_judged(d, known): grade for d, grade in own.items()}
        judged = {d for own in qrels.values() for d in own}
        for name in (name for name in ids if qrels and not ids[name] & judged):
            raise InputError(
                f"--engine {name}: none of its documents, such as {min(ids[name])!r}, is in the "
                "qrels. If a field holds their ids, name it, as in URL/INDEX#FIELD."
            )
