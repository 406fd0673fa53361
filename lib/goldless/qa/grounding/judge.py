"""The grounding judge: from an answer's signals to the chance that people find it supported."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.io.files import read_json
from goldless.qa.grounding.signals import DOUBT_SIGNALS, WORD_SIGNALS
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.logistic import LogisticModel

FORMAT = 1
SHIPPED = Path(__file__).with_name("grounding_judge.json")  # notebook 07c's, from the published run
FULL_SIGNALS = ["new_share", *DOUBT_SIGNALS]  # chosen on the development halves
_ARRAYS = ("centre", "spread", "weights")


@dataclass(frozen=True)
class GroundingJudge:
    """Two logistic regressions: one for word counts alone, and one with entailment too."""

    by_words: LogisticModel
    in_full: LogisticModel
    entailment_model: str  # the name of the model that `in_full` learnt with

    @classmethod
    def fit(cls, signals: pd.DataFrame, good: np.ndarray, entailment_model: str = "") -> Self:
        """`signals` is a table of `answer_signals`, and `good` people's verdict on each row."""
        by_words, in_full = (regression(signals, good, c) for c in (WORD_SIGNALS, FULL_SIGNALS))
        return cls(by_words, in_full, entailment_model)

    def probability(self, signals: pd.DataFrame) -> np.ndarray:
        """(answers,) probabilities, from word counts alone if the `signals` have no more."""
        model = self.in_full if "entailed" in signals else self.by_words
        return model.probability(as_evidence(signals))

    def to_json(self) -> bytes:
        record = {"goldless_grounding_judge": FORMAT} | asdict(self)
        return json.dumps(record, indent=1, default=lambda array: array.round(6).tolist()).encode()

    @classmethod
    def load(cls, path: Path = SHIPPED) -> Self:
        record = read_json(path)
        if record.get("goldless_grounding_judge") != FORMAT:
            raise InputError(f"{path} is no grounding judge of format {FORMAT}.")
        by_words, in_full = (
            LogisticModel(**model | {name: np.array(model[name]) for name in _ARRAYS})
            for model in (record["by_words"], record["in_full"])
        )
        return cls(by_words, in_full, record["entailment_model"])


def regression(signals: pd.DataFrame, good: np.ndarray, columns: list[str]) -> LogisticModel:
    return LogisticModel.fit(as_evidence(signals), good, columns=columns, state_scale=0)


def as_evidence(signals: pd.DataFrame) -> Evidence:
    return Evidence(signals, states=np.zeros((len(signals), 0), "f4"))
