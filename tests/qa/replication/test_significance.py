import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from goldless.qa.replication.significance import (
    balanced_t_test,
    length_controlled,
    run_tests,
    t_test,
)


def simulate(effect, size=1500):
    """Short spans cohere more and are right more often. Being right itself adds `effect`."""
    rng = np.random.default_rng(0)
    tokens = rng.integers(2, 7, size)
    exact = rng.random(size) < 1.5 / tokens
    cosine = 1 / tokens + effect * exact + rng.normal(0, 0.05, size)
    rows = {"tokens": tokens, "exact": exact, "cosine": cosine, "context": np.arange(size) // 3}
    return pd.DataFrame(rows).assign(setting="s", layer=np.arange(size) % 6)


@pytest.mark.parametrize("effect", [0, 0.1])
def test_controlling_for_length_recovers_the_true_effect(effect):
    controlled = length_controlled(simulate(effect), 0.05)
    assert controlled["low"] < effect < controlled["high"] < t_test(simulate(effect), 0.05)["low"]


def test_p_values_are_scipys_times_the_size_of_the_family():
    rows = simulate(-0.07)
    table = run_tests(rows, t_test, ["setting"], ["layer"], alpha=0.3)
    for layer, part in rows.groupby("layer"):
        p = ttest_ind(part["cosine"][part["exact"]], part["cosine"][~part["exact"]]).pvalue
        assert table["p_bonferroni"][layer] == pytest.approx(min(6 * p, 1))
    assert list(table["significant"]) == list(table["low"] * table["high"] > 0)


@pytest.mark.parametrize("test", [t_test, balanced_t_test, length_controlled])
def test_a_group_without_right_answers_is_not_tested(test):
    table = run_tests(simulate(0).assign(exact=False), test, ["setting"], ["layer"])
    assert table["p"].isna().all() and not table["significant"].any()
