"""What the search paper printed: its three tables, and the conclusions that it drew from them.

The paper is section 6.2 of Rui Melo's thesis. Its counts read as out of 100 queries.
"""

from dataclasses import dataclass

import pandas as pd

from goldless.search.replication.lineup import BM25, TUNED, UNTUNED

Side = tuple[str | None, str]  # of a comparison: a system, or None if the run lacks it, and a style

# Each system's Top 1 and Top 5 on the corpus's sentences, and then on their paraphrases.
_BY_MODEL = pd.DataFrame(
    [
        ("BM25", 48, 64, 27, 46),
        ("bert-large-portuguese-cased", 28, 45, 33, 45),
        ("Legal-BERTimbau-large-TSDAE-sts", 40, 58, 34, 52),
        ("Legal-BERTimbau-large-v2-sts", 35, 49, 32, 58),
        ("Legal-BERTimbau-sts-base-ma-v3", 29, 51, 27, 47),
        ("Legal-BERTimbau-sts-large-v2", 41, 58, 35, 60),
        ("Legal-BERTimbau-sts-large", 39, 57, 30, 48),
        ("Legal-BERTimbau-large-TSDAE-sts-v2", 38, 57, 35, 55),
        ("Legal-BERTimbau-large-TSDAE-sts-v3", 43, 66, 35, 56),
        ("Legal-BERTimbau-large-TSDAE-sts-v4", 42, 60, 31, 56),
    ]
)
TABLE_1 = _BY_MODEL[[0, 1, 2]].set_axis(["system", "Top 1", "Top 5"], axis=1)
TABLE_2 = _BY_MODEL[[0, 3, 4]].set_axis(["system", "Top 1", "Top 5"], axis=1)

# "Semantic" is the encoder `lineup.TABLE_3_ENCODER`.
TABLE_3 = pd.DataFrame(
    [
        ("sentence", 41, 48, 58, 64),
        ("keywords", 22, 32, 44, 50),
        ("synonyms", 39, 46, 58, 64),
        ("random run", 14, 16, 31, 33),
        ("paraphrase", 35, 27, 60, 46),
        ("paraphrase keywords", 25, 25, 41, 44),
        ("paraphrase synonyms", 34, 26, 59, 46),
        ("paraphrase random run", 21, 18, 39, 30),
        ("paraphrase around keywords", 23, 21, 45, 37),
    ],
    columns=["style", "Top 1 semantic", "Top 1 BM25", "Top 5 semantic", "Top 5 BM25"],
)


def top_5(kind: str, style: str) -> float:
    """The paper's Top 5, from 0 to 1, for "BM25", its "tuned" encoder or its "untuned" BERT."""
    if kind == UNTUNED:
        table = {"sentence": TABLE_1, "paraphrase": TABLE_2}[style]
        return table.set_index("system").loc["bert-large-portuguese-cased", "Top 5"] / 100
    column = "Top 5 BM25" if kind == BM25 else "Top 5 semantic"
    return TABLE_3.set_index("style").loc[style, column] / 100


@dataclass(frozen=True)
class SearchConclusion:
    """The claim that `better` finds more than `worse`. Each is a kind of system and a style."""

    claim: str
    better: tuple[str, str]
    worse: tuple[str, str]

    def sides(self, systems: dict[str, str | None]) -> list[Side]:
        """`better` and `worse`, with each kind replaced by the system that `systems` names."""
        return [(systems.get(kind), style) for kind, style in (self.better, self.worse)]


def _in_one_style(claim: str, better: str, worse: str, style: str) -> SearchConclusion:
    return SearchConclusion(claim, (better, style), (worse, style))


CONCLUSIONS = [
    _in_one_style("BM25 beats semantic search on corpus sentences", BM25, TUNED, "sentence"),
    _in_one_style("Semantic search beats BM25 on paraphrases", TUNED, BM25, "paraphrase"),
    _in_one_style("A tuned encoder beats untuned BERT on sentences", TUNED, UNTUNED, "sentence"),
    _in_one_style(
        "A tuned encoder beats untuned BERT on paraphrases", TUNED, UNTUNED, "paraphrase"
    ),
    SearchConclusion(
        "Semantic search loses on short queries", (TUNED, "sentence"), (TUNED, "keywords")
    ),
    _in_one_style("BM25 beats semantic search on keywords", BM25, TUNED, "keywords"),
    _in_one_style(
        "Semantic search leads on a paraphrase's run", TUNED, BM25, "paraphrase random run"
    ),
    _in_one_style(
        "Semantic search leads around keywords", TUNED, BM25, "paraphrase around keywords"
    ),
]
