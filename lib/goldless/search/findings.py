"""Our own statements about search, each from one table of a run."""

from collections.abc import Iterator

import pandas as pd

from goldless.claim import OURS, Named, beyond, mean_of

TRUSTED_STYLES = ("hard", "hard by stems")  # those that we expect to rank as real queries do


def training(table: pd.DataFrame) -> Iterator[Named]:
    for name, rows in table[table["encoder"] != "before"].groupby("encoder", sort=False):
        mean = mean_of(list(rows[["change", "low", "high"]].itertuples(index=False)))
        text = f"Ours: a short run of {name} raises the mean STS correlation"
        yield beyond(text, mean).named(OURS, "sts", name)


def holding_out(table: pd.DataFrame) -> Iterator[Named]:
    for row in table[table["measure"] == "Top 1"].itertuples():
        kept = row.condition == "kept"
        text = (
            f"Ours: with the sentence {row.condition}, Top 1 of {row.system} is "
            f"{'above' if kept else 'below'} 90%"
        )
        found = beyond(text, (row.rate, row.low, row.high), 0.9, above=kept)
        yield found.named(OURS, "top-1", row.condition, row.system)


def mean_validity(table: pd.DataFrame) -> Iterator[Named]:
    for row in table.itertuples():
        good = row.style in TRUSTED_STYLES
        text = (
            f"Ours: mean tau of the style '{row.style}' with real queries is "
            f"{'above' if good else 'below'} 0.75"
        )
        found = beyond(text, (row.tau, row.low, row.high), 0.75, above=good)
        yield found.named(OURS, "mean-tau", row.style)


def validity(table: pd.DataFrame) -> Iterator[Named]:
    for row in table[table["style"] == "hard"].itertuples():
        where, regret = f"Ours: {row.collection}", (row.regret, row.regret_low, row.regret_high)
        found = beyond(
            f"{where}: the recipe's tau is above 0", (row.tau, row.tau_low, row.tau_high)
        )
        yield found.named(OURS, "recipe-tau", row.collection)
        found = beyond(f"{where}: the recipe's regret is below 0.01", regret, 0.01, above=False)
        yield found.named(OURS, "recipe-regret", row.collection)
        if "hybrid_regret" in table:
            text = f"{where}: always taking the biggest hybrid has a regret below 0.01"
            regret = row.hybrid_regret, row.hybrid_regret_low, row.hybrid_regret_high
            yield beyond(text, regret, 0.01, above=False).named(
                OURS, "hybrid-regret", row.collection
            )
    for row in table[table["style"] == "sentence, kept"].itertuples():
        text = f"Ours: {row.collection}: with the sentence kept, regret is above 0.01"
        found = beyond(text, (row.regret, row.regret_low, row.regret_high), 0.01)
        yield found.named(OURS, "kept-regret", row.collection)
