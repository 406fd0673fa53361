"""A few rows of each published measurement, made again by today's library."""

import pandas as pd
import pytest

from goldless.search.data import corpora
from goldless.search.engines.encoders import Encoder, available
from goldless.search.engines.retrievers import Bm25, Semantic
from goldless.search.engines.systems import Systems
from goldless.search.evaluation import judged_collections
from goldless.search.querying import central, recipe, styles, thesaurus
from goldless.search.querying.holdout import HeldOut, hold_out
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


def test_09_the_cosines_before_training(published, public_data, needs_measurements):
    """Those in 8 bits differ a little between processors, so they are made again in 32."""
    needs_measurements("09_encoders")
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


def test_11_bm25_on_cranfields_real_queries(published, public_data):
    collection = judged_collections.load("cranfield")
    now = Systems(collection.documents, "en", {}).ndcg_table({"real": collection.real}).mean()
    saved = published.table("validity_systems.csv").set_index(["collection", "style", "system"])
    means = [saved.loc[("Cranfield", "real", system), "ndcg"] for system in now.index]
    assert list(now) == pytest.approx(means, abs=1e-5)


def test_11_every_system_on_a_quarter_of_cranfield(published, public_data, needs_measurements):
    needs_measurements("11_search_validity")
    collection = judged_collections.load("cranfield")
    saved = published.table("ndcg_cranfield.parquet").set_index(["style", "query", "cluster"])
    real = Systems(collection.documents, "en", {}).ndcg_table({"real": collection.real}, False)
    pd.testing.assert_frame_equal(real, saved.loc[["real"], real.columns])

    held = hold_out(collection.documents, "en", 1500)
    documents = corpora.sample(collection.documents, round(len(held.documents) / 4))
    ids = {document.id for document in documents}
    queries = held.queries[held.queries["document"].isin(ids)]
    part = HeldOut(queries, [document for document in held.documents if document.id in ids])
    encoders, _ = available(published.parameters("11_search_validity")["english_encoders"], [])
    systems = Systems(part.documents, "en", encoders, documents)
    now = systems.ndcg_table({"hard": recipe.topics(recipe.hard(part, "en"))})
    gaps = (now - saved.loc[saved["share"] == 0.25, now.columns]).abs()
    assert now.shape[1] == 8 and (gaps < 1e-6).mean().min() > 0.97  # near ties may swap
