"""The curves of risk against coverage that notebook 06 drew in releases 0.1 and 0.2."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from goldless.qa.trust.method_scores import _data_then_resamples, _risk_curves, _with_interval


def risk_against_coverage(
    predictions: pd.DataFrame, methods: Sequence[str], seed: int = 0, alpha: float = 0.05
) -> pd.DataFrame:
    """The share wrong among the most trusted 5%, 10%, ... of one criterion's answers.

    A row has `data_set`, `method`, the share kept as `coverage`, and its `risk`. `low` and `high`
    are a percentile interval, from 200 resamples of whole contexts.
    """
    rows = []
    for name, answers in predictions.groupby("data_set", sort=False):
        correct = answers["correct"].to_numpy()
        weights = _data_then_resamples(answers, 200, seed)
        for method in methods:
            sorted_weights, risks = _risk_curves(correct, answers[method].to_numpy(float), weights)
            share_kept = sorted_weights.cumsum(axis=1) / sorted_weights.sum(axis=1, keepdims=True)
            for coverage in np.linspace(0.05, 1, 20):
                last_kept = (share_kept >= coverage - 1e-9).argmax(axis=1)
                risk = risks[np.arange(len(risks)), last_kept]
                rows.append((str(name), method, coverage, *_with_interval(risk, alpha)))
    return pd.DataFrame(rows, columns=["data_set", "method", "coverage", "risk", "low", "high"])
