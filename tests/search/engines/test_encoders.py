import json
import shutil

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from goldless import InputError
from goldless.search.engines.encoders import Encoder, available
from goldless.tools.corpus import candidates


def test_a_plain_bert_gives_the_mean_of_its_last_layer(tiny, monkeypatch):
    folder, texts = tiny("bert", head=False), ["a much longer sentence than that", "short", "short"]
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    for text, vector in zip(texts, Encoder(folder).embed(texts, "passage"), strict=True):
        mean = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0).detach()
        np.testing.assert_allclose(vector, mean / mean.norm(), atol=1e-5)
    monkeypatch.setattr(Encoder, "network", None)  # a cached text needs no model
    assert (Encoder(folder).embed(["short"], "query") == vector).all()


def test_e5_gets_its_prefixes(tiny, tmp_path):
    plain = Encoder(tiny("bert", head=False))
    e5 = Encoder(shutil.copytree(tiny("bert", head=False), tmp_path / "e5-small"))
    assert (e5.embed(["fox"], "query") == plain.embed(["query: fox"], "query")).all()


def test_only_an_optional_encoder_may_be_missing(tiny, tmp_path):
    present, absent = str(tiny("bert", head=False)), str(tmp_path / "gone")
    encoders, missing = available([present], [absent])
    assert (len(encoders), missing) == (1, [absent])
    with pytest.raises(InputError, match="gone"):
        available([absent], [])


@pytest.mark.parametrize("similarity", ["cosine", "dot"])
def test_saved_prompts_and_similarity_give_the_librarys_own_scores(tiny, tmp_path, similarity):
    prompts = {"query": "ask about: ", "document": "the text: "}
    model = SentenceTransformer(
        str(tiny("bert", head=False)), prompts=prompts, similarity_fn_name=similarity
    )
    model.set_pooling_include_prompt(False)
    model.save(str(tmp_path / "mine"), create_model_card=False)
    encoder, texts = Encoder(tmp_path / "mine"), ["a fox", "the old mill by the river"]
    expected = model.similarity(model.encode_query(texts), model.encode_document(texts))
    scores = encoder.embed(texts, "query") @ encoder.embed(texts, "passage").T
    np.testing.assert_allclose(scores, expected, rtol=1e-4)


def test_e5_in_a_folder_of_another_name_is_known_by_its_card(tiny, tmp_path):
    folder = shutil.copytree(tiny("bert", head=False), tmp_path / "mine")
    assert Encoder(folder).prefixes == ("", "")
    (folder / "README.md").write_text('# E5-small\nBegin with "query: " or "passage: ".')
    assert Encoder(folder).prefixes == ("query: ", "passage: ")


def test_an_encoder_saved_in_half_precision_runs_in_full(tiny, tmp_path):
    folder = shutil.copytree(tiny("bert", head=False), tmp_path / "half")
    AutoModel.from_pretrained(folder).half().save_pretrained(folder)
    assert {weights.dtype for weights in Encoder(folder).model.parameters()} == {torch.float32}


def test_a_fast_encoder_is_close_and_has_a_cache_of_its_own(tiny):
    texts = ["a fox", "the old mill by the river " * 200]
    folder = tiny("bert", head=False)
    exact = Encoder(folder).embed(texts, "query")
    fast = Encoder(folder, fast=True).embed(texts, "query")
    assert (exact != fast).any() and (exact * fast).sum(axis=1).min() > 0.999


def test_an_encoder_that_leaves_its_prompt_out_of_the_mean_is_not_converted(tiny, tmp_path):
    model = SentenceTransformer(str(tiny("bert", head=False)), prompts={"query": "ask about: "})
    model.set_pooling_include_prompt(False)
    model.save(str(tmp_path / "mine"), create_model_card=False)
    encoder = Encoder(tmp_path / "mine", fast=True)
    expected = model.encode_query(["a fox"], normalize_embeddings=True)
    np.testing.assert_allclose(encoder.embed(["a fox"], "query"), expected, atol=1e-5)
    assert "ran in 32 bits: it leaves its prompts out" in encoder.route.note


def test_batches_in_half_precision_give_the_same_vectors(tiny, tmp_path, as_on_a_gpu):
    texts = ["a fox " * count for count in (1, 40, 7, 300)]
    folder = shutil.copytree(tiny("bert", head=False), tmp_path / "unpacked")
    plain, halved = Encoder(folder), as_on_a_gpu(Encoder(folder))
    vectors = halved.embed(texts, "passage")
    np.testing.assert_allclose(
        vectors, plain.model.encode(texts, normalize_embeddings=True), atol=2e-3
    )
    assert vectors.dtype == np.float32


def test_a_cross_encoder_is_refused(tiny, tmp_path):
    folder = shutil.copytree(tiny("bert", head=False), tmp_path / "cross")
    AutoModelForSequenceClassification.from_pretrained(folder, num_labels=1).save_pretrained(folder)
    with pytest.raises(InputError, match=r"cross is a cross-encoder.*--reranker"):
        Encoder(folder)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("modules.json", [{"type": "sentence_transformers.models.Router"}], "not supported"),
        ("config.json", None, "Static and Router encoders"),
        ("config.json", {"auto_map": {"AutoModel": "code.OwnBert"}}, "code of its own"),
        ("config_sentence_transformers.json", {"model_type": "SparseEncoder"}, "not supported"),
        ("config_sentence_transformers.json", {"similarity_fn_name": "manhattan"}, "manhattan"),
    ],
)
def test_an_encoder_that_would_be_misused_is_refused(tiny, tmp_path, file, content, message):
    folder = shutil.copytree(tiny("bert", head=False), tmp_path / "other")
    if content:
        (folder / file).write_text(json.dumps(content))
    else:
        (folder / file).unlink()
    with pytest.raises(InputError, match=message):
        Encoder(folder)


@pytest.mark.parametrize(
    ("name", "query", "passage"),
    [
        ("multilingual-e5-large-instruct", "Instruct: Given a web search query", ""),
        ("nomic-embed-text-v1.5", "search_query: ", "search_document: "),
    ],
)
def test_other_families_get_their_own_prefixes(tiny, tmp_path, name, query, passage):
    encoder = Encoder(shutil.copytree(tiny("bert", head=False), tmp_path / name))
    assert encoder.prefix("query").startswith(query) and encoder.prefix("passage") == passage


def test_a_prefix_that_only_the_card_gives_is_pointed_out(tiny, tmp_path):
    folder = shutil.copytree(tiny("bert", head=False), tmp_path / "mine")
    assert not candidates.prefix_notes({"mine": Encoder(folder)})
    (folder / "README.md").write_text('Begin with "Represent this question for search: ".')
    (note,) = candidates.prefix_notes({"mine": Encoder(folder)})
    assert "'Represent this question for search: '" in note and "--prefixes" in note
