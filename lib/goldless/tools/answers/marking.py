"""to_label.csv: how an answer is shown to a person, and which answers the next sheet asks for."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from goldless.marks import spreadsheet_changes
from goldless.marks.cards import Card, Part
from goldless.marks.items import Items
from goldless.marks.people import Tally
from goldless.marks.sheets import Layout, Row, check_of
from goldless.marks.store import Store
from goldless.qa.data.formats import occurrences
from goldless.qa.data.golds import YES_OR_NO
from goldless.qa.grounding.statements import passages_of
from goldless.tools.answers import draw

LAYOUT = Layout(
    file="to_label.csv",
    option="labels",
    format=3,  # 1 had no check, and 2 no marker or draw
    shown=("id", "question", "context", "answer"),
    ids={"id": "question"},
    long_text="context",
    verdict="correct",
    words=YES_OR_NO | {"correct": True, "right": True, "incorrect": False, "wrong": False},
    synonyms={"id": "qid question_id", "correct": "is_correct label right | grade rating"},
    required=("id", "correct"),
    optional=("source",),
)
TITLE = "Are these answers right?"
OPTIONS, OPTIONS_FORMAT = ".goldless.options.json", 1  # with which `goldless label` runs qa again
_CELL = 30_000  # characters: Excel breaks a longer cell across rows
_AROUND_IN_CELL = 2000  # characters on each side of the answer, where a context is cut for that
_AROUND_PROSE = _CELL // 2 - 2  # the same for an answer that is not in its context
_AROUND_ON_CARD = 500  # the same on a card, until the whole passage is asked for
_OPENING_ON_CARD = 4000  # characters of a passage that does not hold the answer word for word
_WORDING = {
    "overlap": "A few words too many or too few do not matter.",
    "exact": "It must be exactly right, with no word too many or too few.",
}


def default_rubric(criterion: str, has_corpus: bool) -> str:
    """What a yes means, unless `--rubric` says otherwise."""
    source = "the passage"
    searched = ""
    if has_corpus:
        source = "any of the documents"
        searched = "- A search found the passage. A right answer is **yes** even if not in it.\n"
    return (
        "Mark **yes** if the answer is right, and you could give it to the person who asked. "
        f"{_WORDING[criterion]}\n\n"
        "- A right answer with one invented or wrong detail is **no**.\n"
        "- An answer that is only on the subject, or leaves part of the question open, is **no**.\n"
        f"- A refusal, or no answer, is **yes** only if nothing in {source} answers the question.\n"
        f"{searched}"
        "- Length, tone and layout do not count.\n"
    )


class AnswerItems(Items[int]):
    """The distinct answers, by their `item`."""

    layout = LAYOUT

    def __init__(self, wordings: Iterable[tuple[int, Row]], starts: Mapping[int, Any]) -> None:
        """`starts` has the place in its context at which a person should look, for some items."""
        wordings = list(wordings)
        super().__init__(wordings)
        self._wordings = dict(reversed(wordings))  # each item's first
        self._starts = {key: int(start) for key, start in starts.items() if pd.notna(start)}

    @classmethod
    def of_table(cls, table: pd.DataFrame) -> "AnswerItems":
        """`table` is that of `judge.Answers`, with its items numbered."""
        answered = table[table["note"] == ""]
        wordings = []
        for answer in answered.drop_duplicates(["item", "answer", "context"]).itertuples():
            cells = {column: getattr(answer, column) for column in LAYOUT.shown}
            cells["source"] = getattr(answer, "document", "")
            check = check_of(answer.question, answer.context, answer.answer)
            wordings.append((answer.item, Row(cells, check)))
        firsts = answered.drop_duplicates("item")
        return cls(wordings, dict(zip(firsts["item"], firsts["focus"], strict=True)))

    @classmethod
    def of_sheet(cls, rows: Iterable[Row], answers: pd.DataFrame) -> "AnswerItems":
        """The items of a sheet's `rows`. `answers` is the table of answers.jsonl."""
        distinct = {(row.cells["id"], row.check or row.cells["answer"]): row for row in rows}
        wordings = dict(enumerate(distinct.values()))
        start_of = {(answer.id, answer.answer): answer.start for answer in answers.itertuples()}
        starts = {
            key: start_of.get((row.cells["id"], row.cells["answer"]))
            for key, row in wordings.items()
        }
        return cls(wordings.items(), starts)

    def row(self, key: int) -> Row:
        wording = self._wordings[key]
        context = wording.cells["context"]
        if len(context) > _CELL:
            start, around = self._starts.get(key), _AROUND_IN_CELL
            if start is None:  # prose, which may draw on any part
                start, around = _most_alike(wording.cells["answer"], context), _AROUND_PROSE
            context = f"… {context[max(start - around, 0) : start + around]} …"
        return Row({**wording.cells, "context": context}, wording.check)

    def card(self, key: int) -> Card:
        cells = self.row(key).cells
        answer = cells["answer"]
        passage = _passage(cells["context"], answer, self._starts.get(key, 0), cells["source"])
        asked = "Is this answer right?" if answer else "Is it right to give no answer?"
        return Card("Question", cells["question"], (Part("Answer", answer), passage), asked)

    def is_excerpt(self, cell: str, wording: Row) -> bool:
        return spreadsheet_changes.within(cell.strip("… "), wording.cells["context"])


def _most_alike(answer: str, context: str) -> int:
    """Where the sentence of the context begins that shares most with the answer."""
    sentence = passages_of(context, "en").evidence_for(answer, count=1)
    return occurrences(sentence, context)[0][0] if sentence else 0


def _passage(context: str, answer: str, start: int, source: str) -> Part:
    """The context round the answer. If the sheet has cut the context, `start` no longer holds."""
    if not context.startswith(answer, start):
        start = context.find(answer, _AROUND_IN_CELL if context.startswith("… ") else 0)
    is_located = bool(answer) and start >= 0
    first, last = 0, _OPENING_ON_CARD
    if is_located:
        first, last = max(start - _AROUND_ON_CARD, 0), start + len(answer) + _AROUND_ON_CARD
    before = "…\n" if first > 0 else ""
    after = "\n…" if last < len(context) else ""
    shift = len(before) - first
    return Part(
        "Passage",
        text=before + context[first:last] + after,
        whole=context if before or after else "",
        source=source,
        span=(start + shift, start + shift + len(answer)) if is_located else None,
    )


def sample_of(table: pd.DataFrame, tally: Tally[int]) -> draw.Sample:
    draws = {item: tally.draws(item) for item in tally.marks}
    return draw.Sample.of(table, tally.verdicts, draws, tally.seed)


def files(
    table: pd.DataFrame, store: Store[int], size: int | None, share: int | None, rubric: str
) -> dict[str, bytes]:
    """The sheet, its page and any shares. They ask for `size` rows, and for what the marks lack.

    With no `size`, a sheet that someone has begun keeps its rows, unless the draw has changed.
    """
    seed = store.tally.seed
    order, sample = draw.in_order(table, seed), sample_of(table, store.tally)
    name = draw.name_of_draw(seed)
    if size is None and store.is_begun and not (sample.waiting or sample.outside):
        asked = dict(store.asked)
    else:
        asked = dict.fromkeys(order["item"][: size or draw.SIZE], name)
    for item in order.loc[order["item"].isin(sample.missing), "item"]:
        asked.setdefault(item, name)
    written = store.files(asked) | store.page(asked, TITLE, rubric)
    if share:
        turns = dict(zip(order["item"], order["turn"], strict=True))
        written |= store.shares(asked, turns, share, TITLE, rubric)
    return written
