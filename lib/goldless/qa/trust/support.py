"""How much of a reader's probability lies on spans that agree with an answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from goldless.qa.data.examples import Question
from goldless.qa.data.squad_metrics import OVERLAP, f1
from goldless.qa.trust import prose

READER, CHECKER = "reader", "checker"
SIGNALS = [
    "agrees",  # whether the reader's best span is near the answer: an F1 of 0.5 or more
    "top_f1",
    "expected_f1",
    "near_odds",  # the log-odds of its probability on all spans that are near
    "same_odds",
    "top_odds",
    "null_odds",
    "span_logit",
]
FLOOR = 0.005  # a share of probability counts as no nearer than this to 0 or 1


@dataclass(frozen=True)
class Opinion:
    """One reader's likeliest answers to one question, best first."""

    texts: list[str]
    probabilities: np.ndarray
    null_odds: float  # how far "no answer" outscores the best of them
    span_logit: float

    def on(self, answer: str) -> dict[str, float]:
        overlaps = np.array([f1(answer, [text]) for text in self.texts])
        near, same = (self.probabilities[overlaps >= least].sum() for least in (OVERLAP, 1))
        shares = map(_odds, [near, same, self.probabilities[0]])
        found = [overlaps[0] >= OVERLAP, overlaps[0], overlaps @ self.probabilities, *shares]
        return dict(
            zip(SIGNALS, map(float, [*found, self.null_odds, self.span_logit]), strict=True)
        )


Opinions = dict[str, list[Opinion]]  # READER's and perhaps CHECKER's, on each question


def opinions(rows: pd.DataFrame, questions: Sequence[Question]) -> list[Opinion]:
    """`rows` are those of `answer_all`, with their spans."""

    def of(row: Any, context: str) -> Opinion:
        texts = [context[a:b] for a, b in zip(row.span_starts, row.span_ends, strict=True)]
        return Opinion(texts, row.span_probabilities, row.null_odds, row.span_logit)

    return [of(row, q.context) for row, q in zip(rows.itertuples(), questions, strict=True)]


def numbers(answers: Sequence[str], held: Opinions) -> pd.DataFrame:
    """A row per answer, with what each reader makes of it."""
    parts = [
        pd.DataFrame(o.on(a) for o, a in zip(own, answers, strict=True)).add_prefix(f"{name}_")
        for name, own in held.items()
    ]
    return pd.concat(parts, axis=1)


def as_judged(answer: str, question: Question, held: Sequence[Opinion]) -> tuple[str, bool]:
    """Return the text by which another system's answer is judged, and whether it can be checked.

    A refusal becomes empty, and a sentence becomes the readers' likeliest span that it contains.
    An answer that is neither in the context nor holds such a span cannot be checked.
    """
    spans = [pair for own in held for pair in zip(own.probabilities, own.texts, strict=True)]
    likeliest = [text for probability, text in sorted(spans, reverse=True) if probability >= FLOOR]
    if prose.is_no_answer(answer, question.context):
        return prose.span_within(prose.before_refusal(answer), question, likeliest) or "", True
    if not prose.is_sentence(answer, question.context):
        return answer, True
    span = prose.span_within(answer, question, likeliest)
    return span or answer, bool(span or prose.located(answer, question.context))


def _odds(share: float) -> float:
    return float(logit(np.clip(share, FLOOR, 1 - FLOOR)))
