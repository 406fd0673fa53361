"""Notebook 06, step 3: how much probability each of two readers puts on an answer.

The answer may be the first reader's, or another system's, as in notebook 07b.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from goldless.qa.data.examples import Question
from goldless.qa.data.squad_metrics import OVERLAP, f1
from goldless.qa.trust import prose

READER, CHECKER = "reader", "checker"  # the first reader and the second
SIGNALS = [  # what `Opinion.support_for` returns
    "agrees",
    "top_f1",
    "expected_f1",
    "near_odds",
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
    probabilities: np.ndarray  # one for each text
    null_odds: float  # how far "no answer" outscores the best of them
    span_logit: float  # the best one's score

    def support_for(self, answer: str) -> dict[str, float]:
        """The `SIGNALS` of how well this reader's spans s, with probabilities q(s), back an answer.

        The reader's support is the sum of q(s) over the spans with F1(answer, s) >= 0.5.

            near_odds     the log-odds of the support
            same_odds     the same, counting only the spans with an F1 of 1
            expected_f1   the sum of q(s) * F1(answer, s)
            top_f1        the F1 of the best span; `agrees` is 1 if that is at least 0.5
            top_odds      the log-odds of the best span's probability
        """
        f1_scores = np.array([f1(answer, [text]) for text in self.texts])
        signals = {
            "agrees": f1_scores[0] >= OVERLAP,
            "top_f1": f1_scores[0],
            "expected_f1": f1_scores @ self.probabilities,
            "near_odds": _log_odds(self.probabilities[f1_scores >= OVERLAP].sum()),
            "same_odds": _log_odds(self.probabilities[f1_scores >= 1].sum()),
            "top_odds": _log_odds(self.probabilities[0]),
            "null_odds": self.null_odds,
            "span_logit": self.span_logit,
        }
        return {name: float(signals[name]) for name in SIGNALS}


Opinions = dict[str, list[Opinion]]  # under READER and perhaps CHECKER, one for each question


def opinions_in_rows(rows: pd.DataFrame, questions: Sequence[Question]) -> list[Opinion]:
    """A reader's opinion on each question, from the rows of `answer_all(..., spans=True)`."""

    def opinion(row: Any, context: str) -> Opinion:
        spans = zip(row.span_starts, row.span_ends, strict=True)
        texts = [context[start:end] for start, end in spans]
        return Opinion(texts, row.span_probabilities, row.null_odds, row.span_logit)

    pairs = zip(rows.itertuples(), questions, strict=True)
    return [opinion(row, question.context) for row, question in pairs]


def support_table(answers: Sequence[str], opinions: Opinions) -> pd.DataFrame:
    """A row per answer, and a column per reader and signal, such as `checker_near_odds`."""
    tables = []
    for role, reader_opinions in opinions.items():
        pairs = zip(reader_opinions, answers, strict=True)
        table = pd.DataFrame(opinion.support_for(answer) for opinion, answer in pairs)
        tables.append(table.add_prefix(f"{role}_"))
    return pd.concat(tables, axis=1)


def as_judged(answer: str, question: Question, opinions: Sequence[Opinion]) -> tuple[str, bool]:
    """Return the text by which another system's answer is judged, and whether it can be checked.

    A refusal becomes empty, and a sentence becomes the readers' likeliest span that it contains.
    An answer that is neither in the context nor holds such a span cannot be checked.
    """
    spans: list[tuple[float, str]] = []
    for opinion in opinions:
        spans += zip(opinion.probabilities, opinion.texts, strict=True)
    likeliest = [text for probability, text in sorted(spans, reverse=True) if probability >= FLOOR]
    if prose.is_no_answer(answer, question.context):
        return prose.span_within(prose.before_refusal(answer), question, likeliest) or "", True
    if not prose.is_sentence(answer, question.context):
        return answer, True
    if span := prose.span_within(answer, question, likeliest):
        return span, True
    return answer, bool(prose.located(answer, question.context))


def _log_odds(share: float) -> float:
    return float(logit(np.clip(share, FLOOR, 1 - FLOOR)))
