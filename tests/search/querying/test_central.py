import numpy as np
import pandas as pd
import pytest

from goldless import InputError
from goldless.search.data.corpora import Document
from goldless.search.querying import central
from goldless.text.sentences import sentence_table

CLAIM = "The tenant must repair any harm done to the roof during the lease."


def test_centrality_is_the_random_walks_resting_distribution():
    vectors = np.random.default_rng(0).random((7, 4))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    hop = vectors @ vectors.T
    walk = np.linalg.matrix_power(hop / hop.sum(axis=1, keepdims=True), 200)[0]
    np.testing.assert_allclose(central.centrality(vectors), walk)


@pytest.fixture
def saved(tmp_path):
    documents = [Document("007", "Cats purr. Cats chase\ndogs. Dogs bark."), Document("NA", "One.")]
    sentences = sentence_table(documents, "en")
    chosen = central.central_sentences(sentences, central.tfidf(sentences["text"], "en"))
    central.without_text(chosen).to_csv(tmp_path / "queries.csv", index=False)
    return tmp_path / "queries.csv", documents


def test_the_central_sentence_is_saved_as_offsets_and_loads_again(saved):
    assert central.load(*saved).to_numpy().tolist() == [["007", 11, 27, "Cats chase dogs."]]
    assert "Cats" not in saved[0].read_text()


def test_saved_queries_refuse_another_corpus(saved):
    with pytest.raises(InputError, match="not the one that was saved"):
        central.load(saved[0], [Document("007", "An edit. Cats purr. Cats chase dogs.")])
    with pytest.raises(InputError, match="'007' is not in this corpus"):
        central.load(saved[0], saved[1][1:])


def test_near_copies_leave_the_source_document_alone():
    rows = [
        ("a", CLAIM, True),
        ("a", CLAIM.upper().replace("ANY", "ALL"), True),
        ("a", f"As the lower court rightly held in the spring of that year, {CLAIM}", True),
        ("a", "The tenant.", False),
        ("a", "The landlord must pay for the roof when the lease ends.", False),
        ("b", CLAIM, False),
    ]
    sentences = pd.DataFrame(rows, columns=["document", "text", "leaves"])
    assert list(central.held_out(sentences, sentences[:1])) == list(sentences["leaves"])


def test_the_most_central_sentences_keep_their_order():
    """In document a, the sums of cosines are 1.6, 1.8 and 2.4."""
    sentences = pd.DataFrame({"document": list("aaab"), "text": ["x", "y", "between", "alone"]})
    vectors = np.array([[1, 0], [0, 1], [0.6, 0.8], [1, 0]])
    assert list(central.most_central(sentences, vectors, 2)["text"]) == ["y", "between", "alone"]
    assert list(central.central_sentences(sentences, vectors)["text"]) == ["between"]
