"""Sentence embeddings of unit length, each text computed once and cached."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from sentence_transformers import SentenceTransformer

from goldless import models
from goldless.cache import Row, cached_rows
from goldless.errors import InputError
from goldless.hardware import across_cores, device

BATCH_CHARACTERS = 3000  # about a thousand tokens, whatever the length of the texts


class Encoder:
    """A sentence-transformers model, or any BERT with the mean of its last layer."""

    def __init__(self, model: str | Path) -> None:
        models.quieten()
        self.version = models.locate(model)
        self.name = Path(model).name

    @cached_property
    def model(self) -> Any:
        with self.version.loading():
            model = SentenceTransformer(
                self.version.location, device=device(), revision=self.version.commit
            )
        model.encode(["settles the tokenizer's options before threads share it"])
        return model

    def embed(self, texts: Iterable[str], role: Literal["query", "passage"]) -> np.ndarray:
        """E5 models need to be told the `role`, and sentence-transformers does not tell them."""
        prefix = f"{role}: " if "e5" in self.name.lower().split("-") else ""
        inputs = [prefix + text for text in texts]
        by_length = sorted(set(inputs), key=lambda text: (len(text), text))
        settings = {"version": 1, "model": self.version.revision}
        rows = cached_rows("embedding", settings, by_length, str, self._compute, piece_size=512)
        vectors = dict(zip(by_length, rows["vector"], strict=True))
        return np.stack([vectors[text] for text in inputs])

    def _compute(self, texts: list[str]) -> list[Row]:
        model, batches = self.model, [texts[:1]]
        for text in texts[1:]:
            if (len(batches[-1]) + 1) * len(text) > BATCH_CHARACTERS:
                batches.append([])
            batches[-1].append(text)

        def encode(batch: list[str]) -> np.ndarray:
            options = {"normalize_embeddings": True, "show_progress_bar": False}
            return model.encode(batch, batch_size=len(batch), **options).astype(np.float32)

        return [{"vector": vector} for block in across_cores(encode, batches) for vector in block]


def available(required: list[str], optional: list[str]) -> tuple[dict[str, Encoder], list[str]]:
    """Return the encoders by short name, and those of `optional` that cannot be had."""
    found, missing = {}, []
    for model in dict.fromkeys([*required, *optional]):
        try:
            encoder = Encoder(model)
        except InputError:
            if model in required:
                raise
            missing.append(model)
        else:
            found[model if encoder.name in found else encoder.name] = encoder
    return found, missing
