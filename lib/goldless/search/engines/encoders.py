"""Sentence embeddings whose inner product is the model's similarity, each computed once."""

import sys
import threading
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property, lru_cache, partial
from pathlib import Path
from platform import node
from timeit import timeit
from typing import Any, Literal

import numpy as np
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from torch.nn.functional import normalize

from goldless.errors import InputError
from goldless.progress import bar
from goldless.runtime import models
from goldless.runtime.cache import Row, cached_rows, missing_items
from goldless.runtime.forward import Features, ForwardPass, Outputs
from goldless.runtime.hardware import device, for_inference
from goldless.search.engines import conventions

Role = Literal["query", "passage"]
BATCH_CHARACTERS = 3000  # about a thousand tokens, whatever the length of the texts


def load(version: models.ModelVersion) -> Any:
    """Load a fresh SentenceTransformer in 32 bits, whatever precision it was saved in."""
    with version.loading():
        return SentenceTransformer(
            version.location,
            device=device(),
            revision=version.commit,
            model_kwargs={"dtype": "float32"},
        )


@lru_cache(maxsize=2)
def _in_memory(version: models.ModelVersion, rounded: bool) -> Any:
    """Only the latest encoders stay loaded, however many are compared."""
    model = load(version).eval()
    for_inference(model.transformers_model, rounded)
    return model


class Encoder(ForwardPass):
    """A sentence-transformers model, or any BERT with the mean of its last layer.

    `prefixes`, for a query and for a passage, replace those that the model's files ask for. With
    `fast`, the model runs in 8 bits on the CPU.
    """

    cpu_tokens = BATCH_CHARACTERS // 3
    _tokenizing = threading.Lock()  # a tokenizer changes its own options at each call

    def __init__(
        self, model: str | Path, prefixes: Sequence[str] | None = None, fast: bool = False
    ) -> None:
        models.silence_transformers()
        self.version = models.locate(model)
        self.name = Path(model).name
        self.fast = fast
        saved = conventions.of(self.version)
        self.prefixes = tuple(prefixes or saved.prefixes)
        self.similarity = saved.similarity

    @cached_property
    def model(self) -> Any:
        """The SentenceTransformer as it was saved, for uses of your own."""
        return load(self.version)

    @property
    def network(self) -> Any:
        """The copy that is set up for inference. It is loaded only when it is needed."""
        return _in_memory(self.version, self._is_rounded)

    @property
    def _is_rounded(self) -> bool:
        return not self.fast and self.route.rounded  # an 8-bit route needs `network` to be found

    @cached_property
    def tokenizer(self) -> Any:
        """A copy that neither truncates nor pads, for measuring texts."""
        tokenizer = Tokenizer.from_str(self.network.tokenizer.backend_tokenizer.to_str())
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer

    @property
    def room(self) -> int:
        """How many tokens of a passage the model reads."""
        return self.network.max_seq_length - len(self.tokenizer.encode(self.prefix("passage")))

    def prefix(self, role: Role) -> str:
        """The text that goes before a query, or before a passage."""
        return self.prefixes[1] if role == "passage" else self.prefixes[0]

    def embed(self, texts: Iterable[str], role: Role) -> np.ndarray:
        """(texts, dimensions) vectors, of length 1 if the similarity is the cosine.

        Each text is embedded once, and its vector is kept in the cache.
        """
        inputs = list(texts)
        by_length = sorted(set(inputs), key=lambda text: (len(text), text))
        compute = partial(self._with_bar, role=role)
        rows = cached_rows("embedding", self._settings(role), by_length, str, compute, None)
        vectors = dict(zip(by_length, rows["vector"], strict=True))
        return np.stack([vectors[text] for text in inputs])

    def not_embedded(self, texts: Iterable[str], role: Role) -> list[str]:
        """The texts whose vectors are not yet in the cache."""
        return list(missing_items("embedding", self._settings(role), texts, str).values())

    def vectors(self, texts: Sequence[str], role: Role) -> Generator[np.ndarray, None, None]:
        """Yield each text's vector, without the cache. Texts sorted by length run fastest."""

        def encode(group: list[str]) -> list[np.ndarray]:
            by_position: dict[int, np.ndarray] = {}
            inputs = [(text, role) for text in group]
            for positions, (batch,) in self.batches(inputs, self._lengths(group)):
                batch = batch.float()
                if self.similarity == "cosine":
                    batch = normalize(batch)
                by_position |= dict(zip(positions, batch.cpu().numpy(), strict=True))
            return [by_position[position] for position in range(len(group))]

        return self.in_groups(encode, texts, self._lengths(texts))

    def seconds_alone(self, queries: list[str]) -> list[float]:
        """Time the embedding of each query by itself, once per machine."""

        def embed_one(text: str) -> None:
            _, (vector,) = next(self.batches([(text, "query")], [0]))
            vector.cpu()  # this waits for a GPU to finish

        def compute(texts: list[str]) -> list[Row]:
            self.prepare()
            return [{"seconds": timeit(partial(embed_one, text), number=1)} for text in texts]

        settings = {"version": 1, "model": self.version.revision, "on": [node(), self.route.name]}
        return list(cached_rows("timing", settings, queries, str, compute, 64)["seconds"])

    # The next five methods override those of `ForwardPass`.

    def load_model(self) -> Any:
        model = load(self.version)
        if not all(getattr(part, "include_prompt", True) for part in model):
            raise ValueError("it leaves its prompts out of the mean")
        return model

    def collate(self, inputs: list[tuple[str, Role]]) -> Features:
        role = inputs[0][1]
        task = "query" if role == "query" else "document"
        with self._tokenizing:
            texts = [text for text, _ in inputs]
            return dict(self.network.preprocess(texts, prompt=self.prefix(role), task=task))

    def call(self, model: Any, features: Features) -> Outputs:
        return (model(features)["sentence_embedding"][:, : model.truncate_dim],)

    def as_input(self, text: str) -> tuple[str, Role]:
        return text, "passage"

    def prepare(self) -> None:
        super().prepare()
        self.network.eval()  # its tokenizer serves every route

    def _settings(self, role: Role) -> dict[str, object]:
        """The cache key of an embedding, apart from its text."""
        identity = {"model": self.version.revision, "backend": self.route.name}
        return {"version": 2, **identity, "prefix": self.prefix(role)}

    def _lengths(self, texts: Sequence[str]) -> list[int]:
        """Each text's rough length in tokens, at three characters to a token."""
        longest = self.network.max_seq_length or sys.maxsize
        return [min(len(text) // 3 + 2, longest) for text in texts]

    def _with_bar(self, texts: list[str], role: Role) -> Iterator[Row]:
        """Yield rows for the cache, and show the progress."""
        self.prepare()
        with (
            bar(f"embedding with {self.name}", sum(map(len, texts)), "characters") as advance,
            closing(self.vectors(texts, role)) as vectors,
        ):
            for text, vector in zip(texts, vectors, strict=True):
                advance(len(text))
                yield {"vector": vector}


def available(
    required: list[str],
    optional: list[str],
    prefixes: Mapping[str, Sequence[str]] | None = None,
    fast: bool = False,
) -> tuple[dict[str, Encoder], list[str]]:
    """Return the encoders by short name, and those of `optional` that cannot be had.

    An encoder whose short name is taken goes by its full name.
    """
    encoders: dict[str, Encoder] = {}
    missing = []
    for model in dict.fromkeys([*required, *optional]):
        try:
            encoder = Encoder(model, (prefixes or {}).get(model), fast)
        except InputError:
            if model in required:
                raise
            missing.append(model)
        else:
            name = model if encoder.name in encoders else encoder.name
            encoders[name] = encoder
    return encoders, missing
