"""Notebook 10: the paper's three tables, and its conclusions from them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from goldless.reporting.display import listing, out_of, points
from goldless.search import plots
from goldless.search.data.corpora import Document
from goldless.search.querying import styles
from goldless.search.replication import claims, lineup, printed, top_k
from goldless.search.tuning import effects

HELD, KEPT = "held out", "kept"
RATES = ["our Top 5 for its winner", "for its loser"]
Kinds = dict[str, str | None]


def side_by_side(documents: Sequence[Document], found: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Each system's results by their first lines. One that found fewer has blanks."""
    titles = np.array([document.text.partition("\n")[0] for document in documents])
    table = pd.DataFrame({name: pd.Series(titles[at]) for name, at in found.items()})
    return table.rename(lambda at: at + 1).reset_index(names="rank")


def by_system(table: pd.DataFrame, theirs: pd.DataFrame) -> Figure:
    """Table 1 or 2, beside the paper's rates for BM25."""
    paper = theirs.head(1).melt("system", var_name="measure").eval("rate = value / 100")
    return plots.hit_rates(table, row="system", panel="measure", hue="condition", paper=paper)


def on_systems(table: pd.DataFrame) -> str:
    rates = table[table["measure"] == "Top 5"].pivot_table("rate", "system", "condition")
    best = rates[HELD].drop(lineup.BM25).idxmax()
    return (
        f"With the sentence held out, BM25 has a Top 5 of {rates[HELD][lineup.BM25]:.0%}, and the "
        f"best encoder of {rates[HELD][best]:.0%}. With it kept, they have "
        f"{rates[KEPT][lineup.BM25]:.0%} and {rates[KEPT][best]:.0%}"
    )


def on_the_papers_condition(table: pd.DataFrame) -> str:
    theirs = printed.TABLE_1.set_index("system").loc[lineup.BM25, "Top 1"] / 100
    ours = table.query("measure == 'Top 1' and system == 'BM25'").set_index("condition")["rate"]
    return (
        f"The paper's BM25 has a Top 1 of {theirs:.0%}. Ours is {ours[KEPT]:.0%} with the sentence "
        f"kept, and {ours[HELD]:.0%} with it held out. So the paper's is nearer to "
        f"**{(ours - theirs).abs().idxmin()}**."
    )


def tuning(
    ranks: pd.DataFrame, systems: pd.DataFrame, trained: dict[str, str], alpha: float
) -> pd.DataFrame:
    """Each tuned version less the model that it started from. Empty if the run has no such pair."""
    versions = [name for name in map(lineup.tuned_by, trained) if name in set(ranks["system"])]
    if not versions:
        return pd.DataFrame()
    before = systems.set_index("model").loc[trained[lineup.BEFORE], "system"]
    own = ranks["system"].isin([before, *versions]) & ranks["style"].isin(top_k.WHOLE_TEXTS)
    return top_k.changes(ranks[own], baseline=before, alpha=alpha)


def on_tuning(held: pd.DataFrame) -> str:
    rows = held[held["measure"] == "Top 5"]
    return (
        f"Tuning clearly raises Top 5 in {out_of(rows['low'] > 0, 'comparisons')}, and clearly "
        f"lowers it in {(rows['high'] < 0).sum()}"
    )


def _main(table: pd.DataFrame, kinds: Kinds, measure: str) -> pd.DataFrame:
    return table[table["measure"].eq(measure) & table["system"].isin(kinds.values())]


def by_style(table: pd.DataFrame, kinds: Kinds) -> Figure:
    """Table 3's Top 5, beside the paper's rates for BM25."""
    top5 = _main(table, kinds, "Top 5")
    paper = printed.TABLE_3.assign(rate=printed.TABLE_3["Top 5 BM25"] / 100)
    paper = paper.merge(top5[["condition"]].drop_duplicates(), how="cross")
    return plots.hit_rates(top5, row="style", panel="condition", hue="system", paper=paper)


def on_styles(table: pd.DataFrame, kinds: Kinds) -> str:
    rates = _main(table, kinds, "Top 5").query("condition == @HELD")
    wide = rates.pivot_table("rate", "style", "system")
    leads = wide[lineup.BM25] > wide.drop(columns=lineup.BM25).max(axis=1)
    reworded = leads.index.str.startswith(styles.PARAPHRASE)
    said = f"Held out, BM25 has the best Top 5 in {out_of(leads[~reworded], 'styles')}"
    if not reworded.any():
        return said
    gap = (wide[lineup.BM25] - wide.drop(columns=lineup.BM25).max(axis=1))[reworded].mean()
    where = "ahead of" if gap > 0 else "behind"
    return (
        f"{said} with no paraphrase. With a paraphrase, it is {points(abs(gap))} {where} the best "
        "encoder on average"
    )


def in_numbers(table: pd.DataFrame, kinds: Kinds, alpha: float) -> pd.DataFrame:
    rows = pd.concat(_main(table, kinds, measure) for measure in ("Top 1", "Top 5"))
    return top_k.starred(rows[rows["condition"] == HELD], ["measure", "style"], "system", alpha)


def verdicts(ranks: pd.DataFrame, kinds: Kinds, alpha: float) -> pd.DataFrame:
    judged = claims.judge(ranks, kinds, alpha)
    if kinds[lineup.GENERAL]:
        instead: Kinds = {lineup.BM25: lineup.BM25, lineup.TUNED: kinds[lineup.GENERAL]}
        general = claims.judge(ranks, instead, alpha)
        judged["with_the_general_encoder"] = general["verdict"].replace("not testable", "")
    return judged


def of_condition(judged: pd.DataFrame, condition: str) -> pd.DataFrame:
    rows = judged[judged["condition"] == condition].drop(columns=["condition", "p", "queries"])
    return rows.rename(columns=dict(zip(["claimed_better", "claimed_worse"], RATES, strict=True)))


def on_verdicts(judged: pd.DataFrame) -> str:
    counts = judged.loc[judged["condition"] == HELD, "verdict"].value_counts()
    found = listing(f"{count} {verdict}" for verdict, count in counts.items())
    return f"The paper's {counts.sum()} conclusions, with the sentence held out: {found}."


def takeaways(ranks: pd.DataFrame, alpha: float) -> Iterator[str]:
    for style in top_k.WHOLE_TEXTS:
        own = ranks[ranks["condition"].eq(HELD) & ranks["style"].eq(style)]
        for measure in ["Top 5", "Top 1"] if len(own) else []:
            yield f"{measure} by {style}, held out: {effects.best_encoder(own, measure, alpha)}"
