"""Notebook 09: what each kind of training did to an encoder.

`losses` is the notebook's encoder_losses.csv, with a row per `training`, `split` and `step`.
`ranks` has a row per `system`, `style` and query, as the functions of `top_k` take it.
"""

from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from goldless.reporting.claim import OURS, FigureWithInterval, NamedClaim, direction, mean_of
from goldless.reporting.display import listing, points
from goldless.search.replication import top_k

RECIPE = ["MLM", "TSDAE", "STS", "MLM, then STS", "TSDAE, then STS"]  # the main trainings
SHORT_TSDAE = "short TSDAE"  # the two controls
SHORT_TSDAE_WHOLE_VOCABULARY = "short TSDAE, whole vocabulary"
SWAPPED_LOSS = "after, with another embedding"  # a column of `unseen_losses_table`
# The splits as the training objectives save them. Importing them from there would load torch.
_UNSEEN_SPLIT, _SWAPPED_SPLIT = "dev", "dev, embeddings swapped"


def on_data(counts: pd.DataFrame) -> str:
    """Say how much there was to train on. `counts` has one row."""
    size = counts.iloc[0]
    return (
        f"The trainings draw on {size['sentences']:,} sentences of {size['documents']} documents, "
        f"and on {size['pairs']:,} pairs."
    )


def running_losses_table(losses: pd.DataFrame) -> pd.DataFrame:
    """The recipe's training losses, each as a running mean over a twentieth of the longest run."""
    rows = losses[losses["split"].eq("train") & losses["training"].isin(RECIPE)]
    window = 1 + 2 * (rows["step"].max() // 40)

    def running_mean(loss: pd.Series) -> pd.Series:
        return loss.rolling(window, min_periods=1, center=True).mean()

    return rows.assign(loss=rows.groupby("training")["loss"].transform(running_mean))


def unseen_losses_table(losses: pd.DataFrame) -> pd.DataFrame:
    """A row per training: its `steps`, and its loss on unseen sentences `before` and `after`.

    TSDAE also has `SWAPPED_LOSS`: the loss when its decoder gets another sentence's embedding.
    """
    unseen = losses[losses["split"] == _UNSEEN_SPLIT].groupby("training", sort=False)
    swapped = losses[losses["split"] == _SWAPPED_SPLIT].groupby("training", sort=False)
    table = unseen.agg(steps=("step", "max"), before=("loss", "first"), after=("loss", "last"))
    return table.assign(**{SWAPPED_LOSS: swapped["loss"].last()})


def on_losses(unseen: pd.DataFrame) -> str:
    """Say whether every loss fell, from `unseen_losses_table`."""
    stuck = unseen.index[unseen["after"] >= unseen["before"]]
    if len(stuck):
        return f"On unseen sentences, the loss does not fall for {_training_names(stuck)}"
    return "MLM and TSDAE both learn their task: the loss falls on unseen sentences too"


def on_similarity(changes: pd.DataFrame) -> str:
    """Say which trainings move the mean correlation, from `sts.correlations`."""
    table = pd.DataFrame(_mean_changes(changes), index=["change", "low", "high"]).T
    return _on_clear_changes("The mean correlation with people's scores", table, "{:.2f}".format)


def on_bm25(search: pd.DataFrame) -> str:
    """Set the best encoder's Top 5 beside BM25's, from `top_k.hit_rates`."""
    sentences = []
    for style, rows in search.groupby("style", sort=False):
        rates = rows.set_index("system")["rate"]
        best = rates.drop("BM25").idxmax()
        sentences.append(
            f"By {style}, BM25 has a Top 5 of {rates['BM25']:.1%}, and the best encoder "
            f"({best}) of {rates[best]:.1%}."
        )
    return " ".join(sentences)


def on_search(changes: pd.DataFrame) -> str:
    """Say which trainings move Top 5, from `top_k.changes`. Add Top 1 where it differs."""
    sentences = []
    for style, rows in changes.groupby("style", sort=False):
        by_training = rows.set_index(rows["system"].str.removeprefix("tuned by "))
        top_1 = by_training[by_training["measure"] == "Top 1"]
        top_5 = by_training[by_training["measure"] == "Top 5"]
        sentences.append(_on_clear_changes(f"Top 5 by {style}", top_5, points))
        if not _signs(top_1).equals(_signs(top_5)):
            sentences.append(_on_clear_changes(f"Top 1 by {style}", top_1, points))
    return " ".join(sentences)


def controls_table(ranks: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Top 5 in each style before training, and after each run of TSDAE."""
    systems = ["before", SHORT_TSDAE_WHOLE_VOCABULARY, SHORT_TSDAE, "TSDAE"]
    rows = ranks[ranks["system"].isin(systems)]
    rates = top_k.hit_rates(rows, baseline="before", alpha=alpha, measures=["Top 5"])
    return rates.pivot_table("rate", "system", "style", sort=False).add_prefix("Top 5 by ")


def on_the_code(ranks: pd.DataFrame, alpha: float) -> str:
    """Say whether a short run of TSDAE searches better without our smaller vocabulary."""
    controls = ranks[ranks["system"].isin([SHORT_TSDAE, SHORT_TSDAE_WHOLE_VOCABULARY])]
    changes = top_k.changes(controls, baseline=SHORT_TSDAE, alpha=alpha)
    top_5 = changes[changes["measure"] == "Top 5"]
    clear_gains = top_5[top_5["low"] > 0]
    if len(clear_gains):
        leads = listing(f"{points(row.change)} by {row.style}" for row in clear_gains.itertuples())
        return f"With the whole vocabulary, the short run's Top 5 is clearly higher, by {leads}."
    return (
        "With the whole vocabulary, TSDAE does not search clearly better. The intervals allow it "
        f"a lead in Top 5 of {points(max(top_5['high'].max(), 0))} at most."
    )


def on_the_budget(unseen: pd.DataFrame) -> str:
    """Give the share of TSDAE's fall in loss that needs the right embedding.

    That is the part which comes back when the decoder is given another sentence's embedding.
    """
    tsdae = unseen.loc["TSDAE"]
    fall = tsdae["before"] - tsdae["after"]
    if fall <= 0:
        return "The loss has not fallen, so the decoder has learnt neither."
    from_embedding = max(tsdae[SWAPPED_LOSS] - tsdae["after"], 0)
    start = f"In {tsdae['steps']:.0f} steps the loss fell by {fall:.2f}."
    if from_embedding >= fall:
        return f"{start} All of that needs the right embedding."
    return (
        f"{start} Of that, {from_embedding:.2f} ({from_embedding / fall:.0%}) needs the right "
        "embedding. The rest comes from learning which words follow which."
    )


def training_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Each training raises the mean STS correlation. `table` is encoder_sts.csv."""
    for training, change in _mean_changes(table[table["encoder"] != "before"]).items():
        text = f"Ours: a short run of {training} raises the mean STS correlation"
        yield direction(text, change).named(OURS, "sts", training)


def _mean_changes(changes: pd.DataFrame) -> dict[str, FigureWithInterval]:
    """Each encoder's change in correlation, averaged over the sets of pairs."""
    return {
        encoder: mean_of(list(rows[["change", "low", "high"]].itertuples(index=False)))
        for encoder, rows in changes.groupby("encoder", sort=False)
    }


def _signs(changes: pd.DataFrame) -> pd.Series:
    """1 where an interval is above zero, -1 where it is below, and 0 where it holds zero."""
    return changes["low"].gt(0).astype(int) - changes["high"].lt(0).astype(int)


def _on_clear_changes(subject: str, changes: pd.DataFrame, in_words: Callable[[float], str]) -> str:
    """`changes` has a `change` with its `low` and `high`, and is indexed by training."""
    clauses = []
    for sign, verb in [(1, "rises"), (-1, "falls")]:
        sizes = changes.loc[_signs(changes) == sign, "change"].abs()
        amounts = [
            f"by {in_words(size)} after {_training_names([training])}"
            for training, size in sizes.items()
        ]
        if amounts:
            clauses.append(f"{verb} {listing(amounts)}")
    if not clauses:
        return f"{subject} is not clearly changed by any training."
    return f"{subject} {', and '.join(clauses)}."


def _training_names(trainings: Iterable[str]) -> str:
    """List them, with "MLM + STS" for "MLM, then STS", whose comma would break the list."""
    return listing(name.replace(", then ", " + ") for name in trainings)
