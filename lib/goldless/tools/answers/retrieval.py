"""`--corpus`: find passages for questions that have no context, and keep the best reading."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from goldless.qa.data.examples import Question
from goldless.qa.data.question_files import AskedQuestion, why_unreadable
from goldless.search.data import corpora
from goldless.search.engines.passages import cut
from goldless.search.engines.retrievers import Bm25
from goldless.text.language import detect
from goldless.tools.answers.judge import OtherAnswers
from goldless.writing_systems import UNSPACED

PASSAGES = 3  # read for each question
PROSE_PASSAGES = 5  # by which a paragraph is judged
WORDS = 200  # in a passage at most, so that it usually fits one window
# In a script without spaces, each character counts as a word.
WORD = re.compile(rf"{UNSPACED.pattern.removesuffix('+')}|\S{{1,30}}")
NO_MATCH = "no passage shares a word with the question"


@dataclass(frozen=True)
class Retrieved:
    """The questions, each asked once for every passage that BM25 finds for it.

    In `asked`, the passage is the context. A question with no passage is there once, with a note.
    `places` has a row for each item of `asked`: the question's position as `row`, the passage's
    `document`, and the `offset` in it at which the passage starts.
    """

    asked: list[AskedQuestion]
    places: pd.DataFrame
    engine: Bm25 | None = None  # over all the corpus's `passages`
    passages: Sequence[tuple[str | None, int, str]] = ()  # each one's document, offset and text

    @classmethod
    def of(cls, asked: list[AskedQuestion], documents: list[corpora.Document]) -> Self:
        """Cut the documents into passages, and find the best `PASSAGES` for each question."""
        passages: list[tuple[str | None, int, str]] = []  # document, offset, text
        for document in documents:
            word_starts = [word.start() for word in WORD.finditer(document.text)]
            for start, end in cut(document.text, word_starts, WORDS):
                passages.append((document.id, start, document.text[start:end]))
        language = detect(document.text for document in documents)
        engine = Bm25([text for _, _, text in passages], language)

        with_passages, places = [], []
        for row, item in enumerate(asked):
            query = item.question.text
            note = why_unreadable(Question(query, "to be found"))  # any context will do here
            (positions,) = engine.search(["" if note else query], PASSAGES)
            hits = [passages[position] for position in positions]
            if not hits:
                hits, note = [(None, 0, "")], note or NO_MATCH
            for document_id, offset, text in hits:
                with_passages.append(replace(item, question=Question(query, text), note=note))
                places.append((row, document_id, offset))
        columns = ["row", "document", "offset"]
        return cls(
            with_passages, pd.DataFrame(places, columns=columns, dtype=object), engine, passages
        )

    def passages_for(self, queries: list[str]) -> list[tuple[str | None, str]]:
        """For each query, its best passage's document, and its `PROSE_PASSAGES` best, joined."""
        assert self.engine
        found = []
        for positions in self.engine.search(queries, PROSE_PASSAGES):
            hits = [self.passages[position] for position in positions]
            found.append((hits[0][0] if hits else None, "\n\n".join(text for *_, text in hits)))
        return found

    def repeated(self, other_answers: OtherAnswers) -> OtherAnswers:
        """Repeat each answer for each of its question's passages, to line up with `asked`."""
        rows = self.places["row"]
        return {system: [texts[row] for row in rows] for system, texts in other_answers.items()}

    def best(self, table: pd.DataFrame) -> pd.DataFrame:
        """Reduce an `Answers.table` on `asked` to each question's and system's likeliest answer.

        "No answer" is kept only if every passage gave it, and is judged by the passage that seems
        most answerable. Ties go to the passage that was retrieved first.
        """
        places = self.places.loc[table["row"]].set_axis(table.index)
        table = table.drop(columns="row").join(places)
        # An abstention's merit is below any answer's, and highest where it is least likely right.
        merit = table["p_correct"].mask(table["abstains"], -table["p_correct"] - 1).fillna(0)
        question_and_system = [table["row"], table["system"]]
        best = table.loc[merit.groupby(question_and_system, sort=False).idxmax()]
        best["p_answerable"] = table["p_answerable"].groupby(question_and_system).transform("max")
        if "null_odds" in table:  # release 0.2's tables lack it
            best["null_odds"] = table["null_odds"].groupby(question_and_system).transform("min")
        return best.astype({"row": int, "offset": int}).reset_index(drop=True)
