"""Make a notebook's measurements, or take them from the run that is continued."""

import sys
import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from goldless.errors import InputError
from goldless.io.storage import (
    path_digest,
)
from goldless.reporting.display import duration, listing, say
from goldless.runtime.provenance import used
from goldless.study import manifest, measurements
from goldless.study.measurements import Measurement
from goldless.study.run_files import AFRESH, RunFiles


class Measuring(RunFiles):
    def __init__(self, name: str, upstream: dict[str, Path], source: Path | None) -> None:
        super().__init__(name, upstream)
        self._source = source
        earlier = manifest.read(source)["notebooks"].get(name, {}) if source else {}
        self._saved = measurements.saved_in(earlier)
        self._measurements: dict[str, Measurement] = {}
        self._own_digest = cache(path_digest)

    def measure(
        self,
        function: Callable[..., None],
        *arguments: Any,
        each: Iterable[Any] | None = None,
        needs: str = "only the run's tables",
        optional: bool = False,
    ) -> bool:
        """Call a function that saves slow results, unless the run that is continued has them.

        With `each`, it is called once per item. `needs` tells the user what making it takes. An
        `optional` one that cannot be made is left out, and the result is then false.
        """
        calls = [arguments] if each is None else [(item, *arguments) for item in each]
        taken = []
        for call in calls:
            wanted = self._describe(function, call)
            saved, notice = self._saved.get(wanted.name), ""
            if saved and self._source:
                changes = saved.changes(wanted, self._known, self._source)
                changes += filter(self.has, saved.absent)
                if not changes:
                    self._take(saved, self._source)
                    taken.append(saved)
                    continue
                notice = f"The saved {wanted.name} no longer applies ({listing(changes)} changed)."
            elif self._saved:
                notice = f"The run that is continued has no {wanted.name}."
                alike = (m for n, m in self._saved.items() if n.startswith(f"{function.__name__}("))
                saved = next(alike, None)
            if notice:
                takes = f", and takes about {duration(saved.seconds)}" if saved else ""
                notice += f" Making it needs {needs}{takes}."
                print(notice, file=sys.stderr, flush=True)
            try:
                self._make(wanted, function, call)
            except InputError as error:
                if not optional:
                    raise InputError(f"{notice} {error}".strip()) from error
                say(f"`{function.__name__}` is **left out**: it needs {needs}. {AFRESH}")
                return False
        if taken:
            names, seconds = listing(f"`{m.name}`" for m in taken), sum(m.seconds for m in taken)
            say(f"Taken from the earlier run, where it took {duration(seconds)}: {names}.")
        return True

    def _describe(self, function: Callable[..., None], call: tuple[Any, ...]) -> Measurement:
        wanted = measurements.of_call(function, call, self)
        earlier = [record["parameters"] for _, record in self._upstream.values()]
        paths = measurements.own_files([wanted.values, list(call), earlier])
        wanted.files = {path: self._own_digest(Path(path).expanduser()) for path in paths}
        if before := self._measurements.pop(wanted.name, None):  # a cell that is run again
            self._forget(before)
        return wanted

    def _take(self, saved: Measurement, source: Path) -> None:
        for name, hash_ in saved.outputs.items():
            if not measurements.is_intact(source / name, hash_):
                continue  # a large one that the run lacks, or has left over from an earlier one
            if (source / name).is_dir():
                self._models[name] = source / name
            else:
                self._files[name] = (source / name).read_bytes()
        self._inputs |= {n: hash_ for n, hash_ in saved.inputs.items() if n not in self._outputs}
        self._outputs |= saved.outputs
        used.models |= saved.models
        used.data |= saved.data
        self._measurements[saved.name] = saved

    def _make(self, new: Measurement, function: Callable[..., None], call: tuple[Any, ...]) -> None:
        self._measuring, began = new, time.perf_counter()
        try:
            with used.apart():
                function(*call)
                new.models, new.data = dict(used.models), dict(used.data)
                new.seconds = round(time.perf_counter() - began + used.seconds_saved, 1)
        except BaseException:
            self._forget(new)
            raise
        finally:
            self._measuring = None
        self._measurements[new.name] = new

    def _forget(self, measurement: Measurement) -> None:
        for name in measurement.outputs:
            for store in (self._files, self._models, self._outputs):
                store.pop(name, None)
