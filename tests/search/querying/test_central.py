import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldless import InputError
from goldless.search.data.corpora import Document
from goldless.search.querying import central
from goldless.search.text import lexrank
from goldless.search.text.sentences import sentence_table, split

CLAIM = "The tenant must repair any harm done to the roof during the lease."


@pytest.mark.parametrize(
    "sentences",
    [
        ["Ac. do STJ de 12.03.2019, art.\n5.º, n.º 2, a fls. 23."],
        ["Cfr. Cód. Civil, n. 1.", "O réu recorreu."],
        ["Conclui:", "1. Pagou a renda;", "2. Saiu da casa."],
    ],
)
def test_portuguese_sentences(sentences):
    text = "\n".join(sentences)
    assert [text[start:end] for start, end in split(text, "pt")] == sentences


@given(st.text("aB1.?;: \n\r\t\xa0«\x1c", max_size=60))
def test_splitting_loses_no_letter_or_digit(text):
    found = "".join(text[start:end] for start, end in split(text, "pt"))
    assert list(filter(str.isalnum, found)) == list(filter(str.isalnum, text))


def test_centrality_is_the_random_walks_resting_distribution():
    vectors = np.random.default_rng(0).random((7, 4))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    hop = vectors @ vectors.T
    walk = np.linalg.matrix_power(hop / hop.sum(axis=1, keepdims=True), 200)[0]
    np.testing.assert_allclose(lexrank.centrality(vectors), walk)


@pytest.fixture
def saved(tmp_path):
    documents = [Document("007", "Cats purr. Cats chase\ndogs. Dogs bark."), Document("NA", "One.")]
    sentences = sentence_table(documents, "en")
    chosen = central.central_sentences(sentences, lexrank.tfidf(sentences["text"], "en"))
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
