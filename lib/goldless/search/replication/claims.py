"""The search paper's claims, judged on a run's ranks."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from goldless.claim import Claim, Measured, Named, beyond, level, no_difference, untestable
from goldless.search.replication import printed
from goldless.search.replication.top_k import MEASURES
from goldless.stats import bonferroni, paired_difference, paired_proportions, proportion


def kinds_of(encoders: list[str]) -> dict[str, str]:
    """Name the "BM25", the "untuned" and the "tuned" system. The untuned encoder comes first.

    The tuned one is the paper's own if it is among the encoders, and otherwise the next of them.
    """
    untuned, *others = encoders
    tuned = [printed.TABLE_3_ENCODER] if printed.TABLE_3_ENCODER in others else others
    return dict(zip(["BM25", "untuned", "tuned"], ["BM25", untuned, *tuned], strict=False))


def systems_in(ranks: pd.DataFrame) -> dict[str, str | None]:
    """Read the same from the `kind` of each row. Release 0.1's tables have only their order."""
    if "kind" in ranks:
        found = dict(zip(ranks["kind"], ranks["system"], strict=True))
    else:
        found = kinds_of(list(ranks["system"].unique()[1:]))
    return {kind: found.get(kind) for kind in ("BM25", "untuned", "tuned")}


def paper_claims(ranks: pd.DataFrame) -> Iterator[Named]:
    """All are judged with the sentence held out, since with it kept nearly every query succeeds."""
    held = ranks[ranks["condition"] == "held out"]
    found = held.pivot(index="document", columns=["system", "style"], values="sentence_rank")
    systems = systems_in(held)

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

    for number, style, table in [
        (1, "sentence", printed.TABLE_1),
        (2, "paraphrase", printed.TABLE_2),
    ]:
        for system, *counts in table.itertuples(index=False):
            for k, count in zip((1, 5), counts, strict=True):
                text = f"Search Table {number}: Top {k} of {system}"
                if (system, style) in found:
                    claim = level(text, count / 100, _rate(found[system, style].dropna() <= k))
                else:
                    claim = untestable(text, count / 100)
                yield claim.named(f"Search Table {number}", system, f"top-{k}")
    for _, row in printed.TABLE_3.iterrows():
        for k in (1, 5):
            gap = (row[f"Top {k} semantic"] - row[f"Top {k} BM25"]) / 100
            text = f"Search Table 3: {row['style']}: Top {k}, semantic less BM25"
            sides = [(systems[kind], row["style"]) for kind in ("tuned", "BM25")]
            claim = lead(text, sides, k, 0.05 / 18, gap)
            yield claim.named("Search Table 3", row["style"], f"top-{k}")
    for conclusion in CONCLUSIONS:
        sides = [(systems[kind], style) for kind, style in (conclusion.better, conclusion.worse)]
        gap = printed.top_5(*conclusion.better) - printed.top_5(*conclusion.worse)
        claim = lead(f"Search headline: {conclusion.claim}", sides, 5, 0.05 / len(CONCLUSIONS), gap)
        yield claim.named("Search headline", *conclusion.better, "over", *conclusion.worse)


def _rate(hits: pd.Series) -> Measured:
    rate, low, high = proportion(hits).values()
    return rate, low, high


@dataclass(frozen=True)
class Conclusion:
    """The claim that `better` finds more than `worse`. Each is a kind of system and a style."""

    claim: str
    better: tuple[str, str]
    worse: tuple[str, str]


def _between(claim: str, better: str, worse: str, style: str) -> Conclusion:
    return Conclusion(claim, (better, style), (worse, style))


CONCLUSIONS = [
    _between("BM25 beats semantic search on corpus sentences", "BM25", "tuned", "sentence"),
    _between("Semantic search beats BM25 on paraphrases", "tuned", "BM25", "paraphrase"),
    _between("A tuned encoder beats untuned BERT on sentences", "tuned", "untuned", "sentence"),
    _between("A tuned encoder beats untuned BERT on paraphrases", "tuned", "untuned", "paraphrase"),
    Conclusion(
        "Semantic search loses on short queries", ("tuned", "sentence"), ("tuned", "keywords")
    ),
    _between("BM25 beats semantic search on keywords", "BM25", "tuned", "keywords"),
    _between(
        "Semantic search leads on a paraphrase's run", "tuned", "BM25", "paraphrase random run"
    ),
    _between(
        "Semantic search leads around keywords", "tuned", "BM25", "paraphrase around keywords"
    ),
]


def judge(ranks: pd.DataFrame, systems: dict[str, str | None], alpha: float = 0.05) -> pd.DataFrame:
    """Give a verdict per conclusion and condition, on Top 5, the measure that the paper stresses.

    `systems` names the "BM25", the "untuned" and the "tuned" system. A conclusion is reproduced if
    its side wins significantly (McNemar, with Bonferroni's correction over the conclusions), partly
    reproduced if it wins within chance, and not testable if a style or system is absent.
    """
    column, k = MEASURES["Top 5"]
    tables = []
    for condition, part in ranks.groupby("condition", sort=False):
        found = part.pivot(index="document", columns=["system", "style"], values=column)
        rows = []
        for conclusion in CONCLUSIONS:
            sides = [(systems.get(kind), s) for kind, s in (conclusion.better, conclusion.worse)]
            row = {"conclusion": conclusion.claim, "condition": condition}
            if all(side in found for side in sides):
                better, worse = (found[sides].dropna() <= k).to_numpy().T
                row |= {"queries": len(better), "claimed_better": better.mean()}
                row |= {"claimed_worse": worse.mean(), "p": paired_proportions(better, worse)}
            rows.append(row)
        names = ["conclusion", "condition", "queries", "claimed_better", "claimed_worse", "p"]
        table = pd.DataFrame(rows, columns=names).astype({"queries": "Int64"})
        tables.append(table.assign(p_bonferroni=bonferroni(table["p"])))
    table = pd.concat(tables, ignore_index=True)
    return table.assign(verdict=table.apply(_verdict, axis=1, alpha=alpha))


def _verdict(row: pd.Series, alpha: float) -> str:
    if pd.isna(row["p"]):
        return "not testable"
    if row["claimed_better"] <= row["claimed_worse"]:
        return "not reproduced"
    return "reproduced" if row["p_bonferroni"] < alpha else "partly"
