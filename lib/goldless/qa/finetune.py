"""Fine-tune a reader with transformers' Trainer: cached, and resumed from its checkpoints."""

import json
import math
import shutil
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock
from tqdm import tqdm
from transformers import (
    DataCollatorWithPadding,
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

from goldless.cache import step_folder
from goldless.hardware import device
from goldless.provenance import used
from goldless.qa.examples import Example
from goldless.qa.reader import Reader
from goldless.qa.training_data import Labelled, labelled_windows, schedule
from goldless.storage import digest, folder_digest, write_files

STAGES = 5  # after each, the dev loss is measured and a checkpoint is written
MIN_CHECKPOINT_STEPS = 20  # a checkpoint is three times the model: too slow for every few steps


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
    settings = {"version": 1, "reader": reader.settings, "data": digest(rows, dev_rows)}
    folder = step_folder("finetune", settings | asdict(training))
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if record := _finished(folder):
            used.reused[folder.name] = record["seconds"]
        else:
            record = _train(reader, rows, dev_rows, training, folder)
            used.computed[folder.name] = record["seconds"]
    return Trained(folder / "model", pd.DataFrame(record["losses"]), questions)


def _finished(folder: Path) -> dict[str, Any] | None:
    try:
        record = json.loads((folder / "finished.json").read_text())
    except (OSError, ValueError):
        return None
    return record if record["digest"] == folder_digest(folder / "model") else None


def _train(
    reader: Reader, rows: list[Labelled], dev: list[Labelled], training: Training, folder: Path
) -> dict[str, Any]:
    began, checkpoints = time.perf_counter(), folder / "checkpoints"
    rows = schedule(rows, training.epochs, training.batch_size, training.seed)
    stage = math.ceil(len(rows) / training.batch_size / STAGES)
    arguments = TrainingArguments(
        output_dir=str(checkpoints),
        num_train_epochs=1,  # the schedule holds every epoch
        train_sampling_strategy="sequential",
        per_device_train_batch_size=training.batch_size,
        learning_rate=training.learning_rate,
        warmup_steps=0.1,
        weight_decay=0.01,
        optim="adamw_torch_fused",
        fp16=device() == "cuda",
        use_cpu=device() == "cpu",
        dataloader_pin_memory=device() == "cuda",
        logging_steps=1,
        include_num_input_tokens_seen="non_padding",
        eval_strategy="steps",
        eval_steps=stage,
        eval_on_start=True,
        prediction_loss_only=True,
        save_steps=max(stage, MIN_CHECKPOINT_STEPS),
        save_total_limit=2,
        seed=training.seed,
        disable_tqdm=True,
        report_to="none",
    )
    trainer = Trainer(
        model=reader.load_model(),
        args=arguments,
        train_dataset=rows,
        eval_dataset=sorted(dev, key=lambda row: len(row["input_ids"])),
        data_collator=DataCollatorWithPadding(reader.tokenizer),
        processing_class=reader.tokenizer,
        callbacks=[_Progress()],
    )
    trainer.remove_callback(PrinterCallback)
    trainer.train(resume_from_checkpoint=_last_whole_checkpoint(checkpoints))
    if not any("eval_loss" in entry for entry in trainer.state.log_history[-2:]):
        trainer.evaluate()
    shutil.rmtree(folder / "model", ignore_errors=True)
    trainer.model.save_pretrained(folder / "model")
    reader.tokenizer.save_pretrained(folder / "model")
    record = {
        "digest": folder_digest(folder / "model"),
        "seconds": time.perf_counter() - began,
        "losses": _losses(trainer.state.log_history),
    }
    write_files({folder / "finished.json": json.dumps(record).encode()})
    shutil.rmtree(checkpoints, ignore_errors=True)
    return record


def _losses(log: list[dict[str, Any]]) -> list[dict[str, Any]]:
    points = {
        (entry["step"], split): {"tokens": entry["num_input_tokens_seen"], "loss": entry[key]}
        for entry in log
        for split, key in [("train", "loss"), ("dev", "eval_loss")]
        if key in entry
    }
    return [{"step": step, "split": split, **point} for (step, split), point in points.items()]


def _last_whole_checkpoint(checkpoints: Path) -> str | None:
    by_step = sorted(checkpoints.glob("checkpoint-*"), key=lambda p: int(p.name.split("-")[1]))
    for checkpoint in reversed(by_step):
        seal = checkpoint / ".digest"
        if seal.is_file() and seal.read_bytes() == folder_digest(checkpoint).encode():
            return str(checkpoint)
        shutil.rmtree(checkpoint)
    return None


class _Progress(TrainerCallback):
    """Shows a bar, and seals each checkpoint with its hash once it is whole."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        done, total = state.global_step, state.max_steps
        self.bar = tqdm(desc="training", initial=done, total=total, leave=False, file=sys.stderr)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.update()
        control.should_save &= state.global_step < state.max_steps  # the model itself comes next

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        checkpoint = Path(args.output_dir) / f"checkpoint-{state.global_step}"
        write_files({checkpoint / ".digest": folder_digest(checkpoint).encode()})

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.close()
