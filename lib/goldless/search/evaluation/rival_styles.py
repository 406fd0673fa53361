"""The other kinds of generated query that notebook 11 tries against the recipe."""

import numpy as np
import pandas as pd

from goldless.search.data.trec import Topics
from goldless.search.querying import styles
from goldless.search.querying.holdout import SENTENCE, HeldOut
from goldless.search.querying.paraphrase import Paraphraser
from goldless.search.querying.recipe import topics
from goldless.search.querying.thesaurus import Thesaurus
from goldless.search.text import lexrank

ORDER = [
    *("sentence, kept", "keywords, kept", "sentence", "keywords", "synonyms", "random run"),
    *(
        f"paraphrase{edit}"
        for edit in ("", " keywords", " synonyms", " random run", " around keywords")
    ),
    *("title", "near documents credited", "hard by stems", "hard"),
]


def paper_styles(
    held: HeldOut,
    language: str,
    count: int,
    reword: Paraphraser,
    thesaurus: Thesaurus,
    seed: int = 0,
) -> dict[str, Topics]:
    """Rewrite `count` central sentences in each of the paper's other styles that can be made."""
    rows = held.queries[held.queries["kind"] == SENTENCE].drop_duplicates("document").head(count)
    rows = rows.assign(paraphrase=pd.Series(reword(list(rows["text"]), language), rows.index, str))
    ranker = styles.Keywords((document.text for document in held.documents), language)
    styled = styles.all_styles(rows, held.documents, ranker, thesaurus, seed)
    styled = styled[~styled["style"].isin([styles.SENTENCE, styles.SUMMARY])]
    return {
        str(style): topics(own.assign(id=own["document"]))
        for style, own in styled.groupby("style", sort=False)
    }


def with_neighbours(held: HeldOut, language: str, count: int = 3) -> Topics:
    """Also credit the documents that are nearest to each query's own, by TF-IDF."""
    ids = pd.Index([document.id for document in held.documents])
    vectors = lexrank.tfidf(pd.Series([document.text for document in held.documents]), language)
    found, by_term = topics(held.queries), vectors.T.tocsr()
    for query, row in zip(
        held.queries["id"], ids.get_indexer(held.queries["document"]), strict=True
    ):
        nearest = np.argsort(-(vectors[row] @ by_term).toarray()[0], kind="stable")[: count + 1]
        found.qrels[query] |= dict.fromkeys(ids[nearest], 1)
    return found
