"""The search paper's claims, judged on a run's ranks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from goldless.reporting.claim import Claim, Measured, Named, direction, no_gap, untestable, value
from goldless.search.replication import lineup, printed
from goldless.stats import bonferroni, paired_difference, paired_proportions, proportion

Side = tuple[str | None, str]  # a system and a style


def paper_claims(ranks: pd.DataFrame) -> Iterator[Named]:
    """All are judged with the sentence held out, since with it kept nearly every query succeeds.

    The verdict with it kept goes with each. A headline also has those by Top 1, and with a general
    sentence encoder in place of the tuned one.
    """
    held, kept = (_by_document(ranks[ranks["condition"] == c]) for c in ("held out", "kept"))
    systems = lineup.by_kind(ranks)
    general = {lineup.BM25: systems[lineup.BM25], lineup.TUNED: systems[lineup.GENERAL]}
    for number, style, table in [
        (1, "sentence", printed.TABLE_1),
        (2, "paraphrase", printed.TABLE_2),
    ]:
        for system, *counts in table.itertuples(index=False):
            for k, count in zip((1, 5), counts, strict=True):
                text, side = f"Search Table {number}: Top {k} of {system}", (system, style)
                claim, other = (
                    value(text, count / 100, _rate(found[side].dropna() <= k))
                    if side in found
                    else untestable(text, count / 100)
                    for found in (held, kept)
                )
                key = system, f"top-{k}"
                yield claim.named(f"Search Table {number}", *key, others={"kept": other})
    for _, row in printed.TABLE_3.iterrows():
        for k in (1, 5):
            gap = (row[f"Top {k} semantic"] - row[f"Top {k} BM25"]) / 100
            text = f"Search Table 3: {row['style']}: Top {k}, semantic less BM25"
            sides = [(systems[kind], row["style"]) for kind in ("tuned", "BM25")]
            claim, other = (_lead(text, found, sides, k, 0.05 / 18, gap) for found in (held, kept))
            yield claim.named("Search Table 3", row["style"], f"top-{k}", others={"kept": other})
    for conclusion in CONCLUSIONS:
        claim = _conclude(conclusion, held, systems)
        others = {
            "kept": _conclude(conclusion, kept, systems),
            "by Top 1": _conclude(conclusion, held, systems, k=1),
            "general encoder": _conclude(conclusion, held, general),
        }
        pair = *conclusion.better, "over", *conclusion.worse
        yield claim.named("Search headline", *pair, others=others)


def _by_document(ranks: pd.DataFrame) -> pd.DataFrame:
    return ranks.pivot(index="document", columns=["system", "style"], values="sentence_rank")


def _lead(
    text: str, found: pd.DataFrame, sides: list[Side], k: int, alpha: float, theirs: float
) -> Claim:
    if not all(side in found for side in sides):
        return untestable(text, theirs)
    first, second = (found[sides].dropna() <= k).to_numpy().T
    measured = paired_difference(first, second, alpha)
    return (
        no_gap(text, measured, 0)
        if theirs == 0
        else direction(text, measured, not theirs < 0, theirs)
    )


def _conclude(
    conclusion: "Conclusion",
    found: pd.DataFrame,
    systems: dict[str, str | None],
    k: int = 5,
    alpha: float = 0.05,
) -> Claim:
    gap = printed.top_5(*conclusion.better) - printed.top_5(*conclusion.worse)
    text, sides = f"Search headline: {conclusion.claim}", conclusion.sides(systems)
    return _lead(text, found, sides, k, alpha / len(CONCLUSIONS), gap if k == 5 else math.nan)


def _rate(hits: pd.Series) -> Measured:
    rate, low, high = proportion(hits).values()
    return rate, low, high


@dataclass(frozen=True)
class Conclusion:
    """The claim that `better` finds more than `worse`. Each is a kind of system and a style."""

    claim: str
    better: tuple[str, str]
    worse: tuple[str, str]

    def sides(self, systems: dict[str, str | None]) -> list[Side]:
        return [(systems.get(kind), style) for kind, style in (self.better, self.worse)]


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

    `systems` names the "BM25", the "untuned" and the "tuned" system. The verdicts are those of
    claims.csv, from Tango's intervals. Those and McNemar's p are corrected over the conclusions.
    """
    tables = []
    for condition, part in ranks.groupby("condition", sort=False):
        found, rows = _by_document(part), []
        for conclusion in CONCLUSIONS:
            sides, claim = (
                conclusion.sides(systems),
                _conclude(conclusion, found, systems, 5, alpha),
            )
            row = {"conclusion": conclusion.claim, "condition": condition}
            row["verdict"] = claim.verdict.removesuffix(" here")
            if all(side in found for side in sides):
                better, worse = (found[sides].dropna() <= 5).to_numpy().T
                row |= {"queries": len(better), "claimed_better": better.mean()}
                row |= {"claimed_worse": worse.mean(), "p": paired_proportions(better, worse)}
            rows.append(row)
        names = ["conclusion", "condition", "queries", "claimed_better", "claimed_worse", "p"]
        table = pd.DataFrame(rows, columns=names).astype({"queries": "Int64"})
        verdicts = [row["verdict"] for row in rows]
        tables.append(table.assign(p_bonferroni=bonferroni(table["p"]), verdict=verdicts))
    return pd.concat(tables, ignore_index=True)
