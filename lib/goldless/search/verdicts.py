"""The search paper's conclusions, as comparisons that the measured ranks can decide."""

from dataclasses import dataclass

import pandas as pd

from goldless.search.metrics import MEASURES
from goldless.stats import bonferroni, paired_proportions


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
