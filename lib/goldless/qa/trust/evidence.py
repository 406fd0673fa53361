"""What a confidence method may know about an answer: never anything about the gold one."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
import Stemmer
from scipy.special import logit
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from goldless.qa.data.examples import Question
from goldless.qa.reading import heuristics
from goldless.qa.trust.prose import NEGATION, SENTENCE_END

# Columns of a reader's rows.
N_BEST = ["prob_2", "prob_3", "prob_4", "prob_5", "margin", "entropy", "expected_f1"]
LOGITS = ["span_logit", "null_odds", "start_entropy", "end_entropy"]
COSINE = re.compile(r"^predicted_(cos|std)_\d+$")
LENGTHS = ["predicted_tokens", "question_tokens", "window_tokens", "windows"]

SENTENCE_REACH = 600  # characters on each side of the answer in which its sentence is looked for
QUESTION_KINDS = {
    "who": r"\bwho(m|se)?\b",
    "when": r"\bwhen\b|\b(what|which) (year|date|day|century|month)\b",
    "where": r"\bwhere\b",
    "why": r"\bwhy\b",
    "number": r"\bhow (many|much|long|old|far)\b|\bpercent",
    "how": r"^\W*how\b(?! (many|much|long|old|far))",
    "yes_no": r"^\W*(is|are|was|were|do|does|did|can|will|would|has|have)\b",
}
_STEMMER = Stemmer.Stemmer("english")


@dataclass(frozen=True)
class Evidence:
    """The features of some answers. A confidence method is handed nothing else about them.

    `numbers` has a row per answer and a column per named feature. `states` has the shape
    (answers, 3 * hidden size): in the reader's last layer, the mean vector of the answer's tokens,
    then that of its first token, then that of its last.
    """

    numbers: pd.DataFrame
    states: np.ndarray

    @classmethod
    def of(cls, rows: pd.DataFrame, questions: list[Question]) -> Self:
        """Build the evidence from a reader's rows, one for each question.

        Columns are picked by name, so those that draw on the gold answer cannot slip in.
        """
        rows = rows.reset_index(drop=True)
        spans = zip(questions, rows["start"], rows["end"], strict=True)
        features = [
            rows[["max_prob", *N_BEST, *LOGITS]],
            logit(rows[["max_prob", "expected_f1"]].clip(1e-3, 1 - 1e-3)).add_suffix("_odds"),
            np.log1p(rows[LENGTHS]).add_prefix("log_"),
            rows[heuristics.COLUMNS],
            rows.filter(regex=COSINE.pattern),
            rows["predicted_tokens"].lt(2).rename("one_token"),
            pd.DataFrame([text_signals(*span) for span in spans]),
        ]
        vectors = [np.stack(rows[f"{name}_vector"]) for name in ("answer", "start", "end")]
        return cls(pd.concat(features, axis=1).astype(float), np.hstack(vectors))

    @classmethod
    def stack(cls, parts: list[Self]) -> Self:
        """Join the answers of several parts, in order."""
        numbers = pd.concat([part.numbers for part in parts], ignore_index=True)
        return cls(numbers, np.vstack([part.states for part in parts]))

    def to_table(self) -> pd.DataFrame:
        """One table to save: `numbers`, and a column `states` of vectors."""
        return self.numbers.assign(states=list(self.states))

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        """Undo `to_table`."""
        return cls(table.drop(columns="states"), np.stack(table["states"]))

    @property
    def answer_states(self) -> np.ndarray:
        """The mean vector of each answer's tokens, with shape (answers, hidden size)."""
        return self.states[:, : self.states.shape[1] // 3]

    def __getitem__(self, rows: Any) -> "Evidence":
        """Select answers by their positions, or by a mask."""
        rows = np.asarray(rows)
        return Evidence(self.numbers.iloc[rows].reset_index(drop=True), self.states[rows])

    def __len__(self) -> int:
        return len(self.numbers)


def text_signals(question: Question, start: int, end: int) -> dict[str, float]:
    """Features of the answer `context[start:end]` that need no model. The word lists are English.

    Each `asked_...` is the share of the question's stems that a piece of the context holds, and
    `share_of_sentence` is the answer's length over its sentence's. The others are 0 or 1.
    """
    context = question.context
    answer = context[start:end]
    before, after = _rest_of_sentence(context, start, end)
    sentence = before + answer + after
    nearby_words = " ".join([*before.split()[-5:], *after.split()[:5]])
    question_stems = _stems(question.text)
    name_stems = _stems(" ".join(re.findall(r"(?<=\s)[A-Z\d]\w*", question.text)))

    def share_of_question_in(text: str) -> float:
        return len(question_stems & _stems(text)) / max(len(question_stems), 1)

    signals = {
        "asked_in_context": share_of_question_in(context),
        "asked_in_sentence": share_of_question_in(sentence),
        "asked_nearby": share_of_question_in(nearby_words),
        "asked_in_answer": share_of_question_in(answer),
        "name_not_in_context": bool(name_stems - _stems(context)),
        "question_negated": bool(NEGATION.search(question.text)) and not NEGATION.search(sentence),
        "share_of_sentence": len(answer) / max(len(sentence), 1),
        "opens_clause": not re.search(r"\w\s*$", before),
        "closes_clause": not re.match(r"\s*\w", after),
        "list_goes_on": bool(re.match(r"\s*(,|and\b|or\b)", after)),
        "spans_sentences": bool(SENTENCE_END.search(answer)),
        "has_digit": bool(re.search(r"\d", answer)),
        "capitalised": answer[:1].isupper() and bool(before.strip()),
    }
    for kind, pattern in QUESTION_KINDS.items():
        signals[f"asks_{kind}"] = bool(re.search(pattern, question.text, re.I))
    return {name: float(value) for name, value in signals.items()}


def _rest_of_sentence(context: str, start: int, end: int) -> tuple[str, str]:
    """The parts of a span's sentence that come before it and after it."""
    before = SENTENCE_END.split(context[max(start - SENTENCE_REACH, 0) : start])[-1]
    if context[start:end].endswith((".", "!", "?")):
        return before, ""
    return before, SENTENCE_END.split(context[end : end + SENTENCE_REACH] + " ")[0]


@lru_cache(maxsize=16)
def _stems(text: str) -> frozenset[str]:
    words = set(re.findall(r"\w+", text.lower())) - ENGLISH_STOP_WORDS
    return frozenset(_STEMMER.stemWords(list(words)))
