"""Run `goldless qa` itself on public data, and keep only its numbers: notebook 07b's tests."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from goldless.io.storage import digest
from goldless.qa.data import published_answers
from goldless.qa.data.examples import Example
from goldless.qa.data.squad_metrics import CRITERIA, OVERLAP, exact_match, f1
from goldless.qa.trust import prose
from goldless.tools.answers.assess import assess_answers
from goldless.tools.outcomes import AnswerAssessment

FINANCE = "FinanceBench"


def published_systems(
    name: str, source: str, examples: list[Example], **options: Any
) -> Iterator[pd.DataFrame]:
    """Judge the systems that have published answers. Some were asked only answerable questions."""
    systems = published_answers.load(source)
    answerable = [example for example in examples if example.gold.texts]
    trials = {name: (examples, systems)}
    if len(answerable) < len(examples):
        others = {example.id for example in examples if not example.gold.texts}
        asked_all = {system: own for system, own in systems.items() if own.keys() & others}
        trials = {f"{name}, answerable": (answerable, systems), name: (examples, asked_all)}
    for trial, (own, rivals) in trials.items():
        answers = {s: {e.id: found.get(e.id, "") for e in own} for s, found in rivals.items()}
        for criterion in CRITERIA if answers else ():
            result = assess_answers(_table(own), answers=answers, criterion=criterion, **options)
            yield _graded(result, own).assign(data_set=trial)


def financebench(**options: Any) -> pd.DataFrame:
    """Judge language models' answers. What is right is what the benchmark's authors marked so."""
    rows = published_answers.financebench()
    answers = {str(name): own[["id", "answer"]] for name, own in rows.groupby("system", sort=False)}
    asked = rows[["id", "question", "context"]].drop_duplicates()
    found = _numbers(assess_answers(asked, answers=answers, **options))
    truth = rows[["id", "system", "correct"]].assign(context=rows["context"].map(_short))
    return found.merge(truth).assign(data_set=FINANCE)


def pooled(
    everything: list[Example], asked: list[Example], **options: Any
) -> Iterator[pd.DataFrame]:
    """Answer questions without their contexts, from a corpus of all the data set's contexts."""
    texts = {_short(e.question.context): e.question.context for e in everything}
    corpus = pd.DataFrame(sorted(texts.items()), columns=["id", "text"])
    questions = _table(asked).drop(columns="context")
    for criterion in CRITERIA:
        result = assess_answers(questions, corpus=corpus, criterion=criterion, **options)
        rows = _graded(result, asked).assign(documents=len(corpus))
        yield rows.assign(own_document=rows["context"] == result.table["document"]).dropna()


def _short(context: str) -> str:
    return digest(context)[:12]


def _table(examples: list[Example]) -> pd.DataFrame:
    rows = ((e.id, e.question.text, e.question.context) for e in examples)
    return pd.DataFrame(rows, columns=["id", "question", "context"])


def _numbers(result: AnswerAssessment) -> pd.DataFrame:
    """Each answer's probability, beside its system's estimate."""
    summary = result.summary
    estimates = pd.DataFrame(
        (own.get("name", summary.get("system", "")), own["estimated_accuracy"], *own["interval"])
        for own in summary.get("systems", [summary])
    ).set_axis(["system", "estimate", "low", "high"], axis=1)
    rows = result.table.reindex(columns=["id", "system", "p_correct"], fill_value="")
    return rows.merge(estimates, how="left").assign(criterion=summary["criterion"])


def _graded(result: AnswerAssessment, examples: list[Example]) -> pd.DataFrame:
    by_id = {example.id: example for example in examples}
    own = [by_id[id_] for id_ in result.table["id"]]

    def is_right(answer: str, example: Example) -> bool:
        answer = "" if prose.is_no_answer(answer, example.question.context) else answer
        if result.summary["criterion"] == "exact":
            return exact_match(answer, example.gold.texts)
        return f1(answer, example.gold.texts) >= OVERLAP

    return _numbers(result).assign(
        correct=list(map(is_right, result.table["answer"], own)),
        context=[_short(example.question.context) for example in own],
    )
