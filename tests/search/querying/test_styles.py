import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from goldless import InputError
from goldless.reporting import nb10_faiss_vs_bm25, search_paper
from goldless.search.data.corpora import Document
from goldless.search.querying import styles
from goldless.text.language import analyzer

CORPUS = ["court rules rent", "court rules lease", "court hears tenant", "court rules", "roof"]
RANKER = styles.KeywordRanker(CORPUS, "en")


def test_keywords_are_the_rarest_terms_in_the_texts_order():
    text = "The court rules that in 1990 a tenant, with rents due, keeps the roof."
    assert styles.keywords(text, RANKER) == "tenant rents due keeps roof"


def test_keywords_are_ranked_as_scikit_learn_weighs_them():
    text = "court court court court rules tenant tenant roof"
    vectorizer = TfidfVectorizer(analyzer=analyzer("en")).fit(CORPUS)
    weights = vectorizer.transform([text]).toarray()[0]
    expected = pd.Series(weights, vectorizer.get_feature_names_out())
    for count in (1, 2, 3):
        best = " ".join(word[0] for word in RANKER.top(text, count))
        assert set(analyzer("en")(best)) == set(expected.nlargest(count).index)


def test_two_words_stand_on_each_side_of_three_keywords():
    text = "it is in the (zebra) at a court or on no such yak as the gnu"
    assert styles.around_keywords(text, RANKER) == "in the (zebra) at a no such yak as the gnu"


def test_a_random_run_is_ten_words_in_a_row_from_any_place():
    text = " ".join("abcdefghijkl")
    assert {styles.random_run(text, seed) for seed in range(30)} == {
        text[i : i + 19] for i in (0, 2, 4)
    }
    assert styles.random_run("too short", 0) == "too short"


def test_half_of_the_known_words_are_swapped_and_no_stop_word():
    entries = {"predio": ["imóvel"], "renda": ["aluguer"], "para": ["a fim de"]}
    swapped = {
        styles.synonyms("Prédio para renda.", entries, analyzer("pt"), seed) for seed in range(20)
    }
    assert swapped == {"imóvel para renda.", "Prédio para aluguer."}


def test_mythes_gives_the_first_sense_without_antonyms(tmp_path):
    lines = ["ISO8859-1", "Réu|2", "(s.)|acusado|réu|autor (antonym)", "(adj.)|mau", "só|1", "-|só"]
    (tmp_path / "th.dat").write_bytes("\r\n".join(lines).encode("latin-1"))
    assert styles.load_thesaurus(str(tmp_path / "th.dat")) == {"reu": ["acusado"]}
    (tmp_path / "th.dat").write_text("UTF-8\nword|2\n-|term\n")
    with pytest.raises(InputError, match="line 2: expected"):
        styles.load_thesaurus(str(tmp_path / "th.dat"))


@pytest.mark.usefixtures("public_data")
def test_libreoffices_thesaurus_loads():
    assert len(styles.load_thesaurus("libreoffice-pt")) > 20_000


def test_ten_styles_compared_on_the_same_documents_with_copies_counted():
    documents = [Document(id_, "Rent is due. Pay the landlord.", "Landlords win.") for id_ in "abc"]
    rows = {"document": list("abc"), "paraphrase": ["RENT is due!", "Pay rent", ""]}
    queries = pd.DataFrame(rows).assign(text="Rent is due.")
    styled = styles.all_styles(queries, documents, RANKER, {"rent": ["hire"]})
    assert list(styled["style"].unique()) == [*search_paper.TABLE_3["style"], "summary"]
    assert set(styles.in_every_style(styled)["document"]) == {"a", "b"}
    shared = styles.overlap_with_source(styled, documents, "en").query("style == 'paraphrase'")
    assert shared.to_numpy()[:, 1:].tolist() == [[3, 1, 1, True], [2, 0.5, 1, False]]


@pytest.mark.parametrize(
    ("hits", "verdict"), [(20, "reproduced"), (12, "inconclusive"), (0, "not reproduced")]
)
def test_verdicts_follow_their_rule(hits, verdict):
    ranks = pd.DataFrame(
        {"document": n, "system": system, "sentence_rank": 5 if n < hit_count else float("inf")}
        for system, hit_count in [("BM25", hits), ("E", 10)]
        for n in range(20)
    ).assign(condition="kept", style="sentence")
    judged = nb10_faiss_vs_bm25.conclusions_table(ranks, {"BM25": "BM25", "tuned": "E"})
    assert list(judged["verdict"]) == [verdict] + ["not testable"] * 7
