"""Run `goldless qa` itself on public data, and keep only its numbers, for notebooks 07b and 07c.

A trial's table has a row for each answer: `id`, `system`, `p_correct`, the system's `estimate` of
accuracy with its interval from `low` to `high`, the `criterion`, whether the answer is `correct`,
and a hash of the `context`. `options` are passed on to `assess_answers`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from goldless.io.storage import digest
from goldless.qa.data import published_answers
from goldless.qa.data.examples import Example
from goldless.qa.data.squad_metrics import CRITERIA, OVERLAP, exact_match, f1
from goldless.qa.trust import left_out, prose
from goldless.qa.trust.two_readers import NULL_ODDS, Readings
from goldless.tools.answers.assess import assess_answers
from goldless.tools.answers.judge import choose_panel
from goldless.tools.outcomes import AnswerAssessment

FINANCE = "FinanceBench"


def published_systems(
    name: str, source: str, examples: list[Example], **options: Any
) -> Iterator[pd.DataFrame]:
    """Judge the published answers to the data set `name`. Yield a table per trial and criterion.

    Some systems were asked only the answerable questions. So a data set that has both kinds gives
    two trials: all the systems on the answerable questions, and the others on every question.
    With a checker, the tables also have its untrained `support` for each answer, as a baseline.
    """
    systems = published_answers.load(source)
    answerable = [example for example in examples if example.gold.texts]
    trials = {name: (examples, systems)}
    if len(answerable) < len(examples):
        unanswerable = {example.id for example in examples if not example.gold.texts}
        asked_all = {
            system: by_id for system, by_id in systems.items() if by_id.keys() & unanswerable
        }
        trials = {f"{name}, answerable": (answerable, systems), name: (examples, asked_all)}
    for trial, (asked, rivals) in trials.items():
        if not rivals:
            continue
        answers = {
            system: {example.id: by_id.get(example.id, "") for example in asked}
            for system, by_id in rivals.items()
        }
        support = _untrained_support(asked, answers, options)
        for criterion in CRITERIA:
            questions = _question_table(asked)
            result = assess_answers(
                questions, answers=answers, criterion=criterion, grounding="none", **options
            )
            yield _graded(result, asked).merge(support, how="left").assign(data_set=trial)


def _untrained_support(
    asked: list[Example], answers: dict[str, dict[str, str]], options: dict[str, Any]
) -> pd.DataFrame:
    """A row per `id` and `system`. "No answer" gets the checker's own probability of that."""
    model, calibrator, checker = map(options.get, ["model", "calibrator", "checker"])
    panel = choose_panel(model, calibrator, checker, is_given=True, fast=False)
    if not panel.checker:
        return pd.DataFrame(columns=["id", "system"])
    readings = Readings.of(panel.reader, panel.checker, [example.question for example in asked])
    tables = []
    for system, by_id in answers.items():
        evidence, texts = readings.evidence_on(list(by_id.values()))
        for_span = left_out.untrained(evidence.numbers)[left_out.SUPPORT]
        support = np.where(texts["judged"] == "", expit(evidence.numbers[NULL_ODDS]), for_span)
        tables.append(pd.DataFrame({"id": list(by_id), "system": system, "support": support}))
    return pd.concat(tables)


def financebench(**options: Any) -> pd.DataFrame:
    """Have the readers judge prose. What is right is what the benchmark's authors marked so."""
    rows = published_answers.financebench()
    by_system = rows.groupby("system", sort=False)
    answers = {str(system): its_rows[["id", "answer"]] for system, its_rows in by_system}
    questions = rows[["id", "question", "context"]].drop_duplicates()
    predictions = _predictions(
        assess_answers(questions, answers=answers, grounding="none", **options)
    )
    truth = rows[["id", "system", "correct"]].assign(context=rows["context"].map(_context_hash))
    return predictions.merge(truth).assign(data_set=FINANCE)


def pooled(
    everything: list[Example], asked: list[Example], **options: Any
) -> Iterator[pd.DataFrame]:
    """Answer `asked` without their contexts, from a corpus of all the contexts of `everything`.

    Yield a table per criterion. It also has the corpus's size as `documents`, and `own_document`:
    whether the answer came from the context that the question was written for.
    """
    contexts = [example.question.context for example in everything]
    by_hash = {_context_hash(context): context for context in contexts}
    corpus = pd.DataFrame(sorted(by_hash.items()), columns=["id", "text"])
    questions = _question_table(asked).drop(columns="context")
    for criterion in CRITERIA:
        result = assess_answers(questions, corpus=corpus, criterion=criterion, **options)
        rows = _graded(result, asked).assign(documents=len(corpus))
        yield rows.assign(own_document=rows["context"] == result.table["document"]).dropna()


def _context_hash(context: str) -> str:
    return digest(context)[:12]


def _question_table(examples: list[Example]) -> pd.DataFrame:
    rows = [(example.id, example.question.text, example.question.context) for example in examples]
    return pd.DataFrame(rows, columns=["id", "question", "context"])


def _predictions(result: AnswerAssessment) -> pd.DataFrame:
    """Each answer's `p_correct`, beside its system's estimate of accuracy."""
    summary = result.summary
    estimates = []
    for system in summary.get("systems", [summary]):  # a lone system is the summary's top level
        name = system.get("name", summary.get("system", ""))
        estimates.append((name, system["estimated_accuracy"], *system["interval"]))
    by_system = pd.DataFrame(estimates, columns=["system", "estimate", "low", "high"])
    rows = result.table.reindex(columns=["id", "system", "p_correct"], fill_value="")
    return rows.merge(by_system, how="left").assign(criterion=summary["criterion"])


def _graded(result: AnswerAssessment, examples: list[Example]) -> pd.DataFrame:
    """The `_predictions`, with whether each answer is `correct` by the gold, and its `context`."""
    by_id = {example.id: example for example in examples}
    row_examples = [by_id[id_] for id_ in result.table["id"]]

    def is_right(answer: str, example: Example) -> bool:
        if prose.is_no_answer(answer, example.question.context):
            answer = ""
        if result.summary["criterion"] == "exact":
            return exact_match(answer, example.gold.texts)
        return f1(answer, example.gold.texts) >= OVERLAP

    return _predictions(result).assign(
        correct=list(map(is_right, result.table["answer"], row_examples)),
        context=[_context_hash(example.question.context) for example in row_examples],
    )


def readers_on_prose(answers: pd.DataFrame) -> pd.Series:
    """The two readers' `p_correct` for rows of `generated_answers`. NaN if there is no passage."""
    rows = answers[["question", "context", "answer"]].rename(columns={"answer": "response"})
    result = assess_answers(rows.reset_index(drop=True), answers="response", grounding="none")
    return result.table["p_correct"].set_axis(answers.index)
