"""Score the classifiers' predictions: macro F1 and accuracy, their spread, and paired tests."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import roc_auc_score

from goldless.stats import bonferroni, bootstrap_weights

RUN = ["setting", "protocol"]


def with_labels(predictions: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    """Join predictions to the truth. `trusted` is the classifier's verdict, at 0.5."""
    keys = ["setting", "split", "id", *(["protocol"] if "protocol" in measures else [])]
    truth = measures[[*keys, "role", "domain", "context", "exact"]]
    joined = predictions.merge(truth, on=keys, validate="many_to_one")
    return joined.assign(trusted=joined["probability"] > 0.5)


def macro_f1(truth: np.ndarray, verdicts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return weightings x seeds, from rows, rows x seeds and weightings x rows.

    As in scikit-learn, a class that neither occurs nor is predicted is left out of the mean.
    """
    errors, scores = weights @ (verdicts != truth[:, None]), []
    for label in (True, False):
        hits = 2 * (weights @ ((verdicts == label) & (truth[:, None] == label)))
        with np.errstate(invalid="ignore"):
            scores.append(hits / (hits + errors))
    return np.nanmean(scores, axis=0)


class _Panel:
    """All methods' predictions on the same questions, resampled alike so that they pair up."""

    def __init__(self, rows: pd.DataFrame, seed: int) -> None:
        shown = [column for column in ("trusted", "probability") if column in rows]
        self.wide = rows.pivot(index="id", columns=["method", "seed"], values=shown).astype(float)
        self.wide = self.wide.sort_index(axis=1)
        questions = rows.drop_duplicates("id").set_index("id").loc[self.wide.index]
        self.truth = questions["exact"].to_numpy()
        resamples = bootstrap_weights(list(questions["context"]), seed=seed)
        self.weights = np.vstack([np.ones(len(self.truth)), resamples])

    def verdicts(self, method: str) -> np.ndarray:
        return self.wide["trusted", method].dropna(axis=1).to_numpy(bool)

    def scores(self, method: str, score: str) -> np.ndarray:
        """A column per seed. The first row is the test set's score, and the others resamples'."""
        if score == "macro_f1":
            return macro_f1(self.truth, self.verdicts(method), self.weights)
        if score == "accuracy":
            return _means(self.verdicts(method) == self.truth[:, None], self.weights)
        return self._areas(self.wide["probability", method].dropna(axis=1).to_numpy())

    def _areas(self, probability: np.ndarray) -> np.ndarray:
        """AUROC is a mean over either class, of the share of the other that a row is in order
        with. Resampling those two means, as in DeLong's test, saves sorting each resample.
        """
        ranks, sides = stats.rankdata(probability, axis=0), []
        if self.truth.all() or not self.truth.any():
            return np.full((len(self.weights), probability.shape[1]), np.nan)
        for own in (self.truth, ~self.truth):
            above = (ranks[own] - stats.rankdata(probability[own], axis=0)) / (~own).sum()
            sides.append(_means(above, self.weights[:, own]))
        right, wrong = sides[0], 1 - sides[1]
        return right + wrong - right[0]


def _means(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return weights @ values / weights.sum(axis=1, keepdims=True)


def _panels(
    judged: pd.DataFrame, per: Sequence[str], seed: int
) -> Iterator[tuple[dict[str, str], pd.DataFrame, _Panel]]:
    for key, rows in judged[judged["split"] == "test"].groupby(list(per), sort=False):
        yield dict(zip(per, key, strict=True)), rows, _Panel(rows, seed)


def _estimate(scores: np.ndarray) -> tuple[float, float, float]:
    """The mean over seeds of `_Panel.scores`, its standard error, and the degrees of freedom."""
    by_contexts = pd.Series(scores[1:].mean(axis=1)).std()
    by_seed = pd.Series(scores[0]).std()
    return scores[0].mean(), *with_seeds(by_contexts, by_seed, scores.shape[1])


def with_seeds(error: float, deviation: float, seeds: int) -> tuple[float, float]:
    """Add the luck of training to a standard error from the choice of test contexts.

    The seeds are few, so the degrees of freedom, returned too, are Satterthwaite's.
    """
    by_seed = deviation / np.sqrt(seeds) if deviation > 1e-12 else 0
    both = float(np.hypot(error, by_seed))
    return both, (seeds - 1) * (both / by_seed) ** 4 if by_seed else np.inf


def macro_f1_table(
    judged: pd.DataFrame, per: list[str], alpha: float = 0.05, seed: int = 0
) -> pd.DataFrame:
    """Macro F1 and accuracy: the mean over seeds, their deviation, and an interval for the mean.

    The intervals count both the choice of test contexts and the seed. `low`, `high` and the
    standard `error` are macro F1's.
    """
    table = []
    for key, rows, panel in _panels(judged, per, seed):
        for method in rows["method"].unique():
            row: dict[str, object] = {**key, "method": method, "questions": len(panel.truth)}
            for score, prefix in [("macro_f1", ""), ("accuracy", "accuracy_")]:
                scores = panel.scores(method, score)
                mean, error, freedom = _estimate(scores)
                reach = stats.t.isf(alpha / 2, freedom) * error
                row |= {"seeds": scores.shape[1], score: mean}
                row |= {f"{score}_sd": pd.Series(scores[0]).std(), f"{prefix}error": error}
                row |= {f"{prefix}low": max(mean - reach, 0), f"{prefix}high": min(mean + reach, 1)}
            table.append(row)
    return pd.DataFrame(table)


def paired_tests(
    judged: pd.DataFrame,
    pairs: list[tuple[str, str]],
    alpha: float = 0.05,
    seed: int = 0,
    score: str = "macro_f1",
    per: Sequence[str] = tuple(RUN),
) -> pd.DataFrame:
    """Test first minus second in "macro_f1" or "auroc", with Bonferroni's correction over `pairs`.

    The standard error has two parts: the choice of test contexts, from a paired bootstrap, and
    the training seed, from the differences seed by seed. `p_seeds` is the paired t-test over
    seeds alone, which takes the test questions as fixed.
    """
    tables = []
    for key, _, panel in _panels(judged, per, seed):
        scores, table = {name: panel.scores(name, score) for name in np.unique(pairs)}, []
        for first, second in pairs:
            gaps = scores[first] - scores[second]
            gap, error, freedom = _estimate(gaps)
            reach, varies = stats.t.isf(alpha / len(pairs) / 2, freedom) * error, freedom < np.inf
            table.append(
                key
                | {"first": first, "second": second, "difference": gap}
                | {"low": max(gap - reach, -1), "high": min(gap + reach, 1)}
                | {"p": 2 * stats.t.sf(abs(gap) / error, freedom) if error else 1.0}
                | {"p_seeds": stats.ttest_1samp(gaps[0], 0).pvalue if varies else np.nan}
            )
        frame = pd.DataFrame(table)
        tables.append(frame.assign(p_bonferroni=bonferroni(frame["p"])))
    result = pd.concat(tables, ignore_index=True)
    return result.assign(significant=result["p_bonferroni"] < alpha)


def auroc(judged: pd.DataFrame) -> pd.DataFrame:
    """The mean over seeds of the chance that a right answer is rated above a wrong one."""

    def area(rows: pd.DataFrame) -> float:
        both = rows["exact"].nunique() == 2
        return roc_auc_score(rows["exact"], rows["probability"]) if both else np.nan

    tested, keys = judged[judged["split"] == "test"], [*RUN, "method"]
    areas = tested.groupby([*keys, "seed"])[["exact", "probability"]].apply(area)
    return areas.groupby(keys).mean().rename("auroc").reset_index()


def per_batch_f1(judged: pd.DataFrame, batch_size: int = 8) -> pd.DataFrame:
    """Macro F1 averaged over small batches, as the first author's code reports it."""
    table = []
    for key, rows, panel in _panels(judged, RUN, seed=0):
        batch = np.random.default_rng(0).permutation(len(panel.truth)) // batch_size
        batches = (batch == np.unique(batch)[:, None]) * 1.0
        table += [
            key
            | {
                "method": method,
                "per_batch_f1": macro_f1(panel.truth, panel.verdicts(method), batches).mean(),
            }
            for method in rows["method"].unique()
        ]
    return pd.DataFrame(table)


def disagreements(judged: pd.DataFrame, baseline: str, combined: str) -> pd.DataFrame:
    """Table 4's cases: where two methods' verdicts differ, by their mean probability over seeds.

    `kind` is "rescued" where adding the cosines mends the verdict, and "misled" where it spoils it.
    """
    keys = [*RUN, "split", "id", "exact"]
    rows = judged[judged["method"].isin([baseline, combined])]
    votes = (rows.groupby([*keys, "method"])["probability"].mean() > 0.5).unstack().reset_index()
    votes = votes[votes[baseline] != votes[combined]]
    kind = np.where(votes[combined] == votes["exact"], "rescued", "misled")
    return votes[keys].assign(kind=kind).rename_axis(columns=None).reset_index(drop=True)
