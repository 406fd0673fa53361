"""Score confidence methods: ranking, verdicts, calibration, and risk against coverage."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from goldless.qa.replication.classifier_scores import macro_f1
from goldless.stats import bootstrap_weights, proportion

PER = ["data_set", "criterion"]


def auroc(correct: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row of `weights`: the chance that a right answer outscores a wrong one."""
    order = np.argsort(scores)
    firsts = np.unique(scores[order], return_index=True)[1]  # tied scores count half
    right, wrong = (
        np.add.reduceat((weights * kind)[:, order], firsts, axis=1) for kind in (correct, ~correct)
    )
    wins = (right * (wrong.cumsum(axis=1) - wrong / 2)).sum(axis=1)
    with np.errstate(invalid="ignore"):
        return wins / (right.sum(axis=1) * wrong.sum(axis=1))


def _risks(
    correct: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each answer's weight and the share wrong down to it, from the most trusted on."""
    order = np.argsort(-scores, kind="stable")
    own = weights[:, order]
    return own, (own * ~correct[order]).cumsum(axis=1) / np.maximum(own.cumsum(axis=1), 1)


def _measures(correct: np.ndarray, p: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    own, risk = _risks(correct, p, weights)
    return {
        "AUROC": auroc(correct, p, weights),
        "macro F1": macro_f1(correct, (p > 0.5)[:, None], weights)[:, 0],
        "Brier": weights @ (p - correct) ** 2 / weights.sum(axis=1),
        "mean risk": (own * risk).sum(axis=1) / own.sum(axis=1),
    }


def against_baseline(
    predictions: pd.DataFrame,
    methods: Sequence[str],
    baseline: str,
    alpha: float = 0.05,
    seed: int = 0,
) -> pd.DataFrame:
    """Return each measure's `value`, and its `gain` over `baseline`, with intervals.

    All methods meet the same resamples of whole contexts, so the gains are paired.
    """
    rows = []
    for key, own in predictions.groupby(PER, sort=False):
        correct, drawn = (
            own["correct"].to_numpy(),
            bootstrap_weights(list(own["context"]), 500, seed),
        )
        weights = np.vstack([np.ones(len(own)), drawn])
        found = {m: _measures(correct, own[m].to_numpy(float), weights) for m in methods}
        for method, measures in found.items():
            for measure, values in measures.items():
                gains = values - found[baseline][measure]
                rows.append(
                    (
                        *key,
                        len(own),
                        method,
                        measure,
                        *_with_interval(values, alpha),
                        *_with_interval(gains, alpha),
                    )
                )
    names = [
        "questions",
        "method",
        "measure",
        "value",
        "low",
        "high",
        "gain",
        "gain_low",
        "gain_high",
    ]
    return pd.DataFrame(rows, columns=[*PER, *names])


def _with_interval(values: np.ndarray, alpha: float) -> list[float]:
    return [values[0], *pd.Series(values[1:]).quantile([alpha / 2, 1 - alpha / 2])]


def _each(
    predictions: pd.DataFrame, methods: Sequence[str]
) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    for name, own in predictions.groupby("data_set", sort=False):
        for method in methods:
            yield {"data_set": str(name), "method": method}, own.assign(p=own[method].astype(float))


def reliability(predictions: pd.DataFrame, methods: Sequence[str], bins: int = 8) -> pd.DataFrame:
    """Per bin of equally many answers: the mean probability, and the share that is right."""
    return pd.DataFrame(
        key | {"p": part["p"].mean(), **proportion(part["correct"])}
        for key, own in _each(predictions, methods)
        for _, part in own.groupby((own["p"].rank(method="first") - 1) * bins // len(own))
    )


def risk_against_coverage(
    predictions: pd.DataFrame, methods: Sequence[str], seed: int = 0
) -> pd.DataFrame:
    """The share wrong among the most trusted 5%, 10%, ... of the answers, with a 95% band."""
    rows = []
    for key, own in _each(predictions, methods):
        weights = np.vstack([np.ones(len(own)), bootstrap_weights(list(own["context"]), 200, seed)])
        kept, risk = _risks(own["correct"].to_numpy(), own["p"].to_numpy(), weights)
        covered = kept.cumsum(axis=1) / kept.sum(axis=1, keepdims=True)
        for coverage in np.linspace(0.05, 1, 20):
            at = risk[np.arange(len(risk)), (covered >= coverage - 1e-9).argmax(axis=1)]
            rows.append((*key.values(), coverage, *_with_interval(at, 0.05)))
    return pd.DataFrame(rows, columns=["data_set", "method", "coverage", "risk", "low", "high"])
