"""Read SQuAD's JSON and SubjQA's CSV, and write the first. Contexts are never altered."""

import re
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from goldless.errors import InputError
from goldless.io.files import read_json, whole_number
from goldless.qa.data.examples import NO_GOLD, Example, Gold, Question

NO_ANSWER = "ANSWERNOTFOUND"
KINDS: dict[type, str] = {list: "a list", str: "text"}


def read_squad(path: Path, answerable: bool = True) -> list[Example]:
    """Read either kind of question from SQuAD 1.1 or 2.0. An article may name its `domain`."""
    examples, moved = [], []
    for a, article in enumerate(_field(read_json(path), "data", list, str(path))):
        place = f"{path}, article {a + 1}"
        for p, paragraph in enumerate(_field(article, "paragraphs", list, place)):
            here = f"{place}, paragraph {p + 1}"
            context = _field(paragraph, "context", str, here)
            group, domain = str(article.get("title") or a), str(article.get("domain") or "all")
            for row in _field(paragraph, "qas", list, here):
                question = Question(_field(row, "question", str, here), context)
                if row.get("id") in (None, ""):
                    raise InputError(f"{here}: a question has no 'id'.")
                id_, at = str(row["id"]), f"{path}, question {row['id']}"
                none = row.get("is_impossible") is True or not _field(row, "answers", list, at)
                if none == answerable:
                    continue
                if not question.text.strip():
                    raise InputError(f"{at}: the question is empty.")
                gold, in_place = (NO_GOLD, True) if none else _gold(row["answers"], context, at)
                examples.append(Example(id_, group, domain, question, gold))
                if not in_place:
                    moved.append(id_)
    if moved:
        warnings.warn(
            f"{path.name}: {len(moved)} answers, first that of {moved[0]}, are not at their "
            "answer_start. The nearest occurrence in the context is used.",
            stacklevel=2,
        )
    return examples


def _field(record: Any, name: str, kind: type, place: str) -> Any:
    if not isinstance(record, dict) or not isinstance(record.get(name), kind):
        raise InputError(f"{place}: SQuAD's layout needs {name!r} here, as {KINDS[kind]}.")
    return record[name]


def _gold(answers: list[Any], context: str, place: str) -> tuple[Gold, bool]:
    """Return the gold answers, and whether the first stood where the file said."""
    texts = tuple(_field(answer, "text", str, place) for answer in answers)
    stated = whole_number(answers[0].get("answer_start"), f"{place}: 'answer_start'")
    first = texts[0]
    if not first.strip():
        raise InputError(f"{place}: the answer is empty.")
    if stated >= 0 and context.startswith(first, stated):
        return Gold(texts, stated, stated + len(first)), True
    if not (found := occurrences(first, context)):
        raise InputError(f"{place}: the answer {first!r} is not in its context.")
    return Gold(texts, *min(found, key=lambda span: abs(span[0] - stated))), False


def occurrences(answer: str, context: str) -> list[tuple[int, int]]:
    """Every span of the context that is the answer, whatever its case and spacing."""
    spaced_anyhow = r"\s*".join(map(re.escape, "".join(answer.split())))
    return [found.span() for found in re.finditer(spaced_anyhow, context, re.IGNORECASE)]


def subjqa_rows(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, dtype=str, keep_default_na=False)
    columns = ["q_review_id", "review_id", "question", "review", "human_ans_indices"]
    if absent := [column for column in columns if column not in rows]:
        raise InputError(f"{path}: SubjQA's column {absent[0]!r} is missing.")
    return rows


def read_subjqa(path: Path, domain: str, answerable: bool = True) -> list[Example]:
    """Gather each question's rows, one per annotator. It is answerable if any found an answer.

    The answer is the text at its indices: the file's own copy of it has other spacing.
    """
    examples = []
    for id_, annotations in subjqa_rows(path).groupby("q_review_id", sort=False):
        first = annotations.iloc[0]
        context = first["review"].removesuffix(NO_ANSWER).rstrip()
        indices = [re.findall(r"\d+", pair) for pair in annotations["human_ans_indices"]]
        spans = [(int(start), min(int(end), len(context))) for start, end in indices]
        spans = [(start, end) for start, end in spans if context[start:end].strip()]
        if bool(spans) == answerable:
            texts = tuple(context[start:end] for start, end in spans)
            gold = Gold(texts, *spans[0]) if spans else NO_GOLD
            question = Question(first["question"], context)
            examples.append(Example(str(id_), first["review_id"], domain, question, gold))
    return examples


def as_squad(accepted: pd.DataFrame) -> dict[str, Any]:
    """`accepted` has `id`, `question`, `context`, `start` and `end`."""
    articles = []
    for number, (context, rows) in enumerate(accepted.groupby("context", sort=False), start=1):
        qas = [
            {
                "id": id_,
                "question": text,
                "answers": [{"text": context[start:end], "answer_start": int(start)}],
            }
            for id_, text, start, end in rows[["id", "question", "start", "end"]].itertuples(
                index=False
            )
        ]
        articles.append(
            {"title": f"context {number}", "paragraphs": [{"context": context, "qas": qas}]}
        )
    return {"version": "1.1", "labelled_by": "a model", "data": articles}
