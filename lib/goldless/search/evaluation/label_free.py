"""Ways to rank systems with no judgment: the hard queries, and the rivals that they have to beat.

Some rivals are other methods, and some are other styles of generated query. Whatever a method
learns, it learns from `others`: collections that are not the one being scored.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from goldless.search.data.trec import Topics
from goldless.search.evaluation import leaderboard, track_record
from goldless.search.evaluation.collection_scores import REAL, CollectionScores
from goldless.search.evaluation.few_marks import NdcgEstimate
from goldless.search.evaluation.first_guess import FirstGuess, Taught
from goldless.search.querying import central, styles
from goldless.search.querying.recipe import HARD, SENTENCE, HeldOut, topics
from goldless.search.querying.styles import Thesaurus

if TYPE_CHECKING:  # reporting does not wait for torch
    from goldless.search.querying.paraphrase import Paraphraser

# The methods, as `scores` describes them.
FIXED_ORDER = "a fixed order"
BIGGEST_HYBRID = "always the biggest hybrid"
GENERATED = "hard queries"
BLENDED = "hard queries + the fixed order"
LOG_BY_CONSENSUS = "a log, judged by consensus"
LOG_BY_HARD_QUERIES = "a log, judged as the hard queries teach"
BASELINES = FIXED_ORDER, BIGGEST_HYBRID  # these two never look at the collection


def fixed_order(collection: CollectionScores, others: list[CollectionScores]) -> pd.Series:
    """Each system's mean real score over the other collections that have the same systems.

    It is missing if there is no such collection.
    """
    truths = [other.truth for other in others if other.systems == collection.systems]
    return pd.DataFrame(truths, columns=collection.systems, dtype=float).mean()


def scores(collection: CollectionScores, others: list[CollectionScores]) -> pd.DataFrame:
    """A row per system and a column per method. A method that cannot be used is left out.

    FIXED_ORDER          `fixed_order`
    BIGGEST_HYBRID       1 for the hybrid of BM25 with every encoder, and 0 for the rest
    GENERATED            mean nDCG@10 on the hard queries
    BLENDED              GENERATED + FIXED_ORDER
    LOG_BY_CONSENSUS     `NdcgEstimate` on the real queries with no marks, from the prior alone
    LOG_BY_HARD_QUERIES  the same, with weights that are fitted to the hard queries' known answers
    """
    record = track_record.priors_from(others)
    real_pool, _ = collection.pools[REAL]
    by_consensus = FirstGuess.of(real_pool, record=record)
    taught = Taught.of(*collection.pools[HARD], record.prior)
    generated = collection.scores(HARD).mean()
    fixed = fixed_order(collection, others)
    by_method = {
        FIXED_ORDER: fixed,
        BIGGEST_HYBRID: generated.index == collection.facts["biggest"],
        GENERATED: generated,
        BLENDED: generated + fixed,
        LOG_BY_CONSENSUS: NdcgEstimate(by_consensus, {}).ndcg,
        LOG_BY_HARD_QUERIES: NdcgEstimate(FirstGuess.of(real_pool, taught, (), record), {}).ndcg,
    }
    return pd.DataFrame(by_method, collection.systems).astype(float).dropna(axis=1)


def against_truth(collections: list[CollectionScores]) -> pd.DataFrame:
    """Test each method against each collection's real judgments.

    A row holds `collection`, `method`, `tau`, `regret`, the system that the method `picks`, and
    the `best` one. Always taking one system gives no order, and so no tau.
    """
    rows = []
    for collection in collections:
        truth = collection.truth.to_numpy()
        best = collection.truth.idxmax()
        for method, predicted in scores(collection, collection.others(collections)).items():
            values = predicted.to_numpy()
            tau = np.nan if method == BIGGEST_HYBRID else float(leaderboard.tau(values, truth))
            regret = float(leaderboard.regret(values, truth))
            rows.append((collection.name, method, tau, regret, predicted.idxmax(), best))
    return pd.DataFrame(rows, columns=["collection", "method", "tau", "regret", "picks", "best"])


def shortlists(collections: list[CollectionScores]) -> pd.DataFrame:
    """Test the tool's shortlist, and three other lists of systems, on each collection.

    A row holds `collection`, `list`, its `length`, the number of all `systems`, whether it `holds`
    the best one, and the `regret` of the best system that is on it.
    """
    rows = []
    for collection in collections:
        others = collection.others(collections)
        generated = collection.scores(HARD).mean()
        fixed = fixed_order(collection, others).dropna()
        shortlist = track_record.shortlist(generated, track_record.share_from(others))
        lists = {
            track_record.LEADER: [generated.idxmax()],
            track_record.SHORTLIST: shortlist,
            "the best of each kind": list(generated.groupby(collection.facts["kinds"]).idxmax()),
            "as many from the top of the fixed order": fixed.nlargest(len(shortlist)).index,
        }
        system_count = len(collection.systems)
        for name, listed in lists.items():
            if len(listed):
                regret = collection.truth.max() - collection.truth[listed].max()
                rows.append((collection.name, name, len(listed), system_count, regret == 0, regret))
    return pd.DataFrame(
        rows, columns=["collection", "list", "length", "systems", "holds", "regret"]
    )


def paper_styles(
    held_out: HeldOut,
    language: str,
    count: int,
    reword: "Paraphraser",
    thesaurus: Thesaurus,
    seed: int = 0,
) -> dict[str, Topics]:
    """Rewrite `count` central sentences in each of the paper's other styles that can be made."""
    is_sentence = held_out.queries["kind"] == SENTENCE
    sentences = held_out.queries[is_sentence].drop_duplicates("document").head(count)
    paraphrases = reword(list(sentences["text"]), language)
    sentences = sentences.assign(paraphrase=pd.Series(paraphrases, sentences.index, str))
    ranker = styles.KeywordRanker((document.text for document in held_out.documents), language)
    styled = styles.all_styles(sentences, held_out.documents, ranker, thesaurus, seed)
    styled = styled[~styled["style"].isin([styles.SENTENCE, styles.SUMMARY])]
    return {
        str(style): topics(queries.assign(id=queries["document"]))
        for style, queries in styled.groupby("style", sort=False)
    }


def with_neighbours(held_out: HeldOut, language: str, count: int = 3) -> Topics:
    """The held-out queries, with the `count` documents nearest to each source also relevant.

    Nearness is the cosine between the documents' TF-IDF vectors.
    """
    ids = pd.Index([document.id for document in held_out.documents])
    texts = pd.Series([document.text for document in held_out.documents])
    vectors = central.tfidf(texts, language)  # documents x terms
    transposed = vectors.T.tocsr()
    credited = topics(held_out.queries)
    sources = ids.get_indexer(held_out.queries["document"])
    for query, source in zip(held_out.queries["id"], sources, strict=True):
        cosines = (vectors[source] @ transposed).toarray()[0]
        nearest = np.argsort(-cosines, kind="stable")[: count + 1]  # the source is one of them
        credited.qrels[query] |= dict.fromkeys(ids[nearest], 1)
    return credited
