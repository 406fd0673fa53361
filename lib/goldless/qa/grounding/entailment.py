"""Natural language inference: does a premise entail a statement?"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from goldless.errors import InputError
from goldless.progress import bar
from goldless.runtime import models
from goldless.runtime.cache import Row, cached_rows
from goldless.runtime.deberta import with_near_positions_only
from goldless.runtime.forward import Bfloat16Pass, Features, Outputs

Pair = tuple[str, str]  # a premise and a statement
TOKENS = 384  # of the two together


class EntailmentModel(Bfloat16Pass):
    """A classifier that was trained on MNLI or the like. One of its labels is "entailment"."""

    cpu_tokens = 600
    _tokenizing = threading.Lock()  # a tokenizer changes its own options at each call

    def __init__(self, model: str | Path) -> None:
        models.silence_transformers()
        self.version = models.locate(model)
        labels = self.version.config().get("id2label", {})
        self._positions = {name.lower(): int(position) for position, name in labels.items()}
        if "entailment" not in self._positions:
            raise InputError(f"{model} is no entailment model: none of its labels is 'entailment'.")
        self.tokenizer = self.version.load(AutoTokenizer)

    def entailed(self, pairs: Sequence[Pair]) -> np.ndarray:
        """(pairs,) chances that the premise entails the statement. They are kept in the cache."""
        if not pairs:
            return np.zeros(0)
        distinct = list(dict.fromkeys(pairs))
        settings = {"version": 1, "model": self.version.revision, "backend": self.route.name}
        lengths = dict(zip(distinct, self._lengths(distinct), strict=True))
        by_length = sorted(distinct, key=lambda pair: (lengths[pair], pair))  # for little padding
        rows = cached_rows("entailment", settings, by_length, list, self._compute, None)
        chance_of = dict(zip(by_length, rows["entailed"], strict=True))
        return np.array([chance_of[pair] for pair in pairs])

    # The next four methods override those of `ForwardPass`.

    def load_model(self) -> Any:
        return self.version.load(AutoModelForSequenceClassification, dtype=torch.float32)

    @cached_property
    def network(self) -> Any:
        return with_near_positions_only(super().network)

    def collate(self, inputs: list[Pair]) -> Features:
        return dict(self._tokenize(inputs, padding=True, return_tensors="pt"))

    def call(self, model: Any, features: Features) -> Outputs:
        return (model(**features).logits.float().softmax(dim=-1)[:, self._positions["entailment"]],)

    def _tokenize(self, pairs: list[Pair], **options: Any) -> Any:
        premises, statements = map(list, zip(*pairs, strict=True))
        with self._tokenizing:
            return self.tokenizer(
                premises, statements, truncation=True, max_length=TOKENS, **options
            )

    def _lengths(self, pairs: list[Pair]) -> list[int]:
        return [len(ids) for ids in self._tokenize(pairs)["input_ids"]]

    def _compute(self, pairs: list[Pair]) -> Iterator[Row]:
        def classify(group: list[Pair]) -> list[Row]:
            chances = np.empty(len(group))
            for positions, (batch,) in self.batches(group, self._lengths(group)):
                chances[positions] = batch.cpu().numpy()
            return [{"entailed": chance} for chance in chances]

        self.prepare()
        lengths = self._lengths(pairs)
        with (
            bar("checking sentences", sum(lengths), "tokens") as advance,
            closing(self.in_groups(classify, pairs, lengths)) as rows,
        ):
            for length, row in zip(lengths, rows, strict=True):
                advance(length)
                yield row
