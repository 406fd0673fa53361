"""A few rows of each published measurement, made again by today's library."""

import pandas as pd
import pytest

from goldless.search.data import corpora
from goldless.search.data.trec import Topics
from goldless.search.engines.encoders import Encoder, available
from goldless.search.engines.reranking import CrossEncoder
from goldless.search.engines.retrievers import Bm25, Semantic
from goldless.search.engines.systems import Systems
from goldless.search.evaluation import judged_collections, marking_trials, track_record
from goldless.search.evaluation.searched import Searched
from goldless.search.querying import central, recipe, styles, thesaurus
from goldless.search.querying.holdout import hold_out
from goldless.search.replication import top_k
from goldless.search.text.sentences import sentence_table
from goldless.search.tuning import sts


@pytest.fixture
def rulings(published, public_data):
    return corpora.reload(published.table("corpus.parquet").iloc[0].to_dict())


def shortest(documents, count):
    return corpora.sample(sorted(documents, key=lambda document: len(document.text))[:count], None)


def test_08_the_central_sentences(published, rulings):
    few = shortest(rulings, 4)
    sentences = sentence_table(few, "pt")
    encoder = Encoder(published.parameters("08_queries")["untuned_encoder"])
    now = central.central_sentences(sentences, encoder.embed(sentences["text"], "passage"))
    assert len(central.without_text(now).merge(published.table("query_facts.parquet"))) == 4


def test_08_and_10_every_style_and_its_bm25_ranks(published, rulings):
    sentences, asked = (
        sentence_table(rulings, "pt"),
        central.with_paraphrases(published.path, rulings),
    )
    ranker = styles.Keywords(sentences["text"], "pt")
    styled = styles.all_styles(asked, rulings, ranker, thesaurus.load("libreoffice-pt"), 0)
    wording = styles.wording(styled, rulings, "pt")
    pd.testing.assert_frame_equal(wording, published.table("query_wording.parquet"))

    indexed = sentences[~central.held_out(sentences, asked)]
    bm25 = Bm25(list(indexed["text"]), "pt")
    ranks = published.table("search_ranks.parquet").query(
        "system == 'BM25' and condition != 'kept'"
    )
    for style in ["sentence", "paraphrase synonyms"]:
        now = top_k.source_ranks(bm25, indexed, styled[styled["style"] == style])
        assert len(now.merge(ranks[ranks["style"] == style])) == len(now) > 150


def test_09_the_cosines_before_training(published, public_data):
    """Those in 8 bits differ a little between processors, so they are made again in 32."""
    values = published.parameters("09_encoders")
    pairs = pd.concat(map(sts.load, values["pair_sets"]), ignore_index=True)
    test = sts.train_and_test(pairs, values["test_pairs"])[1].iloc[::100]
    saved = published.table("encoder_cosines.parquet").set_index("pair").loc[test.index]
    now = sts.cosines(Encoder(values["base_encoder"]), test)
    assert list(now) == pytest.approx(list(saved["before"]), abs=0.02)
    assert list(test["score"]) == list(saved["score"])


def test_10_what_the_encoder_finds_first_it_also_finds_among_fewer_rulings(published, rulings):
    ranks = published.table("search_ranks.parquet")
    encoder = Encoder(published.parameters("10_faiss_vs_bm25")["encoders"][0])
    ranks = ranks[ranks["system"] == encoder.name]
    ranks = ranks.query("condition == 'held out' and style == 'paraphrase'")
    firsts = set(ranks.loc[ranks["sentence_rank"] == 1, "document"])
    few = shortest([ruling for ruling in rulings if ruling.id in firsts], 10)
    asked = central.with_paraphrases(published.path, rulings)
    asked, sentences = asked[asked["document"].isin([r.id for r in few])], sentence_table(few, "pt")
    indexed = sentences[~central.held_out(sentences, asked)]
    system = Semantic(list(indexed["text"]), encoder)
    now = top_k.source_ranks(system, indexed, asked.assign(text=asked["paraphrase"]))
    assert list(now["sentence_rank"]) == [1] * 10


def test_11_bm25_on_cranfields_real_and_hard_queries(published, public_data):
    collection, saved = (
        judged_collections.load("cranfield"),
        Searched.read(published.path, "cranfield"),
    )
    real = Systems(collection.documents, "en", {}).ndcg_table({"real": collection.real}, False)
    held = hold_out(
        collection.documents, "en", published.parameters("11_search_validity")["max_queries"]
    )
    topics = {"hard": recipe.topics(recipe.hard(held, "en"))}
    for style, now in {
        "real": real,
        "hard": Systems(held.documents, "en", {}).ndcg_table(topics),
    }.items():
        pd.testing.assert_frame_equal(now, saved.scores(style)[now.columns])


def test_11_the_models_put_a_few_pooled_documents_in_their_published_order(published, public_data):
    """The published ranks are from 8 bits, and these from 32, so near ties may swap."""
    values, collection = (
        published.parameters("11_search_validity"),
        judged_collections.load("stackfaq"),
    )
    saved = Searched.read(published.path, "stackfaq")
    pooled = saved.pooled.query("style == 'real'")
    pooled = pooled[pooled["query"].isin(pooled["query"].unique()[::100])]
    documents = [d for d in collection.documents if d.id in set(pooled["document"])]
    systems = Systems(documents, "en", available(values["english_encoders"], [])[0])
    systems.add_reranker(CrossEncoder(values["english_rerankers"][0]), systems.biggest)
    asked = {query: collection.real.queries[query] for query in pooled["query"]}
    now = systems.pool_table("real", Topics(asked, collection.real.qrels))
    both = pooled.merge(now, on=["query", "document", "grade"], suffixes=("", " now"))
    assert list(systems.members) == saved.systems
    for name, kind in systems.kinds.items():
        if kind in ("encoder", "reranker"):
            ranks = both.loc[both[name] <= 10, [name, f"{name} now"]].astype(float)
            assert ranks.corr("spearman").iloc[0, 1] > (0.9 if kind == "encoder" else 0.7), name


def test_11b_one_simulated_person_on_every_collection(published):
    stems, trials = (published.table(f"{name}.parquet") for name in ("collections", "mark_trials"))
    everything, same = [Searched.read(published.path, stem) for stem in stems["stem"]], []
    for own in everything:
        prior = track_record.prior_from(own.others(everything))
        now = marking_trials.simulate(*own.pools["real"], own.truth, prior, [25, 50])
        saved = trials[trials["collection"] == own.name].head(len(now))
        same += list(abs(now["tau"] - saved["tau"].to_numpy()) < 1e-6)
    assert len(same) > 60 and sum(same) > 0.9 * len(same)  # another processor may draw otherwise
