"""to_judge.csv: how a search result is shown to a person, and which the next sheet asks for.

Results are chosen by how much their marks would part the systems, so a draw holds only for the
systems and the log that it was made for. Each row's `draw` names both, as in "120q9f3c-ab12-cd34":
the number of queries with a hash of them, then a hash of each system's name.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from goldless.io.storage import digest
from goldless.marks import spreadsheet_changes
from goldless.marks.cards import Card, Part
from goldless.marks.items import Items, Misfit
from goldless.marks.people import Tally
from goldless.marks.sheets import Layout, Row, check_of
from goldless.marks.store import Store
from goldless.qa.data.golds import YES_OR_NO
from goldless.search.data import trec
from goldless.search.data.corpora import suffix
from goldless.search.evaluation.few_marks import ROUND, NdcgEstimate
from goldless.search.evaluation.pooling import Pair
from goldless.text.excerpts import GAP
from goldless.text.language import words
from goldless.tools.corpus.query_log import QueryLog

_QRELS_SUFFIXES = ("", ".txt", ".tsv", ".qrels", ".trec", ".json")


def _qrels_as_rows(path: Path) -> list[tuple[str, dict[str, str]]]:
    """TREC's qrels or ranx's JSON, as a sheet's rows. A grade below 0 counts as 0."""
    if not path.is_file() or suffix(path) not in _QRELS_SUFFIXES:
        return []
    return [
        (place, {"query_id": query, "document_id": id_, "relevant": re.sub(r"^-\d+$", "0", grade)})
        for place, query, id_, grade in trec.headless_judgments(path)
    ]


LAYOUT = Layout(
    file="to_judge.csv",
    option="judgments",
    format=2,  # 1 had no check, marker or draw
    shown=("query_id", "document_id", "query", "document"),
    ids={"query_id": "query", "document_id": "document"},
    long_text="document",
    verdict="relevant",
    words=YES_OR_NO | {"relevant": True, "not relevant": False, "irrelevant": False},
    synonyms={
        "query_id": "qid",
        "query": "query_text",
        "document_id": "doc_id docid corpus_id docno",
        "relevant": "is_relevant relevance label | grade rating",
    },
    required=("relevant",),
    read_other=_qrels_as_rows,
)
TITLE = "Are these results relevant?"
ASKED = "Is this document relevant to the query?"
DEFAULT_RUBRIC = (
    "Mark **yes** if someone who searched for this would be glad to find the document, because it "
    "holds what they were looking for, or a useful part of it.\n\n"
    "- A page that is only related, on the same subject or with the same words, is **no**.\n"
    "- A page that only links to the answer, such as an index, is **no**, unless that page is what "
    "the query names.\n"
    "- If a query can mean several things, any likely meaning counts.\n"
    "- A long document is shown in part. Open its whole text before you say **no**, if in doubt.\n"
    "- Length, style and layout do not count.\n"
)
_SAME_LOG = 2 / 3  # of today's queries, which a draw must have been able to reach
_DRAW = re.compile(r"(?P<log>\d{1,9}q\w+)(?P<systems>(-\w+)+)(/.*)?")


class ResultItems(Items[Pair]):
    """The pooled pairs of a query and a document."""

    layout = LAYOUT

    def __init__(self, log: QueryLog) -> None:
        self.log = log
        self._find_query = trec.query_finder(log.queries)
        self._document_checks = {id_: check_of(text) for id_, text in log.texts.items()}
        super().__init__((pair, self._row(pair, log.texts[pair[1]])) for pair in log.pool.pairs)

    def row(self, key: Pair) -> Row:
        return self._row(key, self.log.shown(key))

    def card(self, key: Pair) -> Card:
        query, document_id = self.log.queries[key[0]], key[1]
        whole = self.log.formatted.get(document_id) or self.log.texts[document_id]
        excerpt, terms = self.log.excerpt.with_line_breaks(query, whole), self.log.excerpt.terms
        query_terms = set(terms(query))
        spellings = {*words(whole), *re.findall(r"\w+", whole)}  # `words` drops the accents
        shared = {word for word in spellings if query_terms.intersection(terms(word))}
        document = Part(
            "Document",
            text=excerpt,
            whole="" if excerpt == whole else whole,
            source=document_id,
            words=frozenset(word.casefold() for word in shared),
        )
        return Card("Query", query, (document,), ASKED)

    def is_excerpt(self, cell: str, wording: Row) -> bool:
        shown = self.log.shown((wording.cells["query_id"], wording.cells["document_id"]))
        cell = " ".join(cell.split())
        if GAP in cell and GAP in shown:  # any excerpt will do, since the choice of one may change
            whole = " ".join(wording.cells["document"].split())
            if all(stretch.strip() in whole for stretch in cell.split(GAP)):
                return True
        return spreadsheet_changes.same(cell, shown)

    def key_of(self, row: Row) -> Pair:
        if not (row.check or row.cells["query"]):  # qrels may name a query by its text
            row = replace(
                row, cells={**row.cells, "query_id": self._find_query(row.cells["query_id"])}
            )
        if row.cells["document"] == row.cells["document_id"] and self.log.has_text(
            row.cells["document_id"]
        ):
            row = replace(row, cells={**row.cells, "document": ""}, check="")  # it was marked by id
        try:
            return super().key_of(row)
        except Misfit:
            pair = row.cells["query_id"], row.cells["document_id"]
            if self.log.is_live and self._is_the_same_hit(row, pair):
                return pair
            raise

    def _is_the_same_hit(self, row: Row, pair: Pair) -> bool:
        """An engine returns more of a document's fields, or fewer, as its request changes."""
        is_spoilt_by_spreadsheets = re.fullmatch(r"\d+\.\d+", pair[1])
        if pair not in self.log.pool.position or is_spoilt_by_spreadsheets:
            return False
        if not spreadsheet_changes.same(row.cells["query"], self.log.queries[pair[0]]):
            return False
        then, now = set(words(row.cells["document"])), set(words(self.log.texts[pair[1]]))
        return bool(then and now) and (then <= now or now <= then)

    def _row(self, pair: Pair, document: str) -> Row:
        query = self.log.queries[pair[0]]
        cells = dict(zip(LAYOUT.shown, (*pair, query, document), strict=True))
        return Row(cells, check_of(query.casefold(), self._document_checks[pair[1]]))


@dataclass(frozen=True)
class Shortfall:
    """What the marks were not drawn for. A verdict waits until `ROUND` marks are drawn for all.

    `systems` were added since, `is_new_log` says that many of the queries were, and `missing` is
    the number of marks that are still needed. It is 0 if nothing waits.
    """

    systems: list[str]
    is_new_log: bool
    missing: int

    @classmethod
    def of(cls, log: QueryLog, tally: Tally[Pair]) -> Self:
        """A mark that names no draw, as in a user's own table, is taken on trust."""
        reach = _reach_of_draws(log, tally)
        added, is_new_log, fresh = set(), False, 0
        for pair in tally.marks:
            draws = [_DRAW.fullmatch(draw) for draw in tally.draws(pair)]
            if not all(draws):
                fresh += 1
                continue
            named = [draw for draw in draws if draw]
            tags = {tag for draw in named for tag in draw["systems"].split("-")}
            unknown = {system for system in log.runs if _tag(system) not in tags}
            is_stale = max(reach[draw["log"]] for draw in named) < _SAME_LOG
            added |= unknown
            is_new_log |= is_stale
            if not (unknown or is_stale):
                fresh += 1
        missing = min(ROUND - fresh, len(log.pool.pairs) - len(tally.marks))
        if fresh == len(tally.marks) or missing <= 0:
            return cls([], False, 0)
        return cls([system for system in log.runs if system in added], is_new_log, missing)


def _reach_of_draws(log: QueryLog, tally: Tally[Pair]) -> dict[str, float]:
    """For each log that was drawn from, about what share of today's queries it held.

    The marked queries are a sample of that log, and show how much of it is still there.
    """
    today = {text.casefold() for text in log.queries.values()}
    is_still_there: dict[str, list[bool]] = defaultdict(list)
    for marks in tally.marks.values():
        for row in marks.values():
            if draw := _DRAW.fullmatch(row.draw):
                is_still_there[draw["log"]].append(True)
    for row in tally.set_aside:
        if draw := _DRAW.fullmatch(row.draw):
            is_still_there[draw["log"]].append(row.cells["query"].casefold() in today)
    return {
        name: int(name.partition("q")[0]) * sum(flags) / len(flags) / len(today)
        for name, flags in is_still_there.items()
    }


def _tag(*texts: str) -> str:
    return digest(*texts)[:4]


def next_round(log: QueryLog, tally: Tally[Pair], count: int = ROUND) -> dict[Pair, str]:
    """Draw `count` unmarked pairs, each with the name of this draw.

    The queries come in random order, so a sheet that is left half done is still a fair draw. A
    query's documents stand together, in an order that shows no system.
    """
    pairs = NdcgEstimate(log.first_guess, tally.verdicts, tally.seed).to_mark(count)
    lot = tally.seed, len(tally.marks)
    pairs.sort(key=lambda pair: (digest(*lot, pair[0]), digest(*lot, *pair)))
    log_name = f"{len(log.queries)}q{_tag(*sorted(log.queries.values()))}"
    return dict.fromkeys(pairs, "-".join([log_name, *map(_tag, log.runs)]))


def to_ask(
    log: QueryLog, store: Store[Pair], count: int | None, has_given_marks: bool
) -> dict[Pair, str]:
    """The next sheet's rows. One that is under way stays, unless there is news to draw from."""
    is_under_way = store.is_begun and store.unmarked(store.asked)
    shortfall = Shortfall.of(log, store.tally)
    if is_under_way and not (count or has_given_marks or shortfall.missing):
        return dict(store.asked)
    marked = {pair: draw for pair, draw in store.asked.items() if pair in store.tally.marks}
    marked |= {pair: "" for pair in store.tally.marks if pair not in marked}
    return marked | next_round(log, store.tally, max(count or ROUND, shortfall.missing))


def files(
    store: Store[Pair], asked: dict[Pair, str], share: int | None, rubric: str
) -> dict[str, bytes]:
    """The sheet, its page and any shares. One person gets all the rows of a query."""
    written = store.files(asked) | store.page(asked, TITLE, rubric)
    if share:
        queries = dict.fromkeys(query for query, _ in store.unmarked(asked))
        turn_of = {query: turn for turn, query in enumerate(queries)}
        turns = {pair: turn_of[pair[0]] for pair in store.unmarked(asked)}
        written |= store.shares(asked, turns, share, TITLE, rubric)
    return written
