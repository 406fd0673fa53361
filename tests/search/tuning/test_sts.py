import numpy as np
import pandas as pd
import pytest
from scipy.stats import bootstrap, spearmanr

from goldless.search.tuning import sts


def test_correlations_are_pandas():
    pairs = sts.load("sample:pairs").head(8)
    cosines = pd.DataFrame({"before": np.arange(8.0) % 3, "after": pairs["score"] ** 2})
    table = sts.correlations(cosines, pairs, "before")
    before = cosines["before"].corr(pairs["score"], "spearman")
    assert list(table["spearman"]) == pytest.approx([before, 1])
    assert list(table["change"]) == pytest.approx([0, 1 - before])


@pytest.mark.parametrize(("others", "z"), [(1, 1.960), (5, 2.576)])
def test_the_margin_is_scipys_paired_standard_error_times_bonferronis_z(others, z):
    rng = np.random.default_rng(1)
    scores = rng.random(150)
    before = scores + rng.normal(0, 0.3, 150)
    after = before + rng.normal(0, 0.1, 150)
    cosines = pd.DataFrame({"before": before} | {f"after {n}": after for n in range(others)})
    table = sts.correlations(cosines, pd.DataFrame({"score": scores, "data_set": "a"}), "before")

    def change(scores, before, after):
        return spearmanr(scores, after).statistic - spearmanr(scores, before).statistic

    expected = bootstrap(
        (scores, before, after), change, paired=True, n_resamples=1000, method="basic", rng=rng
    )
    row = table.iloc[-1]
    assert (row["high"] - row["low"]) / 2 == pytest.approx(z * expected.standard_error, rel=0.1)
