"""Notebook 10: the search paper's three tables, and its conclusions from them.

`ranks` has a row per `condition`, `style`, `system` and query, as the functions of `top_k` take
it. A `table` is the result of `top_k.hit_rates`, unless its function says otherwise.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from goldless.reporting import figures, search_paper
from goldless.reporting.claim import (
    NOT_TESTABLE,
    OURS,
    Claim,
    NamedClaim,
    direction,
    no_gap,
    untestable,
    value,
)
from goldless.reporting.display import (
    PAPER_STYLE,
    legend_above,
    listing,
    out_of,
    points,
    side,
    with_interval,
)
from goldless.reporting.nb09_encoders import on_search as on_search
from goldless.reporting.search_paper import CONCLUSIONS, SearchConclusion, Side
from goldless.search.data.corpora import Document
from goldless.search.querying import styles
from goldless.search.replication import lineup, top_k
from goldless.stats import bonferroni, paired_difference, paired_proportions, proportion

HELD_OUT, KEPT = "held out", "kept"  # the conditions: is a query's sentence in the index?
RATES = ["our Top 5 for its winner", "for its loser"]  # columns of `condition_table`
Kinds = dict[str, str | None]  # the system of each kind, from `lineup.by_kind`


def results_table(documents: Sequence[Document], results: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """A column per system, with its results' first lines. One that found fewer has blanks.

    `results` has each system's ranking, as positions in `documents`.
    """
    titles = np.array([document.text.partition("\n")[0] for document in documents])
    table = pd.DataFrame({name: pd.Series(titles[ranking]) for name, ranking in results.items()})
    return table.rename(index=lambda position: position + 1).reset_index(names="rank")


# The paper's Tables 1 and 2


def hit_rates_figure(
    table: pd.DataFrame, row: str, panel: str, hue: str, paper: pd.DataFrame | None = None
) -> Figure:
    """Hit rates with their intervals, and the `paper`'s rates for BM25 where it gives them."""
    label = "queries that find their document"
    figure = figures.intervals(table, "rate", row, label, panel, hue, percent=True)
    row_names = list(table[row].unique())
    style: dict[str, Any] = PAPER_STYLE | {"label": "the paper's BM25"}
    for ax, title in zip(figure.axes, table[panel].unique(), strict=True):
        ax.set_xlim(0, 1.04)
        if paper is not None:
            printed = paper[paper[panel].eq(title) & paper[row].isin(row_names)]
            ax.plot(printed["rate"], printed[row].map(row_names.index), **style)
    figure.legends.clear()
    legend_above(figure.axes[0])
    return figure


def systems_figure(table: pd.DataFrame, papers_table: pd.DataFrame) -> Figure:
    """Table 1 or 2, beside the paper's rates for BM25."""
    bm25 = papers_table[papers_table["system"] == lineup.BM25].melt("system", var_name="measure")
    paper = bm25.assign(rate=bm25["value"] / 100)
    return hit_rates_figure(table, row="system", panel="measure", hue="condition", paper=paper)


def on_systems(table: pd.DataFrame) -> str:
    """Set BM25's Top 5 beside that of the encoder which does best with the sentence held out."""
    rates = table[table["measure"] == "Top 5"].pivot_table("rate", "system", "condition")
    held_out, kept = rates[HELD_OUT], rates[KEPT]
    best = held_out.drop(lineup.BM25).idxmax()
    return (
        f"With the sentence held out, BM25 has a Top 5 of {held_out[lineup.BM25]:.0%}, and the "
        f"best encoder of {held_out[best]:.0%}. With it kept, they have "
        f"{kept[lineup.BM25]:.0%} and {kept[best]:.0%}"
    )


def starred_table(table: pd.DataFrame, rows: list[str], columns: str, alpha: float) -> pd.DataFrame:
    """Lay out the rates for reading, with a star where they differ from the baseline's."""
    cells = table["rate"].map("{:.1%}".format) + np.where(table["p_bonferroni"] < alpha, "*", "")
    wide = table.assign(cell=cells).pivot_table("cell", rows, columns, "first", sort=False)
    return wide.rename_axis(columns=None).reset_index()


def on_the_papers_condition(table: pd.DataFrame) -> str:
    """Say which of our conditions gives BM25 a Top 1 that is nearer to the paper's."""
    papers = search_paper.TABLE_1.set_index("system").loc[lineup.BM25, "Top 1"] / 100
    ours = table.query("measure == 'Top 1' and system == 'BM25'").set_index("condition")["rate"]
    return (
        f"The paper's BM25 has a Top 1 of {papers:.0%}. Ours is {ours[KEPT]:.0%} with the sentence "
        f"kept, and {ours[HELD_OUT]:.0%} with it held out. So the paper's is nearer to "
        f"**{(ours - papers).abs().idxmin()}**."
    )


# Tuning


def tuning_table(
    ranks: pd.DataFrame, systems: pd.DataFrame, trained: dict[str, str], alpha: float
) -> pd.DataFrame:
    """`top_k.changes` of each tuned version from the model that it started from.

    It is empty if the run has no such pair. `systems` and `trained` are as in `lineup.systems`.
    """
    versions = [name for name in map(lineup.tuned_by, trained) if name in set(ranks["system"])]
    if not versions:
        return pd.DataFrame()
    before = systems.set_index("model").loc[trained[lineup.BEFORE], "system"]
    compared = ranks["system"].isin([before, *versions]) & ranks["style"].isin(top_k.WHOLE_TEXTS)
    return top_k.changes(ranks[compared], baseline=before, alpha=alpha)


def on_tuning(changes: pd.DataFrame) -> str:
    """Count the clear gains and losses in Top 5, among one condition's rows of `tuning_table`."""
    top_5 = changes[changes["measure"] == "Top 5"]
    return (
        f"Tuning clearly raises Top 5 in {out_of(top_5['low'] > 0, 'comparisons')}, and clearly "
        f"lowers it in {(top_5['high'] < 0).sum()}"
    )


# The paper's Table 3


def styles_figure(table: pd.DataFrame, kinds: Kinds) -> Figure:
    """Table 3's Top 5, beside the paper's rates for BM25."""
    top_5 = _of_main_systems(table, kinds, "Top 5")
    paper = search_paper.TABLE_3.assign(rate=search_paper.TABLE_3["Top 5 BM25"] / 100)
    paper = paper.merge(top_5[["condition"]].drop_duplicates(), how="cross")
    return hit_rates_figure(top_5, row="style", panel="condition", hue="system", paper=paper)


def on_styles(table: pd.DataFrame, kinds: Kinds) -> str:
    """Say how BM25 stands against the best encoder, without a paraphrase and with one."""
    top_5 = _of_main_systems(table, kinds, "Top 5")
    rates = top_5[top_5["condition"] == HELD_OUT].pivot_table("rate", "style", "system")
    bm25_leads = rates[lineup.BM25] - rates.drop(columns=lineup.BM25).max(axis=1)
    is_paraphrase = bm25_leads.index.str.startswith(styles.PARAPHRASE)
    wins = out_of(bm25_leads[~is_paraphrase] > 0, "styles")
    start = f"Held out, BM25 has the best Top 5 in {wins}"
    if not is_paraphrase.any():
        return start
    lead = bm25_leads[is_paraphrase].mean()
    place = "ahead of" if lead > 0 else "behind"
    return (
        f"{start} with no paraphrase. With a paraphrase, it is {points(abs(lead))} {place} the "
        "best encoder on average"
    )


def styles_table(table: pd.DataFrame, kinds: Kinds, alpha: float) -> pd.DataFrame:
    """Table 3 with the sentence held out: a row per measure and style, a column per system."""
    rows = pd.concat(_of_main_systems(table, kinds, measure) for measure in ("Top 1", "Top 5"))
    return starred_table(rows[rows["condition"] == HELD_OUT], ["measure", "style"], "system", alpha)


def _of_main_systems(table: pd.DataFrame, kinds: Kinds, measure: str) -> pd.DataFrame:
    return table[table["measure"].eq(measure) & table["system"].isin(kinds.values())]


# The paper's conclusions


def conclusions_table(ranks: pd.DataFrame, systems: Kinds, alpha: float = 0.05) -> pd.DataFrame:
    """Give a verdict per conclusion and condition, on Top 5, the measure that the paper stresses.

    `systems` names the "BM25", the "untuned" and the "tuned" system. The verdicts are those of
    claims.csv, from Tango's intervals. Those and McNemar's p are corrected over the conclusions.
    """
    columns = ["conclusion", "condition", "queries", "claimed_better", "claimed_worse", "p"]
    tables = []
    for condition, condition_ranks in ranks.groupby("condition", sort=False):
        by_document = _by_document(condition_ranks)
        rows, verdicts = [], []
        for conclusion in CONCLUSIONS:
            row: dict[str, Any] = {"conclusion": conclusion.claim, "condition": condition}
            hits = _paired_hits(by_document, conclusion.sides(systems), k=5)
            if hits is not None:
                better, worse = hits
                row |= {
                    "queries": len(better),
                    "claimed_better": better.mean(),
                    "claimed_worse": worse.mean(),
                    "p": paired_proportions(better, worse),
                }
            rows.append(row)
            claim = _conclusion_claim(conclusion, by_document, systems, alpha=alpha)
            verdicts.append(claim.verdict.removesuffix(" here"))
        table = pd.DataFrame(rows, columns=columns).astype({"queries": "Int64"})
        tables.append(table.assign(p_bonferroni=bonferroni(table["p"]), verdict=verdicts))
    return pd.concat(tables, ignore_index=True)


def verdicts_table(ranks: pd.DataFrame, kinds: Kinds, alpha: float) -> pd.DataFrame:
    """`conclusions_table`, and its verdicts with the general encoder in the tuned one's place."""
    table = conclusions_table(ranks, kinds, alpha)
    if kinds[lineup.GENERAL]:
        general = conclusions_table(ranks, _with_general_encoder(kinds), alpha)
        table["with_the_general_encoder"] = general["verdict"].replace("not testable", "")
    return table


def condition_table(judged: pd.DataFrame, condition: str) -> pd.DataFrame:
    """One condition's rows of `verdicts_table`, with headings for reading."""
    rows = judged[judged["condition"] == condition].drop(columns=["condition", "p", "queries"])
    return rows.rename(columns={"claimed_better": RATES[0], "claimed_worse": RATES[1]})


def gaps_table(ranks: pd.DataFrame) -> pd.DataFrame:
    """Each conclusion's gap in Top 5 with the sentence held out, in points, as in claims.csv."""
    held_out, kept = (_by_document(ranks[ranks["condition"] == name]) for name in (HELD_OUT, KEPT))
    rows = [
        (
            claim.claim.partition(": ")[2],
            100 * claim.paper,
            with_interval((claim.ours, claim.low, claim.high)),
        )
        for claim in _headline_claims(held_out, kept, lineup.by_kind(ranks))
        if claim.verdict != NOT_TESTABLE
    ]
    return pd.DataFrame(rows, columns=["conclusion", "the paper's gap", "ours"])


def on_verdicts(judged: pd.DataFrame) -> str:
    """Count the verdicts of `verdicts_table` with the sentence held out."""
    counts = judged.loc[judged["condition"] == HELD_OUT, "verdict"].value_counts()
    tally = listing(f"{count} {verdict}" for verdict, count in counts.items())
    return f"The paper's {counts.sum()} conclusions, with the sentence held out: {tally}."


def on_best_encoder(ranks: pd.DataFrame, measure: str, alpha: float) -> str:
    """Compare BM25 with the best of the encoders. `ranks` are of one condition and style."""
    changes = top_k.changes(ranks, "BM25", alpha)
    best = changes.loc[changes.loc[changes["measure"] == measure, "change"].idxmax()]
    verdict = side(best["low"], best["high"], "the encoder wins", "BM25 wins", "no clear winner")
    return (
        f"{verdict}. BM25 finds {best['before']:.1%}, and the best encoder ({best['system']}) "
        f"{best['after']:.1%}."
    )


def takeaways(ranks: pd.DataFrame, alpha: float) -> Iterator[str]:
    """Say who wins by each measure, on held-out sentences and on their paraphrases."""
    for style in top_k.WHOLE_TEXTS:
        rows = ranks[ranks["condition"].eq(HELD_OUT) & ranks["style"].eq(style)]
        if len(rows):
            for measure in ("Top 5", "Top 1"):
                yield f"{measure} by {style}, held out: {on_best_encoder(rows, measure, alpha)}"


# Claims


def paper_claims(ranks: pd.DataFrame) -> Iterator[NamedClaim]:
    """The paper's printed rates, the gaps in its Table 3, and its conclusions.

    All are judged with the sentence held out, since with it kept nearly every query succeeds. The
    verdict with it kept goes with each. A conclusion also has those by Top 1, and with a general
    sentence encoder in place of the tuned one.
    """
    held_out = _by_document(ranks[ranks["condition"] == HELD_OUT])
    kept = _by_document(ranks[ranks["condition"] == KEPT])
    kinds = lineup.by_kind(ranks)
    yield from _table_1_and_2_claims(held_out, kept)
    yield from _table_3_claims(held_out, kept, kinds)
    yield from _headline_claims(held_out, kept, kinds)


def copied_query_claims(ranks: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours: each system does better when the query's sentence is kept in the index."""
    for system, rows in ranks[ranks["style"] == "sentence"].groupby("system", sort=False):
        by_condition = rows.pivot(index="document", columns="condition", values="sentence_rank")
        kept, held_out = by_condition[KEPT], by_condition[HELD_OUT]
        text = f"Ours: leaving the query's sentence in the index raises Top 1 of {system}"
        top_1 = direction(text, paired_difference(kept <= 1, held_out <= 1))
        top_5 = direction(text, paired_difference(kept <= 5, held_out <= 5))
        yield top_1.named(OURS, "copied-query", system, others={"Top 5": top_5})


def tuning_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours: each training raises Top 5 with the sentence held out. `table` is `tuning_table`."""
    held_out = table[table["condition"] == HELD_OUT]
    for (system, style), rows in held_out.groupby(["system", "style"], sort=False):
        text = f"Ours: the encoder {system} has a higher Top 5 by {style} than before training"
        by_measure = {
            row.measure: direction(text, (row.change, row.low, row.high))
            for row in rows.itertuples()
        }
        top_5 = by_measure.pop("Top 5")
        yield top_5.named(OURS, "tuning", system, style, others=by_measure)


def _table_1_and_2_claims(held_out: pd.DataFrame, kept: pd.DataFrame) -> Iterator[NamedClaim]:
    tables = [
        ("Search Table 1", "sentence", search_paper.TABLE_1),
        ("Search Table 2", "paraphrase", search_paper.TABLE_2),
    ]
    for part, style, table in tables:
        for _, row in table.iterrows():
            system = row["system"]
            for k in (1, 5):
                text, printed = f"{part}: Top {k} of {system}", row[f"Top {k}"] / 100
                claim = _rate_claim(text, held_out, (system, style), k, printed)
                if_kept = _rate_claim(text, kept, (system, style), k, printed)
                yield claim.named(part, system, f"top-{k}", others={KEPT: if_kept})


def _table_3_claims(
    held_out: pd.DataFrame, kept: pd.DataFrame, kinds: Kinds
) -> Iterator[NamedClaim]:
    alpha = 0.05 / (2 * len(search_paper.TABLE_3))  # Bonferroni's, for two measures in each style
    for _, row in search_paper.TABLE_3.iterrows():
        style = row["style"]
        sides = [(kinds[lineup.TUNED], style), (kinds[lineup.BM25], style)]
        for k in (1, 5):
            text = f"Search Table 3: {style}: Top {k}, semantic less BM25"
            printed = (row[f"Top {k} semantic"] - row[f"Top {k} BM25"]) / 100
            claim = _gap_claim(text, held_out, sides, k, alpha, printed)
            if_kept = _gap_claim(text, kept, sides, k, alpha, printed)
            yield claim.named("Search Table 3", style, f"top-{k}", others={KEPT: if_kept})


def _headline_claims(
    held_out: pd.DataFrame, kept: pd.DataFrame, kinds: Kinds
) -> Iterator[NamedClaim]:
    general = _with_general_encoder(kinds)
    for conclusion in CONCLUSIONS:
        claim = _conclusion_claim(conclusion, held_out, kinds)
        others = {
            KEPT: _conclusion_claim(conclusion, kept, kinds),
            "by Top 1": _conclusion_claim(conclusion, held_out, kinds, k=1),
            "general encoder": _conclusion_claim(conclusion, held_out, general),
        }
        key = *conclusion.better, "over", *conclusion.worse
        yield claim.named("Search headline", *key, others=others)
        by_general = others["general encoder"]
        if by_general.verdict != NOT_TESTABLE:
            by_general = by_general._replace(claim=f"{claim.claim}, with the general encoder")
            yield by_general.named("Search headline", *key, "general encoder")


def _rate_claim(
    text: str, by_document: pd.DataFrame, column: Side, k: int, printed: float
) -> Claim:
    """One system's Top `k` in one style is the `printed` one."""
    if column not in by_document:
        return untestable(text, printed)
    rate, low, high = proportion(by_document[column].dropna() <= k).values()
    return value(text, printed, (rate, low, high))


def _gap_claim(
    text: str, by_document: pd.DataFrame, sides: list[Side], k: int, alpha: float, printed: float
) -> Claim:
    """The first side's Top `k` less the second's has the sign of the `printed` gap.

    If no gap was printed (NaN), the claim is that the first side leads.
    """
    hits = _paired_hits(by_document, sides, k)
    if hits is None:
        return untestable(text, printed)
    gap = paired_difference(hits[0], hits[1], alpha)
    if printed == 0:
        return no_gap(text, gap, paper=0)
    return direction(text, gap, above=printed > 0 or math.isnan(printed), paper=printed)


def _conclusion_claim(
    conclusion: SearchConclusion,
    by_document: pd.DataFrame,
    kinds: Kinds,
    k: int = 5,
    alpha: float = 0.05,
) -> Claim:
    """`alpha` is for all the conclusions together."""
    printed = math.nan
    if k == 5:
        printed = search_paper.top_5(*conclusion.better) - search_paper.top_5(*conclusion.worse)
    text, sides = f"Search headline: {conclusion.claim}", conclusion.sides(kinds)
    return _gap_claim(text, by_document, sides, k, alpha / len(CONCLUSIONS), printed)


def _by_document(ranks: pd.DataFrame) -> pd.DataFrame:
    """One condition's ranks, with a row per query's document and a column per system and style."""
    return ranks.pivot(index="document", columns=["system", "style"], values="sentence_rank")


def _paired_hits(by_document: pd.DataFrame, sides: list[Side], k: int) -> np.ndarray | None:
    """Both sides' hits in the top `k`, of shape (2, shared queries). None if one is missing."""
    if not all(column in by_document for column in sides):
        return None
    return (by_document[sides].dropna() <= k).to_numpy().T


def _with_general_encoder(kinds: Kinds) -> Kinds:
    """The general encoder in the tuned one's place. No system is its untuned form."""
    return {lineup.BM25: kinds[lineup.BM25], lineup.TUNED: kinds[lineup.GENERAL]}
