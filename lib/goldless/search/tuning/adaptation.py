"""Train a copy of an encoder with one objective, within a budget of tokens."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch.nn.utils.rnn import pad_sequence

from goldless.errors import InputError
from goldless.io.storage import digest
from goldless.runtime.hardware import device
from goldless.runtime.training import Losses, fit, order_in_batches, train_once
from goldless.search.engines.encoders import Encoder, load
from goldless.search.tuning.objectives import Objective

MAX_TOKENS = 128  # of one sentence
Text = str | tuple[str, str, float]  # a sentence, or a pair with its score from 0 to 1
Batch = dict[str, torch.Tensor]  # the arguments of an objective's `forward`


@dataclass(frozen=True)
class TrainingSettings:
    """How an encoder is trained. Training stops after `max_tokens`, or when the texts run out."""

    learning_rate: float
    max_tokens: int | None = None
    batch_size: int = 16
    seed: int = 0


def adapt(
    encoder: Encoder,
    objective: type[Objective],
    texts: Sequence[Text],
    settings: TrainingSettings,
    dev: Sequence[Text] = (),
) -> tuple[Encoder, pd.DataFrame]:
    """Train a copy of `encoder` for one pass over a seeded draw of `texts`. The result is cached.

    Return the copy, and its losses in the columns `step`, `split`, `tokens` and `loss`. The split
    "train" has a row per step. The losses on `dev` are measured before and after training, with the
    same tokens hidden both times.
    """
    if not texts:
        raise InputError("There is no text to train the encoder on.")
    batch_size, seed = settings.batch_size, settings.seed
    shuffled = sorted(texts, key=lambda text: digest(seed, text))

    def train(folder: Path) -> Losses:
        torch.manual_seed(seed)
        model = load(encoder.version)
        prefix = encoder.prefix("query")
        train_rows = _tokenize(shuffled, model.tokenizer, settings.max_tokens, prefix)
        dev_rows = _tokenize(dev, model.tokenizer, None, prefix)
        module = objective(model, encoder.version, _tokens_in(train_rows + dev_rows))
        collate = partial(_collate, module)
        dev_batches = [
            collate(dev_rows[start : start + batch_size])
            for start in range(0, len(dev_rows), batch_size)
        ]

        before = _dev_losses(module, dev_batches, {"step": 0, "tokens": 0})
        ordered = order_in_batches(train_rows, 1, batch_size, seed)
        during = fit(module, ordered, collate, folder, settings.learning_rate, batch_size, seed)
        after = _dev_losses(module, dev_batches, during[-1])

        trained = module.trained_encoder()
        trained.prompts |= {"query": prefix, "document": encoder.prefix("passage")}
        trained.save(str(folder / "model"), create_model_card=False)
        return before + during + after

    cache_key = {
        "version": 2,
        "model": encoder.version.revision,
        "objective": objective.__name__,
        "prefixes": encoder.prefixes,
        "data": digest(shuffled),
        "dev": digest(list(dev)),
        **asdict(settings),
    }
    path, losses = train_once("adaptation", cache_key, train)
    return Encoder(path), losses


def _tokenize(
    texts: Iterable[Text], tokenizer: Any, budget: int | None, prefix: str
) -> list[dict[str, Any]]:
    """Return a row for each text, up to the one with which the tokens reach the `budget`."""
    rows = []
    token_count = 0
    for text in texts:
        parts = [text] if isinstance(text, str) else list(text)
        sentences, scores = parts[:2], parts[2:]
        prefixed = [f"{prefix}{sentence}" for sentence in sentences]
        encoded = tokenizer(prefixed, truncation=True, max_length=MAX_TOKENS)
        token_ids = encoded["input_ids"]
        rows.append(
            {
                "sentences": token_ids,  # a list of ids for each sentence
                "input_ids": max(token_ids, key=len),  # `order_in_batches` sorts by its length
                "scores": scores,  # one for a pair, and none for a single sentence
                "words": [word or 0 for word in encoded.word_ids(0)],  # a special token has None
            }
        )
        token_count += sum(map(len, token_ids))
        if budget is not None and token_count >= budget:
            break
    return rows


def _tokens_in(rows: list[dict[str, Any]]) -> set[int]:
    return {token for row in rows for sentence in row["sentences"] for token in sentence}


def _collate(module: Objective, rows: list[dict[str, Any]]) -> Batch:
    """Pad rows into a batch. Of pairs, all the first sentences come before all the second ones."""
    sides = zip(*(row["sentences"] for row in rows), strict=True)
    sentences = [sentence for side in sides for sentence in side]
    batch = {**module.tokenizer.pad({"input_ids": sentences}, return_tensors="pt")}
    if scores := [score for row in rows for score in row["scores"]]:
        batch["score"] = torch.tensor(scores)
    if module.reads_words:
        word_numbers = [torch.tensor(row["words"]) for row in rows]
        batch["words"] = pad_sequence(word_numbers, batch_first=True)
    return batch


def _dev_losses(module: Objective, batches: list[Batch], progress: dict[str, Any]) -> Losses:
    """Average each of the objective's `checks` over the batches.

    `progress` has the `step` and `tokens` that training has reached. The random draws are the same
    in every call, and leave those of the training as they were.
    """
    module.to(device()).eval()
    by_batch = []
    with torch.no_grad(), torch.random.fork_rng():
        torch.manual_seed(0)
        for batch in batches:
            on_device = {name: tensor.to(device()) for name, tensor in batch.items()}
            losses = module.checks(**on_device)
            by_batch.append({split: loss.item() for split, loss in losses.items()})
    means = pd.DataFrame(by_batch).mean()
    return [progress | {"split": split, "loss": loss} for split, loss in means.items()]
