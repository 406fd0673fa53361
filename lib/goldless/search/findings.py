"""Our own statements about search, each from one table of a run."""

from collections.abc import Iterator

import pandas as pd

from goldless.reporting.claim import OURS, Named, direction, mean_of, threshold
from goldless.stats import paired_difference, proportion, student_mean

GOOD_TAU, SMALL_REGRET = 0.75, 0.01  # the same bounds for our queries and for their rivals
SURE = 0.9  # how often a list of systems should hold the best


def training(table: pd.DataFrame) -> Iterator[Named]:
    for name, rows in table[table["encoder"] != "before"].groupby("encoder", sort=False):
        mean = mean_of(list(rows[["change", "low", "high"]].itertuples(index=False)))
        text = f"Ours: a short run of {name} raises the mean STS correlation"
        yield direction(text, mean).named(OURS, "sts", name)


def retrieval(table: pd.DataFrame) -> Iterator[Named]:
    """What training does to search, from `top_k.changes`."""
    held = table[table["condition"] == "held out"]
    for (system, style), rows in held.groupby(["system", "style"], sort=False):
        text = f"Ours: the encoder {system} has a higher Top 5 by {style} than before training"
        found = {r.measure: direction(text, (r.change, r.low, r.high)) for r in rows.itertuples()}
        yield found.pop("Top 5").named(OURS, "tuning", system, style, others=found)


def copied_query(ranks: pd.DataFrame) -> Iterator[Named]:
    for system, rows in ranks[ranks["style"] == "sentence"].groupby("system", sort=False):
        found = rows.pivot(index="document", columns="condition", values="sentence_rank")
        text = f"Ours: leaving the query's sentence in the index raises Top 1 of {system}"
        first, five = (
            direction(text, paired_difference(found["kept"] <= k, found["held out"] <= k))
            for k in (1, 5)
        )
        yield first.named(OURS, "copied-query", system, others={"Top 5": five})


def holding_out(table: pd.DataFrame) -> Iterator[Named]:
    """A check on a run, and no finding, so it is not in claims.csv."""
    for row in table[table["measure"] == "Top 1"].itertuples():
        kept = row.condition == "kept"
        text = (
            f"Ours: with the sentence {row.condition}, Top 1 of {row.system} is "
            f"{'above' if kept else 'below'} 90%"
        )
        found = threshold(text, (row.rate, row.low, row.high), 0.9, above=kept)
        yield found.named(OURS, "top-1", row.condition, row.system)


def mean_validity(table: pd.DataFrame) -> Iterator[Named]:
    for row in table.itertuples():
        text = f"Ours: mean tau of the style '{row.style}' with real queries is above {GOOD_TAU}"
        found = threshold(text, (row.tau, row.low, row.high), GOOD_TAU)
        yield found.named(OURS, "mean-tau", row.style)


def validity(table: pd.DataFrame) -> Iterator[Named]:
    for row in table[table["style"] == "hard"].itertuples():
        text = f"Ours: {row.collection}: the recipe's tau is above 0"
        found = direction(text, (row.tau, row.tau_low, row.tau_high))
        yield found.named(OURS, "recipe-tau", row.collection)
    for id_, style, column, about in [
        ("recipe-regret", "hard", "regret", "the recipe's regret is"),
        ("hybrid-regret", "hard", "hybrid_regret", "always taking the biggest hybrid has a regret"),
        ("kept-regret", "sentence, kept", "regret", "with the sentence kept, regret is"),
    ]:
        if column in table:
            columns = ["collection", column, f"{column}_low", f"{column}_high"]
            for name, ours, low, high in table.loc[table["style"] == style, columns].to_numpy():
                text = f"Ours: {name}: {about} below {SMALL_REGRET}"
                found = threshold(text, (ours, low, high), SMALL_REGRET, above=False)
                yield found.named(OURS, id_, name)


def _tau_and_regret(about: str, rows: pd.DataFrame, kind: str, *key: object) -> Iterator[Named]:
    """The intervals take the rows for a sample of collections."""
    if rows["tau"].notna().any():
        text = f"Ours: {about}: mean tau is above {GOOD_TAU}"
        yield threshold(text, student_mean(rows["tau"]), GOOD_TAU).named(OURS, f"{kind}-tau", *key)
    text = f"Ours: {about}: mean regret is below {SMALL_REGRET}"
    mean, low, high = student_mean(rows["regret"])
    found = threshold(text, (mean, max(low, 0), high), SMALL_REGRET, above=False)
    yield found.named(OURS, f"{kind}-regret", *key)


def label_free(table: pd.DataFrame) -> Iterator[Named]:
    for method, rows in table.groupby("method", sort=False):
        yield from _tau_and_regret(f"with no labels, by {method}", rows, "label-free", method)


def shortlists(table: pd.DataFrame) -> Iterator[Named]:
    for name, rows in table.groupby("list", sort=False):
        rate, low, high = proportion(rows["holds"]).values()
        text = f"Ours: {name} holds the best system in more than {SURE} of the collections"
        yield threshold(text, (rate, low, high), SURE).named(OURS, "shortlist", name)


def marks(table: pd.DataFrame) -> Iterator[Named]:
    for (wrong, count, way), rows in table.groupby(["wrong", "marks", "way"], sort=False):
        about = f"{count} marks on {way}" + f", {wrong:.0%} of them wrong" * bool(wrong)
        kind = "noisy-marks" if wrong else "marks"
        yield from _tau_and_regret(about, rows, kind, count, way)
        if rows["holds"].notna().any():
            text = (
                f"Ours: {about}: the named systems hold the best in more than {SURE} of the cases"
            )
            mean, low, high = student_mean(rows["holds"])
            yield threshold(text, (mean, low, min(high, 1)), SURE).named(
                OURS, f"{kind}-hold", count
            )
