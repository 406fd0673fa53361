"""Do two runs agree? Claim by claim, within each claim's own uncertainty."""

from pathlib import Path

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.reporting import all_claims
from goldless.study import manifest
from goldless.study.manifest import Record

ROUNDING = 1e-4  # a gap this small is allowed even without intervals


def compare(first: Path, second: Path) -> tuple[str, bool]:
    """Return a report, and whether every claim that both runs make agrees."""
    records_a = manifest.require(first)["notebooks"]
    records_b = manifest.require(second)["notebooks"]
    claims_a, claims_b = _claims(first, records_a), _claims(second, records_b)
    shared = side_by_side(claims_a, claims_b)
    if shared.empty:
        lines = [f"{first} and {second} have no measured claim in common."]
    else:
        lines = _table_lines(shared)
    for label, run, claims in [("A", first, claims_a), ("B", second, claims_b)]:
        unshared = claims["ours"].count() - len(shared)
        if unshared:
            lines.append(f"{unshared} claims are measured only in {label}, {run}.")
    lines += _differences_in_setup(records_a, records_b)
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


def _table_lines(shared: pd.DataFrame) -> list[str]:
    """A line for each claim, with those that differ last, and then their count."""
    lines = [f"{'':9}{'A':>9} {'B':>9} {'allowed':>9}  claim"]
    for row in shared.sort_values("agrees", ascending=False, kind="stable").itertuples():
        status = "agrees " if row.agrees else "DIFFERS"
        line = f"{status}  {row.ours_a:9.3f} {row.ours_b:9.3f} {row.allowed:9.3f}  {row.claim}"
        if row.verdict_a != row.verdict_b:
            line += f" [{row.verdict_a}, then {row.verdict_b}]"
        lines.append(line)
    agreeing = shared["agrees"].sum()
    return [*lines, "", f"{agreeing} of {len(shared)} claims agree within their uncertainty."]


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


def _differences_in_setup(first: Record, second: Record) -> list[str]:
    """Name the data, models, parameters and packages that differ in the runs' shared notebooks."""
    lines = []
    for field in ("data", "models", "parameters", "packages"):
        names: set[str] = set()
        for notebook in first.keys() & second.keys():
            in_first, in_second = first[notebook][field], second[notebook][field]
            if field in ("data", "models"):
                keys = in_first.keys() | in_second.keys()
            else:  # a parameter or package that only one release records is no difference
                keys = in_first.keys() & in_second.keys()
            differing = [key for key in keys if in_first.get(key) != in_second.get(key)]
            names.update(key.partition("@")[0] for key in differing)  # a local model is NAME@HASH
        if names:
            lines.append(f"The {field} differ: {', '.join(sorted(names))}.")
    return lines or ["The notebooks that both runs have used the same data, models and parameters."]
