"""What training did to an encoder: the tables and sentences of notebooks 09 and 10."""

from collections.abc import Iterable

import pandas as pd

from goldless.reporting.claim import mean_of
from goldless.reporting.display import listing, points, side
from goldless.search.replication import top_k
from goldless.search.tuning import objectives

RECIPE = ["MLM", "TSDAE", "STS", "MLM, then STS", "TSDAE, then STS"]
SHORT, PLAIN = "short TSDAE", "short TSDAE, whole vocabulary"
OBJECTIVES = {
    objectives.MaskedWords: "MLM",
    objectives.Denoising: "TSDAE",
    objectives.PlainDenoising: "TSDAE",
    objectives.Similarity: "STS",
}
ANOTHER = "after, with another embedding"


def curves(losses: pd.DataFrame) -> pd.DataFrame:
    """The recipe's training losses, as running means."""
    rows = losses[losses["split"].eq("train") & losses["training"].isin(RECIPE)]
    by_training, window = rows.groupby("training")["loss"], 1 + 2 * (rows["step"].max() // 40)
    return rows.assign(loss=by_training.transform(lambda own: own.rolling(window, 1, True).mean()))


def unseen_losses(losses: pd.DataFrame) -> pd.DataFrame:
    """Per training: its steps, and its loss on unseen sentences before and after."""
    own, swapped = (
        losses[losses["split"] == split].groupby("training", sort=False)
        for split in (objectives.UNSEEN, objectives.SWAPPED)
    )
    table = own.agg(steps=("step", "max"), before=("loss", "first"), after=("loss", "last"))
    return table.assign(**{ANOTHER: swapped["loss"].last()})


def on_data(counts: pd.DataFrame) -> str:
    size = counts.iloc[0]
    return (
        f"The trainings draw on {size['sentences']:,} sentences of {size['documents']} documents, "
        f"and on {size['pairs']:,} pairs."
    )


def whether_losses_fell(unseen: pd.DataFrame) -> str:
    stuck = unseen.index[unseen["after"] >= unseen["before"]]
    if len(stuck):
        return f"On unseen sentences, the loss does not fall for {_names(stuck)}"
    return "MLM and TSDAE both learn their task: the loss falls on unseen sentences too"


def on_similarity(changes: pd.DataFrame) -> str:
    """Say which trainings move the mean correlation, from `sts.correlations`."""
    means = {
        name: mean_of(list(rows[["change", "low", "high"]].itertuples(index=False)))
        for name, rows in changes.groupby("encoder", sort=False)
    }
    table = pd.DataFrame(means, ["change", "low", "high"]).T
    return _moves("The mean correlation with people's scores", table, in_points=False)


def on_search(changes: pd.DataFrame) -> str:
    """Say which trainings move Top 5, from `top_k.changes`, and whether Top 1 contradicts it."""
    said = []
    for style, rows in changes.groupby("style", sort=False):
        named = rows.assign(system=rows["system"].str.removeprefix("tuned by ")).set_index("system")
        first, five = (named[named["measure"] == measure] for measure in ("Top 1", "Top 5"))
        said.append(_moves(f"Top 5 by {style}", five))
        if not _directions(first).equals(_directions(five)):
            said.append(_moves(f"Top 1 by {style}", first))
    return " ".join(said)


def against_bm25(search: pd.DataFrame) -> str:
    """Set the best encoder beside BM25, from `top_k.top_k`."""
    said = []
    for style, rows in search.groupby("style", sort=False):
        rates = rows.set_index("system")["rate"]
        best = rates.drop("BM25").idxmax()
        said.append(
            f"By {style}, BM25 has a Top 5 of {rates['BM25']:.1%}, and the best encoder "
            f"({best}) of {rates[best]:.1%}."
        )
    return " ".join(said)


def best_encoder(ranks: pd.DataFrame, measure: str, alpha: float) -> str:
    """Compare BM25 with the best of the encoders, in one condition and style."""
    rows = top_k.changes(ranks, "BM25", alpha)
    best = rows.loc[rows.loc[rows["measure"] == measure, "change"].idxmax()]
    verdict = side(best["low"], best["high"], "the encoder wins", "BM25 wins", "no clear winner")
    return (
        f"{verdict}. BM25 finds {best['before']:.1%}, and the best encoder ({best['system']}) "
        f"{best['after']:.1%}."
    )


def controls(ranks: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Top 5 before training, and after each run of TSDAE."""
    rows = ranks[ranks["system"].isin(["before", PLAIN, SHORT, "TSDAE"])]
    found = top_k.top_k(rows, baseline="before", alpha=alpha, measures=["Top 5"])
    return found.pivot_table("rate", "system", "style", sort=False).add_prefix("Top 5 by ")


def on_the_code(ranks: pd.DataFrame, alpha: float) -> str:
    both = top_k.changes(ranks[ranks["system"].isin([SHORT, PLAIN])], SHORT, alpha)
    rows = both[both["measure"] == "Top 5"]
    if len(clear := rows[rows["low"] > 0]):
        leads = listing(f"{100 * r.change:.1f} points by {r.style}" for r in clear.itertuples())
        return f"With the whole vocabulary, the short run's Top 5 is clearly higher, by {leads}."
    return (
        "With the whole vocabulary, TSDAE does not search clearly better. The intervals allow it "
        f"a lead in Top 5 of {100 * max(rows['high'].max(), 0):.1f} points at most."
    )


def on_the_budget(unseen: pd.DataFrame) -> str:
    """Give the share of TSDAE's fall in loss that needs the right embedding."""
    own = unseen.loc["TSDAE"]
    fall, read = own["before"] - own["after"], own[ANOTHER] - own["after"]
    if fall <= 0:
        return "The loss has not fallen, so the decoder has learnt neither."
    return (
        f"In {own['steps']:.0f} steps the loss fell by {fall:.2f}. Of that, {max(read, 0):.2f} "
        f"({max(read, 0) / fall:.0%}) needs the right embedding. The rest comes from learning "
        "which words follow which."
    )


def _directions(table: pd.DataFrame) -> pd.Series:
    return table["low"].gt(0).astype(int) - table["high"].lt(0)


def _moves(what: str, table: pd.DataFrame, in_points: bool = True) -> str:
    """`table` has a `change` with its `low` and `high`, by training."""
    directions, parts = _directions(table), []
    for direction, verb in [(1, "rises"), (-1, "falls")]:
        sizes = table.loc[directions == direction, "change"].abs()
        each = (
            f"by {points(size) if in_points else f'{size:.2f}'} after {_names([name])}"
            for name, size in sizes.items()
        )
        parts += [f"{verb} {listing(each)}"] if len(sizes) else []
    return f"{what} {', and '.join(parts) or 'is not clearly changed by any training'}."


def _names(trainings: Iterable[str]) -> str:
    return listing(name.replace(", then ", " + ") for name in trainings)
