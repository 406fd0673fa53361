"""The search paper's claims, and then our own, each from one table of a run."""

from collections.abc import Iterator

import pandas as pd

from goldless.claim import Claim, Measured, beyond, level, mean_of, no_difference, untestable
from goldless.search import paper
from goldless.search.verdicts import CONCLUSIONS
from goldless.stats import paired_difference, proportion


def paper_claims(ranks: pd.DataFrame) -> Iterator[Claim]:
    """All are judged with the sentence held out, since with it kept nearly every query succeeds."""
    held = ranks[ranks["condition"] == "held out"]
    found = held.pivot(index="document", columns=["system", "style"], values="sentence_rank")
    _, untuned, *others = held["system"].unique()
    tuned = paper.TABLE_3_ENCODER if paper.TABLE_3_ENCODER in others else next(iter(others), None)

    def lead(
        text: str, sides: list[tuple[str | None, str]], k: int, alpha: float, theirs: float
    ) -> Claim:
        if not all(side in found for side in sides):
            return untestable(text, theirs)
        first, second = (found[sides].dropna() <= k).to_numpy().T
        measured = paired_difference(first, second, alpha)
        return (
            no_difference(text, measured, 0)
            if theirs == 0
            else beyond(text, measured, 0, not theirs < 0, theirs)
        )

    for number, style, table in [(1, "sentence", paper.TABLE_1), (2, "paraphrase", paper.TABLE_2)]:
        for system, *counts in table.itertuples(index=False):
            for k, count in zip((1, 5), counts, strict=True):
                text = f"Search Table {number}: Top {k} of {system}"
                if (system, style) in found:
                    yield level(text, count / 100, _rate(found[system, style].dropna() <= k))
                else:
                    yield untestable(text, count / 100)
    for _, row in paper.TABLE_3.iterrows():
        for k in (1, 5):
            gap = (row[f"Top {k} semantic"] - row[f"Top {k} BM25"]) / 100
            text = f"Search Table 3: {row['style']}: Top {k}, semantic less BM25"
            yield lead(text, [(tuned, row["style"]), ("BM25", row["style"])], k, 0.05 / 18, gap)
    systems = {"BM25": "BM25", "untuned": untuned, "tuned": tuned}
    for conclusion in CONCLUSIONS:
        sides = [(systems[kind], style) for kind, style in (conclusion.better, conclusion.worse)]
        gap = paper.top_5(*conclusion.better) - paper.top_5(*conclusion.worse)
        yield lead(f"Search headline: {conclusion.claim}", sides, 5, 0.05 / len(CONCLUSIONS), gap)


def _rate(hits: pd.Series) -> Measured:
    rate, low, high = proportion(hits).values()
    return rate, low, high


def training(table: pd.DataFrame) -> Iterator[Claim]:
    for name, rows in table[table["encoder"] != "before"].groupby("encoder", sort=False):
        mean = mean_of(list(rows[["change", "low", "high"]].itertuples(index=False)))
        yield beyond(f"Ours: a short run of {name} raises the mean STS correlation", mean)


def holding_out(table: pd.DataFrame) -> Iterator[Claim]:
    for row in table[table["measure"] == "Top 1"].itertuples():
        kept = row.condition == "kept"
        text = (
            f"Ours: with the sentence {row.condition}, Top 1 of {row.system} is "
            f"{'above' if kept else 'below'} 90%"
        )
        yield beyond(text, (row.rate, row.low, row.high), 0.9, above=kept)


def mean_validity(table: pd.DataFrame) -> Iterator[Claim]:
    for row in table.itertuples():
        good = row.style.startswith("hard")
        text = (
            f"Ours: mean tau of the style '{row.style}' with real queries is "
            f"{'above' if good else 'below'} 0.75"
        )
        yield beyond(text, (row.tau, row.low, row.high), 0.75, above=good)


def validity(table: pd.DataFrame) -> Iterator[Claim]:
    for row in table[table["style"] == "hard"].itertuples():
        yield beyond(
            f"Ours: {row.collection}: the recipe's tau is above 0",
            (row.tau, row.tau_low, row.tau_high),
        )
        measured = row.regret, row.regret_low, row.regret_high
        yield beyond(
            f"Ours: {row.collection}: the recipe's regret is below 0.01",
            measured,
            0.01,
            above=False,
        )
    for row in table[table["style"] == "sentence, kept"].itertuples():
        measured = row.regret, row.regret_low, row.regret_high
        yield beyond(
            f"Ours: {row.collection}: with the sentence kept, regret is above 0.01", measured, 0.01
        )
