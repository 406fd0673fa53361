"""Do two runs agree? Claim by claim, within each claim's own uncertainty."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.io.storage import write_files
from goldless.qa.replication.protocols import with_roles
from goldless.reporting import all_claims, two_runs
from goldless.study import manifest
from goldless.study.manifest import Record

ROUNDING = 1e-4  # a gap this small is allowed even without intervals


def compare(first: Path, second: Path, figure: Path | None = None) -> tuple[str, bool]:
    """Return a report, and whether every claim that both runs make agrees.

    With `figure`, also draw both runs' gaps by layer into that PNG file.
    """
    records_a = manifest.require(first)["notebooks"]
    records_b = manifest.require(second)["notebooks"]
    counterparts = _counterparts(first, second)
    claims_a = _claims(first, records_a)
    claims_b = _with_names(_claims(second, records_b), counterparts)
    shared = side_by_side(claims_a, claims_b)

    lines = [f"A is {first}, and B is {second}."]
    lines += [f"B's “{b}” stands beside A's “{a}”." for b, a in counterparts.items() if a != b]
    lines += [*_differences_in_setup(records_a, records_b), ""]
    if shared.empty:
        lines.append(f"{first} and {second} have no measured claim in common.")
    else:
        lines += two_runs.claim_lines(shared, ROUNDING)
    for label, claims in [("A", claims_a), ("B", claims_b)]:
        unshared = claims["ours"].count() - len(shared)
        if unshared:
            lines.append(f"{unshared} claims are measured only in {label}.")
    if figure:
        _draw_layers(first, second, counterparts, figure)
        lines.append(f"Both runs' layers are drawn in {figure}")
    return "\n".join(lines), not shared.empty and bool(shared["agrees"].all())


def side_by_side(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """Join two runs' claims, and say for each that both measured whether their figures agree.

    Both tables have the columns of claims.csv, in which `ours` is the figure, and `low` and `high`
    are its interval. The result has those with the suffixes _a and _b, and two more:

        allowed = √(reach_a² + reach_b²) + ROUNDING
        agrees  = |ours_a - ours_b| ≤ allowed

    A reach is the distance from a figure to the end of its interval that faces the other figure.
    Without an interval it is 0.
    """
    if "id" in a and "id" in b:
        key = "id"
        b = b.drop(columns="claim")
    else:  # release 0.1 wrote no ids
        key = "claim"
    both = a.dropna(subset="ours").merge(b.dropna(subset="ours"), on=key, suffixes=("_a", "_b"))
    b_is_higher = both["ours_b"] > both["ours_a"]
    reach_a = both["high_a"].where(b_is_higher, both["low_a"]) - both["ours_a"]
    reach_b = both["low_b"].where(b_is_higher, both["high_b"]) - both["ours_b"]
    allowed = np.hypot(reach_a.fillna(0), reach_b.fillna(0)) + ROUNDING
    return both.assign(allowed=allowed, agrees=(both["ours_a"] - both["ours_b"]).abs() <= allowed)


def _claims(run: Path, records: Record) -> pd.DataFrame:
    """Take claims.csv if it is current. A partial run's claims are drawn from its tables."""
    if not (run / "claims.csv").is_file() or "12_findings" in manifest.outdated(records):
        return all_claims.gather(
            lambda name: manifest.read_table(run / name) if (run / name).is_file() else None
        )
    try:
        table = manifest.read_table(run / "claims.csv")
        dtypes = {"claim": str, "verdict": str} | dict.fromkeys(["ours", "low", "high"], float)
        return table.astype(dtypes)
    except (KeyError, ValueError) as error:
        raise InputError(f"{run / 'claims.csv'} is damaged. Run notebook 12 again.") from error


def _counterparts(first: Path, second: Path) -> dict[str, str]:
    """For each setting of the second run, the first run's setting that plays the same part."""
    settings_a, settings_b = _settings(first), _settings(second)
    counterparts = {name: name for name in settings_b.values() if name in settings_a.values()}
    for part, name in settings_b.items():
        is_free = part in settings_a and settings_a[part] not in counterparts.values()
        if is_free and name not in counterparts:
            counterparts[name] = settings_a[part]
    return counterparts


def _settings(run: Path) -> dict[tuple[Any, ...], str]:
    """A run's settings, by their part: the role, whether the reader is tuned, and a count."""
    for name in ("tables/table1.csv", "tables/table3.csv"):
        if (run / name).is_file():
            rows = with_roles(manifest.read_table(run / name)).drop_duplicates("setting")
            counts = rows.groupby(["role", "tuned"]).cumcount()
            parts = zip(rows["role"], rows["tuned"], counts, strict=True)
            return dict(zip(parts, rows["setting"].astype(str), strict=True))
    return {}


def _with_names(claims: pd.DataFrame, counterparts: dict[str, str]) -> pd.DataFrame:
    """Put each setting's counterpart in the claims' ids, and that of its data set too."""
    if "id" not in claims:
        return claims
    data_sets = {
        name.removesuffix(", adapted"): other.removesuffix(", adapted")
        for name, other in counterparts.items()
    }
    new_names = data_sets | counterparts

    def renamed(id_: str) -> str:
        """Only the first name is replaced: a file may be called "test", as a split is."""
        parts = id_.split("/")
        for position, part in enumerate(parts):
            if part in new_names:
                return "/".join([*parts[:position], new_names[part], *parts[position + 1 :]])
        return id_

    return claims.assign(id=claims["id"].map(renamed))


def _draw_layers(first: Path, second: Path, counterparts: dict[str, str], file: Path) -> None:
    if file.suffix.lower() != ".png":
        raise InputError(f"--figure takes the name of a PNG file, not {file}.")
    for run in (first, second):
        if not (run / "tables/table1.csv").is_file():
            raise InputError(f"{run} has no gaps by layer. Notebook 04 makes them.")
    tables = [manifest.read_table(run / "tables/table1.csv") for run in (first, second)]
    write_files({file: two_runs.layers_picture(tables[0], tables[1], counterparts)})


def _differences_in_setup(first: Record, second: Record) -> list[str]:
    """Name the data, models, parameters and packages that differ in the runs' shared notebooks."""
    notebooks = sorted(first.keys() & second.keys())
    if not notebooks:
        return ["The runs have no notebook in common, so their data and models are not compared."]
    lines = []
    for field in ("data", "models", "parameters", "packages"):
        differences: dict[str, str] = {}
        for notebook in notebooks:
            differences |= _differences(field, first[notebook][field], second[notebook][field])
        if differences:
            texts = (differences[name] for name in sorted(differences))
            lines.append(f"The {field} differ: {', '.join(texts)}.")
    return lines or ["The notebooks that both runs have used the same data, models and parameters."]


def _differences(field: str, first: Record, second: Record) -> dict[str, str]:
    """Say in a few words, for each entry of one notebook's `field` that differs, what it is."""
    if field in ("data", "models"):  # their values are hashes
        keys = [key for key in first | second if first.get(key) != second.get(key)]
        names = [key.partition("@")[0] for key in keys]  # a local model is NAME@HASH
        return {name: name for name in names}
    # A parameter or package that only one release records is no difference.
    keys = [key for key in first if key in second and first[key] != second[key]]
    return {key: f"{key} ({first[key]!r}, then {second[key]!r})" for key in keys}
