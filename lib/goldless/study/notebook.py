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
from IPython.display import Image, display
from matplotlib.figure import Figure
from pydantic_core import to_jsonable_python

from goldless.io.storage import copy_folder, file_digest, name_for_copy, write_files
from goldless.reporting import diagrams
from goldless.reporting.display import duration, plain, put_title, say, use_theme
from goldless.runtime.provenance import used
from goldless.study import by_hand, manifest, parameters, steps
from goldless.study.reuse import MeasuringRun


class Run(MeasuringRun):
    """Made by `start`. Nothing is written until `finish`, so a failure spoils no earlier result."""

    def __init__(
        self,
        name: str,
        values: dict[str, Any],
        folder: Path,
        upstream: dict[str, Path],
        source: Path | None = None,
        carry: dict[str, str] | None = None,
    ) -> None:
        super().__init__(name, upstream, source, carry)
        self.parameters, self.folder = values, folder
        self._started, self._clock = datetime.now(UTC), time.perf_counter()
        self._headlines: list[str] = []

    @property
    def on_sample(self) -> bool:
        """Whether this notebook, or one that it reads, works on the bundled sample."""
        for value in self.parameters.values():
            items = value if isinstance(value, list) else [value]
            if any(str(item).startswith("sample:") for item in items):
                return True
        return any(record["on_sample"] for _, record in self._upstream.values())

    def figure(self, name: str, figure: Figure, title: str = "") -> None:
        """Show a figure under its `title`, as text. The saved figures/NN_name.png holds both."""
        shown = saved = _as_png(figure)
        if title:
            say(f"**{plain(title).removesuffix('.')}**")
            put_title(figure, title)
            saved = _as_png(figure)
        plt.close(figure)
        stem = re.sub(r"\W+", "_", name.lower())
        self.save_bytes(f"figures/{steps.number(self.name)}_{stem}.png", saved)
        described = {"image/png": {"alt": title or f"Figure: {name}"}}
        display(Image(shown), metadata=described)  # IPython 7's Image takes no alt

    def diagram(self, diagram: diagrams.Diagram | None = None) -> None:
        """Draw a diagram. With none, draw where this notebook lies in the study."""
        number = steps.number(self.name)
        diagram = diagram or diagrams.for_notebook(number)
        self.figure(diagram.name, diagrams.draw(diagram, number), diagram.title)

    def headline(self, text: str) -> None:
        """Show a main result. The runner prints these when it ends."""
        if text not in self._headlines:
            self._headlines.append(text)
        say(f"**{text}**")

    def takeaways(self, *texts: str) -> None:
        """Show the main results as a list. The first answers the notebook's title."""
        self._headlines += [text for text in texts if text not in self._headlines]
        items = [f"**{text}**" for text in texts[:1]] + list(texts[1:])
        say("\n".join(f"- {item}" for item in items))

    def finish(self) -> None:
        """Write all that was saved, and this notebook's part of the manifest."""
        for name, source in self._models.items():
            copy_folder(source, self.folder / name)
        seconds = time.perf_counter() - self._clock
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
            "outputs": self._outputs,
            "measurements": [asdict(measurement) for measurement in self._measurements.values()],
            "headlines": self._headlines,
        }
        earlier = manifest.read(self.folder)["notebooks"].get(self.name, {"outputs": {}})
        self._keep_edited_files(earlier["outputs"])
        manifest.update(self.folder, None, {self.name: record}, **self._files)
        self._remove_files_no_longer_made(earlier["outputs"])
        saved = f", and reused {duration(used.seconds_saved)} of cached work"
        say(f"This notebook took {duration(seconds)}{saved if used.seconds_saved else ''}.")

    def _keep_edited_files(self, earlier_outputs: dict[str, str]) -> None:
        """Copy any file that is about to be replaced, unless a run of this notebook wrote it."""
        for name in self._files:
            path = self.folder / name
            ours = (self._outputs[name], earlier_outputs.get(name))
            if path.is_file() and file_digest(path) not in ours:
                write_files({name_for_copy(path): path.read_bytes()})

    def _remove_files_no_longer_made(self, earlier_outputs: dict[str, str]) -> None:
        """Remove, for instance, the figure of a domain that this run does not have."""
        for name in earlier_outputs.keys() - self._outputs.keys():
            path = self.folder / name
            is_result = Path(name).parent in (Path("figures"), Path("tables")) and path.is_file()
            if is_result and file_digest(path) == earlier_outputs[name]:
                path.unlink()


def _as_png(figure: Figure) -> bytes:
    image = io.BytesIO()
    with plt.rc_context({"figure.constrained_layout.use": False}):  # or saving would turn it on
        figure.savefig(image, format="png", bbox_inches="tight", metadata={"Software": None})
    return image.getvalue()


def start(name: str, namespace: dict[str, Any]) -> Run:
    """Check the notebook's parameters, giving them their declared types, and find its inputs."""
    values = parameters.of_running_notebook(namespace)
    namespace.update(values)
    used.clear()
    use_theme()
    if steps.FOLDERS_VARIABLE in os.environ:
        folders = json.loads(os.environ[steps.FOLDERS_VARIABLE])
        upstream = {notebook: Path(folder) for notebook, folder in folders["upstream"].items()}
        source = Path(folders["source"]) if folders.get("source") else None
        run = Run(name, values, Path(folders["out"]), upstream, source, folders.get("carry"))
    else:
        run = Run(name, values, *by_hand.choose_folders(name, values))
        if name in steps.NEEDS:
            say(f"> The answer above is the published run's. {steps.WHOSE_TEXT}")
    if run.on_sample:
        say(
            "> This run uses the small, model-written sample. "
            "Its numbers show the method and are **not findings**."
        )
    return run
