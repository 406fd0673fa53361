"""Train a copy of an encoder with one objective, within a budget of tokens."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from goldless.errors import InputError
from goldless.io.storage import digest
from goldless.runtime.training import Losses, fit, once, schedule
from goldless.search.engines.encoders import Encoder, load
from goldless.search.tuning.objectives import Objective

MAX_TOKENS = 128  # of one sentence
Text = str | tuple[str, str, float]  # a sentence, or a pair with its score from 0 to 1


@dataclass(frozen=True)
class Adapting:
    learning_rate: float
    max_tokens: int | None = None
    batch_size: int = 16
    seed: int = 0


def adapt(
    encoder: Encoder, objective: type[Objective], texts: Sequence[Text], adapting: Adapting
) -> tuple[Encoder, pd.DataFrame]:
    """Return the trained encoder and its losses, after one pass over a seeded draw of `texts`."""
    if not texts:
        raise InputError("There is no text to train the encoder on.")
    drawn = sorted(texts, key=lambda text: digest(adapting.seed, text))

    def run(folder: Path) -> Losses:
        torch.manual_seed(adapting.seed)
        model = load(encoder.version)
        rows = _tokenized(drawn, model.tokenizer, adapting.max_tokens, encoder.prefix("query"))
        tokens = {token for row in rows for ids in row["sentences"] for token in ids}
        module = objective(model, encoder.version, tokens)

        def collate(batch: list[dict[str, Any]]) -> dict[str, torch.Tensor]:
            sides = zip(*(row["sentences"] for row in batch), strict=True)
            padded = model.tokenizer.pad(
                {"input_ids": [ids for side in sides for ids in side]}, return_tensors="pt"
            )
            scores = [score for row in batch for score in row["score"]]
            return {**padded, "score": torch.tensor(scores)} if scores else {**padded}

        size, seed = adapting.batch_size, adapting.seed
        losses = fit(
            module,
            schedule(rows, 1, size, seed),
            collate,
            folder,
            adapting.learning_rate,
            size,
            seed,
        )
        trained = module.trained_encoder()
        trained.prompts |= {"query": encoder.prefix("query"), "document": encoder.prefix("passage")}
        trained.save(str(folder / "model"), create_model_card=False)
        return losses

    settings = {"version": 1, "model": encoder.version.revision, "objective": objective.__name__}
    if any(encoder.prefixes):
        settings["prefixes"] = encoder.prefixes
    path, losses = once("adaptation", settings | {"data": digest(drawn), **asdict(adapting)}, run)
    return Encoder(path), losses


def _tokenized(
    texts: Iterable[Text], tokenizer: Any, budget: int | None, prefix: str
) -> list[dict[str, Any]]:
    rows, tokens = [], 0
    for text in texts:
        parts = [text] if isinstance(text, str) else list(text)
        sentences = [f"{prefix}{sentence}" for sentence in parts[:2]]
        ids = tokenizer(sentences, truncation=True, max_length=MAX_TOKENS)["input_ids"]
        rows.append({"sentences": ids, "input_ids": max(ids, key=len), "score": parts[2:]})
        tokens += sum(map(len, ids))
        if budget is not None and tokens >= budget:
            break
    return rows
