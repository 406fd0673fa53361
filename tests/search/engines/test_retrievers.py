from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from rank_bm25 import BM25Okapi

from goldless.search.data import corpora
from goldless.search.engines import retrievers
from goldless.search.engines.retrievers import Bm25, Semantic, faiss_index, fuse
from goldless.search.replication import top_k
from goldless.text.language import analyzer


class Vectors:
    """An encoder that looks its vectors up."""

    def __init__(self, lookup):
        self.lookup = lookup

    def embed(self, texts, role):
        return np.array([self.lookup(text) for text in texts], dtype="float32")


def test_a_term_in_half_of_a_tiny_corpus_is_found_and_nothing_else():
    bm25 = Bm25(["a red hen", "the fox runs", "an old dog", "foxes sleep"], "en")
    rankings = bm25.search(["fox", "zebra", "the a", ""], 4)
    assert [sorted(ranking) for ranking in rankings] == [[1, 3], [], [], []]


def test_scores_are_rank_bm25s_under_lucenes_idf():
    texts = [document.text for document in corpora.load("sample:documents")]
    terms = analyzer("en")
    reference = BM25Okapi([terms(text) for text in texts], k1=1.2, b=0.75, epsilon=0)
    having = pd.Series([term for text in texts for term in set(terms(text))]).value_counts()
    reference.idf = dict(np.log(1 + (len(texts) - having + 0.5) / (having + 0.5)))
    for query in ["water and soil", "why does sleep help sleep?"]:
        expected = reference.get_scores(terms(query)) / 2.2  # Lucene drops the factor k1 + 1
        np.testing.assert_allclose(Bm25(texts, "en").scores(query), expected, rtol=1e-5)


def test_terms_keep_single_characters_and_ignore_accents_and_inflection():
    assert analyzer("en")("Vitamin D") == ["vitamin", "d"]
    terms = analyzer("pt")
    assert terms("art. 5.º") == ["art", "5"]
    assert terms("a indemnização e os prédios") == terms("indemnizacoes predio")


def test_faiss_equals_a_plain_sort_and_never_pads():
    vectors = np.random.default_rng(0).normal(size=(40, 8))
    system = Semantic(range(30), Vectors(lambda text: vectors[int(text)]))
    for depth in (5, 100):
        (ranking,) = system.search(["35"], depth)
        assert list(ranking) == list(np.argsort(-vectors[:30] @ vectors[35])[:depth])


@pytest.mark.parametrize("build", [Bm25, lambda texts, _: Semantic(texts, Vectors(lambda _: [1]))])
def test_a_constant_scorer_gets_chance_whatever_the_depth(build):
    system, queries = build(["fox"] * 10, "en"), [f"fox {n}" for n in range(1000)]
    firsts = [ranking[0] for ranking in system.search(queries, 1)]
    assert 0.07 < firsts.count(0) / 1000 < 0.13
    assert firsts == [ranking[0] for ranking in system.search(queries, 10)]


def test_the_approximate_index_searches_a_part_and_finds_nearly_all():
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(50, 16)).repeat(200, axis=0)
    vectors = (centres + 0.4 * rng.normal(size=(10_000, 16))).astype("f4")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    index, queries = faiss_index(vectors, approximate=True), vectors[::500]
    exact = np.argsort(-queries @ vectors.T)[:, :10]
    _, approximate = index.search(queries, 10)
    recalls = [np.isin(*pair).mean() for pair in zip(exact, approximate, strict=True)]
    assert index.nprobe < index.nlist and np.mean(recalls) > 0.95


def test_fusion_prefers_what_both_rank_and_takes_an_empty_ranking():
    assert fuse("q", [np.array([1, 2]), np.array([3, 2])], 3)[0] == 2
    assert list(fuse("q", [np.array([], int), np.array([3, 2])], 3)) == [3, 2]


@pytest.mark.parametrize(("rank", "wins"), [(61, True), (63, False)])
def test_in_fusion_one_first_place_is_worth_two_places_at_62(rank, wins):
    """1 / (60 + 1) = 2 / (60 + 62). Item 0 is in both rankings, and item 1 leads one of them."""
    rankings = [np.r_[1:rank, 0], np.r_[101 : 100 + rank, 0]]
    fused = list(fuse("q", rankings, 200))
    assert (fused.index(0) < fused.index(1)) == wins


def test_ranks_over_sentences_and_over_documents():
    rows = [("a", "fox fox")] * 6 + [("b", "fox den"), ("c", "hen")]
    passages = pd.DataFrame(rows, columns=["document", "text"])
    asked = pd.DataFrame({"document": ["a", "b", "c"], "text": "fox"})
    ranks = top_k.source_ranks(Bm25(list(passages["text"]), "en"), passages, asked)
    assert ranks.to_numpy().tolist() == [["a", 1, 1], ["b", np.inf, 2], ["c", np.inf, np.inf]]
    table = top_k.hit_rates(ranks.assign(condition="kept", style="s", system="BM25"), "BM25")
    assert list(table["rate"]) == [1 / 3, 1 / 3, 2 / 3]


def test_chinese_is_searched_by_its_characters(faults):
    documents = corpora.load(str(faults / "chinese.csv"))
    (ranking,) = Bm25([document.text for document in documents], "en").search(["磨坊"], 2)
    assert [documents[position].id for position in ranking] == ["1"]


def test_all_indexes_share_one_set_of_gpu_resources_and_one_without_room_stays(monkeypatch):
    def copy(resources, gpu, index):
        if index == "large":
            raise RuntimeError("out of memory")
        return resources

    stand_in = SimpleNamespace(
        get_num_gpus=lambda: 2, StandardGpuResources=object, index_cpu_to_gpu=copy
    )
    monkeypatch.setattr(retrievers, "faiss", stand_in)
    monkeypatch.setattr(retrievers, "_gpu_resources", cache(retrievers._gpu_resources.__wrapped__))
    monkeypatch.setattr(retrievers, "device", lambda: "cpu")
    assert retrievers.on_gpu("on a card that torch refused") is None
    monkeypatch.setattr(retrievers, "device", lambda: "cuda")
    first, second, large = map(retrievers.on_gpu, ["first", "second", "large"])
    assert first is second is not None and large is None


def test_passages_and_queries_are_each_embedded_in_their_own_role():
    roles = {}

    def embed(texts, role):
        roles.update(dict.fromkeys(texts, role))
        return np.ones((len(texts), 2), dtype="float32")

    encoder = SimpleNamespace(embed=embed)
    Semantic(["a mill"], encoder).search(["where?"], 1)
    assert roles == {"a mill": "passage", "where?": "query"}


def test_bm25s_logs_nothing_even_if_the_root_logger_has_a_handler(caplog):
    Bm25(["bees make honey"], "en")
    assert not caplog.records
