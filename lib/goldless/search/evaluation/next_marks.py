"""Choose the pairs whose marks would tell most about which system is best.

This is the study's own method, and notebook 11b works through it by hand. It treats the scores as
linear in the marks and in the regression's weights. The symbols are those of `expected_ndcg`.
"""

import numpy as np
from scipy.special import expit

from goldless.search.evaluation import relevance
from goldless.search.evaluation.expected_ndcg import effect_of_a_yes
from goldless.search.evaluation.first_guess import FirstGuess, Gaussian

CANDIDATES = 400  # pairs that are drawn by lot, among which the best are then picked
CANDIDATES_PER_MARK = 4  # at least, when many marks are asked for


class MarkValues:
    """How much each pair's mark would cut the variance of the gaps between the systems.

    A mark moves the scores directly, and also through the weights, which all pairs share. With x_i
    for the pair's features, V for the covariance of the `weights`, and u_i for `mark_information`:

        J      = sum of p_i (1 - p_i) e_i x_i'      the slope of each score in each weight
        m_i    = e_i + J V x_i                      how the mark moves each system's score
        a_s    = (chance_best_s + 1 / systems) / 2  likely winners count most, but all count
        gain_i = u_i (sum of a_s (m_is - a . m_i)^2) / (1 + u_i x_i' V x_i)

    That is Cov(gap, mark)^2 / Var(mark), the variance that a Gaussian loses when the mark is seen.
    It is 0 for a pair that moves every system alike. Here p_i allows for the doubt about the
    weights (MacKay, 1992): p_i = sigmoid(x_i . w / sqrt(1 + x_i' V x_i pi / 8)).
    """

    def __init__(self, guess: FirstGuess, weights: Gaussian, chance_best: np.ndarray) -> None:
        pool, x = guess.pool, guess.features
        self._features, self._covariance = x, weights.covariance
        logit_variance = (x @ weights.covariance * x).sum(axis=1)
        p = expit(x @ weights.mean / np.sqrt(1 + logit_variance * np.pi / 8))
        self._information = relevance.mark_information(p, guess.mistakes)

        # Centre and scale the effects, so that the sum over s above is a plain sum of squares.
        effect = effect_of_a_yes(pool, p) * pool.query_shares[pool.query_index, None]
        system_weights = (chance_best + 1 / len(chance_best)) / 2
        self._gap_effect = (effect - effect @ system_weights[:, None]) * np.sqrt(system_weights)
        self._gap_slopes = (self._gap_effect.T * p * (1 - p)) @ x  # systems x features

    @property
    def gains(self) -> np.ndarray:
        """(pairs,) gain_i."""
        return self._gains(np.arange(len(self._features)), self._covariance)

    def choose(self, count: int, marked: np.ndarray, rng: np.random.Generator) -> list[int]:
        """The positions of up to `count` pairs that are not among those `marked`.

        Candidates are drawn with chances in proportion to their gains, so that they spread over the
        log. Taking the largest of log(gain) + Gumbel noise is such a draw (Kool, van Hoof and
        Welling, 2019). Then the best is picked, again and again. After each pick, V shrinks as if
        that pair had been marked, so the next pick asks about something else.
        """
        lots = np.log(self.gains + 1e-30) + rng.gumbel(size=len(self._features))
        order = np.argsort(-lots)
        candidates = order[~np.isin(order, marked)][: max(CANDIDATES, CANDIDATES_PER_MARK * count)]
        covariance, chosen = self._covariance, []
        for _ in range(min(count, len(candidates))):
            best = candidates[self._gains(candidates, covariance).argmax()]
            chosen.append(int(best))
            candidates = candidates[candidates != best]
            x, information = self._features[best], self._information[best]
            shift = covariance @ x
            learnt = np.outer(shift, shift) * information / (1 + information * shift @ x)
            covariance = covariance - learnt
        return chosen

    def _gains(self, positions: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        x, information = self._features[positions], self._information[positions]
        weight_shift = x @ covariance
        gap_shift = self._gap_effect[positions] + weight_shift @ self._gap_slopes.T
        logit_variance = (weight_shift * x).sum(axis=1)
        return information * (gap_shift**2).sum(axis=1) / (1 + information * logit_variance)
