"""Spare DeBERTa the relative positions that a short text cannot have."""

from copy import copy
from functools import partial
from typing import Any

import torch


def with_near_positions_only(model: Any) -> Any:
    """Make a DeBERTa faster on short texts, with the same outputs. Other models stay as they are.

    In every layer, it scores each token against 512 distances, and then picks those that occur.
    No two of 60 tokens are more than 60 apart, so most of that work is thrown away.
    """
    for module in model.modules():
        if hasattr(module, "pos_ebd_size") and hasattr(module, "disentangled_attention_bias"):
            module.disentangled_attention_bias = partial(_bias_of_near_positions, module)
    return model


def _bias_of_near_positions(
    attention: Any,
    queries: torch.Tensor,
    keys: torch.Tensor,
    distances: torch.Tensor,
    embeddings: torch.Tensor,
    scale: int,
) -> torch.Tensor:
    """Call transformers' own method, with the middle rows of the distances' `embeddings`."""
    middle = attention.pos_ebd_size  # the row of distance 0
    reach = min(keys.shape[-2], middle)
    narrowed = copy(attention)  # other threads are using the module itself
    narrowed.pos_ebd_size = reach
    near = embeddings[middle - reach : middle + reach]
    method = type(attention).disentangled_attention_bias
    return method(narrowed, queries, keys, distances, near, scale)
