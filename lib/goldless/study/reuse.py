"""Make a notebook's measurements, or take them from the run that is continued."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from goldless.errors import InputError
from goldless.io.storage import path_digest
from goldless.progress import duration, tell
from goldless.reporting.display import listing, say
from goldless.runtime.provenance import used
from goldless.study import manifest, measurements, tracing
from goldless.study.measurements import ITS_CODE, Measurement
from goldless.study.origin import Origin
from goldless.study.run_files import AFRESH, RunFiles


class MeasuringRun(RunFiles):
    """`source` is the run that is continued.

    `carry` maps a function that was only reworded or renamed to its name in that run. Its saved
    measurements are taken although its code has changed.
    """

    def __init__(
        self,
        name: str,
        upstream: dict[str, Path],
        source: Path | None,
        carry: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(name, upstream)
        self._source, self._carry = source, carry or {}
        earlier = manifest.read(source)["notebooks"].get(name, {}) if source else {}
        self._saved = measurements.saved_in(earlier)
        self._saved_parameters = earlier.get("parameters", {})
        self._measurements: dict[str, Measurement] = {}
        self._path_digest = cache(path_digest)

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
            saved = self._saved_form_of(wanted)
            changes = self._changes(saved, wanted) if saved else []
            if saved and not changes:
                taken.append(self._take(saved, wanted))
                continue
            notice = self._notice(wanted, saved, changes, needs)
            if notice:
                tell(notice)
            try:
                self._make(wanted, function, call)
            except InputError as error:
                if not optional:
                    raise InputError(f"{notice} {error}".strip()) from error
                say(f"`{function.__name__}` is **left out**: it needs {needs}. {AFRESH}")
                return False
        if taken:
            say(_on_taking(taken))
        return True

    def _describe(self, function: Callable[..., None], call: tuple[Any, ...]) -> Measurement:
        wanted = tracing.describe(function, call, self)
        earlier_parameters = [record["parameters"] for _, record in self._upstream.values()]
        paths = [*wanted.files, *tracing.users_files(earlier_parameters)]
        wanted.files = {path: self._path_digest(Path(path).expanduser()) for path in paths}
        if wanted.name in self._measurements:  # its cell is being run again
            self._forget(self._measurements.pop(wanted.name))
        return wanted

    def _saved_form_of(self, wanted: Measurement) -> Measurement | None:
        """The saved measurement of the same call, under its present or an earlier name."""
        name_then = self._carry.get(wanted.function, wanted.function)
        alike = [saved for saved in self._saved.values() if saved.arguments == wanted.arguments]
        for saved in alike:
            if saved.function == name_then or saved.has_code(wanted.code):
                return saved
        return None

    def _changes(self, saved: Measurement, wanted: Measurement) -> list[str]:
        """A reworded function may use a parameter that it used to reach through another one."""
        assert self._source
        with_parameters = replace(saved, values=self._saved_parameters | saved.values)
        changes = with_parameters.changes(wanted, self._known, self._source)
        if wanted.function in self._carry and ITS_CODE in changes:
            changes.remove(ITS_CODE)
        return changes + [name for name in saved.absent if self.has(name)]

    def _notice(
        self, wanted: Measurement, saved: Measurement | None, changes: list[str], needs: str
    ) -> str:
        """Say why a measurement is made anew, and what that takes. A first run says nothing."""
        if not self._saved:
            return ""
        if saved:
            notice = f"The saved {wanted.name} no longer applies ({listing(changes)} changed)."
        else:
            notice = f"The run that is continued has no {wanted.name}."
            alike = [other for other in self._saved.values() if other.function == wanted.function]
            saved = alike[0] if alike else None
        takes = f", and takes about {duration(saved.seconds)}" if saved else ""
        notice += f" Making it needs {needs}{takes}."
        if changes == [ITS_CODE]:
            notice += f" If only names changed, --carry {wanted.function} keeps the saved one."
        return notice

    def _take(self, saved: Measurement, wanted: Measurement) -> Measurement:
        assert self._source
        for name, hash_ in saved.outputs.items():
            path = self._source / name
            if not measurements.is_intact(path, hash_):
                continue  # a large one that the run lacks, or has left over from an earlier one
            if path.is_dir():
                self._models[name] = path
            else:
                self._files[name] = path.read_bytes()
        self._inputs |= {n: hash_ for n, hash_ in saved.inputs.items() if n not in self._outputs}
        self._outputs |= saved.outputs
        used.models |= saved.models
        used.data |= saved.data
        if saved.code != wanted.code:
            earlier_code = sorted({saved.code, *saved.earlier_code} - {wanted.code})
            renamed = {"name": wanted.name, "code": wanted.code, "earlier_code": earlier_code}
            saved = replace(saved, values=wanted.values, **renamed)  # type: ignore[arg-type]
        saved = replace(saved, files=wanted.files | saved.files, modules=wanted.modules)
        self._measurements[saved.name] = saved
        return saved

    def _make(self, new: Measurement, function: Callable[..., None], call: tuple[Any, ...]) -> None:
        new.made_by = Origin.of_this_process()
        self._measuring, began = new, time.perf_counter()
        try:
            with used.isolated():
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


def _on_taking(taken: list[Measurement]) -> str:
    names = listing(f"`{measurement.name}`" for measurement in taken)
    seconds = sum(measurement.seconds for measurement in taken)
    line = f"Taken from the earlier run, where it took {duration(seconds)}: {names}."
    if by_other_code := [measurement for measurement in taken if measurement.is_by_other_code]:
        line += f" Other code made it: {measurements.origins(by_other_code)}."
    return line
