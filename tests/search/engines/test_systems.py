import numpy as np
import pytest
import sentence_transformers

import goldless
from goldless import InputError
from goldless.search.data import corpora
from goldless.search.data.trec import Topics
from goldless.search.engines.base import System
from goldless.search.engines.encoders import Encoder
from goldless.search.engines.reranking import RERANKED, CrossEncoder, Reranked
from goldless.search.engines.retrievers import Bm25
from goldless.search.engines.systems import Systems

DOCUMENTS = corpora.load("sample:documents")
TEXTS = {document.id: " ".join(document.text.split()) for document in DOCUMENTS}
PLAIN = {"encoders": [], "max_queries": 30}


class InOrder(System):
    def search(self, queries, depth):
        return [list(TEXTS)[:depth] if query else [] for query in queries]


def test_a_new_kind_is_one_class():
    systems = Systems(DOCUMENTS, "en", {})
    systems.add("mine", InOrder({}))
    scores = systems.ndcg_table({"s": Topics({"q": "bees"}, {"q": {DOCUMENTS[2].id: 1}})})
    assert scores["mine"].item() == 0.5 and systems.costs(["bees"])["query_ms"].notna().all()


@pytest.mark.parametrize("labels", [1, 2])
def test_a_reranker_orders_the_top_as_sentence_transformers_does(labels, cross_encoder):
    folder, ids = cross_encoder(labels), list(TEXTS)
    system = Reranked("first", InOrder({}), CrossEncoder(folder), TEXTS, "en")
    ranking, nothing = system.cached_search(["why do bees swarm", ""])
    pairs = [("why do bees swarm", TEXTS[id_]) for id_ in ids[:RERANKED]]
    plain = sentence_transformers.CrossEncoder(str(folder)).predict(pairs, apply_softmax=True)
    order = np.argsort(-plain.reshape(RERANKED, -1)[:, -1])
    assert ranking == [ids[position] for position in order] + ids[RERANKED:] != ids
    assert nothing == []


def test_a_model_with_no_score_of_relevance_is_no_reranker(tiny, cross_encoder):
    with pytest.raises(InputError, match=r"no head that scores.*--encoder"):
        CrossEncoder(tiny("bert", head=False))
    with pytest.raises(InputError, match="3 classes"):
        CrossEncoder(cross_encoder(3))


def test_chunks_fit_their_size_and_lose_no_word(tiny, monkeypatch):
    encoder, seen = Encoder(tiny("bert", head=False)), []
    embed = encoder.embed

    def recording(texts, role):
        seen.extend(texts)
        return embed(texts, role)

    monkeypatch.setattr(encoder, "embed", recording)
    Systems(DOCUMENTS[:3], "en", {}).add_encoder("small", encoder, 20)
    sizes = [len(encoder.tokenizer.encode(text, add_special_tokens=False)) for text in seen]
    assert max(sizes) <= 20 and " ".join(seen) == " ".join([*TEXTS.values()][:3])


def test_the_tool_names_each_choice_and_its_settings(tiny, cross_encoder):
    model = tiny("bert", head=False)
    result = goldless.compare_search(
        "sample:documents",
        encoders=[model],
        chunks=[32, 4000],
        rerankers=[cross_encoder()],
        max_queries=4,
    )
    chunked, reranked = f"{model.name}-chunk32", f"bm25+{model.name}-then-cross"
    added = {chunked, f"bm25+{chunked}", "bm25-then-cross", reranked}
    settings, table = result.summary["systems"], result.table.set_index("system")
    assert added < set(result.summary["ranking"]) and len(table) == 4 + len(added)
    assert settings[chunked]["passage_tokens"] == 32 and settings[chunked]["passages"] > 2 * 64
    assert settings[reranked]["of"] == [f"bm25+{model.name}"] and settings["bm25"]["k1"] == 1.2
    assert table.loc[reranked, "query_ms"] > table.loc[f"bm25+{model.name}", "query_ms"]
    assert "--chunk 4000 adds nothing" in str(result)


def by_bm25(queries, depth, documents):
    ids = np.array(list(documents))
    bm25 = Bm25(list(documents.values()), "en")
    return [ids[positions] for positions in bm25.search(queries, depth)]


def test_a_function_is_given_the_held_out_corpus_and_one_with_its_own_index_is_caught():
    systems = {"fair": by_bm25, "stale": lambda queries, depth: by_bm25(queries, depth, TEXTS)}
    result = goldless.compare_search("sample:documents", systems=systems, **PLAIN)
    scores = result.table.set_index("system")["ndcg"]
    assert scores["fair"] == scores["bm25"] < 0.95 < scores["stale"]
    assert "fair" in result.summary["ranking"] and "stale" not in result.summary["ranking"]


@pytest.mark.parametrize(
    ("systems", "cause"),
    [
        ({"mine": "run.trec"}, "must be a function"),
        ({"mine": lambda query: []}, "must be a function"),
        ({"mine": lambda queries, depth: None}, "returns a list"),
        ({"mine": lambda queries, depth: [["doc-01"]]}, "returned 1 for 30"),
        ({"mine": lambda queries, depth: ["doc-01" for _ in queries]}, "a list of ids"),
        ({"mine": lambda queries, depth: [[("doc-01", 0.5)] for _ in queries]}, "a list of ids"),
        ({"mine": lambda queries, depth: [[0, 1] for _ in queries]}, "Use the corpus's ids"),
        ({"best": by_bm25}, "heads a column"),
        ({"BM25": by_bm25}, "Two systems are named"),
    ],
)
def test_a_function_of_another_shape_is_refused(systems, cause):
    with pytest.raises(InputError, match=cause):
        goldless.compare_search("sample:documents", systems=systems, **PLAIN)
