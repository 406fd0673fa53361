import numpy as np
import pytest
from scipy.special import expit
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
