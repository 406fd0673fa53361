"""Move confidences to a given mean, as release 0.1 did."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit


def shifted(p: np.ndarray, mean: float) -> np.ndarray:
    """Add one amount to every log-odds: the order stays, and the mean becomes `mean`."""
    log_odds = logit(np.clip(p, 1e-6, 1 - 1e-6))
    target = min(max(mean, 0.005), 0.995)
    shift = brentq(lambda amount: expit(log_odds + amount).mean() - target, -40, 40)
    return expit(log_odds + shift)
