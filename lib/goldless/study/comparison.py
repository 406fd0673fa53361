"""Do two runs agree? Claim by claim, within each claim's own uncertainty."""

from pathlib import Path

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.reporting import all_claims
from goldless.study import manifest
from goldless.study.manifest import Record

ROUNDING = 1e-4


def compare(first: Path, second: Path) -> tuple[str, bool]:
    """Return a report, and whether every claim that both runs make agrees."""
    records = [manifest.require(run)["notebooks"] for run in (first, second)]
    a, b = (_claims(run, own) for run, own in zip((first, second), records, strict=True))
    both = side_by_side(a, b)
    if both.empty:
        lines = [f"{first} and {second} have no measured claim in common."]
    else:
        lines = [
            f"{'agrees ' if row.agrees else 'DIFFERS'}  {row.ours_a:9.3f} {row.ours_b:9.3f} "
            f"{row.allowed:9.3f}  {row.claim}"
            + (
                f" [{row.verdict_a}, then {row.verdict_b}]"
                if row.verdict_a != row.verdict_b
                else ""
            )
            for row in both.sort_values("agrees", ascending=False, kind="stable").itertuples()
        ]
        lines = [f"{'':9}{'A':>9} {'B':>9} {'allowed':>9}  claim", *lines, ""]
        lines.append(
            f"{both['agrees'].sum()} of {len(both)} claims agree within their uncertainty."
        )
    for label, run, own in [("A", first, a), ("B", second, b)]:
        if alone := own["ours"].count() - len(both):
            lines.append(f"{alone} claims are measured only in {label}, {run}.")
    return "\n".join(lines + _differences(*records)), bool(len(both) and both["agrees"].all())


def side_by_side(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """Two figures agree if their gap is within their intervals' reach towards each other, added in
    quadrature. Without intervals they must be equal.
    """
    key = "id" if "id" in a and "id" in b else "claim"  # release 0.1 wrote no ids
    b = b if key == "claim" else b.drop(columns="claim")
    both = a.dropna(subset="ours").merge(b.dropna(subset="ours"), on=key, suffixes=("_a", "_b"))
    rising = both["ours_b"] > both["ours_a"]
    from_a = both["high_a"].where(rising, both["low_a"]) - both["ours_a"]
    from_b = both["low_b"].where(rising, both["high_b"]) - both["ours_b"]
    allowed = np.hypot(from_a.fillna(0), from_b.fillna(0)) + ROUNDING
    return both.assign(allowed=allowed, agrees=(both["ours_a"] - both["ours_b"]).abs() <= allowed)


agreement = side_by_side  # its name in release 0.1


def _claims(run: Path, records: Record) -> pd.DataFrame:
    """Take claims.csv if it is current. A partial run's claims are drawn from its tables."""
    if not (run / "claims.csv").is_file() or "12_findings" in manifest.outdated(records):
        return all_claims.gather(
            lambda name: manifest.read_table(run / name) if (run / name).is_file() else None
        )
    try:
        table = manifest.read_table(run / "claims.csv")
        kinds = {"claim": str, "verdict": str} | dict.fromkeys(["ours", "low", "high"], float)
        return table.astype(kinds)
    except (KeyError, ValueError) as error:
        raise InputError(f"{run / 'claims.csv'} is damaged. Run notebook 12 again.") from error


def _differences(first: Record, second: Record) -> list[str]:
    """Name what the notebooks that both runs have were given differently."""
    lines = []
    for field in ("data", "models", "parameters", "packages"):
        names: set[str] = set()
        for notebook in first.keys() & second.keys():
            a, b = first[notebook][field], second[notebook][field]
            keys = a.keys() | b.keys() if field in ("data", "models") else a.keys() & b.keys()
            names |= {key.partition("@")[0] for key in keys if a.get(key) != b.get(key)}
        if names:
            lines.append(f"The {field} differ: {', '.join(sorted(names))}.")
    return lines or ["The notebooks that both runs have used the same data, models and parameters."]
