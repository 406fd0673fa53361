"""Evidence from two readers: on the first one's own answers, or on another system's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from goldless.qa.data.examples import Example, Question
from goldless.qa.data.squad_metrics import exact_match, f1
from goldless.qa.reading.measurement import answer_all
from goldless.qa.reading.reader import Reader
from goldless.qa.trust import support
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import GradedAnswers
from goldless.qa.trust.support import CHECKER, READER, Opinions


@dataclass(frozen=True)
class Readings:
    """What a reader, and perhaps a checker, made of some questions."""

    questions: list[Question]
    rows: pd.DataFrame  # the reader's
    held: Opinions
    evidence: Evidence  # on the reader's answers

    @classmethod
    def of(
        cls,
        reader: Reader,
        checker: Reader | None,
        questions: list[Question],
        variance: float | None = None,
    ) -> Self:
        rows = answer_all(reader, questions, variance, spans=True)
        held, evidence = {READER: support.opinions(rows, questions)}, Evidence.of(rows, questions)
        if checker:
            held[CHECKER] = support.opinions(answer_all(checker, questions, None, True), questions)
            checked = support.numbers(list(rows["answer"]), {CHECKER: held[CHECKER]})
            evidence = Evidence(evidence.numbers.join(checked), evidence.states)
        return cls(questions, rows, held, evidence)

    def on(self, answers: Sequence[str]) -> tuple[Evidence, pd.DataFrame]:
        """The evidence on given answers, with the text that is `judged`, and if `checkable`."""
        each = zip(answers, self.questions, zip(*self.held.values(), strict=True), strict=True)
        texts, checkable = zip(*(support.as_judged(*own) for own in each), strict=True)
        about = pd.DataFrame({"judged": texts, "checkable": checkable})
        return _without_states(support.numbers(texts, self.held)), about


def graded(
    readings: Readings, examples: list[Example], **tags: str
) -> tuple[GradedAnswers, GradedAnswers]:
    """Grade the reader's answers. Then grade each reader's best span as if it had been given.

    Those stand in for other systems' answers, of which too few are published to learn from.
    """

    def of(answers: Sequence[str]) -> GradedAnswers:
        pairs = list(zip(answers, (example.gold.texts for example in examples), strict=True))
        scores = {"exact": [exact_match(*pair) for pair in pairs], "f1": [f1(*p) for p in pairs]}
        rows = readings.rows.assign(id=[example.id for example in examples], **scores)
        return GradedAnswers(readings.evidence, GradedAnswers.truth_of(rows, examples, **tags))

    given = []
    for name, own in readings.held.items():
        best = [opinion.texts[0] for opinion in own]
        truth = of(best).truth.drop(columns=["start", "max_prob"])
        evidence = _without_states(support.numbers(best, readings.held))
        given.append(GradedAnswers(evidence, truth.assign(system=f", {name}", end=-1)))
    return of(list(readings.rows["answer"])), GradedAnswers.stack(given)


def _without_states(numbers: pd.DataFrame) -> Evidence:
    return Evidence(numbers, np.zeros((len(numbers), 0), "f4"))
