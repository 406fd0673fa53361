"""PCA of a window's hidden states, and how closely a span's tokens agree (Eq. 1 and 2)."""

import numpy as np
import torch


def principal_components(hidden: torch.Tensor, variance: float = 0.95) -> np.ndarray:
    """Project tokens x width on the fewest components that keep `variance` of the variance.

    A window has fewer tokens than dimensions, so the eigenvectors of the tokens' Gram matrix
    give scikit-learn's projection, up to signs, for a fraction of the work.
    """
    centred = hidden - hidden.mean(dim=0)
    values, vectors = torch.linalg.eigh(centred @ centred.T)
    values, vectors = values.flip(0).clamp(min=0), vectors.flip(1)
    share = values.double().cumsum(0) / values.double().sum()
    kept = int((share <= variance).sum()) + 1
    return (vectors[:, :kept] * values[:kept].sqrt()).numpy()


def agreement(vectors: np.ndarray) -> tuple[float, float]:
    """Return the mean and standard deviation of the pairwise cosines; NaN without a pair."""
    if len(vectors) < 2:
        return np.nan, np.nan
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = (unit @ unit.T)[np.triu_indices(len(unit), k=1)]
    return float(cosines.mean()), float(cosines.std())
