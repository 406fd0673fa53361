"""A notebook's side of a run: read earlier notebooks' files, measure, and save its own."""

import io
import json
import os
import re
import time
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, display
from matplotlib.figure import Figure
from pydantic_core import to_jsonable_python

from goldless.io.storage import (
    aside,
    copy_folder,
    file_digest,
    write_files,
)
from goldless.reporting import diagrams
from goldless.reporting.display import duration, put_title, say, use_theme
from goldless.runtime.provenance import used
from goldless.study import by_hand, manifest, parameters, steps
from goldless.study.measuring import Measuring
from goldless.study.run_files import unchanged

BY_HAND = by_hand.BY_HAND


class Run(Measuring):
    """Made by `start`. Nothing is written until `finish`, so a failure spoils no earlier result."""

    def __init__(
        self,
        name: str,
        values: dict[str, Any],
        folder: Path,
        upstream: dict[str, Path],
        source: Path | None = None,
    ) -> None:
        super().__init__(name, upstream, source)
        self.parameters, self.folder = values, folder
        self._started, self._clock = datetime.now(UTC), time.perf_counter()
        self._headlines: list[str] = []

    @property
    def on_sample(self) -> bool:
        lists = (
            value if isinstance(value, list) else [value] for value in self.parameters.values()
        )
        own = any(str(item).startswith("sample:") for items in lists for item in items)
        return own or any(record["on_sample"] for _, record in self._upstream.values())

    def read_previous(self, name: str, beside: str) -> pd.DataFrame | None:
        """Read what this same notebook once saved, if it did so from today's input `beside`.

        Copies of release 0.1's notebooks call this. `measure` does the job now.
        """
        folder = self.path(beside).parents[1]
        record = manifest.read(folder)["notebooks"].get(self.name)
        if (
            record
            and name in record["outputs"]
            and record["inputs"][beside] == self._inputs[beside]
        ):
            return manifest.read_table(unchanged(folder, name, self.name, record))
        return None

    def figure(self, name: str, figure: Figure, title: str = "") -> None:
        """Show a figure under its `title`, and save it as figures/NN_name.png."""
        image = io.BytesIO()
        if title:
            put_title(figure, title)
        figure.savefig(image, format="png", bbox_inches="tight", metadata={"Software": None})
        plt.close(figure)
        stem = re.sub(r"\W+", "_", name.lower())
        self.save_bytes(f"figures/{steps.number(self.name)}_{stem}.png", image.getvalue())
        display(Image(image.getvalue(), alt=title or f"Figure: {name}"))

    def diagram(self, diagram: diagrams.Diagram | None = None) -> None:
        """Draw a diagram. With none, draw where this notebook lies in the study."""
        number = steps.number(self.name)
        diagram = diagram or diagrams.holding(number)
        self.figure(diagram.name, diagrams.draw(diagram, number), diagram.title)

    def headline(self, text: str) -> None:
        """Show a main result. The runner prints these when it ends."""
        if text not in self._headlines:
            self._headlines.append(text)
        say(f"**{text}**")

    def takeaways(self, *texts: str) -> None:
        """Show the main results as a list. The first answers the notebook's title."""
        self._headlines += [text for text in texts if text not in self._headlines]
        say("\n".join(f"- {text}" if at else f"- **{text}**" for at, text in enumerate(texts)))

    def finish(self) -> None:
        for name, source in self._models.items():
            copy_folder(source, self.folder / name)
        outputs, seconds = self._outputs, time.perf_counter() - self._clock
        record = manifest.environment() | {
            "started": self._started.isoformat(timespec="seconds"),
            "seconds": round(seconds, 1),
            "seconds_saved_by_cache": round(used.seconds_saved, 1),
            "results_computed": len(used.computed),
            "peak_memory_gb": manifest.peak_memory_gb(),
            "parameters": to_jsonable_python(self.parameters),
            "seeds": {name: value for name, value in self.parameters.items() if "seed" in name},
            "models": used.models,
            "data": used.data,
            "on_sample": self.on_sample,
            "inputs": self._inputs,
            "outputs": outputs,
            "measurements": [asdict(own) for own in self._measurements.values()],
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
        saved = f", and reused {duration(used.seconds_saved)} of cached work"
        say(f"This notebook took {duration(seconds)}{saved if used.seconds_saved else ''}.")


def start(name: str, namespace: dict[str, Any]) -> Run:
    """Check the notebook's parameters, giving them their declared types, and find its inputs."""
    values = parameters.of_running_notebook(namespace)
    namespace.update(values)
    used.clear()
    use_theme()
    if steps.FOLDERS in os.environ:
        folders = json.loads(os.environ[steps.FOLDERS])
        upstream = {notebook: Path(folder) for notebook, folder in folders["upstream"].items()}
        source = Path(folders["source"]) if folders.get("source") else None
        run = Run(name, values, Path(folders["out"]), upstream, source)
    else:
        run = Run(name, values, *by_hand.folders(name, values))
    if run.on_sample:
        say(
            "> This run uses the small, model-written sample. "
            "Its numbers show the method and are **not findings**."
        )
    return run
