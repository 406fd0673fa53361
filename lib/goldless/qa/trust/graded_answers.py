"""A reader's answers beside the truth about them, and their division into training and test."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from goldless.io.storage import digest
from goldless.qa.data import datasets, splits
from goldless.qa.data.examples import Example
from goldless.qa.data.squad_metrics import OVERLAP
from goldless.qa.reading.question_numbers import gather_numbers
from goldless.qa.reading.reader import Reader
from goldless.qa.trust.evidence import Evidence

# The halves of a data set. Methods were chosen on the first, and are scored on the second.
DEVELOPMENT, RESERVED = "development", "reserved"
Split = tuple[np.ndarray, np.ndarray]  # the positions of the training rows, and of the test rows


@dataclass(frozen=True)
class GradedAnswers:
    """Answers that a confidence method can learn from, or be scored on.

    `truth` has a row for each answer of `evidence`, with these columns:

        id, domain       the question's
        start, end       the answer's place in its context; `end` is 0 if the reader gave none,
                         and -1 if the answer stands in for another system's
        max_prob         the reader's probability for its answer
        exact, overlap   whether the answer is right, by exact match and by an F1 of at least 0.5
        answerable       whether the question has a gold answer
        group, context   hashes of the question's article or review, and of its context

    Tags add further columns. Those in use are `data_set`, `family`, `half` and `system`.
    """

    evidence: Evidence
    truth: pd.DataFrame

    @classmethod
    def of(cls, reader: Reader, examples: list[Example], **tags: str) -> Self:
        """Have the reader answer the examples, and grade its answers."""
        return cls.of_rows(gather_numbers(reader, examples), examples, **tags)

    @classmethod
    def of_rows(cls, rows: pd.DataFrame, examples: list[Example], **tags: str) -> Self:
        """The same, from rows that `gather_numbers` has already given."""
        evidence = Evidence.of(rows, [example.question for example in examples])
        return cls(evidence, cls.truth_of(rows, examples, **tags))

    @staticmethod
    def truth_of(rows: pd.DataFrame, examples: list[Example], **tags: str) -> pd.DataFrame:
        """The `truth` table for a reader's rows, which must have `exact` and `f1`."""
        return rows[["id", "start", "end", "max_prob", "exact"]].assign(
            overlap=rows["f1"] >= OVERLAP,
            answerable=[bool(example.gold.texts) for example in examples],
            domain=[example.domain for example in examples],
            group=[digest(example.group)[:12] for example in examples],
            context=[digest(example.question.context)[:12] for example in examples],
            **tags,
        )

    @classmethod
    def stack(cls, parts: list[Self]) -> Self:
        """Join the answers of several parts, in order."""
        truth = pd.concat([part.truth for part in parts], ignore_index=True)
        return cls(Evidence.stack([part.evidence for part in parts]), truth)

    @property
    def weights(self) -> np.ndarray:
        """A weight for each answer, by which every data set counts the same."""
        return equal_weights(self.truth)

    def __getitem__(self, rows: Any) -> "GradedAnswers":
        """Select answers by their positions, or by a mask."""
        rows = np.asarray(rows)
        return GradedAnswers(self.evidence[rows], self.truth.iloc[rows].reset_index(drop=True))

    def where(self, **values: object) -> "GradedAnswers":
        """Select answers by columns of `truth`, as in `where(data_set="SQuAD", half=RESERVED)`."""
        return self[(self.truth[list(values)] == pd.Series(values)).all(axis=1)]


def families(truth: pd.DataFrame) -> pd.Series:
    """Each row's family: the data sets that are too alike to test a method on each other.

    A family is always left out whole. Without a column `family`, each data set is one.
    """
    return truth["family" if "family" in truth else "data_set"]


def equal_weights(truth: pd.DataFrame) -> np.ndarray:
    """Weigh each row by the median size of a data set, divided by the size of the row's."""
    sizes = truth["data_set"].value_counts()
    return sizes.median() / truth["data_set"].map(sizes).to_numpy(float)


def in_halves(
    answerable: list[Example],
    limit: int | None = None,
    unanswerable: list[Example] | None = None,
    unanswerable_limit: int | None = None,
    seed: int = 0,
) -> dict[str, list[Example]]:
    """Divide examples into the DEVELOPMENT and RESERVED halves, keeping each article whole.

    An unanswerable question goes where its article or review went. Each limit is for both halves
    together: half of it is drawn at random from each.
    """

    def draw_half(examples: list[Example], total: int | None) -> list[Example]:
        count = None if total is None else math.ceil(total / 2)
        return splits.draw(examples, count, seed)

    halves = {}
    for name, half in zip([DEVELOPMENT, RESERVED], splits.halves(answerable, seed), strict=True):
        groups = {example.group for example in half}
        without_answer = [example for example in unanswerable or [] if example.group in groups]
        halves[name] = draw_half(half, limit) + draw_half(without_answer, unanswerable_limit)
    return halves


def as_they_come(
    source: str, limit: int | None = None, seed: int = 0, seen: Collection[str] = ()
) -> dict[str, list[Example]]:
    """A data set's two halves, with unanswerable questions in the proportion that it has them.

    `seen` holds the contexts that a reader was trained on. Their questions are left out.
    """
    examples = datasets.load(source) + datasets.unanswerable(source)
    unseen = [example for example in examples if example.question.context not in seen]
    return in_halves(unseen, limit, seed=seed)


def folds_within_data_set(truth: pd.DataFrame, name: str, folds: int = 5) -> Iterator[Split]:
    """Cross-validate within one data set's answerable questions, keeping each article whole."""
    rows = np.flatnonzero(truth["data_set"].eq(name) & truth["answerable"])
    groups = truth["group"].iloc[rows]
    for train, test in GroupKFold(min(folds, groups.nunique())).split(rows, groups=groups):
        yield rows[train], rows[test]


def leave_data_set_out(truth: pd.DataFrame, name: str) -> Iterator[Split]:
    """Yield one split, which tests on this data set and trains on all the others."""
    is_test = truth["data_set"].eq(name)
    yield np.flatnonzero(~is_test), np.flatnonzero(is_test)
