"""The nine features of the paper's heuristic baseline, which its section 2.9 lists.

They are the answer's length in tokens, its BLEU against the question, the cosine between the mean
last-layer states of the two, and six n-gram overlaps.
"""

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
    """Return the seven features that compare the two texts, each from 0 to 1.

    `bleu` is the answer's sentence BLEU, with the question as its reference. For n of 1, 2 and 3:

        overlap_n_of_answer = n-grams that both have / the answer's n-grams
        overlap_n_of_question = n-grams that both have / the question's n-grams
    """
    row = {"bleu": _BLEU.sentence_score(answer, [question]).score / 100}
    for n in (1, 2, 3):
        sides = {"answer": _ngrams(answer, n), "question": _ngrams(question, n)}
        shared = (sides["answer"] & sides["question"]).total()
        for side, ngrams in sides.items():
            row[f"overlap_{n}_of_{side}"] = shared / max(ngrams.total(), 1)
    return row


def _ngrams(text: str, n: int) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return Counter(tuple(words[start : start + n]) for start in range(len(words) - n + 1))


def with_heuristics(rows: pd.DataFrame, questions: list[Question]) -> pd.DataFrame:
    """Add the rest of `COLUMNS` to a reader's rows, of which there is one for each question.

    The rows already have `answer`, `predicted_tokens`, `answer_vector` and `question_vector`.
    """
    overlaps = [
        shared_ngrams(answer, question.text)
        for answer, question in zip(rows["answer"], questions, strict=True)
    ]
    answer_vectors = np.stack(rows["answer_vector"])
    question_vectors = np.stack(rows["question_vector"])
    cosines = (
        (answer_vectors * question_vectors).sum(axis=1)
        / np.linalg.norm(answer_vectors, axis=1)
        / np.linalg.norm(question_vectors, axis=1)
    )
    with_overlaps = pd.concat([rows, pd.DataFrame(overlaps, index=rows.index)], axis=1)
    return with_overlaps.assign(question_cosine=cosines)
