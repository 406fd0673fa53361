"""Table 1: is the mean cosine higher for right answers than for wrong ones?"""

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
    return compare_means(*_right_and_wrong(rows), alpha)


def balanced_t_test(rows: pd.DataFrame, alpha: float, seed: int = 0) -> dict[str, float]:
    """The first author's procedure: the mean p-value of five tests on equal-sized subsamples."""
    groups, rng = _right_and_wrong(rows), np.random.default_rng(seed)
    size = min(map(len, groups))
    if size < 2:
        return {"p": np.nan}
    draws = [[rng.choice(group, size, replace=False) for group in groups] for _ in range(5)]
    return {"p": float(np.mean([ttest_ind(*draw).pvalue for draw in draws]))}


def length_controlled(rows: pd.DataFrame, alpha: float) -> dict[str, float]:
    """The difference between spans of the same length band, by least squares.

    Errors are clustered by context, since questions on one passage are not independent.
    """
    data = rows.assign(band=pd.cut(rows["tokens"], LENGTH_BANDS, labels=False))
    comparable = data.groupby("band")["exact"].nunique().eq(2).any()
    spare_rows = len(data) - data["band"].nunique() - 1
    if not comparable or spare_rows < 1 or data["context"].nunique() < 2:
        return dict.fromkeys(["difference", "low", "high", "p"], np.nan)
    clusters = {"groups": pd.factorize(data["context"])[0]}
    model = smf.ols("cosine ~ exact + C(band)", data)
    fit, term = model.fit(cov_type="cluster", cov_kwds=clusters, use_t=True), "exact[T.True]"
    low, high = fit.conf_int(alpha).loc[term]
    return {"difference": fit.params[term], "low": low, "high": high, "p": fit.pvalues[term]}


def between_spans(rows: pd.DataFrame, alpha: float, seed: int = 0) -> dict[str, float]:
    """The gap on the `gold` span, that on the `predicted` one, and the first less the second.

    `rows` hold both protocols. Resampling their contexts together keeps the comparison paired.
    """
    weights = np.vstack([np.ones(len(rows)), bootstrap_weights(list(rows["context"]), 400, seed)])
    gaps = []
    for protocol in (AS_PUBLISHED, LABEL_FREE):
        own, right = rows["protocol"].eq(protocol.name).to_numpy(), rows["exact"].to_numpy()
        sides = np.column_stack([own & right, own & ~right]) * 1.0
        with np.errstate(invalid="ignore"):
            means = weights @ (sides * rows[["cosine"]].to_numpy()) / (weights @ sides)
        gaps.append(means[:, 0] - means[:, 1])
    difference, *resampled = gaps[0] - gaps[1]
    error = pd.Series(resampled).std()
    reach = norm.isf(alpha / 2) * error
    found = {"gold": gaps[0][0], "predicted": gaps[1][0], "difference": difference}
    found |= {"low": difference - reach, "high": difference + reach}
    return found | {"p": 2 * norm.sf(abs(difference) / error) if error else 1.0}


def _right_and_wrong(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    cosine, right = rows["cosine"].to_numpy(), rows["exact"].to_numpy()
    return cosine[right], cosine[~right]


def run_tests(
    cosines: pd.DataFrame, test: Test, per: list[str], family: list[str], alpha: float = 0.05
) -> pd.DataFrame:
    """Make a test for each value of `per` and `family`, correcting over `family`.

    The intervals are corrected too: one excludes zero exactly when its test is significant.
    """
    results = []
    for outer, part in cosines.groupby(per, sort=False):
        groups = part.groupby(family)
        table = pd.DataFrame(
            dict(zip(per + family, outer + inner, strict=True))
            | {"right": rows["exact"].sum(), "wrong": (~rows["exact"]).sum()}
            | test(rows, alpha / groups.ngroups)
            for inner, rows in groups
        )
        results.append(table.assign(p_bonferroni=bonferroni(table["p"])))
    table = pd.concat(results, ignore_index=True)
    return table.assign(significant=table["p_bonferroni"] < alpha)
