"""PCA of a window's hidden states, and how closely a span's tokens agree (Eq. 1 and 2)."""

import numpy as np
import torch


def principal_components(hidden: torch.Tensor, variance: float = 0.95) -> np.ndarray:
    """Project tokens x width on the fewest components that keep `variance` of the variance."""
    projected, kept = _components(hidden, variance)
    return projected[:, kept].cpu().numpy()


def span_agreement(
    layers: torch.Tensor, spans: list[np.ndarray], variance: float
) -> list[list[tuple[float, float]]]:
    """For each span of token positions and each layer, the `agreement` of its projected tokens.

    The layers are projected together, on their device, and only if some span has a pair.
    """
    if max(map(len, spans)) < 2:
        return [[(np.nan, np.nan)] * len(layers) for _ in spans]
    projected, kept = _components(layers, variance)
    chosen = [(projected[:, span] * kept[:, None]).cpu().numpy() for span in spans]
    return [[agreement(layer) for layer in span] for span in chosen]


def _components(hidden: torch.Tensor, variance: float) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the projection on every component, and which of them are kept.

    A window has fewer tokens than dimensions, so the eigenvectors of the tokens' Gram matrix
    give scikit-learn's projection, up to signs, for a fraction of the work.
    """
    centred = hidden - hidden.mean(dim=-2, keepdim=True)
    values, vectors = torch.linalg.eigh(centred @ centred.mT)
    values, vectors = values.flip(-1).clamp(min=0), vectors.flip(-1)
    share = values.double().cumsum(-1) / values.double().sum(-1, keepdim=True)
    count = (share <= variance).sum(-1, keepdim=True) + 1
    kept = torch.arange(share.shape[-1], device=share.device) < count
    return vectors * values.sqrt().unsqueeze(-2), kept


def agreement(vectors: np.ndarray) -> tuple[float, float]:
    """Return the mean and standard deviation of the pairwise cosines; NaN without a pair."""
    if len(vectors) < 2:
        return np.nan, np.nan
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = (unit @ unit.T)[np.triu_indices(len(unit), k=1)]
    return float(cosines.mean()), float(cosines.std())
