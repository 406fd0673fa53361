import pytest
import Stemmer

from goldless.search.data import corpora
from goldless.search.engines.retrievers import Bm25
from goldless.text import language, sentences


def test_every_language_of_pystemmer_is_known_by_its_own_code():
    names = {name for name in Stemmer.algorithms() if "porter" not in name}
    assert {entry.stemmer for entry in language.LANGUAGES.values()} == names
    forms = ["houses", "häuser", "maisons", "casas", "домами", "kitaplar", "huizen", "talossa"]
    for code, entry in language.LANGUAGES.items():
        assert len(sentences.split("One went. Two came.", code)) == 2
        if code != language.OTHER:
            by_code, by_name = Stemmer.Stemmer(code), Stemmer.Stemmer(entry.stemmer)
            assert by_code.stemWords(forms) == by_name.stemWords(forms)


@pytest.mark.parametrize(
    ("code", "query", "passage"),
    [
        ("de", "Haus", "Die HÄUSER am Fluss"),
        ("fr", "réparaient", "Les moulins ont été réparés"),
        ("fr", "re\u0301paraient", "Les moulins ont été réparés"),
        ("ru", "новый", "О новых мельницах"),
        ("tr", "göz", "Çocuğun gözlerinde"),
        ("hi", "लड़का", "लड़कों ने खेला"),
    ],
)
def test_another_form_of_a_word_is_found_only_with_its_languages_stemmer(code, query, passage):
    matches = [
        Bm25([passage, "zzz"], stemmed_as).scores(query)[0] > 0 for stemmed_as in (code, "en")
    ]
    assert matches == [True, False]


def test_stop_words_go_with_or_without_their_accents():
    assert language.analyzer("de")("über die Mühle, uber den Fluss") == ["muhl", "fluss"]


def test_a_language_is_detected():
    assert language.detect(document.text for document in corpora.load("sample:documents")) == "en"
    assert language.detect(ruling.text for ruling in corpora.load("sample:rulings")) == "pt"
    assert language.detect(["El inquilino y la casa del pueblo con los perros"]) == "es"
    assert language.detect(["Арендатор не платит за квартиру уже третий месяц"]) == "ru"
    assert language.detect(["磨坊在河边，商店卖地图。"]) == "other"


@pytest.mark.parametrize(
    "text",
    [
        "Młyn stoi nad rzeką, a sklep sprzedaje mapy i to od wielu lat.",
        "Pabrik itu berdiri di tepi sungai dan toko itu menjual peta.",
        "Mlýn stojí u řeky a v obchodě se prodávají mapy do hor.",
    ],
)
def test_polish_indonesian_and_czech_are_neither_english_nor_portuguese(text):
    assert language.detect([text]) in ("pl", "id", "cs")
