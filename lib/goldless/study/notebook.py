"""A notebook's side of a run: read earlier notebooks' files, and save its own."""

import hashlib
import io
import json
import os
import re
import time
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, display
from matplotlib.figure import Figure

from goldless.display import say, use_theme
from goldless.errors import InputError
from goldless.paths import outputs_folder
from goldless.provenance import used
from goldless.results import as_csv
from goldless.storage import aside, copy_folder, file_digest, folder_digest, write_files
from goldless.study import manifest, parameters, steps

BY_HAND = "interactive"


class Run:
    """Made by `start`. Nothing is written until `finish`, so a failure spoils no earlier result."""

    def __init__(
        self, name: str, values: dict[str, Any], folder: Path, upstream: dict[str, Path]
    ) -> None:
        self.name, self.parameters, self.folder = name, values, folder
        self._upstream = {n: (at, manifest.read(at)["notebooks"][n]) for n, at in upstream.items()}
        if stale := manifest.outdated({n: record for n, (_, record) in self._upstream.items()}):
            raise InputError(
                f"The results of {', '.join(stale)} come from other tables than the ones now "
                f"read. Run notebook {', '.join(map(steps.number, stale))} again."
            )
        self._started, self._clock = datetime.now(UTC), time.perf_counter()
        self._inputs: dict[str, str] = {}
        self._files: dict[str, bytes] = {}
        self._models: dict[str, Path] = {}
        self._headlines: list[str] = []

    @property
    def on_sample(self) -> bool:
        lists = (
            value if isinstance(value, list) else [value] for value in self.parameters.values()
        )
        own = any(str(item).startswith("sample:") for items in lists for item in items)
        return own or any(record["on_sample"] for _, record in self._upstream.values())

    def has(self, name: str) -> bool:
        """Tell whether an earlier notebook's file is there: published runs omit the large ones."""
        found = self._upstream.values()
        return any(name in record["outputs"] and (at / name).exists() for at, record in found)

    def path(self, name: str) -> Path:
        """Return the path of a file or model that an earlier notebook saved."""
        for notebook, (folder, record) in self._upstream.items():
            if name in record["outputs"]:
                path = _unchanged(folder / name, record["outputs"][name], notebook)
                self._inputs[name] = record["outputs"][name]
                return path
        raise InputError(
            f"No earlier notebook wrote {name}. Run with {steps.option_for([self.name])}"
        )

    def read(self, name: str) -> pd.DataFrame:
        return manifest.read_table(self.path(name))

    def read_previous(self, name: str, beside: str) -> pd.DataFrame | None:
        """Read what this same notebook once saved, if it did so from today's input `beside`."""
        folder = self.path(beside).parents[1]
        record = manifest.read(folder)["notebooks"].get(self.name)
        if (
            record
            and name in record["outputs"]
            and record["inputs"][beside] == self._inputs[beside]
        ):
            return manifest.read_table(
                _unchanged(folder / name, record["outputs"][name], self.name)
            )
        return None

    def save(self, name: str, table: pd.DataFrame) -> None:
        """Save a table as .parquet, for notebooks to read, or as .csv, for people."""
        if name.endswith(".csv"):
            self._files[name] = as_csv(table)
        else:
            self._files[name] = table.to_parquet(index=False, compression="zstd")

    def save_bytes(self, name: str, data: bytes) -> None:
        self._files[name] = data

    def save_model(self, name: str, source: str | Path) -> None:
        self._models[name] = Path(source)

    def figure(self, name: str, figure: Figure) -> None:
        """Show a figure, and save it as figures/NN_name.png."""
        image = io.BytesIO()
        figure.savefig(image, format="png", bbox_inches="tight", metadata={"Software": None})
        plt.close(figure)
        stem = re.sub(r"\W+", "_", name.lower())
        self._files[f"figures/{steps.number(self.name)}_{stem}.png"] = image.getvalue()
        display(Image(image.getvalue(), alt=f"Figure: {name}"))

    def headline(self, text: str) -> None:
        """Show a main result. The runner prints these when it ends."""
        if text not in self._headlines:
            self._headlines.append(text)
        say(f"**{text}**")

    def finish(self) -> None:
        for name, source in self._models.items():
            copy_folder(source, self.folder / name)
        outputs = {name: hashlib.sha256(data).hexdigest() for name, data in self._files.items()}
        outputs |= {name: folder_digest(source) for name, source in self._models.items()}
        seconds = time.perf_counter() - self._clock
        record = manifest.environment() | {
            "started": self._started.isoformat(timespec="seconds"),
            "seconds": round(seconds, 1),
            "seconds_saved_by_cache": round(used.seconds_saved, 1),
            "results_computed": len(used.computed),
            "peak_memory_gb": manifest.peak_memory_gb(),
            "parameters": self.parameters,
            "seeds": {name: value for name, value in self.parameters.items() if "seed" in name},
            "models": used.models,
            "data": used.data,
            "on_sample": self.on_sample,
            "inputs": self._inputs,
            "outputs": outputs,
            "headlines": self._headlines,
        }
        previous = manifest.read(self.folder)["notebooks"].get(self.name, {"outputs": {}})
        for name in self._files:  # someone else's file, or one edited since, is not ours to lose
            path, known = self.folder / name, (outputs[name], previous["outputs"].get(name))
            if path.is_file() and file_digest(path) not in known:
                write_files({aside(path): path.read_bytes()})
        manifest.update(self.folder, None, {self.name: record}, **self._files)
        for name in previous["outputs"].keys() - outputs.keys():
            path = self.folder / name
            ours = Path(name).parent in (Path("figures"), Path("tables")) and path.is_file()
            if ours and file_digest(path) == previous["outputs"][name]:
                path.unlink()  # such as another domain's figure
        saved = f", and reused {_span(used.seconds_saved)} of cached work"
        say(f"This notebook took {_span(seconds)}{saved if used.seconds_saved else ''}.")


def _unchanged(path: Path, expected: str, notebook: str) -> Path:
    if not path.exists() or (folder_digest if path.is_dir() else file_digest)(path) != expected:
        fault = "has changed since it was written" if path.exists() else "is missing"
        raise InputError(f"{path} {fault}. Run notebook {steps.number(notebook)} again.")
    return path


def _span(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def start(name: str, namespace: dict[str, Any]) -> Run:
    """Check the notebook's parameters, giving them their declared types, and find its inputs."""
    values = parameters.of_running_notebook(namespace)
    namespace.update(values)
    used.clear()
    use_theme()
    if steps.FOLDERS in os.environ:
        folders = json.loads(os.environ[steps.FOLDERS])
        upstream = {notebook: Path(folder) for notebook, folder in folders["upstream"].items()}
        run = Run(name, values, Path(folders["out"]), upstream)
    else:
        run = Run(name, values, outputs_folder() / BY_HAND, _upstream_by_hand(name))
    if run.on_sample:
        say(
            "> This run uses the small, model-written sample. "
            "Its numbers show the method and are **not findings**."
        )
    return run


def _upstream_by_hand(name: str) -> dict[str, Path]:
    """Without the runner, read each input from the first of the usual runs that fits the rest."""
    needs = steps.NEEDS[name][::-1]  # the nearest input has the first choice
    folders = [outputs_folder() / run for run in (BY_HAND, "sample", "published")]
    records = {folder: manifest.read(folder)["notebooks"] for folder in folders}

    def has(folder: Path, need: str) -> bool:
        files = records[folder].get(need, {}).get("outputs", {})
        return bool(files) and all((folder / f).exists() for f in files if f.endswith("_reader"))

    for choice in product(*([f for f in folders if has(f, need)] for need in needs)):
        upstream = dict(zip(needs, choice, strict=True))
        if not manifest.outdated({need: records[at][need] for need, at in upstream.items()}):
            reads = (f"Reading {need} from outputs/{at.name}. " for need, at in upstream.items())
            say(f"{''.join(reads)}Writing to outputs/{BY_HAND}.")
            return upstream
    command = f"./run_all.sh {steps.option_for(needs)}"
    raise InputError(f"This notebook's inputs are not made yet. Run {command}")
