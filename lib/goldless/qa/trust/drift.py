"""Tell whether a set of answers looks like any that a calibrator learnt from."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from goldless.qa.trust.graded_answers import GradedAnswers

MIN_QUESTIONS = 10
MIN_REACH = 0.3  # about the distance between reviews and encyclopedia articles


@dataclass(frozen=True)
class Drift:
    """Distances between data sets' mean answer states, in standard deviations per dimension."""

    centres: np.ndarray  # a row per data set
    spread: np.ndarray
    reach: float  # the furthest that one training set lies from its nearest other
    confidence: list[float]  # the lowest and highest mean MaxProb of a training set

    @classmethod
    def fit(cls, data: GradedAnswers) -> Self:
        states, sets = data.evidence.answer_states, data.truth.groupby("data_set", sort=False)
        centres = np.stack([states[rows].mean(axis=0) for rows in sets.indices.values()])
        spread = states.std(axis=0) + 1e-6
        apart = np.sqrt((((centres[:, None] - centres) / spread) ** 2).mean(axis=2))
        nearest = np.sort(apart, axis=1)[:, 1:2]
        means = sets["max_prob"].mean()
        return cls(
            centres,
            spread,
            float(nearest.max(initial=MIN_REACH)),
            [float(means.min()), float(means.max())],
        )

    def distance(self, mean_state: np.ndarray, questions: int) -> float:
        """How far the nearest training set is, less what a sample of this size adds by chance."""
        squared = (((self.centres - mean_state) / self.spread) ** 2).mean(axis=1).min()
        return float(np.sqrt(max(squared - 1 / questions, 0)))

    def warning(self, mean_state: np.ndarray, max_prob: np.ndarray) -> str:
        count, (low, high) = len(max_prob), self.confidence
        if count < MIN_QUESTIONS:
            return ""
        slack, distance = 0.05 + 0.5 / np.sqrt(count), self.distance(mean_state, count)
        if distance > self.reach:
            cause = (
                f"its answers' hidden states lie {distance:.2f} from the nearest training set, "
                f"and those lie within {self.reach:.2f} of each other"
            )
        elif not low - slack <= max_prob.mean() <= high + slack:
            cause = (
                f"its mean MaxProb is {max_prob.mean():.2f}, and the training sets' ran from "
                f"{low:.2f} to {high:.2f}"
            )
        else:
            return ""
        return (
            f"This data looks unlike anything the calibrator saw: {cause}. Label to_label.csv "
            "before you trust the figures."
        )
