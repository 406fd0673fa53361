"""Logistic regression from an answer's evidence to the chance that the answer is right."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from goldless.qa.trust.evidence import Evidence

# These four were chosen on the development halves. By default, a model does without the features
# that begin as follows: they tell data sets apart better than they tell right from wrong.
UNUSED_PREFIXES = (
    "asks_",
    "predicted_cos",
    "predicted_std",
    "log_window",
    "log_question",
    "overlap_",
    "bleu",
    "checker_",  # only the two readers' judge may see these
)
STRENGTH = 0.03  # scikit-learn's C: the smaller it is, the closer the weights are held to zero
STATE_SCALE = 0.07  # there are thousands of states, so each is held much closer to zero
REFIT_STRENGTH = 0.03  # the same C, for the change that `refit` makes

_MAX_DEVIATIONS = 5  # a standardised input is clipped to this
_INTERCEPT_INPUT = 5.0  # in `refit`; an input above 1 lets the intercept move more than a weight


@dataclass(frozen=True)
class LogisticModel:
    """P(right) = sigmoid(inputs @ weights + intercept), where `inputs` are standardised.

    The features are the `columns` of the evidence's numbers, then its hidden states. `centre`,
    `spread` and `weights` have the shape (features,).
    """

    columns: list[str]
    state_scale: float  # multiplies the standardised states; 0 leaves them out
    centre: np.ndarray  # each feature's mean in the training data
    spread: np.ndarray  # and its standard deviation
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
        """Minimise the log loss, summed over the answers, plus |coefficients|^2 / (2 * strength).

        `correct` and the answers' `weights` have the shape (answers,). If the labels are all the
        same, the model predicts the constant (right + 0.5) / (answers + 1).
        """
        if columns is None:
            columns = [name for name in evidence.numbers if not name.startswith(UNUSED_PREFIXES)]
        features = pd.DataFrame(_features(evidence, columns, state_scale))
        centre = features.mean().fillna(0).to_numpy()
        spread = features.std(ddof=0).fillna(0).to_numpy()
        spread = np.where(spread > 1e-6, spread, 1.0)
        base_log_odds = float(logit((correct.sum() + 0.5) / (len(correct) + 1)))
        constant = cls(columns, state_scale, centre, spread, np.zeros(len(centre)), base_log_odds)
        if len(set(correct)) < 2:
            return constant
        regression = LogisticRegression(C=strength, max_iter=1000)
        regression.fit(constant.inputs(evidence), correct, weights)
        return replace(
            constant,
            weights=regression.coef_[0].astype(float),
            intercept=float(regression.intercept_[0]),
        )

    def inputs(self, evidence: Evidence) -> np.ndarray:
        """The standardised features, (x - centre) / spread, with shape (answers, features).

        A missing value counts as the mean, and none lies further than 5 deviations from it.
        """
        features = _features(evidence, self.columns, self.state_scale)
        inputs = (features - self.centre.astype("f4")) / self.spread.astype("f4")
        inputs = np.nan_to_num(inputs).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
        inputs[:, len(self.columns) :] *= self.state_scale
        return inputs

    def probability(self, evidence: Evidence) -> np.ndarray:
        """The model's probability for each answer, with shape (answers,)."""
        return expit(self.inputs(evidence) @ self.weights + self.intercept)

    def refit(self, evidence: Evidence, correct: np.ndarray) -> Self:
        """Adapt the model to a few more labels, staying close to its present weights.

        It minimises the log loss on those labels plus |change|^2 / (2 * REFIT_STRENGTH).
        """
        inputs = np.column_stack([self.inputs(evidence), np.full(len(evidence), _INTERCEPT_INPUT)])
        old_log_odds = inputs[:, :-1] @ self.weights + self.intercept

        def loss_and_gradient(change: np.ndarray) -> tuple[float, np.ndarray]:
            log_odds = old_log_odds + inputs @ change
            log_loss = (np.logaddexp(0, log_odds) - correct * log_odds).sum()
            penalty = change @ change / 2 / REFIT_STRENGTH
            gradient = inputs.T @ (expit(log_odds) - correct) + change / REFIT_STRENGTH
            return log_loss + penalty, gradient

        no_change = np.zeros(inputs.shape[1])
        change = minimize(loss_and_gradient, no_change, jac=True, method="L-BFGS-B").x
        return replace(
            self,
            weights=self.weights + change[:-1],
            intercept=self.intercept + _INTERCEPT_INPUT * change[-1],
        )


def _features(evidence: Evidence, columns: list[str], state_scale: float) -> np.ndarray:
    numbers = evidence.numbers[columns].to_numpy("f4")
    return np.hstack([numbers, evidence.states]) if state_scale else numbers
