"""Tell which built-in judge gets each of another system's answers, and which are left out."""

import numpy as np
import pandas as pd

from goldless.qa.data.examples import Question
from goldless.qa.data.question_files import why_unreadable
from goldless.qa.grounding.statements import statements_of
from goldless.qa.trust import prose, replies
from goldless.tools.answers.judge import TYPES, UNPAIRED
from goldless.tools.answers.names import GROUNDING, READERS, WORD_COUNTS
from goldless.tools.answers.read import QuestionInputs
from goldless.writing_systems import has_letter_or_digit

PARAGRAPH_WORDS = 20  # from which one sentence counts as a paragraph
SPAN_WORDS = 30  # up to which a quotation from the context counts as a span
PROSE_SHARE = 1 / 3  # of paragraphs, from which a system's short sentences count as prose too
_ANY_CONTEXT = "any context"


def given_answers(inputs: QuestionInputs, grounding: str) -> pd.DataFrame:
    """The table of other systems' answers, before any is judged."""
    parts = []
    for name, system in inputs.systems.items():
        contexts = system.contexts or [asked.question.context for asked in inputs.asked]
        rows = []
        for asked, context, text in zip(inputs.asked, contexts, system.answers, strict=True):
            reply = text or ""
            start, end = replies.answer_within(reply, Question(asked.question.text, context))
            row = {"id": asked.id, "question": asked.question.text, "context": context}
            rows.append(row | {"answer": reply, "stated": reply[start:end], "stated_start": start})
        part = pd.DataFrame(rows, dtype=object).assign(system=name)
        part["own_passages"] = bool(system.contexts)
        part["has_row"] = pd.notna(system.answers)
        part["judged_by"] = _judges_for(part, grounding)
        parts.append(part)
    table = pd.concat(parts).sort_index(kind="stable").reset_index(names="row")
    table = table.assign(abstains=False, checkable=True, **dict.fromkeys(TYPES, np.nan))
    table["note"] = _notes(table, inputs)
    is_searched = ~table["own_passages"] & bool(inputs.retrieved)
    has_passages = table["context"].map(has_letter_or_digit) | is_searched
    if inputs.judges:
        table.loc[~has_passages, "judged_by"] = ""
    else:  # with nothing to read, the readers cannot judge, and nothing is supported
        table.loc[~has_passages & table["judged_by"].eq(READERS), "judged_by"] = WORD_COUNTS
    table.loc[table["note"] != "", "judged_by"] = ""
    table["unsupported"] = [[] for _ in range(len(table))]
    if inputs.retrieved:
        table = table.assign(document=None, offset=0)
    return table.astype(TYPES)


def _judges_for(rows: pd.DataFrame, grounding: str) -> np.ndarray:
    """The built-in judge for each of one system's answers.

    A span goes to the readers, and a paragraph to the grounding judge. What is neither, such as a
    short sentence or a refusal, goes with the kind that the system is given to writing.
    """
    if grounding != "full":
        return np.full(len(rows), WORD_COUNTS if grounding == "words" else READERS)
    is_span, is_paragraph = np.zeros((2, len(rows)), bool)
    for position, row in enumerate(rows.itertuples()):
        length = prose.word_count(row.stated)
        if length <= SPAN_WORDS and not prose.is_sentence(row.stated, row.context):
            is_span[position] = True
        elif not declines(row.stated, row.context):
            is_paragraph[position] = length >= PARAGRAPH_WORDS or _has_two_sentences(row.stated)
    writes_prose = is_paragraph.sum() >= max(PROSE_SHARE * rows["has_row"].sum(), 1)
    return np.where(~is_span if writes_prose else is_paragraph, GROUNDING, READERS)


def _has_two_sentences(text: str) -> bool:
    lengths = [prose.word_count(statement.text) for statement in statements_of(text, "en")]
    return sum(length > prose.MIN_SENTENCE_WORDS for length in lengths) > 1


def declines(text: str, context: str) -> bool:
    """Whether the answer is a refusal, with at most one more sentence."""
    return prose.is_no_answer(text, context) and len(statements_of(text, "en")) <= 2


def _notes(table: pd.DataFrame, inputs: QuestionInputs) -> pd.Series:
    """Why each row's question is left out, or "". The reason holds for all of its systems.

    An answer for which nothing was retrieved still counts, unless only readers could judge it.
    """
    retrieved = inputs.retrieved
    not_found = {}
    if retrieved:
        not_found = dict(zip(retrieved.places["row"], retrieved.asked, strict=True))
    needs_passages = table["judged_by"].eq(READERS).groupby(table["row"]).transform("all")
    notes = []
    for row, is_needed in zip(table.itertuples(), needs_passages, strict=True):
        may_be_empty = bool(inputs.judges) or not is_needed
        context = (
            _ANY_CONTEXT if may_be_empty and not has_letter_or_digit(row.context) else row.context
        )
        note = why_unreadable(Question(row.question, context))
        if retrieved and not row.own_passages:
            note = not_found[row.row].note
        notes.append(note or ("" if row.has_row else UNPAIRED))
    return pd.Series(notes, table.index).groupby(table["row"]).transform("max")
