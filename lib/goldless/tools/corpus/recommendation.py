"""Which system to choose, and where the systems differ."""

import numpy as np
import pandas as pd

from goldless.search.data.trec import Rankings, Topics
from goldless.search.evaluation.leaderboard import CUT

MIN_DOCUMENTS, MIN_QUERIES = 100, 50
CEILING = 0.97  # of nDCG: above it, the queries are too easy to part the systems


def too_small(board: pd.DataFrame, documents: int, queries: int) -> bool:
    return bool(
        documents < MIN_DOCUMENTS or queries < MIN_QUERIES or board["ndcg"].median() > CEILING
    )


def verdict(board: pd.DataFrame, documents: int, queries: int) -> str:
    """`board` is a leaderboard with the systems' costs."""
    leader, tied = board["system"].iloc[0], board[board["tied"]]
    if too_small(board, documents, queries):
        cause = (
            f"{documents:,} documents, where a ranking takes {MIN_DOCUMENTS}"
            if documents < MIN_DOCUMENTS
            else f"{queries} hard queries of the {MIN_QUERIES} needed (is --max-queries low?)"
            if queries < MIN_QUERIES
            else "most systems find nearly every document"
        )
        return f"The corpus is too small to say: {cause}. For what it is worth, {leader} leads."
    if len(tied) == 1:
        return f"Use {leader}. It is ahead of every other system by more than chance."
    quickest = tied.sort_values("query_ms")["system"].iloc[0]
    return (
        f"Use {leader}, though it cannot be told apart from {', '.join(tied['system'].iloc[1:])}. "
        f"Of these, {quickest} is the quickest."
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
