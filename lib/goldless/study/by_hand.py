"""Where a notebook finds its inputs when it runs without the runner, as in JupyterLab."""

from itertools import product
from pathlib import Path
from typing import Any

from goldless.paths import outputs_folder
from goldless.reporting.display import listing, say
from goldless.study import manifest, measurements, steps
from goldless.study.parameters import declared_by

BY_HAND, SAMPLE, PUBLISHED = "interactive", "sample", "published"


def folders(name: str, values: dict[str, Any]) -> tuple[Path, dict[str, Path], Path | None]:
    """Return the folder to write, that of each input, and the one to take measurements from."""
    published = outputs_folder() / PUBLISHED
    if name not in steps.NEEDS:
        return outputs_folder() / BY_HAND, _whole_run(), None
    same = _measured_with(published, name, values)
    defaults = {key: parameter.default for key, parameter in declared_by(name).items()}
    if same and _deciding(values) != _deciding(defaults):  # as in an executed copy
        runs = [BY_HAND, PUBLISHED, SAMPLE]
    else:
        runs = [BY_HAND, SAMPLE, *[PUBLISHED] * (same or name in steps.FROM_TABLES)]
    upstream = _first_fit(name, runs)
    if upstream is None:
        upstream = _made_now(name)
    reads = (f"Reading {need} from outputs/{at.name}. " for need, at in upstream.items())
    say(f"{''.join(reads)}Writing to outputs/{BY_HAND}.")
    alike = all(_measured(at, need) == _measured(published, need) for need, at in upstream.items())
    return outputs_folder() / BY_HAND, upstream, published if PUBLISHED in runs and alike else None


def _deciding(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in ("alpha", "show_text")}


def _measured(folder: Path, name: str) -> list[dict[str, str]]:
    record = manifest.read(folder)["notebooks"].get(name, {})
    return [own.outputs for own in measurements.saved_in(record).values()]


def _whole_run() -> dict[str, Path]:
    """A notebook of the user's own may read all that a whole run holds."""
    for run in (SAMPLE, PUBLISHED):
        records = manifest.read(outputs_folder() / run)["notebooks"]
        if records.keys() >= steps.NEEDS.keys() - steps.ADDED and not manifest.outdated(records):
            say(f"Reading from outputs/{run}. Writing to outputs/{BY_HAND}.")
            return dict.fromkeys(records, outputs_folder() / run)
    say(f"There is no whole run to read from. Writing to outputs/{BY_HAND}.")
    return {}


def _measured_with(folder: Path, name: str, values: dict[str, Any]) -> bool:
    """Tell whether the folder's measurements were made with these parameters."""
    record = manifest.read(folder)["notebooks"].get(name, {})
    return bool(measurements.saved_in(record)) and (
        _deciding(values) == _deciding(record["parameters"])
    )


def _first_fit(name: str, runs: list[str]) -> dict[str, Path] | None:
    """Take each input from the first of the runs that fits the rest."""
    needs = steps.NEEDS[name][::-1]  # the nearest input has the first choice
    places = [outputs_folder() / run for run in runs]
    records = {place: manifest.read(place)["notebooks"] for place in places}

    def usable(place: Path, need: str) -> bool:
        files = records[place].get(need, {}).get("outputs", {})
        whole = all((place / file).exists() for file in files if file.startswith("models/"))
        return bool(files) and (whole or PUBLISHED in runs)

    options = (
        [*(at for at in places if usable(at, n)), *[None] * (n in steps.ADDED)] for n in needs
    )
    for choice in product(*options):
        upstream = {need: at for need, at in zip(needs, choice, strict=True) if at}
        if not manifest.outdated({need: records[at][need] for need, at in upstream.items()}):
            return upstream
    return None


def _made_now(name: str) -> dict[str, Path]:
    """Complete the sample run. What it already holds stays, and so do its parameters."""
    from goldless.study import runner

    out = outputs_folder() / SAMPLE
    records = manifest.read(out)["notebooks"]
    good = records.keys() - manifest.outdated(records)
    lacking = [step for step in steps.with_needs(steps.NEEDS[name]) if step not in good]
    if lacking:
        say(f"First running {listing(lacking)}, into outputs/{SAMPLE}.")
        runner.run(runner.plan(only=",".join(lacking), out=out))
    return dict.fromkeys(steps.NEEDS[name], out)
