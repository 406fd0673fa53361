"""The sentences and small tables of the report, made from a result."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from goldless.reporting.display import plain
from goldless.tools.outcomes import SearchComparison

SCORES = {
    "generated": "nDCG@10 on the hard queries",
    "judgments": "estimated nDCG@10 on the real queries",
    "qrels": "nDCG@10 on the real queries",
}
QUERIES_SHOWN = 3


def searched(summary: dict[str, Any]) -> str:
    real = summary["queries"].get("given")
    asked = f" There were {real:,} real queries." if real else ""
    if not summary["documents"]:
        return f"Each engine searched its own index, and no corpus was loaded.{asked}"
    source = f" from {plain(summary['corpus'])}" if summary.get("corpus") else ""
    return (
        f"The corpus is {summary['documents']:,} documents{source}, read as the language "
        f"`{summary['language']}`.{asked}"
    )


def evidence(summary: dict[str, Any]) -> str:
    if summary["basis"] == "qrels":
        return (
            "**The real queries and their judgments decided.** A result with no judgment counts "
            "as not relevant. Systems are named beside the leader unless a paired test parts them."
        )
    if summary["basis"] == "judgments":
        state = summary["judgments"]
        return (
            f"**Your {state['marks']:,} marks decided**, of which {state['relevant']:,} were yes. "
            f"Each of the {state['unmarked']:,} other results counts by its chance of being "
            "relevant, which was learnt from the marks. So the scores are estimates. They ignore "
            "relevant documents that no system found, and serve only to compare the systems. "
            "`P(best)` is a system's chance of being the best, if that learnt model is right."
        )
    if summary["basis"] == "generated":
        return (
            f"**{summary['queries']['hard']:,} generated queries decided.** Titles and central "
            "sentences were taken out of the documents and used as queries. The ranking rests on "
            "the **hard** ones, which share as little wording with their documents as people's "
            "queries do. This narrows the choice, but often misses the system that is best on real "
            "queries."
        )
    return "**Nothing has decided yet**, since no result is marked."


def by_style(result: SearchComparison) -> pd.DataFrame:
    """nDCG@10 on each kind of query, if there are several."""
    scores = result.table.set_index("system").filter(regex="^ndcg").dropna(axis=1, how="all")
    scores = scores.rename(columns={"ndcg": "hard", "ndcg_given": "real"})
    scores = scores.rename(columns=lambda name: name.removeprefix("ndcg_"))
    ordered = scores.loc[result.deciding["system"]].reset_index()
    return ordered if scores.shape[1] > 1 else ordered[:0]


def widest_differences(result: SearchComparison) -> Iterator[tuple[str, pd.DataFrame]]:
    columns = ["system", "rank", "document_id", "document", "relevant"]
    for _, rows in list(result.differences.groupby("query_id", sort=False))[:QUERIES_SHOWN]:
        yield rows["query"].iloc[0], rows[columns]


def skipped(summary: dict[str, Any]) -> pd.DataFrame:
    rows = pd.DataFrame(summary.get("skipped", {}).items(), columns=["file", "reason"])
    files = rows.groupby("reason")["file"]
    return files.agg(files="size", such_as=lambda names: ", ".join(names[:10])).reset_index()


def settings(result: SearchComparison) -> pd.DataFrame:
    rows = []
    for name in result.deciding["system"]:
        own = dict(result.summary["systems"][name])
        kind = own.pop("kind")
        listed = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in own.items())
        rows.append((name, kind, "; ".join(listed)))
    return pd.DataFrame(rows, columns=["system", "kind", "settings"])
