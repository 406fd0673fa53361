"""The file layouts of the public data sets: SQuAD, SubjQA, Molweni, SleepQA and CLAPNQ.

A context is never altered, so that the answers' offsets stay true. Users' own tables are read by
`question_files`.
"""

import re
import warnings
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd

from goldless.errors import InputError
from goldless.io.files import json_values, read_json, read_text, whole_number
from goldless.qa.data.examples import NO_GOLD, Example, Gold, Question

SUBJQA_NO_ANSWER = "ANSWERNOTFOUND"  # ends each review. Annotators selected it for "no answer"
TYPE_NAMES: dict[type, str] = {list: "a list", str: "text"}  # as error messages name them


def occurrences(answer: str, context: str) -> list[tuple[int, int]]:
    """Return the start and end of each place where `answer` stands, ignoring case and spacing."""
    with_any_spacing = r"\s*".join(map(re.escape, "".join(answer.split())))
    return [match.span() for match in re.finditer(with_any_spacing, context, re.IGNORECASE)]


def read_squad(path: Path, answerable: bool = True) -> list[Example]:
    """Read the answerable, or else the unanswerable, questions of a SQuAD 1.1 or 2.0 file.

    Each article is a group, and may name its `domain`. An answer that is not at its `answer_start`
    moves to its nearest occurrence, with a warning.
    """
    examples, moved_ids = [], []
    for article_index, article in enumerate(_field(read_json(path), "data", list, str(path))):
        article_place = f"{path}, article {article_index + 1}"
        paragraphs = _field(article, "paragraphs", list, article_place)
        group = str(article.get("title") or article_index)
        domain = str(article.get("domain") or "all")
        for paragraph_number, paragraph in enumerate(paragraphs, start=1):
            paragraph_place = f"{article_place}, paragraph {paragraph_number}"
            context = _field(paragraph, "context", str, paragraph_place)
            for row in _field(paragraph, "qas", list, paragraph_place):
                question = Question(_field(row, "question", str, paragraph_place), context)
                if row.get("id") in (None, ""):
                    raise InputError(f"{paragraph_place}: a question has no 'id'.")
                id_ = str(row["id"])
                place = f"{path}, question {id_}"
                is_impossible = row.get("is_impossible") is True
                answers = [] if is_impossible else _field(row, "answers", list, place)
                if bool(answers) != answerable:
                    continue
                if not question.text.strip():
                    raise InputError(f"{place}: the question is empty.")
                gold = NO_GOLD
                if answers:
                    gold, was_moved = _squad_gold(answers, context, place)
                    if was_moved:
                        moved_ids.append(id_)
                examples.append(Example(id_, group, domain, question, gold))
    if moved_ids:
        warnings.warn(
            f"{path.name}: {len(moved_ids)} answers, first that of {moved_ids[0]}, are not at "
            "their answer_start. The nearest occurrence in the context is used.",
            stacklevel=2,
        )
    return examples


def _field(record: Any, name: str, kind: type, place: str) -> Any:
    """Return `record[name]`, which must be of type `kind`. An error names the `place`."""
    if not isinstance(record, dict) or not isinstance(record.get(name), kind):
        raise InputError(f"{place}: SQuAD's layout needs {name!r} here, as {TYPE_NAMES[kind]}.")
    return record[name]


def _squad_gold(answers: list[Any], context: str, place: str) -> tuple[Gold, bool]:
    """Return the gold answers, and whether the first had to be moved from its `answer_start`."""
    texts = tuple(_field(answer, "text", str, place) for answer in answers)
    stated_start = whole_number(answers[0].get("answer_start"), f"{place}: 'answer_start'")
    first = texts[0]
    if not first.strip():
        raise InputError(f"{place}: the answer is empty.")
    if stated_start >= 0 and context.startswith(first, stated_start):
        return Gold(texts, stated_start, stated_start + len(first)), False
    spans = occurrences(first, context)
    if not spans:
        raise InputError(f"{place}: the answer {first!r} is not in its context.")
    nearest = min(spans, key=lambda span: abs(span[0] - stated_start))
    return Gold(texts, *nearest), True


def as_squad(accepted: pd.DataFrame) -> dict[str, Any]:
    """Lay a model's answers out as SQuAD 1.1, with an article for each context.

    `accepted` has the columns `id`, `question`, `context`, and the answer's `start` and `end`.
    """
    articles = []
    for number, (context, rows) in enumerate(accepted.groupby("context", sort=False), start=1):
        questions = []
        for id_, text, start, end in rows[["id", "question", "start", "end"]].itertuples(
            index=False
        ):
            answer = {"text": context[start:end], "answer_start": int(start)}
            questions.append({"id": id_, "question": text, "answers": [answer]})
        paragraph = {"context": context, "qas": questions}
        articles.append({"title": f"context {number}", "paragraphs": [paragraph]})
    return {"version": "1.1", "labelled_by": "a model", "data": articles}


def subjqa_rows(path: Path) -> pd.DataFrame:
    """Read one of SubjQA's CSV files as text. It has a row per question and annotator."""
    rows = pd.read_csv(path, dtype=str, keep_default_na=False)
    for column in ["q_review_id", "review_id", "question", "review", "human_ans_indices"]:
        if column not in rows:
            raise InputError(f"{path}: SubjQA's column {column!r} is missing.")
    return rows


def read_subjqa(path: Path, domain: str, answerable: bool = True) -> list[Example]:
    """Read the answerable, or else the unanswerable, questions of one SubjQA file.

    Each review is a group. A question is answerable if any annotator found an answer. An answer
    is the text at its indices, because the file's copy of that text has other spacing.
    """
    examples = []
    for id_, annotations in subjqa_rows(path).groupby("q_review_id", sort=False):
        first = annotations.iloc[0]
        context = first["review"].removesuffix(SUBJQA_NO_ANSWER).rstrip()
        indices = [re.findall(r"\d+", pair) for pair in annotations["human_ans_indices"]]
        spans = [(int(start), min(int(end), len(context))) for start, end in indices]
        spans = [(start, end) for start, end in spans if context[start:end].strip()]
        if bool(spans) == answerable:
            texts = tuple(context[start:end] for start, end in spans)
            gold = Gold(texts, *spans[0]) if spans else NO_GOLD
            question = Question(first["question"], context)
            examples.append(Example(str(id_), first["review_id"], domain, question, gold))
    return examples


def read_molweni(path: Path) -> list[Example]:
    """Read all of Molweni's questions. Each chat log is a group.

    The file's offsets are not reliable, so each answer is looked for in its context.
    """
    examples = []
    for number, chat in enumerate(read_json(path)["data"]["dialogues"]):
        for row in chat["qas"]:
            answers = [] if row["is_impossible"] else [answer["text"] for answer in row["answers"]]
            question = Question(row["question"], chat["context"])
            examples.append(_example_without_offsets(row["id"], str(number), question, answers))
    return examples


def read_sleepqa(path: Path) -> list[Example]:
    """Read SleepQA's questions, each with the first of its passages.

    The questions have no ids, so they are numbered from 1, as its systems' answers are.
    """
    examples = []
    for number, row in enumerate(read_json(path), start=1):
        if row["ctxs"]:
            passage = row["ctxs"][0]
            question = Question(row["question"], passage["text"])
            examples.append(
                _example_without_offsets(str(number), passage["title"], question, row["answers"])
            )
    return examples


def read_clapnq(path: Path) -> list[Example]:
    """Read all the questions of one CLAPNQ file.

    The gold answers are the sentences that its annotators selected, or else what they wrote.
    """
    examples = []
    for _, row in json_values(StringIO(read_text(path)), path):
        passage, annotations = row["passages"][0], row["output"]
        selected = [text for annotation in annotations for text in annotation["selected_sentences"]]
        written = [annotation["answer"] for annotation in annotations if annotation["answer"]]
        question = Question(row["input"], passage["text"])
        examples.append(
            _example_without_offsets(row["id"], passage["title"], question, selected or written)
        )
    return examples


def _example_without_offsets(
    id_: str, group: str, question: Question, answers: list[str]
) -> Example:
    """The gold span is the first answer's first occurrence, or empty if it does not occur."""
    gold = NO_GOLD
    if answers:
        spans = occurrences(answers[0], question.context)
        start, end = spans[0] if spans else (0, 0)
        gold = Gold(tuple(dict.fromkeys(answers)), start, end)
    return Example(id_, group, "all", question, gold)
