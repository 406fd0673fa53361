"""`--corpus`: find passages for questions that have no context, and keep the best reading."""

import re
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from goldless.qa.data.examples import Question
from goldless.qa.data.question_files import AskedQuestion, why_unreadable
from goldless.search.data import corpora
from goldless.search.engines.passages import cut
from goldless.search.engines.retrievers import Bm25
from goldless.search.text.language import detect
from goldless.tools.answers.given import Given
from goldless.writing_systems import UNSPACED

PASSAGES = 3  # read for each question
WORDS = 200  # in a passage at most, so that it usually fits one window
WORD = re.compile(rf"{UNSPACED.pattern.removesuffix('+')}|\S{{1,30}}")
NO_MATCH = "no passage shares a word with the question"


@dataclass(frozen=True)
class Retrieved:
    """An item per question and passage. A question that has none keeps one item, with a note."""

    asked: list[AskedQuestion]
    places: pd.DataFrame  # `row`: the question's position; the passage's `document` and `offset`

    @classmethod
    def of(cls, asked: list[AskedQuestion], documents: list[corpora.Document]) -> Self:
        passages: list[tuple[str | None, int, str]] = [
            (document.id, start, document.text[start:end])
            for document in documents
            for start, end in cut(
                document.text, [word.start() for word in WORD.finditer(document.text)], WORDS
            )
        ]
        engine = Bm25([text for *_, text in passages], detect(d.text for d in documents))
        items, places = [], []
        for row, own in enumerate(asked):
            note = why_unreadable(Question(own.question.text, "to be found"))
            (found,) = engine.search(["" if note else own.question.text], PASSAGES)
            for document, offset, text in [passages[at] for at in found] or [(None, 0, "")]:
                question = Question(own.question.text, text)
                items.append(replace(own, question=question, note=note or NO_MATCH * (not text)))
                places.append((row, document, offset))
        return cls(items, pd.DataFrame(places, columns=["row", "document", "offset"], dtype=object))

    def repeated(self, given: Given) -> Given:
        return {name: [own[row] for row in self.places["row"]] for name, own in given.items()}

    def best(self, table: pd.DataFrame) -> pd.DataFrame:
        """Keep each question's and system's likeliest answer.

        "No answer" is kept only if every passage gave it, and is judged by the passage that seems
        most answerable. Ties go to the passage that was retrieved first.
        """
        table = table.drop(columns="row").join(self.places.loc[table["row"]].set_axis(table.index))
        merit = table["p_correct"].where(~table["abstains"], -table["p_correct"] - 1).fillna(0)
        keys = [table["row"], table["system"]]
        best = table.loc[merit.groupby(keys, sort=False).idxmax()]
        best["p_answerable"] = table["p_answerable"].groupby(keys).transform("max")
        return best.astype({"row": int, "offset": int}).reset_index(drop=True)
