"""Fine-tune a reader."""

from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
from transformers import DataCollatorWithPadding

from goldless.qa.examples import Example
from goldless.qa.reader import Reader
from goldless.qa.training_data import labelled_windows
from goldless.storage import digest
from goldless.training import Losses, fit, once, schedule


@dataclass(frozen=True)
class Training:
    learning_rate: float = 5e-5
    batch_size: int = 16
    epochs: int = 3
    max_tokens: int | None = None  # per epoch
    seed: int = 0


@dataclass(frozen=True)
class Trained:
    path: Path  # loads with `Reader(path)` or transformers' `from_pretrained`
    losses: pd.DataFrame  # step, tokens, split (train or dev), loss
    questions: int  # how many the token budget allowed


def finetune(
    reader: Reader, train: list[Example], dev: list[Example], training: Training
) -> Trained:
    """Train a copy of `reader`. `dev` only draws the curve: the last weights are kept."""
    rows, questions = labelled_windows(reader, train, training.max_tokens)
    dev_rows, _ = labelled_windows(reader, dev)

    def run(folder: Path) -> Losses:
        model, size, seed = reader.load_model(), training.batch_size, training.seed
        losses = fit(
            model,
            schedule(rows, training.epochs, size, seed),
            DataCollatorWithPadding(reader.tokenizer),
            folder,
            training.learning_rate,
            size,
            seed,
            dev=sorted(dev_rows, key=lambda row: len(row["input_ids"])),
        )
        model.save_pretrained(folder / "model")
        reader.tokenizer.save_pretrained(folder / "model")
        return losses

    settings = {"version": 1, "reader": reader.settings, "data": digest(rows, dev_rows)}
    return Trained(*once("finetune", settings | asdict(training), run), questions)
