"""Notebook 11: how far generated queries, and other evidence with no labels, can be trusted."""

import numpy as np
import pandas as pd

from goldless.reporting.display import listing, out_of
from goldless.search.evaluation import judged_collections, label_free, shortlist, validity
from goldless.search.evaluation.searched import REAL, Searched
from goldless.search.querying.recipe import HARD
from goldless.search.replication import printed
from goldless.stats import student_mean

STYLES = {
    "sentence, kept": "central sentence, kept",
    "sentence": "central sentence, held out",
    "keywords": "its keywords, held out",
    "paraphrase": "its paraphrase, held out",
    "title": "title, held out",
    HARD: "hard queries, held out",
}


def about(everything: list[Searched]) -> pd.DataFrame:
    def row(own: Searched) -> dict[str, object]:
        recipe = "developed on" if own.name in judged_collections.DEVELOPED_ON else "held back"
        counts = {f"{style}_queries": len(own.scores(style)) for style in (REAL, HARD)}
        named = {"collection": own.name, "judged_by": own.facts["judged_by"], "recipe": recipe}
        return named | {"documents": own.rows["documents"].max(), **counts}

    return pd.DataFrame(map(row, everything))


def mean_scores(everything: list[Searched]) -> pd.DataFrame:
    """A row per collection, style and system."""
    return pd.DataFrame(
        (own.name, style, system, ndcg, own.facts["kinds"][system])
        for own in everything
        for style in own.styles
        for system, ndcg in own.scores(style).mean().items()
    ).set_axis(["collection", "style", "system", "ndcg", "kind"], axis=1)


def best_of_each_kind(means: pd.DataFrame) -> pd.DataFrame:
    wide = means[means["style"] == REAL].pivot_table(
        "ndcg", "collection", "kind", "max", sort=False
    )
    return wide.add_prefix("best ").assign(winner=wide.idxmax(axis=1)).reset_index()


def on_winners(table: pd.DataFrame) -> str:
    counts = table["winner"].value_counts()
    each = listing(f"{kind} on {count}" for kind, count in counts.items())
    return f"The winning kind of system is {each}" + ". So no kind always wins." * (len(counts) > 1)


def on_anchors(scores: pd.DataFrame) -> str:
    said = (
        f"{system} scores {scores[system].mean():.3f}, where others have measured {theirs}"
        for system, theirs in printed.SCIFACT_ANCHORS.items()
        if system in scores
    )
    return f"As a check on our code, we also search all of SciFact. There {', and '.join(said)}."


def by_style(everything: list[Searched], alpha: float, seed: int) -> pd.DataFrame:
    """Each style against the real queries, on the systems that searched every style."""
    rows = []
    for own in everything:
        real = own.scores(REAL)[own.quick]
        always = validity.regret_of_always(own.facts["biggest"], real, alpha, seed)
        for style in (style for style in own.styles if style != REAL):
            found = validity.against_real(own.scores(style)[own.quick], real, alpha, seed)
            hybrid = {f"hybrid_{name}": value for name, value in always.items()}
            rows.append({"collection": own.name, "style": style} | found | hybrid)
    return pd.DataFrame(rows)


def beside_fixed_order(table: pd.DataFrame, everything: list[Searched]) -> pd.DataFrame:
    """The styles that matter, named in words, and the baseline on the same systems."""
    rows = [table[table["style"] == style].assign(method=name) for style, name in STYLES.items()]
    for own in everything:
        fixed = label_free.fixed_order(own, own.others(everything))[own.quick].dropna()
        if len(fixed):
            pair = fixed.to_numpy(), own.truth[own.quick].to_numpy()
            found = {"tau": validity.tau(*pair).item(), "regret": validity.regret(*pair).item()}
            rows.append(
                pd.DataFrame([{"collection": own.name, "method": label_free.FIXED} | found])
            )
    return pd.concat(rows)[["collection", "method", "tau", "regret"]]


def summed_up(table: pd.DataFrame, by: str = "method", alpha: float = 0.05) -> pd.DataFrame:
    """The means over the collections, with Student's interval for tau."""

    def one(rows: pd.DataFrame) -> pd.Series:
        regrets = rows["regret"].mean(), rows["regret"].max()
        names = ["collections", "tau", "low", "high", "mean_regret", "worst_regret"]
        taus = np.clip(student_mean(rows["tau"], alpha), -1, 1)
        return pd.Series([len(rows), *taus, *regrets], names)

    return table.groupby(by, sort=False).apply(one).astype({"collections": int}).reset_index()


def on_styles(table: pd.DataFrame) -> str:
    taus = table.groupby("method")["tau"].mean()
    rival = f", and a fixed order {taus[label_free.FIXED]:.2f}" if label_free.FIXED in taus else ""
    kept, held, hard = (taus[STYLES[style]] for style in ("sentence, kept", "sentence", HARD))
    return (
        f"The paper's central sentences agree with real queries at a mean tau of {kept:.2f} if "
        f"they are kept, and {held:.2f} if held out. Our hard queries reach {hard:.2f}{rival}"
    )


def wording(everything: list[Searched]) -> pd.DataFrame:
    """The words that each kind of query shares, and how much the hard ones overrate BM25."""

    def lead(own: Searched, style: str) -> float:
        best = own.scores(style).mean().groupby(own.facts["kinds"]).max()
        return best["BM25"] - best.get("encoder", np.nan)

    return pd.DataFrame(
        {"collection": own.name, **own.facts["overlap"]}
        | {"bm25_overrated": lead(own, HARD) - lead(own, REAL)}
        for own in everything
    )


def on_wording(table: pd.DataFrame) -> str:
    if len(table) < 3:
        return "It takes several collections to see a pattern"
    correlation = (table[HARD] - table[REAL]).corr(table["bm25_overrated"], "spearman")
    return (
        f"Shared words explain {'much' if correlation > 0.5 else 'little'} of how the hard queries "
        f"misjudge BM25 (the rank correlation is {correlation:.2f})"
    )


def on_methods(table: pd.DataFrame) -> str:
    regrets = table.groupby("method")["regret"].mean()
    rival = regrets.filter(label_free.BASELINES).idxmin()
    return (
        f"Choosing by the hard queries loses {regrets[label_free.GENERATED]:.3f} in nDCG@10 on "
        f"average. The strongest baseline, {rival}, loses {regrets[rival]:.3f}"
    )


def failures(table: pd.DataFrame) -> pd.DataFrame:
    rows = table[table["method"] == label_free.GENERATED].nlargest(3, "regret")
    return rows[["collection", "picks", "best", "regret"]]


def lists(table: pd.DataFrame) -> pd.DataFrame:
    return table.groupby("list", sort=False, as_index=False).agg(
        mean_length=("length", "mean"),
        holds_the_best=("holds", lambda holds: f"{holds.sum()} of {len(holds)}"),
        mean_regret=("regret", "mean"),
    )


def on_shortlist(table: pd.DataFrame) -> str:
    ours, alone = (table[table["list"] == name] for name in (shortlist.NAME, shortlist.LEADER))
    return (
        f"The hard queries' leader is the best system on {out_of(alone['holds'], 'collections')}. "
        f"Their shortlist, with {ours['length'].mean():.1f} of {ours['systems'].mean():.1f} "
        f"systems on average, holds the best on {out_of(ours['holds'])}."
    )


def sampling(everything: list[Searched], alpha: float, seed: int) -> pd.DataFrame:
    """The hard queries of a part of the corpus, against real ones and against their own whole."""
    rows = []
    for own in everything:
        real, whole = (own.scores(style)[own.quick] for style in (REAL, HARD))
        for share, documents in own.rows.groupby("share")["documents"].max().items():
            part = own.scores(HARD, share)[own.quick]
            itself = validity.tau(part.mean().to_numpy(), whole.mean().to_numpy()).item()
            row = {"collection": own.name, "share": share, "documents": documents}
            row |= {"tau_with_whole": itself}
            rows.append(row | validity.against_real(part, real, alpha, seed))
    return pd.DataFrame(rows)


def by_share(table: pd.DataFrame) -> pd.DataFrame:
    means = table.groupby("share", as_index=False)[["queries", "tau", "regret"]].mean()
    return means.astype({"queries": int}).rename(columns={"queries": "hard queries"})
