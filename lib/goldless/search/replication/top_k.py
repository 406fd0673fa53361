"""The paper's measure: how often a query's own document comes first, or among the first five."""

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
MEASURES = {
    "Top 1": ("sentence_rank", 1),
    "Top 5": ("sentence_rank", TOP),
    "Top 5 documents": ("document_rank", TOP),
}


def source_ranks(
    retriever: "Retriever", passages: pd.DataFrame, queries: pd.DataFrame
) -> pd.DataFrame:
    """Return where each query's document first appears, among sentences and distinct documents.

    `passages` are the indexed ones, in order. A rank beyond 5, or none at all, is infinite.
    """
    owners = passages["document"].to_numpy()
    depth = max(TOP, passages["document"].value_counts().head(TOP - 1).sum() + 1)  # 5 documents
    rankings = retriever.search(list(queries["text"]), int(depth))
    ranks = [
        (source, _rank(owners[ranking], source), _rank(pd.unique(owners[ranking]), source))
        for source, ranking in zip(queries["document"], rankings, strict=True)
    ]
    return pd.DataFrame(ranks, columns=["document", "sentence_rank", "document_rank"])


def _rank(documents: np.ndarray, source: str) -> float:
    found = np.flatnonzero(documents[:TOP] == source)
    return found[0] + 1.0 if len(found) else np.inf


def top_k(
    ranks: pd.DataFrame,
    baseline: str,
    alpha: float = 0.05,
    measures: Iterable[str] = tuple(MEASURES),
) -> pd.DataFrame:
    """Hit rates per condition, style, measure and system, and paired tests against `baseline`.

    Bonferroni's correction runs over all the tests of one condition.
    """
    rows = []
    for (condition, style), part in ranks.groupby(["condition", "style"], sort=False):
        for measure in measures:
            column, k = MEASURES[measure]
            hits = part.pivot(index="document", columns="system", values=column) <= k
            for system in part["system"].unique():
                p = paired_proportions(hits[system], hits[baseline])
                rows.append(
                    {"condition": condition, "style": style, "measure": measure, "system": system}
                    | {"queries": len(hits), **proportion(hits[system], alpha)}
                    | {"lead": hits[system].mean() - hits[baseline].mean()}
                    | {"p": np.nan if system == baseline else p}
                )
    table = pd.DataFrame(rows)
    tested = table[table["system"] != baseline]
    return table.assign(p_bonferroni=tested.groupby("condition")["p"].transform(bonferroni))


def changes(ranks: pd.DataFrame, baseline: str, alpha: float = 0.05) -> pd.DataFrame:
    """Each other system's Top 1 and Top 5 less those of `baseline`, per condition and style.

    The intervals are Tango's, corrected over the styles and systems of a condition and measure.
    """
    others = [system for system in ranks["system"].unique() if system != baseline]
    each = alpha / max(len(others) * ranks["style"].nunique(), 1)
    rows = []
    for (condition, style), part in ranks.groupby(["condition", "style"], sort=False):
        found = part.pivot(index="document", columns="system", values="sentence_rank")
        for system, measure in product(others, ["Top 1", "Top 5"]):
            hits = found <= MEASURES[measure][1]
            rates = hits[[baseline, system]].mean()
            gap = paired_difference(hits[system], hits[baseline], each)
            rows.append((condition, style, system, measure, *rates, *gap))
    names = ["condition", "style", "system", "measure", "before", "after", "change", "low", "high"]
    return pd.DataFrame(rows, columns=names)


def starred(table: pd.DataFrame, rows: list[str], columns: str, alpha: float) -> pd.DataFrame:
    """Lay out `top_k`'s rates for reading, with a star where they differ from the baseline's."""
    cells = table["rate"].map("{:.1%}".format) + np.where(table["p_bonferroni"] < alpha, "*", "")
    wide = table.assign(cell=cells).pivot_table("cell", rows, columns, "first", sort=False)
    return wide.rename_axis(columns=None).reset_index()
