"""The paper's classifier: one hidden layer as wide as its input (Eq. 4 and 5)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn


@dataclass(frozen=True)
class Fitting:
    """The paper's settings."""

    learning_rate: float = 0.01
    weight_decay: float = 0.005
    batch_size: int = 8
    max_epochs: int = 25
    min_epochs: int = 10  # from then on it stops once the training loss no longer falls
    max_gradient_norm: float = 10.0


def build(width: int) -> nn.Module:
    """The ReLU is not in Eq. 4, but it is in the first author's code."""
    return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1), nn.Flatten(0))


def fit(inputs: np.ndarray, labels: np.ndarray, fitting: Fitting, seed: int) -> nn.Module:
    """Train with the two classes weighted equally."""
    torch.manual_seed(seed)
    x, y = torch.tensor(inputs), torch.tensor(labels, dtype=torch.float32)
    network = build(x.shape[1])
    weights = list(network.parameters())
    criterion = nn.BCEWithLogitsLoss(pos_weight=(1 - y).sum() / y.sum())
    optimizer = torch.optim.Adam(
        weights, fitting.learning_rate, weight_decay=fitting.weight_decay, fused=True
    )
    previous = np.inf
    for epoch in range(1, fitting.max_epochs + 1):
        total = 0.0
        for batch in torch.randperm(len(x)).split(fitting.batch_size):
            optimizer.zero_grad()
            loss = criterion(network(x[batch]), y[batch])
            loss.backward()
            _clip(weights, fitting.max_gradient_norm)
            optimizer.step()
            total += loss.item() * len(batch)
        if epoch >= fitting.min_epochs and total >= previous:
            break
        previous = total
    return network


def _clip(weights: list[nn.Parameter], limit: float) -> None:
    """torch's clip_grad_norm_ costs as much as the rest of a step here, and is seldom needed."""
    gradients = [weight.grad.view(-1) for weight in weights if weight.grad is not None]
    if sum(gradient.dot(gradient).item() for gradient in gradients) > limit**2:
        nn.utils.clip_grad_norm_(weights, limit)


def fit_predict(
    train: np.ndarray, labels: np.ndarray, test: np.ndarray, fitting: Fitting, seed: int
) -> np.ndarray:
    """Return each test row's probability of being right."""
    torch.set_flush_denormal(True)  # weight decay drives unused weights into slow subnormals
    try:
        network = fit(train, labels, fitting, seed)
    finally:
        torch.set_flush_denormal(False)
    return network(torch.tensor(test)).sigmoid().detach().numpy()
