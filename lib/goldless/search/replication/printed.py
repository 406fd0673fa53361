"""The three tables of the Legal-BERTimbau search evaluation. Its counts read as out of 100."""

import pandas as pd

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

TABLE_3_ENCODER = "Legal-BERTimbau-sts-large-v2"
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

# Not the paper's: nDCG@10 on SciFact as others have measured it, against which ours is checked.
SCIFACT_ANCHORS = {"bm25": 0.686, "all-MiniLM-L6-v2": 0.645}


def top_5(kind: str, style: str) -> float:
    """The paper's rate for "BM25", its "tuned" encoder, or its "untuned" BERT."""
    if kind == "untuned":
        return {"sentence": TABLE_1, "paraphrase": TABLE_2}[style]["Top 5"][1] / 100
    return (
        TABLE_3.set_index("style").loc[style, "Top 5 BM25" if kind == "BM25" else "Top 5 semantic"]
        / 100
    )
