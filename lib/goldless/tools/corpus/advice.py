"""What follows the verdict: what the recommended system is, what it costs, and a cheaper one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from goldless.reporting.display import listing

AS_GOOD = 0.01  # a system that is tied, and no further behind than this in nDCG
CHEAPER = 0.8  # of the leader's time. A smaller saving may be noise in the timing

Settings = Mapping[str, Mapping[str, Any]]  # summary.json's `systems`


def sentences(deciding: pd.DataFrame, summary: Mapping[str, Any]) -> list[str]:
    """`deciding` is the result's table of that name. Release 0.1's results get no advice."""
    leader, settings = summary["recommended"], summary.get("systems", {})
    if leader not in settings:
        return []
    rows = _with_tokens(deciding, settings)
    advice = [f"It is {_described(leader, settings)}.", _on_cost(rows.loc[leader])]
    if len(rows) > 1 and pd.notna(rows.loc[leader, "query_ms"]):
        advice.append(_on_cheapest(rows, leader, cheapest(deciding, summary), settings))
    return advice


def cheapest(deciding: pd.DataFrame, summary: Mapping[str, Any]) -> str:
    """Of the systems that seem as good as the leader: fewest tokens returned, then least time."""
    rows = _with_tokens(deciding, summary.get("systems", {}))
    leader, tied = rows.loc[summary["recommended"]], rows.loc[summary["tied"]]
    as_good = tied[tied["ndcg"] >= leader["ndcg"] - AS_GOOD]
    is_quicker = as_good["query_ms"].lt(CHEAPER * leader["query_ms"])
    is_quicker &= as_good["tokens"].le(leader["tokens"])
    cheaper = as_good[is_quicker | as_good["tokens"].lt(leader["tokens"])]
    if cheaper.empty:
        return summary["recommended"]
    return cheaper.sort_values(["tokens", "query_ms"]).index[0]


def _with_tokens(deciding: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The table by system, with the `tokens` that each returns. That is 0 for whole documents."""
    tokens = [settings.get(name, {}).get("tokens_returned", 0) for name in deciding["system"]]
    return deciding.assign(tokens=tokens).set_index("system")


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
    costs = [f"{row['query_ms']:.1f} ms for a query on this machine"]
    if pd.notna(row["index_mb"]):
        costs.append(f"{max(row['index_mb'], 0.1):,.1f} MB for its index")
    if row["tokens"]:
        costs.append(f"up to {row['tokens']:,.0f} tokens of a prompt")
    return f"It takes {listing(costs)}."


def _on_cheapest(rows: pd.DataFrame, leader: str, cheaper: str, settings: Settings) -> str:
    if cheaper == leader:
        return "Of the systems that were timed here, no cheaper one seems as good."
    row = rows.loc[cheaper]
    gap = f"It scores {rows.loc[leader, 'ndcg'] - row['ndcg']:.3f} less"
    if pd.notna(row.get("behind_high")):
        gap += f", though the true loss may be as much as {row['behind_high']:.3f}"
    return (
        f"The cheapest that seems as good is {cheaper}: {_described(cheaper, settings)}. {gap}. "
        f"{_on_cost(row)}"
    )
