"""Score the classifiers' predictions: macro F1 and accuracy, their spread, and paired tests."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import roc_auc_score

from goldless.stats import bonferroni, bootstrap_weights

RUN = ["setting", "protocol"]


def with_labels(predictions: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    """Join predictions to the truth. `trusted` is the classifier's verdict, at 0.5."""
    truth = measures[["setting", "split", "id", "role", "domain", "context", "exact"]]
    joined = predictions.merge(truth, on=["setting", "split", "id"], validate="many_to_one")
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
    """All methods' verdicts on the same questions, resampled alike so that they pair up."""

    def __init__(self, rows: pd.DataFrame, seed: int) -> None:
        self.verdicts = rows.pivot(index="id", columns=["method", "seed"], values="trusted")
        questions = rows.drop_duplicates("id").set_index("id").loc[self.verdicts.index]
        self.truth = questions["exact"].to_numpy()
        self.resamples = bootstrap_weights(list(questions["context"]), seed=seed)

    def f1(self, method: str, weights: np.ndarray) -> np.ndarray:
        return macro_f1(self.truth, self.verdicts[method].dropna(axis=1).to_numpy(bool), weights)

    def per_seed(self, method: str) -> pd.Series:
        return pd.Series(self.f1(method, np.ones((1, len(self.truth))))[0])

    def resampled(self, method: str) -> np.ndarray:
        return self.f1(method, self.resamples).mean(axis=1)


def _panels(
    judged: pd.DataFrame, per: list[str], seed: int
) -> Iterator[tuple[dict[str, str], pd.DataFrame, _Panel]]:
    for key, rows in judged[judged["split"] == "test"].groupby(per, sort=False):
        yield dict(zip(per, key, strict=True)), rows, _Panel(rows, seed)


def macro_f1_table(
    judged: pd.DataFrame, per: list[str], alpha: float = 0.05, seed: int = 0
) -> pd.DataFrame:
    """Mean and deviation over seeds, and macro F1's interval from resampling test contexts."""
    table = []
    for key, rows, panel in _panels(judged, per, seed):
        for method, own in rows.groupby("method", sort=False):
            f1 = panel.per_seed(method)
            accuracy = own["trusted"].eq(own["exact"]).groupby(own["seed"]).mean()
            low, high = np.quantile(panel.resampled(method), [alpha / 2, 1 - alpha / 2])
            table.append(
                key
                | {"method": method, "questions": len(panel.truth), "seeds": len(f1)}
                | {"macro_f1": f1.mean(), "macro_f1_sd": f1.std(), "low": low, "high": high}
                | {"accuracy": accuracy.mean(), "accuracy_sd": accuracy.std()}
            )
    return pd.DataFrame(table)


def paired_tests(
    judged: pd.DataFrame, pairs: list[tuple[str, str]], alpha: float = 0.05, seed: int = 0
) -> pd.DataFrame:
    """Test first minus second in macro F1, with Bonferroni's correction over `pairs`.

    The standard error has two parts: the choice of test contexts, from a paired bootstrap, and
    the training seed, from the differences seed by seed. The seeds are few, so the degrees of
    freedom are Satterthwaite's. `p_seeds` is the paired t-test over seeds alone, which takes the
    test questions as fixed.
    """
    tables = []
    for key, _, panel in _panels(judged, RUN, seed):
        table = []
        for first, second in pairs:
            gaps = panel.per_seed(first) - panel.per_seed(second)
            by_seed = np.nan_to_num(gaps.sem())
            error = np.hypot((panel.resampled(first) - panel.resampled(second)).std(), by_seed)
            t = stats.t((len(gaps) - 1) * (error / by_seed) ** 4 if by_seed else np.inf)
            gap, reach = gaps.mean(), t.isf(alpha / len(pairs) / 2) * error
            table.append(
                key
                | {"first": first, "second": second, "difference": gap}
                | {"low": gap - reach, "high": gap + reach}
                | {"p": 2 * t.sf(abs(gap) / error) if error else 1.0}
                | {"p_seeds": stats.ttest_1samp(gaps, 0).pvalue if by_seed else np.nan}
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
            key | {"method": method, "per_batch_f1": panel.f1(method, batches).mean()}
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
