"""Training with transformers' Trainer: cached once finished, and resumed from its checkpoints."""

import json
import math
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock
from safetensors import SafetensorError
from tqdm import tqdm
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from goldless.errors import InputError
from goldless.io.storage import folder_digest, write_files
from goldless.runtime.cache import step_folder
from goldless.runtime.hardware import backend, device, trains_in_bfloat16
from goldless.runtime.provenance import used

STAGES = 5  # after each, a checkpoint is written and any dev loss is measured
MIN_CHECKPOINT_STEPS = 20  # a checkpoint is three times the model: too slow for every few steps
BATCHES_SORTED_TOGETHER = 16
Losses = list[dict[str, Any]]


class _OneDevice(TrainingArguments):
    """On several GPUs, Trainer would enlarge each batch and split it, parting STS's pairs."""

    @property
    def n_gpu(self) -> int:
        return min(super().n_gpu, 1)


def once(step: str, settings: object, train: Callable[[Path], Losses]) -> tuple[Path, pd.DataFrame]:
    """Return the model's folder and its losses. `train` saves into `model` below its argument."""
    folder = step_folder(step, [settings, backend(), trains_in_bfloat16()])
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if record := _finished(folder):
            used.reused[folder.name] = record["seconds"]
        else:
            shutil.rmtree(folder / "model", ignore_errors=True)
            began = time.perf_counter()
            try:
                losses = train(folder)
            except (OSError, SafetensorError) as error:
                raise InputError(f"Cannot save the training in {folder}: {error}") from error
            used.computed[folder.name] = seconds = time.perf_counter() - began
            record = {
                "digest": folder_digest(folder / "model"),
                "seconds": seconds,
                "losses": losses,
            }
            write_files({folder / "finished.json": json.dumps(record).encode()})
            shutil.rmtree(folder / "checkpoints", ignore_errors=True)
    return folder / "model", pd.DataFrame(record["losses"])


def _finished(folder: Path) -> dict[str, Any] | None:
    try:
        record = json.loads((folder / "finished.json").read_text())
    except (OSError, ValueError):
        return None
    return record if record["digest"] == folder_digest(folder / "model") else None


def schedule(rows: list[Any], epochs: int, batch_size: int, seed: int) -> list[Any]:
    """Shuffle every epoch into batches of similar length, which need little padding.

    The order is fixed beforehand, so a resumed run meets the batches of an unbroken one.
    """
    rng = np.random.default_rng(seed)
    order = [rows[i] for _ in range(epochs) for i in rng.permutation(len(rows))]
    size, scheduled = batch_size * BATCHES_SORTED_TOGETHER, []
    for first in range(0, len(order), size):
        block = sorted(order[first : first + size], key=lambda row: len(row["input_ids"]))
        whole = len(block) // batch_size
        for batch in [*rng.permutation(whole), whole]:
            scheduled += block[batch * batch_size : (batch + 1) * batch_size]
    return scheduled


def fit(
    model: Any,
    rows: list[Any],
    collate: Callable[[list[Any]], Any],
    folder: Path,
    learning_rate: float,
    batch_size: int,
    seed: int,
    dev: list[Any] | None = None,
) -> Losses:
    """Train `model` in place, on `rows` in their order. Return step, split, tokens and loss."""
    stage = math.ceil(len(rows) / batch_size / STAGES)
    arguments = _OneDevice(
        output_dir=str(folder / "checkpoints"),
        num_train_epochs=1,  # the rows hold every epoch
        train_sampling_strategy="sequential",
        per_device_train_batch_size=batch_size,
        learning_rate=learning_rate,
        warmup_steps=0.1,
        weight_decay=0.01,
        optim="adamw_torch_fused",
        fp16=device() == "cuda",
        bf16=trains_in_bfloat16(),  # the products only: the weights stay in 32 bits
        use_cpu=device() == "cpu",
        dataloader_pin_memory=device() == "cuda",
        remove_unused_columns=False,
        logging_steps=1,
        include_num_input_tokens_seen="non_padding",
        eval_strategy="steps" if dev else "no",
        eval_steps=stage,
        eval_on_start=bool(dev),
        prediction_loss_only=True,
        save_steps=max(stage, MIN_CHECKPOINT_STEPS),
        save_total_limit=2,
        seed=seed,
        disable_tqdm=True,
        report_to="none",
    )
    trainer = Trainer(model, arguments, collate, rows, dev, callbacks=[_Progress()])
    trainer.remove_callback(PrinterCallback)
    trainer.train(resume_from_checkpoint=_last_whole_checkpoint(folder / "checkpoints"))
    if dev and not any("eval_loss" in entry for entry in trainer.state.log_history[-2:]):
        trainer.evaluate()
    return _losses(trainer.state.log_history)


def _losses(log: list[dict[str, Any]]) -> Losses:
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
