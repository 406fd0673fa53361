"""The paper's measure: how often a query's own document comes first, or among the first five.

A table of `ranks` has the columns of `source_ranks`, and the `condition`, `style` and `system` of
each search. A document gives one query in each style, so `document` pairs two systems' rows.
"""

from collections.abc import Iterable
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from goldless.stats import bonferroni, paired_difference, paired_proportions, proportion

if TYPE_CHECKING:  # the claims are drawn without loading FAISS
    from goldless.search.engines.retrievers import Retriever

TOP = 5
WHOLE_TEXTS = ("sentence", "paraphrase")  # the styles of the paper's Tables 1 and 2
MEASURES = {  # the column of ranks that each looks at, and the last rank that is a hit
    "Top 1": ("sentence_rank", 1),
    "Top 5": ("sentence_rank", TOP),
    "Top 5 documents": ("document_rank", TOP),
}


def source_ranks(
    retriever: "Retriever", passages: pd.DataFrame, queries: pd.DataFrame
) -> pd.DataFrame:
    """Return where each query's document first appears, among sentences and distinct documents.

    `passages` are the indexed ones, in order. They and the `queries` have a `document` and a
    `text`. The result has a row per query: its `document`, `sentence_rank` and `document_rank`.
    Ranks start at 1. A rank beyond 5, or none at all, is infinite.
    """
    document_of_passage = passages["document"].to_numpy()
    # Deep enough to reach a fifth document, even after every passage of the four longest.
    depth = max(TOP, passages["document"].value_counts().head(TOP - 1).sum() + 1)
    rankings = retriever.search(list(queries["text"]), int(depth))
    rows = []
    for source, ranking in zip(queries["document"], rankings, strict=True):
        documents = document_of_passage[ranking]
        rows.append((source, _rank(documents, source), _rank(pd.unique(documents), source)))
    return pd.DataFrame(rows, columns=["document", "sentence_rank", "document_rank"])


def _rank(documents: np.ndarray, source: str) -> float:
    positions = np.flatnonzero(documents[:TOP] == source)
    return positions[0] + 1.0 if len(positions) else np.inf


def hit_rates(
    ranks: pd.DataFrame,
    baseline: str,
    alpha: float = 0.05,
    measures: Iterable[str] = tuple(MEASURES),
) -> pd.DataFrame:
    """Hit rates per condition, style, measure and system, and paired tests against `baseline`.

    `rate` is the share of the `queries` that are hits, with Wilson's interval from `low` to `high`.
    `lead` is that rate less the baseline's, and `p` is from McNemar's exact test. `p_bonferroni`
    is corrected over all the tests of one condition.
    """
    rows = []
    for (condition, style), searches in ranks.groupby(["condition", "style"], sort=False):
        for measure in measures:
            column, k = MEASURES[measure]
            hits = searches.pivot(index="document", columns="system", values=column) <= k
            for system in searches["system"].unique():
                p = paired_proportions(hits[system], hits[baseline])
                rows.append(
                    {
                        "condition": condition,
                        "style": style,
                        "measure": measure,
                        "system": system,
                        "queries": len(hits),
                        **proportion(hits[system], alpha),
                        "lead": hits[system].mean() - hits[baseline].mean(),
                        "p": np.nan if system == baseline else p,
                    }
                )
    table = pd.DataFrame(rows)
    tested = table[table["system"] != baseline]
    return table.assign(p_bonferroni=tested.groupby("condition")["p"].transform(bonferroni))


def changes(ranks: pd.DataFrame, baseline: str, alpha: float = 0.05) -> pd.DataFrame:
    """Each other system's Top 1 and Top 5 less those of `baseline`, per condition and style.

    `before` is the baseline's rate, `after` the system's, and `change` their difference. Its
    interval from `low` to `high` is Tango's, with Bonferroni's correction over the styles and
    systems of a condition and measure.
    """
    others = [system for system in ranks["system"].unique() if system != baseline]
    corrected_alpha = alpha / max(len(others) * ranks["style"].nunique(), 1)
    rows = []
    for (condition, style), searches in ranks.groupby(["condition", "style"], sort=False):
        by_system = searches.pivot(index="document", columns="system", values="sentence_rank")
        for system, measure in product(others, ["Top 1", "Top 5"]):
            _, k = MEASURES[measure]
            hits = by_system <= k
            before, after = hits[[baseline, system]].mean()
            change, low, high = paired_difference(hits[system], hits[baseline], corrected_alpha)
            rows.append((condition, style, system, measure, before, after, change, low, high))
    names = ["condition", "style", "system", "measure", "before", "after", "change", "low", "high"]
    return pd.DataFrame(rows, columns=names)
