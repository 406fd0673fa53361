"""A few rows of each published measurement, made again by today's library.

Two things cannot be made again here: what notebook 09's trained encoders gave there and in notebook
10, since they are not published, and notebook 10's agreement with a search server.
"""

import json

import pandas as pd
import pytest

from goldless.search.data import corpora, judged_runs
from goldless.search.data.trec import Topics
from goldless.search.engines.encoders import Encoder, available
from goldless.search.engines.reranking import CrossEncoder
from goldless.search.engines.retrievers import Bm25, Semantic
from goldless.search.engines.systems import Systems
from goldless.search.evaluation import (
    collection_scores,
    judge_trials,
    judged_collections,
    label_free,
    marking_trials,
    track_record,
)
from goldless.search.evaluation.collection_scores import CollectionScores
from goldless.search.evaluation.first_guess import FirstGuess, Taught
from goldless.search.querying import central, paraphrase, recipe, styles
from goldless.search.querying.recipe import hold_out
from goldless.search.replication import lineup, top_k
from goldless.search.tuning import sts
from goldless.text.sentences import sentence_table


@pytest.fixture
def rulings(published, public_data):
    return corpora.reload(published.table("corpus.parquet").iloc[0].to_dict())


@pytest.fixture
def saved_collections(published):
    stems = published.table("collections.parquet")["stem"]
    return [CollectionScores.read(published.path, stem) for stem in stems]


def shortest(documents, count):
    return corpora.sample(sorted(documents, key=lambda document: len(document.text))[:count], None)


def assert_same_scores(recomputed, saved):
    """On the systems that were run again."""
    pd.testing.assert_frame_equal(recomputed, saved[recomputed.columns])


def test_08_the_central_sentences(published, rulings):
    sentences = sentence_table(shortest(rulings, 4), "pt")
    encoder = Encoder(published.parameters("08_queries")["untuned_encoder"])
    chosen = central.central_sentences(sentences, encoder.embed(sentences["text"], "passage"))
    assert len(central.without_text(chosen).merge(published.table("query_facts.parquet"))) == 4


def test_08_and_10_every_sentence_every_style_and_its_bm25_ranks(published, rulings):
    sentences = sentence_table(rulings, "pt")
    queries = central.with_paraphrases(published.path, rulings)
    copies_query = central.held_out(sentences, queries)
    facts = sentences.drop(columns="text").assign(copies_query=copies_query)
    pd.testing.assert_frame_equal(facts, published.table("sentence_facts.parquet")[facts.columns])

    ranker = styles.KeywordRanker(sentences["text"], "pt")
    styled = styles.all_styles(queries, rulings, ranker, styles.load_thesaurus("libreoffice-pt"), 0)
    wording = styles.overlap_with_source(styled, rulings, "pt")
    pd.testing.assert_frame_equal(wording, published.table("query_wording.parquet"))

    indexed = sentences[~copies_query]
    bm25 = Bm25(list(indexed["text"]), "pt")
    saved = published.table("search_ranks.parquet")
    saved = saved.query("system == 'BM25' and condition != 'kept'")
    for style in ["sentence", "paraphrase synonyms"]:
        ranks = top_k.source_ranks(bm25, indexed, styled[styled["style"] == style])
        assert len(ranks.merge(saved[saved["style"] == style])) == len(ranks) > 150


def test_09_the_cosines_before_training(published, public_data):
    """Those in 8 bits differ a little between processors, so they are made again in 32."""
    parameters = published.parameters("09_encoders")
    pairs = pd.concat(map(sts.load, parameters["pair_sets"]), ignore_index=True)
    test = sts.train_and_test(pairs, parameters["test_pairs"])[1].iloc[::100]
    saved = published.table("encoder_cosines.parquet").set_index("pair").loc[test.index]
    cosines = sts.cosines(Encoder(parameters["base_encoder"]), test)
    assert list(cosines) == pytest.approx(list(saved["before"]), abs=0.02)
    assert list(test["score"]) == list(saved["score"])


def test_09_bm25s_ranks_among_the_most_central_sentences(published, rulings):
    queries = central.with_paraphrases(published.path, rulings)
    sentences = sentence_table(rulings, "pt")
    sentences = sentences[~central.held_out(sentences, queries)].reset_index(drop=True)
    count = published.parameters("09_encoders")["indexed_sentences"]
    indexed = central.most_central(sentences, central.tfidf(sentences["text"], "pt"), count)
    ranks = top_k.source_ranks(Bm25(list(indexed["text"]), "pt"), indexed, queries)
    saved = published.table("encoder_ranks.parquet")
    saved = saved.query("system == 'BM25' and style == 'sentence'")
    assert len(ranks.merge(saved)) == len(saved) > 150


@pytest.mark.parametrize(("role", "count"), [("ready-made", 10), ("untuned", 4)])
def test_10_what_an_encoder_finds_first_it_also_finds_among_fewer_rulings(
    published, rulings, role, count
):
    models = {
        "ready-made": published.parameters("10_faiss_vs_bm25")["encoders"][0],
        "untuned": published.parameters("08_queries")["untuned_encoder"],
    }
    saved = published.table(lineup.ranks_file(models[role]).removeprefix("tables/"))
    saved = saved.query("condition == 'held out' and style == 'paraphrase'")
    found_first = set(saved.loc[saved["sentence_rank"] == 1, "document"])
    few = shortest([ruling for ruling in rulings if ruling.id in found_first], count)
    queries = central.with_paraphrases(published.path, rulings)
    queries = queries[queries["document"].isin([ruling.id for ruling in few])]
    sentences = sentence_table(few, "pt")
    indexed = sentences[~central.held_out(sentences, queries)]
    system = Semantic(list(indexed["text"]), Encoder(models[role]))
    ranks = top_k.source_ranks(system, indexed, queries.assign(text=queries["paraphrase"]))
    assert list(ranks["sentence_rank"]) == [1] * count


def test_11_bm25_on_the_real_queries_of_every_collection(published, public_data):
    parameters = published.parameters("11_search_validity")
    limits = parameters["collection_documents"], parameters["real_queries"], parameters["seed"]
    for source in parameters["collections"]:
        collection = judged_collections.smaller(judged_collections.load(source), *limits)
        saved = CollectionScores.read(published.path, source)
        systems = Systems(collection.documents, saved.facts["language"], {})
        scores = systems.ndcg_table({"real": collection.real}, collection.by_document)
        assert_same_scores(scores, saved.scores("real"))


def test_11_bm25_on_cranfields_generated_queries(published, public_data):
    parameters = published.parameters("11_search_validity")
    collection = judged_collections.load("cranfield")
    saved = CollectionScores.read(published.path, "cranfield")
    held_out = hold_out(collection.documents, "en", parameters["max_queries"])
    no_paraphraser, no_thesaurus = paraphrase.paraphraser(""), styles.load_thesaurus("")
    topics_by_style = recipe.topics_by_style(held_out, "en") | label_free.paper_styles(
        held_out, "en", parameters["style_queries"], no_paraphraser, no_thesaurus
    )
    topics_by_style["near documents credited"] = label_free.with_neighbours(held_out, "en")
    assert {"hard", "keywords", "random run"} < set(topics_by_style)
    systems = Systems(held_out.documents, "en", {})
    for style, topics in topics_by_style.items():
        assert_same_scores(systems.ndcg_table({style: topics}), saved.scores(style))

    facts = json.loads(collection_scores.describe(collection, systems, held_out, "en"))
    assert facts["overlap"] == pytest.approx(saved.facts["overlap"])

    half = held_out.within(corpora.sample(collection.documents, len(collection.documents) // 2, 0))
    hard = recipe.topics(recipe.hard_queries(half, "en"))
    scores = Systems(half.documents, "en", {}).ndcg_table({"hard": hard})
    assert_same_scores(scores, saved.scores("hard", share=0.5))


def test_11_bm25_on_the_whole_of_scifact(published, public_data):
    collection = judged_collections.load("scifact")
    scores = Systems(collection.documents, "en", {}).ndcg_table({"real": collection.real})
    saved = published.table("scifact_whole.parquet").set_index(["style", "query", "cluster"])
    assert_same_scores(scores, saved)


def test_11_the_models_put_a_few_pooled_documents_in_their_published_order(published, public_data):
    """The published ranks are from 8 bits, and these from 32, so near ties may swap."""
    parameters = published.parameters("11_search_validity")
    collection = judged_collections.load("stackfaq")
    saved = CollectionScores.read(published.path, "stackfaq")
    pooled = saved.pooled.query("style == 'real'")
    pooled = pooled[pooled["query"].isin(pooled["query"].unique()[::100])]
    pooled_ids = set(pooled["document"])
    documents = [document for document in collection.documents if document.id in pooled_ids]
    encoders, _ = available(parameters["english_encoders"], [])
    systems = Systems(documents, "en", encoders)
    systems.add_reranker(CrossEncoder(parameters["english_rerankers"][0]), systems.biggest)
    queries = {query: collection.real.queries[query] for query in pooled["query"]}
    recomputed = systems.pool_table("real", Topics(queries, collection.real.qrels))
    both = pooled.merge(recomputed, on=["query", "document", "grade"], suffixes=("", " again"))
    assert list(systems.members) == saved.systems
    for name, kind in systems.kinds.items():
        if kind in ("encoder", "reranker"):
            ranks = both.loc[both[name] <= 10, [name, f"{name} again"]].astype(float)
            assert ranks.corr("spearman").iloc[0, 1] > (0.9 if kind == "encoder" else 0.7), name


@pytest.mark.parametrize("is_careless", [False, True])
def test_11b_one_simulated_person_on_every_collection(published, saved_collections, is_careless):
    wrong = published.parameters("11b_search_marks")["wrong_marks"] if is_careless else 0
    trials = published.table("mark_trials.parquet")
    trials = trials[trials["wrong"] == wrong]
    is_same = []
    for collection in saved_collections:
        record = track_record.priors_from(collection.others(saved_collections))
        pool, relevant = collection.pools["real"]
        guess = FirstGuess.of(pool, Taught.of(*collection.pools["hard"], record.prior), (), record)
        labels = marking_trials.person(relevant, wrong, 0)
        rows = marking_trials.compare_ways(guess, labels, collection.truth, [25, 50])
        saved = trials[trials["collection"] == collection.name].head(len(rows))
        is_same += list(abs(rows["tau"] - saved["tau"].to_numpy()) < 1e-6)
    # Another processor may draw a few pairs otherwise.
    assert len(is_same) > 60 and sum(is_same) > 0.9 * len(is_same)


def test_11b_full_judgments_of_a_few_queries(published, saved_collections):
    """The table begins with the first collection."""
    draws = published.parameters("11b_search_marks")["simulated_people"]
    scores = saved_collections[0].scores("real")
    parts = [marking_trials.with_qrels(scores, queries, draws) for queries in (10, 25)]
    rows = pd.concat(parts, ignore_index=True)
    saved = published.table("qrels_trials.parquet").head(len(rows)).reset_index(drop=True)
    pd.testing.assert_frame_equal(rows, saved)


def test_11c_one_line_up_and_the_judges_agreement(published, public_data):
    """The tables begin with 2019, whose prior is learnt from 2020."""
    first, second = map(judged_runs.load, published.parameters("11c_search_judges")["run_sets"])
    agreement = judge_trials.agreement(first)
    saved = published.table("judge_agreement.csv").head(len(agreement))
    assert list(agreement["kappa"]) == pytest.approx(list(saved["kappa"]), abs=1e-4)
    (line_up,) = judge_trials.line_ups(first, 9, 1)
    rows = judge_trials.compare_judges(first, line_up, judge_trials.learn_prior([second], 9), 100)
    saved = published.table("judge_trials.parquet").head(len(rows))
    assert (abs(rows["tau"] - saved["tau"].to_numpy()) < 1e-6).mean() > 0.8
