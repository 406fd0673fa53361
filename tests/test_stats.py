import numpy as np
import pytest
from scipy.special import xlogy

from goldless import stats


def test_t_test_by_hand():
    # Means 4 and 2, both variances 1: the error is sqrt(2/3), and t(4) at 97.5% is 2.7764.
    result = stats.compare_means([3, 4, 5], [1, 2, 3])
    margin = 2.7764 * (2 / 3) ** 0.5
    expected = {"difference": 2, "low": 2 - margin, "high": 2 + margin, "d": 2, "p": 0.0705}
    assert result == pytest.approx(expected, abs=1e-3)


def test_bonferroni_counts_tests_that_could_not_be_made():
    np.testing.assert_allclose(stats.bonferroni([0.01, np.nan, 0.5]), [0.03, np.nan, 1])


def test_wilson_interval_by_hand():
    result = stats.proportion([True] * 8 + [False] * 2)
    assert result == pytest.approx({"rate": 0.8, "low": 0.4902, "high": 0.9433}, abs=1e-4)


def test_mcnemar_counts_only_disagreements():
    assert stats.paired_proportions([1] * 9, [0] * 5 + [1] * 4) == pytest.approx(2 / 2**5)
    assert stats.paired_proportions([1, 0], [1, 0]) == 1


@pytest.mark.parametrize(("wins", "losses"), [(61, 2), (1, 7), (0, 0), (200, 0), (0, 3)])
def test_the_ends_of_a_paired_interval_are_where_a_plain_score_test_rejects(wins, losses):
    """The likeliest cell shares at each end are found by search, not by Tango's formula."""
    counts = [wins, losses, 200 - wins - losses]
    outcomes = np.repeat([1, -1, 0], counts)
    gap, *ends = stats.paired_difference(outcomes == 1, outcomes == -1)
    assert gap == (wins - losses) / 200 and ends[0] < ends[1]
    for end in (end for end in ends if abs(end) < 1):
        lost = np.linspace(max(-end, 0), (1 - end) / 2, 200_001)
        shares = np.column_stack([lost + end, lost, 1 - 2 * lost - end]).clip(0)
        likeliest = lost[xlogy(counts, shares).sum(axis=1).argmax()]
        error = np.sqrt((2 * likeliest + end - end**2) / 200)
        assert abs(gap - end) / error == pytest.approx(1.96, abs=0.002)


def test_students_interval_by_hand():
    # The standard error is 1 / sqrt(3), and t(2) at 97.5% is 4.3027.
    margin = 4.3027 / 3**0.5
    expected = 2, 2 - margin, 2 + margin
    assert stats.student_mean([1, 2, np.nan, 3]) == pytest.approx(expected, abs=1e-3)
