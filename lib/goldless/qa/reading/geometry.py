"""The paper's measure of hidden states: PCA, then the mean cosine among a span's tokens.

These functions take plain tensors, and know nothing of the model that made them.
"""

import numpy as np
import torch


def principal_components(hidden: torch.Tensor, variance: float = 0.95) -> np.ndarray:
    """Project one layer's states on the fewest components that keep `variance` of the variance.

    This is the PCA of the paper's section 2.4. `hidden` is tokens x width, and the result is
    tokens x components.
    """
    projected, is_kept = _pca(hidden, variance)
    return projected[:, is_kept].cpu().numpy()


def cosine_mean_and_std(vectors: np.ndarray) -> tuple[float, float]:
    """Return the mean and the standard deviation of the cosines of all pairs of rows.

    `vectors` is T tokens x components. The mean is the paper's Eq. 1, and the cosine its Eq. 2:

        mean cosine = 2 / (T (T - 1)) * sum over j < k of cos(h_j, h_k)
        cos(u, v) = u . v / (|u| |v|)

    Fewer than two rows have no pair, so both results are NaN.
    """
    if len(vectors) < 2:
        return np.nan, np.nan
    unit_vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = (unit_vectors @ unit_vectors.T)[np.triu_indices(len(vectors), k=1)]
    return float(cosines.mean()), float(cosines.std())


def span_cosines(
    layers: torch.Tensor, spans: list[np.ndarray], variance: float
) -> list[list[tuple[float, float]]]:
    """Return `cosine_mean_and_std` after PCA, for each span and within that for each layer.

    `layers` is layers x tokens x width, for one window. A span is an array of token positions.
    The layers are projected together, on their device, and only if some span has two tokens.
    """
    if max(map(len, spans)) < 2:
        return [[(np.nan, np.nan)] * len(layers) for _ in spans]
    projected, is_kept = _pca(layers, variance)
    results = []
    for span in spans:
        # Layers keep different numbers of components. Zeroing the others changes no cosine.
        span_states = (projected[:, span] * is_kept[:, None]).cpu().numpy()
        results.append([cosine_mean_and_std(layer) for layer in span_states])
    return results


def _pca(hidden: torch.Tensor, variance: float) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the projection on every component, and a mask of the components to keep.

    `hidden` is [layers x] tokens x width. The projection is [layers x] tokens x components, and
    the mask [layers x] components.

    A window has fewer tokens than dimensions, so the eigenvectors of the tokens' Gram matrix
    give scikit-learn's projection, up to signs, for a fraction of the work.
    """
    centred = hidden - hidden.mean(dim=-2, keepdim=True)
    eigenvalues, eigenvectors = torch.linalg.eigh(centred @ centred.mT)
    eigenvalues = eigenvalues.flip(-1).clamp(min=0)  # largest first
    eigenvectors = eigenvectors.flip(-1)
    explained = eigenvalues.double().cumsum(-1) / eigenvalues.double().sum(-1, keepdim=True)
    kept_count = (explained <= variance).sum(-1, keepdim=True) + 1
    is_kept = torch.arange(explained.shape[-1], device=explained.device) < kept_count
    return eigenvectors * eigenvalues.sqrt().unsqueeze(-2), is_kept
