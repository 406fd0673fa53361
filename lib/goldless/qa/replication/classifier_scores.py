"""Score the classifiers' predictions: macro F1 and accuracy, their spread, and paired tests.

Most functions take `judged`, the table that `with_labels` returns, and score its test split.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import roc_auc_score

from goldless.stats import bonferroni, bootstrap_weights

SETTING_AND_PROTOCOL = ["setting", "protocol"]  # the methods are compared within each of these


def with_labels(predictions: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    """Join the rows of `classifier.predict` to what `measures` says about their questions.

    That adds `role`, `domain`, `context`, and `exact`, which is whether the answer is right. It
    also adds `trusted`, the classifier's verdict: whether its probability is above 0.5.
    """
    keys = ["setting", "split", "id"]
    if "protocol" in measures:
        keys.append("protocol")
    truth = measures[[*keys, "role", "domain", "context", "exact"]]
    joined = predictions.merge(truth, on=keys, validate="many_to_one")
    return joined.assign(trusted=joined["probability"] > 0.5)


def macro_f1(truth: np.ndarray, verdicts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the mean of the two classes' F1, for many weightings and seeds at once.

        F1 of a class = 2 * hits / (2 * hits + errors of either kind)

    `truth` has a truth value per row, and `verdicts` is rows x seeds. `weights` is weightings x
    rows, and says how often each row counts. The result is weightings x seeds. As in scikit-learn,
    a class that neither occurs nor is predicted is left out of the mean.
    """
    errors = weights @ (verdicts != truth[:, None])
    class_scores = []
    for label in (True, False):
        hits = weights @ ((verdicts == label) & (truth[:, None] == label))
        with np.errstate(invalid="ignore"):
            class_scores.append(2 * hits / (2 * hits + errors))
    return np.nanmean(class_scores, axis=0)


class _PairedBootstrap:
    """All methods' predictions on the same questions, with one set of resamples for them all."""

    def __init__(self, rows: pd.DataFrame, seed: int) -> None:
        values = [column for column in ("trusted", "probability") if column in rows]
        by_question = rows.pivot(index="id", columns=["method", "seed"], values=values)
        self.predictions = by_question.astype(float).sort_index(axis=1)
        questions = rows.drop_duplicates("id").set_index("id").loc[self.predictions.index]
        self.truth = questions["exact"].to_numpy()
        resamples = bootstrap_weights(list(questions["context"]), seed=seed)
        self.weights = np.vstack([np.ones(len(self.truth)), resamples])

    def verdicts(self, method: str) -> np.ndarray:
        """Questions x seeds, for the seeds that this method has."""
        return self.predictions["trusted", method].dropna(axis=1).to_numpy(bool)

    def scores(self, method: str, score: str) -> np.ndarray:
        """Return (1 + resamples) x seeds. The first row is the score of the test set itself."""
        if score == "macro_f1":
            return macro_f1(self.truth, self.verdicts(method), self.weights)
        if score == "accuracy":
            return _weighted_means(self.verdicts(method) == self.truth[:, None], self.weights)
        return self._auroc(self.predictions["probability", method].dropna(axis=1).to_numpy())

    def _auroc(self, probability: np.ndarray) -> np.ndarray:
        """AUROC of questions x seeds, to first order in each resample, as in DeLong's test.

        A row's placement is the share of the other class that it is rated above. AUROC is the mean
        placement of the right answers, and also 1 less that of the wrong ones. A resample moves it
        by the sum of what it moves those two, so no resample has to be sorted.
        """
        if self.truth.all() or not self.truth.any():
            return np.full((len(self.weights), probability.shape[1]), np.nan)
        ranks = stats.rankdata(probability, axis=0)

        def mean_placement(in_class: np.ndarray) -> np.ndarray:
            others_below = ranks[in_class] - stats.rankdata(probability[in_class], axis=0)
            return _weighted_means(others_below / (~in_class).sum(), self.weights[:, in_class])

        from_right = mean_placement(self.truth)
        from_wrong = 1 - mean_placement(~self.truth)
        observed = from_right[0]
        return from_right + from_wrong - observed


def _weighted_means(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return weightings x seeds, from `values` of rows x seeds and weightings x rows."""
    with np.errstate(invalid="ignore"):
        return weights @ values / weights.sum(axis=1, keepdims=True)


def _test_groups(
    judged: pd.DataFrame, per: Sequence[str], seed: int
) -> Iterator[tuple[dict[str, str], pd.DataFrame, _PairedBootstrap]]:
    """Group the test split by the columns `per`. Yield each group's key, rows and bootstrap."""
    for key, rows in judged[judged["split"] == "test"].groupby(list(per), sort=False):
        yield dict(zip(per, key, strict=True)), rows, _PairedBootstrap(rows, seed)


def _mean_over_seeds(scores: np.ndarray) -> tuple[float, float, float]:
    """Return the mean of `_PairedBootstrap.scores`, its standard error and degrees of freedom."""
    observed, resampled = scores[0], scores[1:]
    context_error = pd.Series(resampled.mean(axis=1)).std()
    error, freedom = add_seed_error(context_error, pd.Series(observed).std(), len(observed))
    return observed.mean(), error, freedom


def add_seed_error(error: float, deviation: float, seeds: int) -> tuple[float, float]:
    """Add the luck of training to the standard `error` from the choice of test contexts.

    `deviation` is the standard deviation of the score over so many `seeds`. Return the total
    standard error, and its degrees of freedom by Satterthwaite's formula, since the seeds are few:

        seed error = deviation / sqrt(seeds)
        total = sqrt(error^2 + seed error^2)
        degrees of freedom = (seeds - 1) * (total / seed error)^4

    If the seeds agree, or there is only one, the degrees of freedom are infinite.
    """
    seed_error = deviation / np.sqrt(seeds) if deviation > 1e-12 else 0
    total = float(np.hypot(error, seed_error))
    freedom = (seeds - 1) * (total / seed_error) ** 4 if seed_error else np.inf
    return total, freedom


def macro_f1_table(
    judged: pd.DataFrame, per: list[str], alpha: float = 0.05, seed: int = 0
) -> pd.DataFrame:
    """Score each method in each group of the columns `per`, with Student's 1 - `alpha` intervals.

    Beside those columns, `method`, and the counts of `questions` and `seeds`, a row has:

        the mean over seeds   their deviation   standard error   interval
        macro_f1              macro_f1_sd       error            low, high
        accuracy              accuracy_sd       accuracy_error   accuracy_low, accuracy_high

    The standard error counts both the choice of test contexts and the seed: see `add_seed_error`.
    """
    table = []
    for key, rows, bootstrap in _test_groups(judged, per, seed):
        for method in rows["method"].unique():
            row: dict[str, object] = {**key, "method": method, "questions": len(bootstrap.truth)}
            for score, prefix in [("macro_f1", ""), ("accuracy", "accuracy_")]:
                scores = bootstrap.scores(method, score)
                mean, error, freedom = _mean_over_seeds(scores)
                half_width = stats.t.isf(alpha / 2, freedom) * error
                row |= {
                    "seeds": scores.shape[1],
                    score: mean,
                    f"{score}_sd": pd.Series(scores[0]).std(),
                    f"{prefix}error": error,
                    f"{prefix}low": max(mean - half_width, 0),
                    f"{prefix}high": min(mean + half_width, 1),
                }
            table.append(row)
    return pd.DataFrame(table)


def paired_tests(
    judged: pd.DataFrame,
    pairs: list[tuple[str, str]],
    alpha: float = 0.05,
    seed: int = 0,
    score: str = "macro_f1",
    per: Sequence[str] = tuple(SETTING_AND_PROTOCOL),
) -> pd.DataFrame:
    """Test the difference in "macro_f1" or "auroc" within each of the `pairs` of methods.

    There is a row for each pair in each group of the columns `per`. It has the methods `first`
    and `second`, the `difference` of first less second, its interval `low` to `high`, and `p`.
    The interval, `p_bonferroni` and `significant` have Bonferroni's correction over `pairs`.

    The standard error has two parts: the choice of test contexts, from a paired bootstrap, and
    the training seed, from the differences seed by seed. `p_seeds` is the paired t-test over
    seeds alone, which takes the test questions as fixed.
    """
    tables = []
    for key, _, bootstrap in _test_groups(judged, per, seed):
        scores = {method: bootstrap.scores(method, score) for method in np.unique(pairs)}
        rows = []
        for first, second in pairs:
            differences = scores[first] - scores[second]
            difference, error, freedom = _mean_over_seeds(differences)
            half_width = stats.t.isf(alpha / len(pairs) / 2, freedom) * error
            p_seeds = np.nan
            if freedom < np.inf:  # the seeds differ
                p_seeds = stats.ttest_1samp(differences[0], 0).pvalue
            rows.append(
                {
                    **key,
                    "first": first,
                    "second": second,
                    "difference": difference,
                    "low": max(difference - half_width, -1),
                    "high": min(difference + half_width, 1),
                    "p": 2 * stats.t.sf(abs(difference) / error, freedom) if error else 1.0,
                    "p_seeds": p_seeds,
                }
            )
        table = pd.DataFrame(rows)
        tables.append(table.assign(p_bonferroni=bonferroni(table["p"])))
    tests = pd.concat(tables, ignore_index=True)
    return tests.assign(significant=tests["p_bonferroni"] < alpha)


def between_protocols(
    judged: pd.DataFrame, first: str, second: str, alpha: float = 0.05, seed: int = 0
) -> pd.DataFrame:
    """Each method's macro F1 under the protocol `first`, less that under `second`.

    Both must hold the same questions, which then meet the same resamples. A row has `setting`,
    `method`, and the `difference` between `low` and `high`.
    """
    rows = []
    for key, answers in judged[judged["split"] == "test"].groupby(
        ["setting", "method"], sort=False
    ):
        scores = [
            _PairedBootstrap(answers[answers["protocol"] == name], seed).scores(key[1], "macro_f1")
            for name in (first, second)
        ]
        difference, error, freedom = _mean_over_seeds(scores[0] - scores[1])
        half_width = stats.t.isf(alpha / 2, freedom) * error
        rows.append((*key, difference, difference - half_width, difference + half_width))
    return pd.DataFrame(rows, columns=["setting", "method", "difference", "low", "high"])


def auroc_by_method(judged: pd.DataFrame) -> pd.DataFrame:
    """Return the `auroc` of each `setting`, `protocol` and `method`, as a mean over seeds.

    AUROC is the chance that a right answer is rated above a wrong one.
    """

    def auroc_of_one_seed(rows: pd.DataFrame) -> float:
        has_both_classes = rows["exact"].nunique() == 2
        return roc_auc_score(rows["exact"], rows["probability"]) if has_both_classes else np.nan

    keys = [*SETTING_AND_PROTOCOL, "method"]
    by_seed = judged[judged["split"] == "test"].groupby([*keys, "seed"])
    scores = by_seed[["exact", "probability"]].apply(auroc_of_one_seed)
    return scores.groupby(keys).mean().rename("auroc").reset_index()


def per_batch_f1(judged: pd.DataFrame, batch_size: int = 8) -> pd.DataFrame:
    """Return the `per_batch_f1` of each `setting`, `protocol` and `method`.

    That is macro F1 averaged over small random batches, as the first author's code reports it.
    """
    table = []
    for key, rows, bootstrap in _test_groups(judged, SETTING_AND_PROTOCOL, seed=0):
        batch_of_row = np.random.default_rng(0).permutation(len(bootstrap.truth)) // batch_size
        in_batch = (batch_of_row == np.unique(batch_of_row)[:, None]).astype(float)
        for method in rows["method"].unique():
            scores = macro_f1(bootstrap.truth, bootstrap.verdicts(method), in_batch)
            table.append({**key, "method": method, "per_batch_f1": scores.mean()})
    return pd.DataFrame(table)


def disagreements(judged: pd.DataFrame, baseline: str, combined: str) -> pd.DataFrame:
    """Find cases like the paper's Table 4: the answers, of any split, on which two methods differ.

    A method's verdict is that of its mean probability over seeds. The columns are `setting`,
    `protocol`, `split`, `id`, `exact` and `kind`. That is "rescued" where `combined` has the true
    verdict, and "misled" where `baseline` has it.
    """
    keys = [*SETTING_AND_PROTOCOL, "split", "id", "exact"]
    rows = judged[judged["method"].isin([baseline, combined])]
    mean_probability = rows.groupby([*keys, "method"])["probability"].mean()
    verdicts = (mean_probability > 0.5).unstack().reset_index()
    differing = verdicts[verdicts[baseline] != verdicts[combined]]
    kind = np.where(differing[combined] == differing["exact"], "rescued", "misled")
    return differing[keys].assign(kind=kind).rename_axis(columns=None).reset_index(drop=True)
