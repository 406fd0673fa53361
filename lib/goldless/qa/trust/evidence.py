"""All that one forward pass says about each answer, and nothing about the gold one."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit

from goldless.qa.data.examples import Question
from goldless.qa.reading import heuristics
from goldless.qa.trust import text_signals

N_BEST = ["prob_2", "prob_3", "prob_4", "prob_5", "margin", "entropy", "expected_f1"]
LOGITS = ["span_logit", "null_odds", "start_entropy", "end_entropy"]
COSINE = re.compile(r"^predicted_(cos|std)_\d+$")
LENGTHS = ["predicted_tokens", "question_tokens", "window_tokens", "windows"]


@dataclass(frozen=True)
class Evidence:
    """The only thing that a confidence method is handed about the answers that it judges."""

    numbers: pd.DataFrame
    states: np.ndarray  # the last layer's mean, first and last vector of the answer, side by side

    @classmethod
    def of(cls, rows: pd.DataFrame, questions: list[Question]) -> Self:
        """Pick the label-free columns of a reader's rows by name, and add the text's signals."""
        rows = rows.reset_index(drop=True)
        spans = zip(questions, rows["start"], rows["end"], strict=True)
        parts = [
            rows[["max_prob", *N_BEST, *LOGITS]],
            logit(rows[["max_prob", "expected_f1"]].clip(1e-3, 1 - 1e-3)).add_suffix("_odds"),
            np.log1p(rows[LENGTHS]).add_prefix("log_"),
            rows[heuristics.COLUMNS],
            rows.filter(regex=COSINE.pattern),
            rows["predicted_tokens"].lt(2).rename("one_token"),
            pd.DataFrame([text_signals.signals(*span) for span in spans]),
        ]
        states = np.hstack(
            [np.stack(rows[f"{name}_vector"]) for name in ("answer", "start", "end")]
        )
        return cls(pd.concat(parts, axis=1).astype(float), states)

    @classmethod
    def stack(cls, parts: list[Self]) -> Self:
        numbers = pd.concat([part.numbers for part in parts], ignore_index=True)
        return cls(numbers, np.vstack([part.states for part in parts]))

    def to_table(self) -> pd.DataFrame:
        return self.numbers.assign(states=list(self.states))

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        return cls(table.drop(columns="states"), np.stack(table["states"]))

    @property
    def answer_states(self) -> np.ndarray:
        return self.states[:, : self.states.shape[1] // 3]

    def __getitem__(self, rows: Any) -> "Evidence":
        rows = np.asarray(rows)
        return Evidence(self.numbers.iloc[rows].reset_index(drop=True), self.states[rows])

    def __len__(self) -> int:
        return len(self.numbers)
