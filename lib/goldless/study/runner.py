"""Plan a run, check all that can be checked, then execute its notebooks in order."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from threading import Event
from typing import Any

import nbformat
from filelock import FileLock, Timeout

from goldless.errors import InputError, suggest
from goldless.io.storage import write_files
from goldless.paths import NOTEBOOKS, outputs_folder
from goldless.progress import tell
from goldless.reporting.display import plain
from goldless.study import manifest, measurements, parameters, preflight, steps
from goldless.study.execution import execute
from goldless.study.parameters import Parameter, Profile, checked, declared_by
from goldless.study.run_files import AFRESH


@dataclass(frozen=True)
class Plan:
    profile: Profile  # with the command line's values laid over it
    out: Path
    values: dict[str, dict[str, Any]]  # per notebook to run
    upstream: dict[str, Path]  # where each needed notebook's files are, or will be
    source: Path | None = None  # the run whose measurements are taken where they still apply
    carry: dict[str, str] = field(default_factory=dict)  # see `MeasuringRun`


def plan(
    profile: str | None = None,
    only: str | None = None,
    source: Path | None = None,
    out: Path | None = None,
    overrides: dict[str, Any] | None = None,
    carry: Sequence[str] = (),
) -> Plan:
    """Turn the options of `goldless run` into a plan, or refuse them before anything is written."""
    names = steps.select(only)
    by_step = {step: declared_by(step, folder=NOTEBOOKS) for step in steps.NEEDS}
    declared = {name: by_step[step][name] for step in names for name in by_step[step]}
    if source:
        manifest.require(source)
    chosen = _profile(profile, continued=source or (out if only else None))
    given = _given_values(chosen, overrides or {}, by_step, names)
    out = checked_output(out or _default_output(chosen, source))
    upstream = _upstream(names, source or out, out)
    carried = _carried(carry, source)
    values = {name: given.get(name, parameter.default) for name, parameter in declared.items()}
    for name in _to_find(names, values, source):
        values[name] = preflight.resolve(declared[name], values[name])
    for name, value in values.items():
        if "02_finetuning" in names and Path(str(value)).parent == out / "models":
            raise InputError(f"This run would replace {name}, {value}. Choose another --out.")

    # A later --from takes this profile, so keep the values behind the notebooks not run now.
    earlier = manifest.read(out)["profile"] or {"parameters": {}}
    kept = {name: value for name, value in earlier["parameters"].items() if name not in values}
    stored = given | kept | {name: values[name] for name in given.keys() & values.keys()}
    per_notebook = {step: {name: values[name] for name in by_step[step]} for step in names}
    source = source and source.resolve()
    return Plan(Profile(chosen.name, stored), out, per_notebook, upstream, source, carried)


def _given_values(
    profile: Profile,
    overrides: dict[str, Any],
    by_step: dict[str, dict[str, Parameter]],
    names: list[str],
) -> dict[str, Any]:
    """The profile's values and those of -p, each in its declared type."""
    declared = {name: by_step[step][name] for step in by_step for name in by_step[step]}
    overrides = checked(overrides, declared)
    for name in sorted(overrides):
        users = [step for step in steps.NEEDS if name in by_step[step]]
        if set(users).isdisjoint(names):
            numbers = ", ".join(map(steps.number, users))
            raise InputError(f"{name} belongs to notebook {numbers}, which --only leaves out.")
    # An earlier release's copy of a notebook lacks the newer parameters of the built-in profiles.
    newer = parameters.load_profile("paper").parameters.keys() - declared.keys()
    usable = {name: value for name, value in profile.parameters.items() if name not in newer}
    return checked(usable, declared) | overrides


def _carried(options: Sequence[str], source: Path | None) -> dict[str, str]:
    """Read --carry [OLD=]FUNCTION into each function's name in the run that is continued."""
    records = manifest.read(source)["notebooks"].values() if source else []
    saved = {m.function for record in records for m in measurements.saved_in(record).values()}
    carried = {}
    for option in options:
        old_name, _, function = option.rpartition("=")
        carried[function] = old_name or function
        if not saved:
            raise InputError("--carry keeps saved measurements, so it needs a run that has some.")
        if carried[function] not in saved:
            hint = suggest(carried[function], saved)
            raise InputError(f"--carry {option}: {source} has no such measurement. {hint}")
    return carried


def _to_find(names: list[str], values: dict[str, Any], source: Path | None) -> list[str]:
    """Leave out the data and models that `source` has measured with: they may not be needed."""
    records = manifest.read(source)["notebooks"] if source else {}
    measured = {
        name
        for step in names
        if measurements.saved_in(records.get(step, {}))
        for name, value in records[step]["parameters"].items()
        if values.get(name) == value
    }
    return [name for name in values if name not in measured]


def _profile(profile: str | None, continued: Path | None) -> Profile:
    if continued and not profile and (stored := manifest.read(continued)["profile"]):
        return Profile(**stored)
    return parameters.load_profile(profile or "sample")


def _default_output(profile: Profile, source: Path | None) -> Path:
    out = outputs_folder() / profile.name
    if profile.name == "published":
        raise InputError("A profile named 'published' needs --out.")
    elsewhere = source and source.resolve() != out.resolve()
    if elsewhere and any(not steps.NEEDS.get(name) for name in manifest.read(out)["notebooks"]):
        raise InputError(f"{out} holds a run of its own. Name a folder for this one with --out.")
    return out


def checked_output(out: Path) -> Path:
    """Return the folder's full path, if a run may write there."""
    if out.is_file():
        raise InputError(f"{out} is a file. --out takes a folder.")
    if not (out / "manifest.json").exists() and any(out.glob("[!.]*")):
        raise InputError(f"{out} holds files that goldless did not write. Choose another --out.")
    return out.resolve()


def _upstream(names: list[str], source: Path, out: Path) -> dict[str, Path]:
    available = {*names, *manifest.read(source)["notebooks"]}
    if absent := sorted({need for name in names for need in steps.required(name)} - available):
        raise InputError(
            f"{source} has no results of {', '.join(absent)}. Make them too, with "
            f"{steps.option_for(names)}, or take them from another run with --from."
        )
    needs = {need for name in names for need in steps.NEEDS[name]} & available
    return {need: out if need in names else source.resolve() for need in needs}


def _inputs(name: str, upstream: dict[str, Path]) -> dict[str, Path]:
    """An optional input is left out if it is absent, or was made from other tables."""
    records = _records(steps.NEEDS.get(name, []), upstream)
    stale = manifest.outdated(records)
    return {n: upstream[n] for n in records if n not in stale or n in steps.required(name)}


def _records(names: list[str], upstream: dict[str, Path]) -> dict[str, manifest.Record]:
    records = {n: manifest.read(upstream[n])["notebooks"].get(n) for n in names if n in upstream}
    return {name: record for name, record in records.items() if record}


def _lacks_inputs(name: str, upstream: dict[str, Path]) -> bool:
    """A newer notebook cannot follow one of release 0.1, which saved no measurements."""
    records = _records(steps.required(name), upstream) if name in steps.ADDED else {}
    old = [need for need, record in records.items() if not measurements.saved_in(record)]
    if old:
        tell(f"{name} is left out: it needs today's {', '.join(old)}.")
    return bool(old)


def run(plan: Plan, solutions: bool = False) -> None:
    """Execute the plan's notebooks. A second run into the same folder waits for the first."""
    manifest.update(plan.out)  # marks the folder as a run
    lock = FileLock(plan.out / ".run.lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        tell(f"Another run is writing to {plan.out}. Waiting for it to end.")
        held = lock.acquire()
    with held:
        _execute_all(plan, solutions)


def _execute_all(plan: Plan, solutions: bool) -> None:
    in_pairs = plan.profile.name == "sample" and steps.can_run_two_at_once()
    is_rerun = plan.out != (outputs_folder() / "published").resolve()

    def run_notebook(name: str, stop: Event | None = None) -> None:
        if _lacks_inputs(name, plan.upstream):
            return
        places = {"out": plan.out, "upstream": _inputs(name, plan.upstream), "source": plan.source}
        environment = {
            steps.FOLDERS_VARIABLE: json.dumps(places | {"carry": plan.carry}, default=str)
        }
        if in_pairs:
            environment |= steps.SHARED_CORES_ENVIRONMENT
        source, target = NOTEBOOKS / f"{name}.ipynb", plan.out / "notebooks" / f"{name}.ipynb"
        execute(source, target, plan.values[name], environment, solutions=solutions, stop=stop)
        record = manifest.read(plan.out)["notebooks"].get(name)
        was_stopped = stop is not None and stop.is_set()
        if is_rerun and name in steps.NEEDS and record and target.is_file() and not was_stopped:
            _say_whose_answer(target, record["headlines"])
        manifest.update(plan.out, asdict(plan.profile))

    if in_pairs:
        steps.run_two_at_a_time(list(plan.values), run_notebook)
    else:
        for name in plan.values:
            run_notebook(name)


def _say_whose_answer(executed: Path, headlines: list[str]) -> None:
    """A notebook's typed answer is the published run's. In a rerun, say so, and give its own."""
    notebook = nbformat.read(executed, as_version=4)
    title, *paragraphs = notebook.cells[0].source.split("\n\n")
    if not paragraphs:
        return
    answer = f"**From the published run:** {paragraphs[0]}"
    ours = f"**From this run:** {plain(headlines[0])} " if headlines else ""
    opening = [title, answer, ours + steps.WHOSE_TEXT, *paragraphs[1:]]
    notebook.cells[0].source = "\n\n".join(opening)
    write_files({executed: nbformat.writes(notebook).encode() + b"\n"})


def summary(plan: Plan) -> str:
    """The headline figures of the notebooks that ran, and where to read on."""
    records = manifest.read(plan.out)["notebooks"]
    lines, names = [], [name for name in plan.values if name in records]
    for name in names:
        lines += ["", name, *(f"  {headline}" for headline in records[name]["headlines"])]
    if any(records[name]["on_sample"] for name in names):
        lines += ["", "Figures from the bundled sample show the method and are not findings."]
    by_other_code = [
        measurement
        for name in names
        for measurement in measurements.saved_in(records[name]).values()
        if measurement.is_by_other_code
    ]
    if by_other_code:
        count, origins = len(by_other_code), measurements.origins(by_other_code)
        lines += ["", f"Other code made {count} of the measurements taken: {origins}. {AFRESH}"]
    if outdated := manifest.outdated(records):
        lines += ["", f"Made from other tables than those now in this run: {', '.join(outdated)}."]
    return "\n".join(
        [*lines, "", f"The executed notebooks are in {plan.out / 'notebooks'}{os.sep}"]
    )
