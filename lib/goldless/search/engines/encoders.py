"""Sentence embeddings whose inner product is the model's similarity, each computed once."""

from collections.abc import Iterable, Mapping, Sequence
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
from goldless.search.engines import conventions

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
    """A sentence-transformers model, or any BERT with the mean of its last layer.

    `prefixes`, for a query and for a passage, replace those that the model's files ask for.
    """

    def __init__(self, model: str | Path, prefixes: Sequence[str] | None = None) -> None:
        models.quieten()
        self.version = models.locate(model)
        self.name = Path(model).name
        own = conventions.of(self.version)
        self.prefixes, self.similarity = tuple(prefixes or own.prefixes), own.similarity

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
        return self.prefixes[role == "passage"]

    def embed(self, texts: Iterable[str], role: Role) -> np.ndarray:
        inputs, prefix = list(texts), self.prefix(role)
        by_length = sorted(set(inputs), key=lambda text: (len(text), text))
        settings = {"version": 2, "model": self.version.revision, "backend": backend()}
        compute = partial(self._compute, role=role)
        rows = cached_rows("embedding", settings | {"prefix": prefix}, by_length, str, compute, 512)
        vectors = dict(zip(by_length, rows["vector"], strict=True))
        return np.stack([vectors[text] for text in inputs])

    def seconds_alone(self, queries: list[str]) -> list[float]:
        """Time the embedding of each query by itself, once per machine."""

        def compute(texts: list[str]) -> list[Row]:
            encode = partial(self.model.encode, show_progress_bar=False)
            return [{"seconds": timeit(partial(encode, [text]), number=1)} for text in texts]

        settings = {"version": 1, "model": self.version.revision, "on": [node(), device()]}
        return list(cached_rows("timing", settings, queries, str, compute, 64)["seconds"])

    def _compute(self, texts: list[str], role: Role) -> list[Row]:
        model, batches = self.model, [texts[:1]]
        for text in texts[1:]:
            if (len(batches[-1]) + 1) * len(text) > BATCH_CHARACTERS:
                batches.append([])
            batches[-1].append(text)

        def encode(batch: list[str]) -> np.ndarray:
            return (model.encode_query if role == "query" else model.encode_document)(
                batch,
                prompt=self.prefix(role),
                batch_size=len(batch),
                normalize_embeddings=self.similarity == "cosine",
                show_progress_bar=False,
            ).astype(np.float32)

        return [{"vector": vector} for block in across_cores(encode, batches) for vector in block]


def available(
    required: list[str], optional: list[str], prefixes: Mapping[str, Sequence[str]] | None = None
) -> tuple[dict[str, Encoder], list[str]]:
    """Return the encoders by short name, and those of `optional` that cannot be had."""
    found, missing = {}, []
    for model in dict.fromkeys([*required, *optional]):
        try:
            encoder = Encoder(model, (prefixes or {}).get(model))
        except InputError:
            if model in required:
                raise
            missing.append(model)
        else:
            found[model if encoder.name in found else encoder.name] = encoder
    return found, missing
