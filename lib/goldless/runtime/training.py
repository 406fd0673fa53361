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
import torch
from filelock import FileLock
from safetensors import SafetensorError
from tqdm import tqdm
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from goldless.errors import InputError
from goldless.io.storage import folder_digest, write_files
from goldless.progress import tell
from goldless.runtime.cache import step_folder
from goldless.runtime.hardware import backend, device, has_bfloat16
from goldless.runtime.provenance import used

STAGES = 5  # after each, a checkpoint is written and any dev loss is measured
MIN_CHECKPOINT_STEPS = 20  # a checkpoint is three times the model: too slow for every few steps
BATCHES_SORTED_TOGETHER = 16
DEV_BATCH = 8
Losses = list[dict[str, Any]]  # rows of step, split ("train" or "dev"), tokens seen, and loss


class _OneDevice(TrainingArguments):
    """Train on one GPU at most.

    On several, Trainer would enlarge each batch and split it between them, which would separate
    the two sentences of a similarity pair.
    """

    @property
    def n_gpu(self) -> int:
        return min(super().n_gpu, 1)


def train_once(
    step: str, settings: object, train: Callable[[Path], Losses]
) -> tuple[Path, pd.DataFrame]:
    """Return a trained model's folder and its losses, calling `train` unless they are cached.

    `train` is given a folder, and saves the model in its subfolder `model`. A second process that
    asks for the same training waits for the first.
    """
    folder = step_folder(step, [settings, backend(), has_bfloat16()])
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if record := _finished_record(folder):
            used.reused[folder.name] = record["seconds"]
        else:
            shutil.rmtree(folder / "model", ignore_errors=True)
            began = time.perf_counter()
            try:
                losses = train(folder)
            except (OSError, SafetensorError) as error:
                raise InputError(f"Cannot save the training in {folder}: {error}") from error
            seconds = time.perf_counter() - began
            used.computed[folder.name] = seconds
            record = {
                "digest": folder_digest(folder / "model"),
                "seconds": seconds,
                "losses": losses,
            }
            write_files({folder / "finished.json": json.dumps(record).encode()})
            shutil.rmtree(folder / "checkpoints", ignore_errors=True)
    return folder / "model", pd.DataFrame(record["losses"])


def _finished_record(folder: Path) -> dict[str, Any] | None:
    """The record of a finished training, unless the model's files have changed since."""
    try:
        record = json.loads((folder / "finished.json").read_text())
    except (OSError, ValueError):
        return None
    return record if record["digest"] == folder_digest(folder / "model") else None


def order_in_batches(rows: list[Any], epochs: int, batch_size: int, seed: int) -> list[Any]:
    """Return the rows of all epochs, in an order whose batches need little padding.

    Each epoch is shuffled. Then each block of `BATCHES_SORTED_TOGETHER` batches is sorted by the
    length of `input_ids` and cut into batches, and those are shuffled. The order is fixed before
    training, so a resumed run meets the same batches as an unbroken one.
    """
    rng = np.random.default_rng(seed)
    shuffled = [rows[index] for _ in range(epochs) for index in rng.permutation(len(rows))]
    block_size = batch_size * BATCHES_SORTED_TOGETHER
    ordered: list[Any] = []
    for start in range(0, len(shuffled), block_size):
        block = sorted(shuffled[start : start + block_size], key=lambda row: len(row["input_ids"]))
        full_batches = len(block) // batch_size
        for batch in rng.permutation(full_batches):
            ordered += block[batch * batch_size : (batch + 1) * batch_size]
        ordered += block[full_batches * batch_size :]  # a short batch must come last
    return ordered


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
    """Train `model` in place, in one pass over `rows` in their order, and return the losses.

    The optimizer is AdamW. The learning rate rises over the first tenth of the steps and then
    falls linearly. Training resumes from the last intact checkpoint below `folder`. The loss on
    `dev` is measured at the start and after each of `STAGES` equal stages.

    If a GPU runs out of memory, training starts again with each batch cut into twice as many parts.
    Their gradients are added up, so the steps stay the same.
    """
    start = _copy_of_weights(model) if _can_run_out() else None
    parts = 1
    while True:
        try:
            return _fit(model, rows, collate, folder, learning_rate, batch_size, parts, seed, dev)
        except torch.OutOfMemoryError as error:
            if start is None or batch_size % (2 * parts):
                raise InputError(
                    f"The GPU has no room to train on {batch_size // parts} inputs at a time. Free "
                    "its memory, or set CUDA_VISIBLE_DEVICES= to use the CPU."
                ) from error
        parts *= 2
        tell(f"The GPU's memory ran out. Training again, with each batch in {parts} parts.")
        shutil.rmtree(folder / "checkpoints", ignore_errors=True)
        model.zero_grad()
        model.load_state_dict(start, strict=False)  # a model may name a shared weight only once


def _can_run_out() -> bool:
    """Only a GPU reports that its memory is full. On a CPU, the system ends the process."""
    return device() == "cuda"


def _copy_of_weights(model: Any) -> dict[str, torch.Tensor]:
    return {name: weights.to("cpu", copy=True) for name, weights in model.state_dict().items()}


def _fit(
    model: Any,
    rows: list[Any],
    collate: Callable[[list[Any]], Any],
    folder: Path,
    learning_rate: float,
    batch_size: int,
    parts: int,
    seed: int,
    dev: list[Any] | None,
) -> Losses:
    steps_per_stage = math.ceil(len(rows) / batch_size / STAGES)
    arguments = _OneDevice(
        output_dir=str(folder / "checkpoints"),
        num_train_epochs=1,  # the rows hold every epoch
        train_sampling_strategy="sequential",
        per_device_train_batch_size=batch_size // parts,
        gradient_accumulation_steps=parts,
        per_device_eval_batch_size=max(DEV_BATCH // parts, 1),
        learning_rate=learning_rate,
        warmup_steps=0.1,
        weight_decay=0.01,
        optim="adamw_torch_fused",
        fp16=device() == "cuda",
        bf16=has_bfloat16(),  # the products only: the weights stay in 32 bits
        use_cpu=device() == "cpu",
        dataloader_pin_memory=device() == "cuda",
        remove_unused_columns=False,
        logging_steps=1,
        include_num_input_tokens_seen="non_padding",
        eval_strategy="steps" if dev else "no",
        eval_steps=steps_per_stage,
        eval_on_start=bool(dev),
        prediction_loss_only=True,
        save_steps=max(steps_per_stage, MIN_CHECKPOINT_STEPS),
        save_total_limit=2,
        seed=seed,
        disable_tqdm=True,
        report_to="none",
    )
    trainer = Trainer(model, arguments, collate, rows, dev, callbacks=[_Progress()])
    if parts > 1:
        trainer.model_accepts_loss_kwargs = False  # each part's loss is a mean, to be averaged
    trainer.remove_callback(PrinterCallback)
    trainer.train(resume_from_checkpoint=_last_intact_checkpoint(folder / "checkpoints"))
    if dev and not any("eval_loss" in entry for entry in trainer.state.log_history[-2:]):
        trainer.evaluate()
    return _losses(trainer.state.log_history)


def _losses(log: list[dict[str, Any]]) -> Losses:
    """One row for each step and split in Trainer's log. Of two entries, the later counts."""
    points = {
        (entry["step"], split): {"tokens": entry["num_input_tokens_seen"], "loss": entry[key]}
        for entry in log
        for split, key in [("train", "loss"), ("dev", "eval_loss")]
        if key in entry
    }
    return [{"step": step, "split": split, **point} for (step, split), point in points.items()]


def _last_intact_checkpoint(checkpoints: Path) -> str | None:
    """Return the latest checkpoint that matches its hash, and delete any later ones."""
    by_step = sorted(
        checkpoints.glob("checkpoint-*"), key=lambda path: int(path.name.split("-")[1])
    )
    for checkpoint in reversed(by_step):
        hash_file = checkpoint / ".digest"
        if hash_file.is_file() and hash_file.read_bytes() == folder_digest(checkpoint).encode():
            return str(checkpoint)
        shutil.rmtree(checkpoint)
    return None


class _Progress(TrainerCallback):
    """Shows a bar, and writes each checkpoint's hash into it once it is complete."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        done, total = state.global_step, state.max_steps
        self.bar = tqdm(desc="training", initial=done, total=total, leave=False, file=sys.stderr)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.update()
        if state.global_step >= state.max_steps:
            control.should_save = False  # the model itself is saved next

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        checkpoint = Path(args.output_dir) / f"checkpoint-{state.global_step}"
        write_files({checkpoint / ".digest": folder_digest(checkpoint).encode()})

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.close()
