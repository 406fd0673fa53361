"""What the leading systems retrieved, for the queries on which they differ most."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from goldless.search.evaluation.pooling import Pair
from goldless.search.text.excerpts import Excerpts
from goldless.tools.corpus.logged import Logged

QUERIES, SYSTEMS, RESULTS, CHARACTERS = 20, 3, 3, 200
COLUMNS = ["query_id", "query", "system", "rank", "document_id", "document", "relevant"]


def rivals(summary: dict[str, Any], searched: list[str]) -> list[str]:
    """The leader, then the best of each other kind, then the next best."""
    order = [
        name for name in dict.fromkeys(summary["final_ranking"] + searched) if name in searched
    ]
    kinds = pd.Series([summary["systems"][name]["kind"] for name in order], order)
    return list(kinds.duplicated().sort_values(kind="stable").index[:SYSTEMS])


def table(
    logged: Logged, summary: dict[str, Any], mark: Callable[[Pair], bool | None]
) -> pd.DataFrame:
    """`mark` says whether a pair is relevant, if that is known."""
    pool, names = logged.pool, rivals(summary, list(logged.runs))
    discounts = pool.discounts[:, [pool.systems.index(name) for name in names]]
    apart = pool.by_query(discounts.var(axis=1)).round(9)
    excerpt, rows = Excerpts(logged.language, CHARACTERS), []
    for at in np.argsort(-apart, kind="stable")[: min(QUERIES, np.count_nonzero(apart))]:
        query, text = pool.queries[at], logged.queries[pool.queries[at]]
        for name in names:
            for rank, id_ in enumerate(logged.runs[name].get(query, [])[:RESULTS], start=1):
                word = {True: "yes", False: "no", None: ""}[mark((query, id_))]
                shown = excerpt(text, logged.texts.get(id_, ""))
                rows.append((query, text, name, rank, id_, shown, word))
    return pd.DataFrame(rows, columns=COLUMNS)
