"""A reader's answers with the truth about them, each data set in two halves."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from goldless.io.storage import digest
from goldless.qa.data import datasets, splits
from goldless.qa.data.examples import Example
from goldless.qa.data.squad_metrics import OVERLAP
from goldless.qa.reading.measurement import measure
from goldless.qa.reading.reader import Reader
from goldless.qa.trust.evidence import Evidence

DEVELOPMENT, RESERVED = "development", "reserved"


@dataclass(frozen=True)
class GradedAnswers:
    """`truth` has `id`, `group`, `context`, `answerable`, `exact`, `overlap` and any tags."""

    evidence: Evidence
    truth: pd.DataFrame

    @classmethod
    def of(cls, reader: Reader, examples: list[Example], **tags: str) -> Self:
        return cls.of_rows(measure(reader, examples), examples, **tags)

    @classmethod
    def of_rows(cls, rows: pd.DataFrame, examples: list[Example], **tags: str) -> Self:
        evidence = Evidence.of(rows, [e.question for e in examples])
        return cls(evidence, cls.truth_of(rows, examples, **tags))

    @staticmethod
    def truth_of(rows: pd.DataFrame, examples: list[Example], **tags: str) -> pd.DataFrame:
        return rows[["id", "start", "end", "max_prob", "exact"]].assign(
            overlap=rows["f1"] >= OVERLAP,
            answerable=[bool(e.gold.texts) for e in examples],
            domain=[e.domain for e in examples],
            group=[digest(e.group)[:12] for e in examples],
            context=[digest(e.question.context)[:12] for e in examples],
            **tags,
        )

    @classmethod
    def stack(cls, parts: list[Self]) -> Self:
        truth = pd.concat([part.truth for part in parts], ignore_index=True)
        return cls(Evidence.stack([part.evidence for part in parts]), truth)

    @property
    def weights(self) -> np.ndarray:
        return equal_weights(self.truth)

    def __getitem__(self, rows: Any) -> "GradedAnswers":
        rows = np.asarray(rows)
        return GradedAnswers(self.evidence[rows], self.truth.iloc[rows].reset_index(drop=True))

    def where(self, **values: object) -> "GradedAnswers":
        return self[(self.truth[list(values)] == pd.Series(values)).all(axis=1)]


def families(truth: pd.DataFrame) -> pd.Series:
    """Data sets that are too alike to test on each other share a `family`, and go out together."""
    return truth["family" if "family" in truth else "data_set"]


def equal_weights(truth: pd.DataFrame) -> np.ndarray:
    """Give each data set the same total weight: as many rows as the median one has."""
    sizes = truth["data_set"].value_counts()
    return sizes.median() / truth["data_set"].map(sizes).to_numpy(float)


def in_halves(
    answerable: list[Example],
    limit: int | None = None,
    unanswerable: list[Example] | None = None,
    unanswerable_limit: int | None = None,
    seed: int = 0,
) -> dict[str, list[Example]]:
    """Halve by article or review, then draw half of each limit from each side."""

    def half_of(examples: list[Example], count: int | None) -> list[Example]:
        return splits.draw(examples, count and -(-count // 2), seed)

    found = {}
    for name, half in zip([DEVELOPMENT, RESERVED], splits.halves(answerable, seed), strict=True):
        groups = {example.group for example in half}
        others = [example for example in unanswerable or [] if example.group in groups]
        found[name] = half_of(half, limit) + half_of(others, unanswerable_limit)
    return found


def as_they_come(
    source: str, limit: int | None = None, seed: int = 0, seen: Collection[str] = ()
) -> dict[str, list[Example]]:
    """The same for a data set's questions with and without an answer, in their own proportion.

    The contexts that a reader has `seen` in training are left out.
    """
    examples = datasets.load(source) + datasets.unanswerable(source)
    return in_halves([e for e in examples if e.question.context not in seen], limit, seed=seed)
