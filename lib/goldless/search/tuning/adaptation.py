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
from goldless.runtime.training import Losses, fit, once, schedule
from goldless.search.engines.encoders import Encoder, load
from goldless.search.tuning.objectives import Objective

MAX_TOKENS = 128  # of one sentence
Text = str | tuple[str, str, float]  # a sentence, or a pair with its score from 0 to 1
Batch = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Adapting:
    learning_rate: float
    max_tokens: int | None = None
    batch_size: int = 16
    seed: int = 0


def adapt(
    encoder: Encoder,
    objective: type[Objective],
    texts: Sequence[Text],
    adapting: Adapting,
    dev: Sequence[Text] = (),
) -> tuple[Encoder, pd.DataFrame]:
    """Return the trained encoder and its losses, after one pass over a seeded draw of `texts`.

    The loss on `dev` is measured before and after, with the same tokens hidden both times.
    """
    if not texts:
        raise InputError("There is no text to train the encoder on.")
    drawn = sorted(texts, key=lambda text: digest(adapting.seed, text))
    size, seed = adapting.batch_size, adapting.seed

    def run(folder: Path) -> Losses:
        torch.manual_seed(seed)
        model = load(encoder.version)
        rows = _tokenized(drawn, model.tokenizer, adapting.max_tokens, encoder.prefix("query"))
        unseen = _tokenized(dev, model.tokenizer, None, encoder.prefix("query"))
        tokens = {token for row in rows + unseen for ids in row["sentences"] for token in ids}
        module = objective(model, encoder.version, tokens)
        collate = partial(_batch, module)
        batches = [collate(unseen[first : first + size]) for first in range(0, len(unseen), size)]

        before = _checked(module, batches, {"step": 0, "tokens": 0})
        order = schedule(rows, 1, size, seed)
        losses = fit(module, order, collate, folder, adapting.learning_rate, size, seed)
        after = _checked(module, batches, losses[-1])
        trained = module.trained_encoder()
        trained.prompts |= {"query": encoder.prefix("query"), "document": encoder.prefix("passage")}
        trained.save(str(folder / "model"), create_model_card=False)
        return before + losses + after

    settings = {"version": 2, "model": encoder.version.revision, "objective": objective.__name__}
    settings |= {"prefixes": encoder.prefixes, "data": digest(drawn), "dev": digest(list(dev))}
    path, losses = once("adaptation", settings | asdict(adapting), run)
    return Encoder(path), losses


def _tokenized(
    texts: Iterable[Text], tokenizer: Any, budget: int | None, prefix: str
) -> list[dict[str, Any]]:
    rows, tokens = [], 0
    for text in texts:
        parts = [text] if isinstance(text, str) else list(text)
        sentences = [f"{prefix}{sentence}" for sentence in parts[:2]]
        found = tokenizer(sentences, truncation=True, max_length=MAX_TOKENS)
        ids, words = found["input_ids"], [word or 0 for word in found.word_ids(0)]
        rows.append(
            {"sentences": ids, "input_ids": max(ids, key=len), "score": parts[2:], "words": words}
        )
        tokens += sum(map(len, ids))
        if budget is not None and tokens >= budget:
            break
    return rows


def _batch(module: Objective, rows: list[dict[str, Any]]) -> Batch:
    sides = zip(*(row["sentences"] for row in rows), strict=True)
    ids = [ids for side in sides for ids in side]
    batch = {**module.tokenizer.pad({"input_ids": ids}, return_tensors="pt")}
    if scores := [score for row in rows for score in row["score"]]:
        batch["score"] = torch.tensor(scores)
    if module.reads_words:
        batch["words"] = pad_sequence([torch.tensor(row["words"]) for row in rows], True)
    return batch


def _checked(module: Objective, batches: list[Batch], when: dict[str, Any]) -> Losses:
    module.to(device()).eval()
    with torch.no_grad(), torch.random.fork_rng():
        torch.manual_seed(0)
        moved = ({name: part.to(device()) for name, part in batch.items()} for batch in batches)
        found = [{name: loss.item() for name, loss in module.checks(**b).items()} for b in moved]
    means = pd.DataFrame(found).mean()
    return [when | {"split": split, "loss": loss} for split, loss in means.items()]
