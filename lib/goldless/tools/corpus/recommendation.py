"""Which system to choose, and where the systems differ."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from goldless.search.data.trec import Rankings, Topics
from goldless.search.evaluation import track_record
from goldless.search.evaluation.few_marks import MIN_MARKS, NEGLIGIBLE
from goldless.search.evaluation.leaderboard import CUT

MIN_DOCUMENTS, MIN_QUERIES = 100, 50
CEILING = 0.97  # of nDCG: above it, the queries are too easy to part the systems
USEFUL_MARKS = 100
TOO_FEW = f" Well under {USEFUL_MARKS} marks tend to choose worse than generated queries do."
WITHOUT_QUERIES = (
    "Real queries often rank systems otherwise. Give a log of them as --queries, and mark about a "
    "hundred of its results."
)


def too_small(board: pd.DataFrame, documents: int, queries: int) -> bool:
    return bool(
        documents < MIN_DOCUMENTS or queries < MIN_QUERIES or board["ndcg"].median() > CEILING
    )


def verdict(board: pd.DataFrame, documents: int, queries: int, listed: Sequence[str] = ()) -> str:
    """`board` is a leaderboard of the generated queries, and `listed` is their shortlist."""
    leader, record = board["system"].iloc[0], track_record.shipped()
    if too_small(board, documents, queries):
        cause = (
            f"{documents:,} documents, where a ranking takes {MIN_DOCUMENTS}"
            if documents < MIN_DOCUMENTS
            else f"{queries} hard queries of the {MIN_QUERIES} needed (is --max-queries low?)"
            if queries < MIN_QUERIES
            else "most systems find nearly every document"
        )
        return f"The corpus is too small to say: {cause}. For what it is worth, {leader} leads."
    said = (
        f"On generated queries, {leader} leads. Such a leader was the best system on "
        f"{record.leader_was_best} of {record.collections} collections with real judgments."
    )
    if len(listed) < 2:
        return said
    return (
        f"{said} The shortlist is {', '.join(listed[:-1])} and {listed[-1]}. Such a list held the "
        f"best on {record.shortlist_held_best} of them."
    )


def on_real_queries(board: pd.DataFrame, evidence: str) -> str:
    """`board` is a leaderboard of the real queries, with the systems' costs."""
    leader, tied = board["system"].iloc[0], board[board["tied"]]
    if len(board) == 1:
        return f"{leader} is the only system, so there is nothing to choose."
    if len(tied) == 1:
        return f"Use {leader}. {evidence}, it is ahead of every other system by more than chance."
    if len(tied) == len(board):
        return f"{evidence}, {leader} leads, but no system can be ruled out."
    return f"{evidence}, {leader} leads, but the best may also be {_others(tied)}"


def _others(tied: pd.DataFrame) -> str:
    *some, final = tied["system"].iloc[1:]
    listed = " or ".join(filter(None, [", ".join(some), final]))
    if tied["query_ms"].isna().any():
        return f"{listed}."
    return f"{listed}. Of these, {tied.sort_values('query_ms')['system'].iloc[0]} is the quickest."


def next_step(state: dict[str, Any], systems: int) -> str:
    """`state` is summary.json's `judgments`."""
    if systems == 1:
        return "Add another --engine, or name the corpus, to compare it with something."
    if not state["marks"]:
        return (
            "The log decides nothing until some of its results are marked, and a hundred is a good "
            "start. Run goldless label on the results' folder, or fill in to_judge.csv and repeat "
            "the command with --judgments."
        )
    if not state["unmarked"]:
        return "Every result is marked. Only more queries can tell more."
    if state["settled"]:
        return "More marks are unlikely to change the choice for a much better one."
    if not state["relevant"]:
        return "No result has been marked relevant yet, so this order is a guess. Mark more."
    if state["to_gain"] < NEGLIGIBLE:
        return f"It takes {MIN_MARKS} marks, with a yes and a no among them, to settle the choice."
    return (
        "More marks may change the choice. Marking everything is expected to gain "
        f"{state['to_gain']:.3f} in nDCG@10." + TOO_FEW * (state["marks"] < USEFUL_MARKS)
    )


def disagreements(topics: Topics, runs: dict[str, Rankings], systems: list[str]) -> pd.DataFrame:
    """Return the queries whose document one of `systems` has in its top ten and another has not.

    Each system's column is the document's rank, missing if it was not retrieved. Widest gap first.
    """
    sources = {query: next(iter(own)) for query, own in topics.qrels.items()}

    def rank(system: str, query: str) -> float:
        found = runs[system].get(query, [])
        return found.index(sources[query]) + 1 if sources[query] in found else np.inf

    ranks = pd.DataFrame({system: {q: rank(system, q) for q in sources} for system in systems})
    best, worst = ranks.min(axis=1), ranks.max(axis=1)
    order = (
        (best / worst.clip(upper=1e3))[(best <= CUT) & (worst > CUT)]
        .sort_values(kind="stable")
        .index
    )
    about = pd.DataFrame(
        {"query": topics.queries, "document": sources, "best": ranks.idxmin(axis=1)}
    )
    return (
        about.join(ranks.replace(np.inf, np.nan).astype("Int64")).loc[order].reset_index(drop=True)
    )
