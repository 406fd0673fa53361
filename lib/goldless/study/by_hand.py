"""Where a notebook finds its inputs when it runs without the runner, as in JupyterLab.

It writes to outputs/interactive. It reads what earlier notebooks left there, and otherwise the
sample run or the published one.
"""

from itertools import product
from pathlib import Path
from typing import Any

from goldless.paths import outputs_folder
from goldless.reporting.display import listing, say
from goldless.study import manifest, measurements, steps
from goldless.study.parameters import declared_by

BY_HAND, SAMPLE, PUBLISHED = "interactive", "sample", "published"  # runs, as folders in outputs/
_REPORTING_PARAMETERS = ("alpha", "show_text")  # these change what is shown, not what is measured


def choose_folders(name: str, values: dict[str, Any]) -> tuple[Path, dict[str, Path], Path | None]:
    """Choose the folders for the notebook `name`, whose parameters have these values.

    Return the folder to write to, the folder of each notebook that it reads, and the folder whose
    measurements it may take, if any. Inputs that no run holds are first made on the sample.
    """
    out = outputs_folder() / BY_HAND
    published = outputs_folder() / PUBLISHED
    if name not in steps.NEEDS:
        return out, _inputs_from_whole_run(), None
    runs = _runs_by_preference(name, values)
    upstream = _consistent_inputs(name, runs)
    if upstream is None:
        upstream = _make_inputs_on_sample(name)
    reading = (f"Reading {need} from outputs/{folder.name}. " for need, folder in upstream.items())
    say(f"{''.join(reading)}Writing to outputs/{BY_HAND}.")
    inputs_are_as_published = all(
        _measured_outputs(folder, need) == _measured_outputs(published, need)
        for need, folder in upstream.items()
    )
    source = published if PUBLISHED in runs and inputs_are_as_published else None
    return out, upstream, source


def _runs_by_preference(name: str, values: dict[str, Any]) -> list[str]:
    """The runs that a notebook may read from, best first."""
    is_as_published = _was_measured_with(outputs_folder() / PUBLISHED, name, values)
    defaults = {key: parameter.default for key, parameter in declared_by(name).items()}
    has_defaults = _measuring_parameters(values) == _measuring_parameters(defaults)
    if is_as_published and not has_defaults:  # as in an executed copy from outputs/published
        return [BY_HAND, PUBLISHED, SAMPLE]
    if is_as_published or name in steps.FROM_TABLES:
        return [BY_HAND, SAMPLE, PUBLISHED]
    return [BY_HAND, SAMPLE]


def _measuring_parameters(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in _REPORTING_PARAMETERS}


def _was_measured_with(folder: Path, name: str, values: dict[str, Any]) -> bool:
    """Whether the run in `folder` holds the notebook's measurements, made with these values."""
    record = manifest.read(folder)["notebooks"].get(name, {})
    if not measurements.saved_in(record):
        return False
    return _measuring_parameters(values) == _measuring_parameters(record["parameters"])


def _measured_outputs(folder: Path, name: str) -> list[dict[str, str]]:
    """For each of the notebook's measurements in that run, its files and their hashes."""
    record = manifest.read(folder)["notebooks"].get(name, {})
    return [measurement.outputs for measurement in measurements.saved_in(record).values()]


def _inputs_from_whole_run() -> dict[str, Path]:
    """A notebook that the user wrote may read all that a complete, up-to-date run holds."""
    for run in (SAMPLE, PUBLISHED):
        records = manifest.read(outputs_folder() / run)["notebooks"]
        is_complete = records.keys() >= steps.NEEDS.keys() - steps.ADDED
        if is_complete and not manifest.outdated(records):
            say(f"Reading from outputs/{run}. Writing to outputs/{BY_HAND}.")
            return dict.fromkeys(records, outputs_folder() / run)
    say(f"There is no whole run to read from. Writing to outputs/{BY_HAND}.")
    return {}


def _consistent_inputs(name: str, runs: list[str]) -> dict[str, Path] | None:
    """Choose a run for each input, such that no input was made from other tables than the rest.

    Earlier runs in the list are preferred. Return None if there is no such choice.
    """
    needs = steps.NEEDS[name][::-1]  # the nearest input has the first choice
    folders = [outputs_folder() / run for run in runs]
    records = {folder: manifest.read(folder)["notebooks"] for folder in folders}

    def can_supply(folder: Path, need: str) -> bool:
        files = records[folder].get(need, {}).get("outputs", {})
        has_models = all((folder / file).exists() for file in files if file.startswith("models/"))
        # With the published measurements at hand, no trained model has to be loaded.
        return bool(files) and (has_models or PUBLISHED in runs)

    def options(need: str) -> list[Path | None]:
        suppliers: list[Path | None] = [folder for folder in folders if can_supply(folder, need)]
        if need in steps.ADDED:
            suppliers.append(None)  # it can be left out
        return suppliers

    for choice in product(*map(options, needs)):
        upstream = {need: folder for need, folder in zip(needs, choice, strict=True) if folder}
        if not manifest.outdated(
            {need: records[folder][need] for need, folder in upstream.items()}
        ):
            return upstream
    return None


def _make_inputs_on_sample(name: str) -> dict[str, Path]:
    """Complete the sample run. What it already holds stays, and so do its parameters."""
    from goldless.study import runner

    out = outputs_folder() / SAMPLE
    records = manifest.read(out)["notebooks"]
    up_to_date = records.keys() - manifest.outdated(records)
    lacking = [step for step in steps.with_needs(steps.NEEDS[name]) if step not in up_to_date]
    if lacking:
        say(f"First running {listing(lacking)}, into outputs/{SAMPLE}.")
        runner.run(runner.plan(only=",".join(lacking), out=out))
    return dict.fromkeys(steps.NEEDS[name], out)
