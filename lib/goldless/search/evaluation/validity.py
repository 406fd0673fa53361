"""Do generated queries rank systems as real ones do? Kendall's tau, and regret."""

from typing import Any

import numpy as np
import pandas as pd

from goldless.search.evaluation.leaderboard import resampled


def tau(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Kendall's tau-b along the last axis, for many resamples at once. All tied gives 0."""
    a, b = (np.sign((x[..., :, None] - x[..., None, :]).round(12)) for x in (first, second))
    pairs = np.sqrt(abs(a).sum(axis=(-2, -1)) * abs(b).sum(axis=(-2, -1)))
    return (a * b).sum(axis=(-2, -1)) / np.maximum(pairs, 1)


def regret(generated: np.ndarray, real: np.ndarray) -> np.ndarray:
    """The real score lost by taking the generated queries' winner; the mean, if several tie."""
    winners = generated >= generated.max(axis=-1, keepdims=True) - 1e-12
    return real.max(axis=-1) - (real * winners).sum(axis=-1) / winners.sum(axis=-1)


def against_real(
    generated: pd.DataFrame, real: pd.DataFrame, alpha: float = 0.05, seed: int = 0
) -> dict[str, Any]:
    """Compare two tables of scores. The intervals resample the queries of both."""
    means = generated.mean().to_numpy(), real.mean().to_numpy()
    draws = resampled(generated, seed), resampled(real, seed + 1)
    row: dict[str, Any] = {"queries": len(generated), "picks": generated.mean().idxmax()}
    for name, measure in [("tau", tau), ("regret", regret)]:
        low, high = np.quantile(measure(*draws), [alpha / 2, 1 - alpha / 2])
        row |= {name: float(measure(*means)), f"{name}_low": low, f"{name}_high": high}
    return row


def regret_of_always(
    system: str, real: pd.DataFrame, alpha: float = 0.05, seed: int = 0
) -> dict[str, float]:
    """The regret of taking this system without looking at any generated query."""
    picks = (real.columns == system).astype(float)
    low, high = np.quantile(regret(picks, resampled(real, seed + 1)), [alpha / 2, 1 - alpha / 2])
    mean = float(regret(picks, real.mean().to_numpy()))
    return {"regret": mean, "regret_low": low, "regret_high": high}


def ceiling(real: pd.DataFrame, seed: int = 0) -> dict[str, float]:
    """How well a fresh draw of as many real queries would agree with these, on average."""
    draws, means = resampled(real, seed), real.mean().to_numpy()
    return {"tau": tau(draws, means).mean(), "regret": regret(draws, means).mean()}


def mean_tau(
    pairs: list[tuple[pd.DataFrame, pd.DataFrame]], alpha: float = 0.05, seed: int = 0
) -> dict[str, float]:
    """Average tau over collections, each a pair of generated and real scores."""
    draws = np.mean([tau(resampled(g, seed), resampled(r, seed + 1)) for g, r in pairs], axis=0)
    low, high = np.quantile(draws, [alpha / 2, 1 - alpha / 2])
    mean = np.mean([tau(g.mean().to_numpy(), r.mean().to_numpy()) for g, r in pairs])
    return {"tau": float(mean), "low": low, "high": high}
