"""The label-free recipe: rank systems on the held-out queries that are as hard as real ones.

A held-out sentence shares about half of its words with the rest of its document, since one author
wrote both, and that flatters BM25. On Cranfield and CISI, people's queries share far fewer with a
relevant document. So the ranking rests on the third of the queries that come nearest to sharing
a fifth. No system has a say in that choice.
"""

from functools import cache

import pandas as pd

from goldless.search.data.corpora import Document
from goldless.search.data.trec import Topics
from goldless.search.querying.holdout import HeldOut
from goldless.search.text.terms import analyzer, words

HARD = "hard"
TARGET_OVERLAP = 0.2
MIN_HARD = 30
MAX_QUERIES = 1500


def shared_words(
    queries: pd.DataFrame, documents: list[Document], language: str, stems: bool = False
) -> pd.Series:
    """Return the share of each query's words, stop words aside, that its `document` holds.

    Choosing by `stems` would pass over the very queries that stemming helps with.
    """
    stemmed, texts = analyzer(language), {document.id: document.text for document in documents}
    counts = cache(lambda word: bool(stemmed(word)))

    def terms(text: str) -> list[str]:
        return stemmed(text) if stems else list(filter(counts, words(text)))

    held = {id_: set(terms(texts.get(id_, ""))) for id_ in set(queries["document"])}
    pairs = zip(map(set, map(terms, queries["text"])), queries["document"], strict=True)
    return pd.Series([len(own & held[id_]) / max(len(own), 1) for own, id_ in pairs], queries.index)


def hard(
    held: HeldOut, language: str, target: float = TARGET_OVERLAP, stems: bool = False
) -> pd.DataFrame:
    distance = (shared_words(held.queries, held.documents, language, stems) - target).abs()
    nearest = distance.sort_values(kind="stable").index[: max(len(distance) // 3, MIN_HARD)]
    return held.queries.loc[nearest.sort_values()]


def topics(queries: pd.DataFrame) -> Topics:
    """Each query's one relevant document is the one that it came from."""
    qrels = {
        id_: {source: 1} for id_, source in zip(queries["id"], queries["document"], strict=True)
    }
    return Topics(dict(zip(queries["id"], queries["text"], strict=True)), qrels)


def styles(held: HeldOut, language: str) -> dict[str, Topics]:
    """The hard queries, and beside them all the titles and all the central sentences."""
    kinds = {str(kind): topics(rows) for kind, rows in held.queries.groupby("kind")}
    return {HARD: topics(hard(held, language)), **kinds}
