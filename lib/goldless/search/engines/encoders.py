"""Sentence embeddings of unit length, each text computed once and cached."""

from collections.abc import Iterable
from functools import cached_property, lru_cache, partial
from pathlib import Path
from platform import node
from timeit import timeit
from typing import Any, Literal

import numpy as np
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from goldless.errors import InputError
from goldless.runtime import models
from goldless.runtime.cache import Row, cached_rows
from goldless.runtime.hardware import across_cores, backend, device

Role = Literal["query", "passage"]
BATCH_CHARACTERS = 3000  # about a thousand tokens, whatever the length of the texts


def load(version: models.ModelVersion) -> Any:
    with version.loading():
        return SentenceTransformer(
            version.location,
            device=device(),
            revision=version.commit,
            model_kwargs={"dtype": "float32"},
        )


@lru_cache(maxsize=2)
def _in_memory(version: models.ModelVersion) -> Any:
    """Only the latest encoders stay loaded, however many are compared."""
    model = load(version)
    model.encode(["settles the tokenizer's options before threads share it"])
    return model


class Encoder:
    """A sentence-transformers model, or any BERT with the mean of its last layer."""

    def __init__(self, model: str | Path) -> None:
        models.quieten()
        self.version = models.locate(model)
        self.name = Path(model).name

    @property
    def model(self) -> Any:
        return _in_memory(self.version)

    @cached_property
    def tokenizer(self) -> Any:
        """A copy that neither truncates nor pads, for measuring texts."""
        tokenizer = Tokenizer.from_str(self.model.tokenizer.backend_tokenizer.to_str())
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer

    @property
    def room(self) -> int:
        """How many tokens of a passage the model reads."""
        return self.model.max_seq_length - len(self.tokenizer.encode(self.prefix("passage")))

    def prefix(self, role: Role) -> str:
        """E5 models need to be told the `role`, and sentence-transformers does not tell them."""
        return f"{role}: " if "e5" in self.name.lower().split("-") else ""

    def embed(self, texts: Iterable[str], role: Role) -> np.ndarray:
        inputs = [self.prefix(role) + text for text in texts]
        by_length = sorted(set(inputs), key=lambda text: (len(text), text))
        settings = {"version": 1, "model": self.version.revision, "backend": backend()}
        rows = cached_rows("embedding", settings, by_length, str, self._compute, piece_size=512)
        vectors = dict(zip(by_length, rows["vector"], strict=True))
        return np.stack([vectors[text] for text in inputs])

    def seconds_alone(self, queries: list[str]) -> list[float]:
        """Time the embedding of each query by itself, once per machine."""

        def compute(texts: list[str]) -> list[Row]:
            encode = partial(self.model.encode, show_progress_bar=False)
            return [{"seconds": timeit(partial(encode, [text]), number=1)} for text in texts]

        settings = {"version": 1, "model": self.version.revision, "on": [node(), device()]}
        return list(cached_rows("timing", settings, queries, str, compute, 64)["seconds"])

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
