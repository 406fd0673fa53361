"""Notebook 11: how far generated queries, and other evidence with no labels, can be trusted.

`tau` is Kendall's, between a method's order of the systems and the real queries' order. `regret` is
the real nDCG@10 that is lost by taking the method's winner.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from goldless.reporting.claim import OURS, NamedClaim, direction, threshold
from goldless.reporting.display import (
    PALETTE,
    grid,
    legend_above,
    listing,
    out_of,
    side,
    with_interval,
)
from goldless.reporting.figures import TAU_AND_REGRET_LABELS
from goldless.search.evaluation import judged_collections, label_free, leaderboard, track_record
from goldless.search.evaluation.collection_scores import REAL, CollectionScores
from goldless.search.querying.recipe import HARD
from goldless.stats import proportion, student_mean

STYLES = {  # the main ones, with their names in the figure
    "sentence, kept": "central sentence, kept",
    "sentence": "central sentence, held out",
    "keywords": "its keywords, held out",
    "paraphrase": "its paraphrase, held out",
    "title": "title, held out",
    HARD: "hard queries, held out",
}
# nDCG@10 on SciFact as others have measured it, against which ours is checked.
SCIFACT_ANCHORS = {"bm25": 0.686, "all-MiniLM-L6-v2": 0.645}
GOOD_TAU, SMALL_REGRET = 0.75, 0.01  # the same bounds for our queries and for their rivals
GOOD_COVERAGE = 0.9  # how often a list of systems should hold the best


# The collections, and what their real queries say


def collections_table(collections: list[CollectionScores]) -> pd.DataFrame:
    """A row per collection: who judged it, its size, and whether we developed the recipe on it."""
    rows = []
    for collection in collections:
        developed_on = collection.name in judged_collections.DEVELOPED_ON
        rows.append(
            {
                "collection": collection.name,
                "judged_by": collection.facts["judged_by"],
                "recipe": "developed on" if developed_on else "held back",
                "documents": collection.rows["documents"].max(),
                "real_queries": len(collection.scores(REAL)),
                "hard_queries": len(collection.scores(HARD)),
            }
        )
    return pd.DataFrame(rows)


def mean_scores_table(collections: list[CollectionScores]) -> pd.DataFrame:
    """Mean nDCG@10, with a row per collection, style and system."""
    rows = [
        (collection.name, style, system, ndcg, collection.facts["kinds"][system])
        for collection in collections
        for style in collection.styles
        for system, ndcg in collection.scores(style).mean().items()
    ]
    return pd.DataFrame(rows, columns=["collection", "style", "system", "ndcg", "kind"])


def winners_table(means: pd.DataFrame) -> pd.DataFrame:
    """From `mean_scores_table`: the best real score of each kind of system, and the `winner`."""
    real = means[means["style"] == REAL]
    best = real.pivot_table("ndcg", "collection", "kind", "max", sort=False)
    return best.add_prefix("best ").assign(winner=best.idxmax(axis=1)).reset_index()


def on_winners(table: pd.DataFrame) -> str:
    """Count the collections that each kind wins, in `winners_table`."""
    counts = table["winner"].value_counts()
    wins = listing(f"{kind} on {count}" for kind, count in counts.items())
    sentence = f"The winning kind of system is {wins}"
    return f"{sentence}. So no kind always wins." if len(counts) > 1 else sentence


def on_anchors(scores: pd.DataFrame) -> str:
    """Set our nDCG@10 on SciFact beside others'. `scores` has a column per system."""
    clauses = [
        f"{system} scores {scores[system].mean():.3f}, where others have measured {published}"
        for system, published in SCIFACT_ANCHORS.items()
        if system in scores
    ]
    return f"As a check on our code, we also search all of SciFact. There {', and '.join(clauses)}."


# Styles of query


def styles_table(collections: list[CollectionScores], alpha: float, seed: int) -> pd.DataFrame:
    """A row per collection and generated style, with its tau and regret and their intervals.

    Only the systems that searched every style count. The `hybrid_` columns give the regret of
    always taking the biggest hybrid.
    """
    rows = []
    for collection in collections:
        systems = collection.systems_with_every_style
        real = collection.scores(REAL)[systems]
        always = leaderboard.regret_of_always(collection.facts["biggest"], real, alpha, seed)
        hybrid = {f"hybrid_{name}": value for name, value in always.items()}
        for style in collection.styles:
            if style != REAL:
                generated = collection.scores(style)[systems]
                agreement = leaderboard.against_real(generated, real, alpha, seed)
                rows.append({"collection": collection.name, "style": style} | agreement | hybrid)
    return pd.DataFrame(rows)


def main_styles_table(table: pd.DataFrame, collections: list[CollectionScores]) -> pd.DataFrame:
    """The `STYLES` of `styles_table`, each as a `method`, and the fixed order beside them."""
    parts = [table[table["style"] == style].assign(method=name) for style, name in STYLES.items()]
    for collection in collections:
        elsewhere = label_free.fixed_order(collection, collection.others(collections))
        fixed = elsewhere[collection.systems_with_every_style].dropna().to_numpy()
        if len(fixed):
            real = collection.truth[collection.systems_with_every_style].to_numpy()
            row = {
                "collection": collection.name,
                "method": label_free.FIXED_ORDER,
                "tau": leaderboard.tau(fixed, real).item(),
                "regret": leaderboard.regret(fixed, real).item(),
            }
            parts.append(pd.DataFrame([row]))
    return pd.concat(parts)[["collection", "method", "tau", "regret"]]


def tau_and_regret_figure(table: pd.DataFrame, baselines: Sequence[str] = ()) -> Figure:
    """A line per `method`: each collection's tau and regret, and their means."""
    methods = list(table["method"].unique())
    places = table["method"].map(methods.index)
    figure, axes = grid(1, 2, 5.6, 1.5 + 0.42 * len(methods), sharey=True)
    for ax, (measure, label) in zip(axes[0], TAU_AND_REGRET_LABELS.items(), strict=True):
        ax.plot(table[measure], places, "o", color="0.6", ms=4, alpha=0.6, label="one collection")
        for method, mean in table.groupby("method", sort=False)[measure].mean().dropna().items():
            style: dict[str, Any] = {"color": PALETTE[0], "marker": "D", "label": "the mean"}
            if method in baselines:
                style = {"color": PALETTE[1], "marker": "s", "label": "a baseline's mean"}
            point = mean, methods.index(method)
            ax.plot(*point, ms=8, ls="none", **style)
            text = f"{mean:.3f}" if measure == "regret" else f"{mean:.2f}"
            ax.annotate(text, point, (0, 7), textcoords="offset points", ha="center", size=9)
            if method in baselines:
                ax.axvline(mean, color=PALETTE[1], linestyle="--", linewidth=1)
        ax.set_xlabel(label)
    axes[0, 0].set_yticks(range(len(methods)), methods)
    axes[0, 0].set_ylim(len(methods) - 0.5, -0.7)
    legend_above(axes[0, 0], every_panel=True)
    return figure


def on_styles(table: pd.DataFrame) -> str:
    """Give the mean tau of the paper's sentences and our hard queries, from `main_styles_table`."""
    taus = table.groupby("method")["tau"].mean()
    kept, held_out, hard = (taus[STYLES[style]] for style in ("sentence, kept", "sentence", HARD))
    sentence = (
        f"The paper's central sentences agree with real queries at a mean tau of {kept:.2f} if "
        f"they are kept, and {held_out:.2f} if held out. Our hard queries reach {hard:.2f}"
    )
    if label_free.FIXED_ORDER in taus:
        sentence += f", and a fixed order {taus[label_free.FIXED_ORDER]:.2f}"
    return sentence


def summary_table(table: pd.DataFrame, by: str = "method", alpha: float = 0.05) -> pd.DataFrame:
    """A row per value of `by`: the means over the collections, with Student's interval for tau."""

    def summarise(rows: pd.DataFrame) -> pd.Series:
        tau, low, high = np.clip(student_mean(rows["tau"], alpha), -1, 1)
        return pd.Series(
            {
                "collections": len(rows),
                "tau": tau,
                "low": low,
                "high": high,
                "mean_regret": rows["regret"].mean(),
                "worst_regret": rows["regret"].max(),
            }
        )

    summary = table.groupby(by, sort=False).apply(summarise)
    return summary.astype({"collections": int}).reset_index()


# Other methods with no labels, and where the hard queries fail


def on_methods(table: pd.DataFrame) -> str:
    """Set the hard queries' mean regret beside the best baseline's. `table` is label_free.csv."""
    regrets = table.groupby("method")["regret"].mean()
    baseline = regrets.filter(label_free.BASELINES).idxmin()
    saved = _saved_by_hard_queries(table, str(baseline))
    verdict = side(*saved[1:], "a clear gain", "a clear loss", "within chance")
    return (
        f"Choosing by the hard queries loses {regrets[label_free.GENERATED]:.3f} in nDCG@10 on "
        f"average. The strongest baseline, {baseline}, loses {regrets[baseline]:.3f}. The saving "
        f"of {with_interval(saved, 3)} is {verdict}"
    )


def _saved_by_hard_queries(table: pd.DataFrame, baseline: str) -> tuple[float, float, float]:
    """The baseline's regret less the hard queries', with Student's interval over collections."""
    regrets = table.pivot_table("regret", "collection", "method")
    return student_mean(regrets[baseline] - regrets[label_free.GENERATED])


def failures_table(table: pd.DataFrame) -> pd.DataFrame:
    """The three collections of label_free.csv on which the hard queries choose worst."""
    rows = table[table["method"] == label_free.GENERATED].nlargest(3, "regret")
    return rows[["collection", "picks", "best", "regret"]]


def wording_table(collections: list[CollectionScores]) -> pd.DataFrame:
    """A row per collection, with the share of a query's words that its document holds, by style.

    `bm25_overrated` is BM25's lead over the best encoder on the hard queries, less its real lead.
    """

    def bm25_lead(collection: CollectionScores, style: str) -> float:
        best = collection.scores(style).mean().groupby(collection.facts["kinds"]).max()
        return best["BM25"] - best.get("encoder", np.nan)

    return pd.DataFrame(
        {
            "collection": collection.name,
            **collection.facts["overlap"],
            "bm25_overrated": bm25_lead(collection, HARD) - bm25_lead(collection, REAL),
        }
        for collection in collections
    )


def wording_figure(table: pd.DataFrame) -> Figure:
    """A named point per row of `wording_table`: extra shared words across, BM25's overrating up."""
    figure, ((ax,),) = grid(1, 1, 9, 4.6)
    extra_overlap = 100 * (table[HARD] - table[REAL])
    ax.axhline(0, color="0.3", linewidth=1)
    ax.axvline(0, color="0.3", linewidth=1)
    ax.plot(extra_overlap, table["bm25_overrated"], "o", color=PALETTE[0])
    ax.margins(0.12)
    figure.draw_without_rendering()
    label_boxes: list[Bbox] = []
    for name, x, y in zip(table["collection"], extra_overlap, table["bm25_overrated"], strict=True):
        label = ax.annotate(name, (x, y), (6, -3), textcoords="offset points", size=9)
        if label.get_window_extent().count_overlaps(label_boxes):
            label.xyann = 0, -14  # below its point
        label_boxes.append(label.get_window_extent())
    ax.set_xlabel("share of its words that a query's document holds: hard minus real, in points")
    ax.set_ylabel("BM25's lead over the best encoder:\nhard minus real, in nDCG@10")
    return figure


def on_wording(table: pd.DataFrame) -> str:
    """Say whether the points of `wording_figure` rise, by Spearman's correlation."""
    if len(table) < 3:
        return "It takes several collections to see a pattern"
    correlation = (table[HARD] - table[REAL]).corr(table["bm25_overrated"], "spearman")
    return (
        f"Shared words explain {'much' if correlation > 0.5 else 'little'} of how the hard queries "
        f"misjudge BM25 (the rank correlation is {correlation:.2f})"
    )


# Shortlists, and samples of a corpus


def shortlists_table(table: pd.DataFrame) -> pd.DataFrame:
    """A row per kind of list, over the collections. `table` is shortlists.csv."""
    return table.groupby("list", sort=False, as_index=False).agg(
        mean_length=("length", "mean"),
        holds_the_best=("holds", lambda holds: f"{holds.sum()} of {len(holds)}"),
        mean_regret=("regret", "mean"),
    )


def on_shortlist(table: pd.DataFrame) -> str:
    """Count how often the leader, and the shortlist, hold the best. `table` is shortlists.csv."""
    leaders = table[table["list"] == track_record.LEADER]
    lists = table[table["list"] == track_record.SHORTLIST]
    return (
        f"The hard queries' leader is the best system on {out_of(leaders['holds'], 'collections')}."
        f" Their shortlist, with {lists['length'].mean():.1f} of {lists['systems'].mean():.1f} "
        f"systems on average, holds the best on {out_of(lists['holds'])}."
    )


def sampling_table(collections: list[CollectionScores], alpha: float, seed: int) -> pd.DataFrame:
    """A row per collection and share of its documents, for the hard queries of that share.

    Tau and regret are against the real queries on all the documents. `tau_with_whole` is against
    the hard queries on all of them.
    """
    rows = []
    for collection in collections:
        systems = collection.systems_with_every_style
        real = collection.scores(REAL)[systems]
        whole_means = collection.scores(HARD)[systems].mean().to_numpy()
        for share, documents in collection.rows.groupby("share")["documents"].max().items():
            sampled = collection.scores(HARD, share)[systems]
            row = {
                "collection": collection.name,
                "share": share,
                "documents": documents,
                "tau_with_whole": leaderboard.tau(sampled.mean().to_numpy(), whole_means).item(),
            }
            rows.append(row | leaderboard.against_real(sampled, real, alpha, seed))
    return pd.DataFrame(rows)


def shares_table(table: pd.DataFrame) -> pd.DataFrame:
    """The means of `sampling_table` over the collections."""
    means = table.groupby("share", as_index=False)[["queries", "tau", "regret"]].mean()
    return means.astype({"queries": int}).rename(columns={"queries": "hard queries"})


# Claims, all our own


def mean_tau_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Each style's mean tau is good. `table` is `summary_table` by style."""
    for row in table.itertuples():
        text = f"Ours: mean tau of the style '{row.style}' with real queries is above {GOOD_TAU}"
        claim = threshold(text, (row.tau, row.low, row.high), GOOD_TAU)
        yield claim.named(OURS, "mean-tau", row.style)


def collection_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """On each collection, the recipe's tau is above 0, and three choices have a small regret.

    `table` is `styles_table`.
    """
    for row in table[table["style"] == HARD].itertuples():
        text = f"Ours: {row.collection}: the recipe's tau is above 0"
        claim = direction(text, (row.tau, row.tau_low, row.tau_high))
        yield claim.named(OURS, "recipe-tau", row.collection)
    regrets = [
        ("recipe-regret", HARD, "regret", "the recipe's regret is"),
        ("hybrid-regret", HARD, "hybrid_regret", "always taking the biggest hybrid has a regret"),
        ("kept-regret", "sentence, kept", "regret", "with the sentence kept, regret is"),
    ]
    for key, style, column, subject in regrets:
        if column not in table:  # in a run of an earlier release
            continue
        rows = table.loc[
            table["style"] == style, ["collection", column, f"{column}_low", f"{column}_high"]
        ]
        for collection, regret, low, high in rows.to_numpy():
            text = f"Ours: {collection}: {subject} below {SMALL_REGRET}"
            claim = threshold(text, (regret, low, high), SMALL_REGRET, above=False)
            yield claim.named(OURS, key, collection)


def tau_and_regret_claims(
    subject: str, rows: pd.DataFrame, prefix: str, *key: object
) -> Iterator[NamedClaim]:
    """One method's mean tau is good, if it gives an order, and its mean regret is small.

    `rows` has a row per collection, and the intervals take those for a sample of collections. The
    ids are `prefix`-tau and `prefix`-regret, followed by `key`.
    """
    if rows["tau"].notna().any():
        text = f"Ours: {subject}: mean tau is above {GOOD_TAU}"
        claim = threshold(text, student_mean(rows["tau"]), GOOD_TAU)
        yield claim.named(OURS, f"{prefix}-tau", *key)
    text = f"Ours: {subject}: mean regret is below {SMALL_REGRET}"
    mean, low, high = student_mean(rows["regret"])
    claim = threshold(text, (mean, max(low, 0), high), SMALL_REGRET, above=False)
    yield claim.named(OURS, f"{prefix}-regret", *key)


def label_free_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """`tau_and_regret_claims` for each method of label_free.csv."""
    for method, rows in table.groupby("method", sort=False):
        yield from tau_and_regret_claims(f"with no labels, by {method}", rows, "label-free", method)
        if method in label_free.BASELINES and table["method"].eq(label_free.GENERATED).any():
            text = f"Ours: with no labels, the hard queries' regret is lower than by {method}"
            claim = direction(text, _saved_by_hard_queries(table, str(method)))
            yield claim.named(OURS, "label-free-lead", method)


def shortlist_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Each kind of list in shortlists.csv nearly always holds the best system."""
    for name, rows in table.groupby("list", sort=False):
        rate, low, high = proportion(rows["holds"]).values()
        text = f"Ours: {name} holds the best system in more than {GOOD_COVERAGE} of the collections"
        yield threshold(text, (rate, low, high), GOOD_COVERAGE).named(OURS, "shortlist", name)
