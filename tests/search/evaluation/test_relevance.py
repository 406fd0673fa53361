from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

from goldless.search.evaluation import relevance
from goldless.search.evaluation.pooling import Pool


def test_the_fit_is_a_ridge_regression():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(80, 3)), rng.random(80) < 0.4
    oracle = LogisticRegression(C=2, fit_intercept=False, tol=1e-9).fit(x, y)
    mode, covariance = relevance.fit(x, y.astype(float), np.zeros(3), 2 * np.eye(3))
    assert mode == pytest.approx(oracle.coef_[0], abs=1e-4)
    variances = oracle.predict_proba(x).prod(axis=1)
    expected = np.linalg.inv(x.T @ np.diag(variances) @ x + np.eye(3) / 2)
    assert covariance == pytest.approx(expected, abs=1e-4)


def test_with_mistakes_the_fit_is_the_mode_that_a_general_optimiser_finds():
    rng = np.random.default_rng(0)
    x, y, mean = rng.normal(size=(60, 3)), rng.random(60) < 0.3, np.array([-1.0, 2, 0])

    def loss(weights):
        yes = 0.1 + 0.8 * expit(x @ weights)
        return ((weights - mean) ** 2).sum() / 4 - np.log(np.where(y, yes, 1 - yes)).sum()

    mode, _ = relevance.fit(x, y * 1.0, mean, 2 * np.eye(3), mistakes=0.1)
    assert mode == pytest.approx(minimize(loss, mean).x, abs=1e-3)


@pytest.mark.parametrize("spread", [0.3, 2])
def test_the_evidence_is_near_the_integral(spread):
    x, y = np.ones((40, 1)), np.arange(40) % 3 == 0

    def density(weight):
        yes = 0.1 + 0.8 * expit(weight)
        return 1e12 * yes ** y.sum() * (1 - yes) ** (~y).sum() * norm.pdf(weight, 0.5, spread)

    prior = np.array([0.5]), np.array([[spread**2]])
    posterior = relevance.fit(x, y * 1.0, *prior, 0.1)
    integral = quad(density, -8, 8)[0] / 1e12
    assert relevance.log_evidence(x, y * 1.0, prior, posterior, 0.1) == pytest.approx(
        np.log(integral), abs=0.1
    )


def test_a_passage_is_not_doubted_for_the_silence_of_other_sizes():
    runs = {"small": {"q": ["part", "short"]}, "large": {"q": ["whole", "short"]}}
    pool = replace(Pool.of(["q"], runs), passage_sizes=[100, 200])
    log_ranks = relevance.features(pool)[:, 1:3].sum(axis=1)
    assert log_ranks == pytest.approx(2 * np.log([51, 51 / 2, 51]))


def test_a_learnt_prior_recovers_the_weights_that_made_the_judgments(random_pool):
    rng = np.random.default_rng(0)
    intercepts = [-6, -5, -4, -3, -2]
    fitted = []
    for seed, intercept in enumerate(intercepts):
        pool = random_pool(seed, 600)
        chances = expit(relevance.features(pool) @ [intercept, 0.5, 0.5, 0.5, 0, 0, 0])
        fitted.append(relevance.Weights.of(pool, rng.random(len(chances)) < chances))
    prior = relevance.Prior.learnt(fitted)
    assert prior.mean == pytest.approx([-4, 1.5, 0], abs=0.35)
    assert prior.covariance[0][0] == pytest.approx(np.var(intercepts, ddof=1), rel=0.25)
    assert prior.slope_spread < 0.15


def test_two_copies_of_a_system_share_one_say_in_the_prior():
    pool = Pool.of(["q"], {"x": {"q": ["a"]}, "copy": {"q": ["a"]}, "y": {"q": ["b"]}})
    mean, _ = relevance.Prior([-3, 2, 4], np.eye(3).tolist(), 1, 1).for_pool(pool)
    assert mean == pytest.approx([-3, 0.5, 0.5, 1, 1, 1, 2])
