"""Every kind of 95% interval, on simulated data whose truth is known.

Those from a few labels are in qa/trust/test_with_labels.py. Each test bounds coverage on both
sides, with room for the simulation's own noise.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binom, multinomial, norm

from goldless import stats
from goldless.qa.replication import classifier_scores, significance
from goldless.qa.trust import method_scores
from goldless.reporting import claim
from goldless.search.evaluation import leaderboard, validity
from goldless.search.tuning import sts

CLUSTERS = np.repeat(np.arange(100), 3)


def coverage(trial, count=120):
    """`trial` gives each interval's low end, truth and high end."""
    rng = np.random.default_rng(0)
    low, truth, high = np.array([trial(rng) for _ in range(count)], float).T
    return ((low <= truth) & (truth <= high)).mean(axis=-1)


def is_nominal(share):
    return np.all((share >= 0.87) & (share <= 0.995))


def clustered(rng):
    """Standard normal values, half of whose variance is shared within a cluster."""
    return (rng.normal(size=100)[CLUSTERS] + rng.normal(size=300)) / 2**0.5


@pytest.mark.parametrize(("count", "rate"), [(200, 0.5), (200, 0.97), (30, 0.2)])
def test_a_proportion(count, rate):
    found = [stats.proportion(np.arange(count) < hits) for hits in range(count + 1)]
    holds = [own["low"] <= rate <= own["high"] for own in found]
    assert 0.93 <= binom.pmf(np.arange(count + 1), count, rate) @ holds <= 0.98


@pytest.mark.parametrize(
    ("count", "wins", "losses"),
    [(200, 0.305, 0.01), (200, 0.1, 0.1), (200, 0.02, 0), (30, 0.5, 0.1)],
)
def test_a_paired_difference(count, wins, losses):
    shares, covered = [wins, losses, 1 - wins - losses], 0
    tables = np.array([(w, n, count - w - n) for w in range(count) for n in range(count - w)])
    chances = multinomial.pmf(tables, count, shares)
    for table, chance in zip(tables[chances > 1e-5], chances[chances > 1e-5], strict=True):
        kinds = np.repeat([1, -1, 0], table)
        _, low, high = stats.paired_difference(kinds == 1, kinds == -1)
        covered += chance * (low <= wins - losses <= high)
    assert 0.93 <= covered <= 0.98


def test_a_difference_of_means_with_one_variance():
    def trial(rng):
        found = stats.compare_means(rng.normal(0.3, 1, 40), rng.normal(0, 1, 8))
        return found["low"], 0.3, found["high"]

    assert is_nominal(coverage(trial, 300))


def test_a_mean_of_clusters_and_a_mean_of_such_means():
    def trial(rng):
        each = [
            tuple(stats.clustered_mean(clustered(rng) * spread, CLUSTERS).values())
            for spread in (1, 3)
        ]
        return [(low, 0, high) for _, low, high in (each[0], claim.mean_of(each))]

    assert is_nominal(coverage(trial))


def test_a_gap_between_spans_of_one_length():
    def trial(rng):
        tokens = rng.integers(2, 7, 300)
        exact = clustered(rng) > (tokens - 4) / 3
        cosine = 0.1 * exact - 0.2 * tokens + clustered(rng)
        rows = {"tokens": tokens, "exact": exact, "cosine": cosine, "context": CLUSTERS}
        found = significance.length_controlled(pd.DataFrame(rows), 0.05)
        return found["low"], 0.1, found["high"]

    assert is_nominal(coverage(trial))


def test_auroc_its_gain_and_the_risk_among_the_most_trusted():
    def trial(rng):
        correct = clustered(rng) > 0
        scores = {name: expit(correct * gap + clustered(rng)) for name, gap in [("a", 1), ("b", 2)]}
        about = {"data_set": "", "criterion": "", "context": CLUSTERS, "correct": correct}
        rows = pd.DataFrame(about | scores)
        table = method_scores.against_baseline(rows, ["a", "b"], "a")
        own = table.set_index(["method", "measure"]).loc["b", "AUROC"]
        half = method_scores.risk_against_coverage(rows, ["a"]).iloc[9]
        a, b = norm.cdf(np.array([1, 2]) / 2**0.5)
        return [
            (own["low"], b, own["high"]),
            (own["gain_low"], b - a, own["gain_high"]),
            (half["low"], norm.sf(0.5), half["high"]),
        ]

    assert is_nominal(coverage(trial, 80))


def test_macro_f1_and_accuracy_of_networks_that_vary_by_seed():
    """The classes are even, so macro F1 is the accuracy."""

    def trial(rng):
        exact, hardness = clustered(rng) > 0, norm.cdf(clustered(rng))
        about = {"setting": "", "protocol": "", "split": "test", "id": range(300)}
        about |= {"context": CLUSTERS, "exact": exact}
        judged = pd.concat(
            pd.DataFrame(about).assign(
                method=method, seed=seed, trusted=exact == (hardness < skill)
            )
            for seed in range(5)
            for method, skill in [("steady", 0.7), ("unsteady", rng.normal(0.75, 0.05))]
        )
        steady, unsteady = classifier_scores.macro_f1_table(judged, ["setting"]).itertuples()
        gap = classifier_scores.paired_tests(judged, [("unsteady", "steady")]).iloc[0]
        return [
            (steady.low, 0.7, steady.high),
            (unsteady.low, 0.75, unsteady.high),
            (unsteady.accuracy_low, 0.75, unsteady.accuracy_high),
            (gap["low"], 0.05, gap["high"]),
        ]

    assert is_nominal(coverage(trial, 80))


def test_a_difference_in_auroc_between_networks_that_vary_by_seed():
    def trial(rng):
        exact, noise = clustered(rng) > 0.5, clustered(rng)
        about = {"setting": "", "protocol": "", "split": "test", "id": range(300)}
        about |= {"context": CLUSTERS, "exact": exact}
        judged = pd.concat(
            pd.DataFrame(about).assign(method=method, seed=seed, probability=noise + lead * exact)
            for seed in range(5)
            for method, lead in [("steady", 0.5), ("unsteady", rng.normal(1, 0.1))]
        )
        gap = classifier_scores.paired_tests(judged, [("unsteady", "steady")], score="auroc").iloc[
            0
        ]
        return [(gap["low"], norm.cdf(1 / 2.01**0.5) - norm.cdf(0.5 / 2**0.5), gap["high"])]

    assert is_nominal(coverage(trial, 100))


def test_the_difference_between_the_two_spans_gaps():
    def trial(rng):
        exact, gold = clustered(rng) > 0, clustered(rng)
        predicted = np.where(exact, gold, 0.3 + gold + rng.normal(0, 0.5, 300))
        rows = pd.concat(
            pd.DataFrame({"protocol": name, "cosine": cosine, "exact": exact, "context": CLUSTERS})
            for name, cosine in [("as published", gold), ("label-free", predicted)]
        )
        found = significance.between_spans(rows, 0.05)
        return [(found["low"], 0.3, found["high"])]

    assert is_nominal(coverage(trial))


def test_a_change_in_spearmans_correlation():
    def trial(rng):
        score = rng.normal(size=100)
        found = pd.DataFrame({n: score + rng.normal(0, s, 100) for n, s in [("a", 1), ("b", 0.7)]})
        own = sts.correlations(found, pd.DataFrame({"score": score, "data_set": ""}), "a").iloc[1]
        a, b = 6 / np.pi * np.arcsin(1 / np.hypot(1, [1, 0.7]) / 2)
        return own["low"], b - a, own["high"]

    assert is_nominal(coverage(trial, 80))


def scores(rng, means):
    index = pd.MultiIndex.from_arrays([CLUSTERS], names=["cluster"])
    noise = 0.2 * clustered(rng)[:, None] + rng.normal(0, 0.15, (300, len(means)))
    return pd.DataFrame(np.array(means) + noise, index)


def test_a_systems_score_and_the_tie_with_the_leader():
    def trial(rng):
        best = (
            leaderboard.leaderboard(scores(rng, [0.5, 0.5, 0.49, 0.4])).set_index("system").loc[0]
        )
        return [(best["low"], 0.5, best["high"]), (1, best["tied"], 1)]

    level, tie = coverage(trial)
    assert is_nominal(level) and tie >= 0.93


def test_a_mean_over_a_few_data_sets():
    def trial(rng):
        _, low, high = stats.student_mean(rng.normal(0.6, 0.2, 5))
        return low, 0.6, high

    assert 0.92 <= coverage(trial, 600) <= 0.98


def test_tau_and_regret():
    """Both move in steps, so their intervals may cover more often than they promise."""
    real = np.array([0.30, 0.36, 0.38, 0.42, 0.44, 0.47, 0.48, 0.51])
    generated = real[[1, 0, 2, 4, 3, 5, 7, 6]]

    def trial(rng):
        pairs = [(scores(rng, generated), scores(rng, real)) for _ in range(2)]
        found, mean = validity.against_real(*pairs[0]), validity.mean_tau(pairs)
        always = validity.regret_of_always(5, pairs[0][1])
        return [
            (found["tau_low"] - 1e-9, 22 / 28, found["tau_high"] + 1e-9),
            (mean["low"] - 1e-9, 22 / 28, mean["high"] + 1e-9),
            (found["regret_low"], 0.03, found["regret_high"]),
            (always["regret_low"], 0.04, always["regret_high"]),
        ]

    assert (coverage(trial, 60) >= 0.87).all()
