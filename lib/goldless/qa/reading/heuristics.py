"""The paper's nine heuristic features of a predicted answer and its question."""

import re
from collections import Counter

import numpy as np
import pandas as pd
from sacrebleu.metrics import BLEU

from goldless.qa.data.examples import Question

_BLEU = BLEU(lowercase=True, effective_order=True)
COLUMNS = [
    "predicted_tokens",
    "bleu",
    "question_cosine",
    *(f"overlap_{n}_of_{side}" for n in (1, 2, 3) for side in ("answer", "question")),
]


def shared_ngrams(answer: str, question: str) -> dict[str, float]:
    """Return BLEU, and the shared n-grams as a share of the answer's and of the question's."""
    row = {"bleu": _BLEU.sentence_score(answer, [question]).score / 100}
    for n in (1, 2, 3):
        sides = {"answer": _ngrams(answer, n), "question": _ngrams(question, n)}
        shared = (sides["answer"] & sides["question"]).total()
        for side, ngrams in sides.items():
            row[f"overlap_{n}_of_{side}"] = shared / max(ngrams.total(), 1)
    return row


def _ngrams(text: str, n: int) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return Counter(tuple(words[i : i + n]) for i in range(len(words) - n + 1))


def with_heuristics(rows: pd.DataFrame, questions: list[Question]) -> pd.DataFrame:
    """Add the features to a reader's rows, which already hold the answer's length."""
    texts = zip(rows["answer"], (question.text for question in questions), strict=True)
    overlap = pd.DataFrame([shared_ngrams(*pair) for pair in texts], index=rows.index)
    a, q = np.stack(rows["answer_vector"]), np.stack(rows["question_vector"])
    cosine = (a * q).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(q, axis=1)
    return pd.concat([rows, overlap], axis=1).assign(question_cosine=cosine)
