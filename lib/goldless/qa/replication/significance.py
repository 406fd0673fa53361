"""The paper's Table 1: is the mean cosine higher for right answers than for wrong ones?

A `Test` takes one layer's rows of `protocols.by_layer`, and a level alpha. It returns its `p`, and
most also a `difference` with its 1 - alpha interval from `low` to `high`. `run_tests` makes one
test on many groups of rows.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy.stats import norm, ttest_ind

from goldless.qa.replication.protocols import AS_PUBLISHED, LABEL_FREE
from goldless.stats import bonferroni, bootstrap_weights, compare_means

Test = Callable[[pd.DataFrame, float], dict[str, float]]
LENGTH_BANDS = [1, 2, 3, 4, 5, 6, 8, 11, 15, 20, 30, 60, np.inf]  # tokens, upper ends included


def t_test(rows: pd.DataFrame, alpha: float) -> dict[str, float]:
    """Student's t-test of the right answers' mean cosine less the wrong ones', with Cohen's `d`.

    With means m, counts n and the pooled standard deviation s:

        d = (m_right - m_wrong) / s
        t = d / sqrt(1 / n_right + 1 / n_wrong)
    """
    return compare_means(*_right_and_wrong(rows), alpha)


def balanced_t_test(rows: pd.DataFrame, alpha: float, seed: int = 0) -> dict[str, float]:
    """The first author's procedure: the mean p-value of five tests on equal-sized subsamples."""
    groups = _right_and_wrong(rows)
    rng = np.random.default_rng(seed)
    size = min(map(len, groups))
    if size < 2:
        return {"p": np.nan}
    draws = [[rng.choice(group, size, replace=False) for group in groups] for _ in range(5)]
    return {"p": float(np.mean([ttest_ind(*draw).pvalue for draw in draws]))}


def length_controlled(rows: pd.DataFrame, alpha: float) -> dict[str, float]:
    """The difference between right and wrong answers whose spans are about equally long.

    It is b in the least-squares fit of

        mean cosine = a_band + b * right

    which has an intercept for each of the `LENGTH_BANDS`. Errors are clustered by context, since
    questions on one passage are not independent. All results are NaN if b cannot be estimated.
    """
    data = rows.assign(band=pd.cut(rows["tokens"], LENGTH_BANDS, labels=False))
    some_band_has_both = data.groupby("band")["exact"].nunique().eq(2).any()
    residual_freedom = len(data) - data["band"].nunique() - 1
    if not some_band_has_both or residual_freedom < 1 or data["context"].nunique() < 2:
        return dict.fromkeys(["difference", "low", "high", "p"], np.nan)
    clusters = {"groups": pd.factorize(data["context"])[0]}
    model = smf.ols("cosine ~ exact + C(band)", data)
    fit = model.fit(cov_type="cluster", cov_kwds=clusters, use_t=True)
    term = "exact[T.True]"
    low, high = fit.conf_int(alpha).loc[term]
    return {"difference": fit.params[term], "low": low, "high": high, "p": fit.pvalues[term]}


def between_spans(rows: pd.DataFrame, alpha: float, seed: int = 0) -> dict[str, float]:
    """Test whether the gold span separates right from wrong answers more than the predicted one.

    A span's gap is the right answers' mean cosine less the wrong ones'. The result has the gaps
    `gold` and `predicted`, and their `difference` with a normal interval. `rows` holds both
    protocols, and the bootstrap resamples their contexts together, so the comparison is paired.
    """
    resamples = bootstrap_weights(list(rows["context"]), 400, seed)
    weights = np.vstack([np.ones(len(rows)), resamples])
    gold_gaps = _gaps(rows, AS_PUBLISHED.name, weights)
    predicted_gaps = _gaps(rows, LABEL_FREE.name, weights)
    difference, *resampled_differences = gold_gaps - predicted_gaps
    error = pd.Series(resampled_differences).std()
    half_width = norm.isf(alpha / 2) * error
    return {
        "gold": gold_gaps[0],
        "predicted": predicted_gaps[0],
        "difference": difference,
        "low": difference - half_width,
        "high": difference + half_width,
        "p": 2 * norm.sf(abs(difference) / error) if error else 1.0,
    }


def _gaps(rows: pd.DataFrame, protocol: str, weights: np.ndarray) -> np.ndarray:
    """Return one protocol's gap under each weighting. `weights` is weightings x rows."""
    in_protocol = rows["protocol"].eq(protocol).to_numpy()
    is_right = rows["exact"].to_numpy()
    in_group = np.column_stack([in_protocol & is_right, in_protocol & ~is_right]).astype(float)
    with np.errstate(invalid="ignore"):
        means = weights @ (in_group * rows[["cosine"]].to_numpy()) / (weights @ in_group)
    return means[:, 0] - means[:, 1]


def _right_and_wrong(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The cosines of the right answers, and those of the wrong ones."""
    cosines, is_right = rows["cosine"].to_numpy(), rows["exact"].to_numpy()
    return cosines[is_right], cosines[~is_right]


def run_tests(
    cosines: pd.DataFrame, test: Test, per: list[str], family: list[str], alpha: float = 0.05
) -> pd.DataFrame:
    """Make the `test` in each group of the columns `per` and `family`, and return a row for each.

    The tests that share their values of `per` are one family for Bonferroni's correction. The
    intervals are corrected too, so one excludes zero exactly when its test is significant.

    A row has those columns, the counts of `right` and `wrong` answers, the test's results,
    `p_bonferroni` and `significant`.
    """
    tables = []
    for family_key, family_rows in cosines.groupby(per, sort=False):
        groups = family_rows.groupby(family)
        table = pd.DataFrame(
            {
                **dict(zip(per + family, family_key + group_key, strict=True)),
                "right": rows["exact"].sum(),
                "wrong": (~rows["exact"]).sum(),
                **test(rows, alpha / groups.ngroups),
            }
            for group_key, rows in groups
        )
        tables.append(table.assign(p_bonferroni=bonferroni(table["p"])))
    tests = pd.concat(tables, ignore_index=True)
    return tests.assign(significant=tests["p_bonferroni"] < alpha)
