import numpy as np
import pytest

from goldless import stats


def test_t_test_by_hand():
    # Means 4 and 2, both variances 1: the error is sqrt(2/3), and t(4) at 97.5% is 2.7764.
    result = stats.compare_means([3, 4, 5], [1, 2, 3])
    reach = 2.7764 * (2 / 3) ** 0.5
    expected = {"difference": 2, "low": 2 - reach, "high": 2 + reach, "d": 2, "p": 0.0705}
    assert result == pytest.approx(expected, abs=1e-3)


def test_bonferroni_counts_tests_that_could_not_be_made():
    np.testing.assert_allclose(stats.bonferroni([0.01, np.nan, 0.5]), [0.03, np.nan, 1])


def test_wilson_interval_by_hand():
    result = stats.proportion([True] * 8 + [False] * 2)
    assert result == pytest.approx({"rate": 0.8, "low": 0.4902, "high": 0.9433}, abs=1e-4)


def test_mcnemar_counts_only_disagreements():
    assert stats.paired_proportions([1] * 9, [0] * 5 + [1] * 4) == pytest.approx(2 / 2**5)
    assert stats.paired_proportions([1, 0], [1, 0]) == 1


def test_the_clustered_interval_covers_when_rows_repeat():
    rng, clusters = np.random.default_rng(0), np.repeat(np.arange(60), 5).astype(str)
    runs = [stats.clustered_mean(np.repeat(rng.normal(size=60), 5), clusters) for _ in range(200)]
    assert 0.9 <= np.mean([run["low"] < 0 < run["high"] for run in runs]) <= 0.99
