"""What follows the verdict: what the recommended system is, what it costs, and a cheaper one."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from goldless.reporting.display import listing
from goldless.tools.outcomes import SearchComparison

AS_GOOD = 0.01  # a system that is tied, and no further behind than this in nDCG
CHEAPER = 0.8  # of the leader's time. A smaller saving may be noise in the timing

Settings = Mapping[str, Mapping[str, Any]]  # summary.json's `systems`


def added_to(result: SearchComparison) -> SearchComparison:
    """Return the result with summary.json's `advice` and `cheapest`."""
    summary: dict[str, Any] = result.summary | {"advice": [], "cheapest": None}
    leader, settings = summary["recommended"], summary.get("systems", {})
    if leader in settings:
        rows = result.deciding.set_index("system")
        rows["tokens"] = [settings[name].get("tokens_returned", 0) for name in rows.index]
        advice = [f"It is {_described(leader, settings)}.", _on_cost(rows.loc[leader])]
        summary["cheapest"] = leader
        if len(rows) > 1 and pd.notna(rows.loc[leader, "query_ms"]):
            summary["cheapest"] = _cheapest(rows.loc[[leader, *summary["tied"]]])
            advice.append(_on_cheapest(rows, leader, summary["cheapest"], settings))
        summary["advice"] = advice
    return replace(result, summary=summary)


def _described(name: str, settings: Settings) -> str:
    """A system in plain words."""
    own = settings[name]
    if "tokens_returned" in own:
        return f"{_method(name, settings)}, on passages of up to {own['passage_tokens']} tokens"
    return _method(name, settings)


def _method(name: str, settings: Settings) -> str:
    own = settings[name]
    parts = [_method(part, settings) for part in own.get("of", [])]
    model = Path(own.get("model", "")).name
    match own["kind"]:
        case "BM25":
            stemming = "with" if own["stemmer"] else "without"
            return f"keyword search (BM25, {stemming} stemming)"
        case "encoder":
            size = "" if "tokens_returned" in own else f", {own['passage_tokens']} tokens at a time"
            return f"search by meaning (the encoder {model}{size})"
        case "hybrid":
            return f"a hybrid that merges the rankings of {listing(parts)}"
        case "reranker":
            return f"{parts[0]}, whose first {own['reranks']} results {model} then reorders"
        case "engine":
            return "one of your search engines"
        case "run":
            return "a system whose results you gave as a run"
    return "your own system"


def _on_cost(row: pd.Series) -> str:
    if pd.isna(row["query_ms"]):
        return "What it costs is not known, since it did not run here."
    costs = [f"{row['query_ms']:,.1f} ms for a query on this machine"]
    if pd.notna(row["index_mb"]):
        costs.append(f"{row['index_mb']:,.1f} MB for its index")
    if row["tokens"]:
        costs.append(f"up to {row['tokens']:,.0f} tokens of a prompt")
    return f"It takes {listing(costs)}."


def _cheapest(tied: pd.DataFrame) -> str:
    """Of the `tied` systems, whose first is the leader: fewest tokens returned, then least time."""
    leader = tied.iloc[0]
    as_good = tied[tied["ndcg"] >= leader["ndcg"] - AS_GOOD]
    is_quicker = as_good["query_ms"].lt(CHEAPER * leader["query_ms"])
    is_quicker &= as_good["tokens"].le(leader["tokens"])
    cheaper = as_good[is_quicker | as_good["tokens"].lt(leader["tokens"])]
    return str(
        cheaper.sort_values(["tokens", "query_ms"]).index[0] if len(cheaper) else leader.name
    )


def _on_cheapest(rows: pd.DataFrame, leader: str, cheapest: str, settings: Settings) -> str:
    if cheapest == leader:
        return f"No cheaper system comes within {AS_GOOD} of its score."
    row = rows.loc[cheapest]
    gap = f"It scores {rows.loc[leader, 'ndcg'] - row['ndcg']:.3f} less"
    if pd.notna(row.get("behind_high")):
        gap += f", though the true loss may be as much as {row['behind_high']:.3f}"
    return (
        f"The cheapest that seems as good is {cheapest}: {_described(cheapest, settings)}. {gap}. "
        f"{_on_cost(row)}"
    )
