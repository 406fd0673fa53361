"""The calibrator's model: one logistic regression on an answer's numbers and hidden states."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from goldless.qa.trust.evidence import Evidence

# Chosen on the development halves. The numbers left out tell data sets apart more than answers.
LEFT_OUT = (
    "asks_",
    "predicted_cos",
    "predicted_std",
    "log_window",
    "log_question",
    "overlap_",
    "bleu",
    "checker_",  # which only a judge of two readers may see
)
STRENGTH = 0.03  # scikit-learn's C
STATE_SCALE = 0.07  # there are thousands of states, so each is held much closer to zero
REFIT_STRENGTH = 0.03


@dataclass(frozen=True)
class Linear:
    columns: list[str]
    state_scale: float  # 0 leaves the states out
    centre: np.ndarray
    spread: np.ndarray
    weights: np.ndarray
    intercept: float

    @classmethod
    def fit(
        cls,
        evidence: Evidence,
        correct: np.ndarray,
        weights: np.ndarray | None = None,
        columns: list[str] | None = None,
        state_scale: float = STATE_SCALE,
        strength: float = STRENGTH,
    ) -> Self:
        if columns is None:
            columns = [name for name in evidence.numbers if not name.startswith(LEFT_OUT)]
        raw = pd.DataFrame(_raw(evidence, columns, state_scale))
        centre, spread = raw.mean().fillna(0).to_numpy(), raw.std(ddof=0).fillna(0).to_numpy()
        spread = np.where(spread > 1e-6, spread, 1.0)
        rate = float(logit((correct.sum() + 0.5) / (len(correct) + 1)))
        blank = cls(columns, state_scale, centre, spread, np.zeros(len(centre)), rate)
        if len(set(correct)) < 2:
            return blank
        found = LogisticRegression(C=strength, max_iter=1000).fit(
            blank.inputs(evidence), correct, weights
        )
        return replace(
            blank, weights=found.coef_[0].astype(float), intercept=float(found.intercept_[0])
        )

    def inputs(self, evidence: Evidence) -> np.ndarray:
        """Standardise, with a missing number at the mean, and no value further than 5 from it."""
        raw = _raw(evidence, self.columns, self.state_scale)
        standard = np.nan_to_num((raw - self.centre.astype("f4")) / self.spread.astype("f4")).clip(
            -5, 5
        )
        standard[:, len(self.columns) :] *= self.state_scale
        return standard

    def probability(self, evidence: Evidence) -> np.ndarray:
        return expit(self.inputs(evidence) @ self.weights + self.intercept)

    def refit(self, evidence: Evidence, correct: np.ndarray) -> Self:
        """Fit a few more labels, with the weights drawn towards today's instead of towards zero."""
        inputs = np.column_stack(
            [self.inputs(evidence), np.full(len(evidence), 5.0)]
        )  # a freer intercept
        before = inputs[:, :-1] @ self.weights + self.intercept

        def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
            odds = before + inputs @ change
            value = (
                np.logaddexp(0, odds) - correct * odds
            ).sum() + change @ change / 2 / REFIT_STRENGTH
            return value, inputs.T @ (expit(odds) - correct) + change / REFIT_STRENGTH

        change = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
        return replace(
            self, weights=self.weights + change[:-1], intercept=self.intercept + 5 * change[-1]
        )


def _raw(evidence: Evidence, columns: list[str], state_scale: float) -> np.ndarray:
    numbers = evidence.numbers[columns].to_numpy("f4")
    return np.hstack([numbers, evidence.states]) if state_scale else numbers
