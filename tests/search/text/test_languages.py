import pytest
import Stemmer

from goldless.search.engines.retrievers import Bm25
from goldless.search.text import language, sentences, terms


def test_every_language_of_pystemmer_is_known_by_its_own_code():
    names = {name for name in Stemmer.algorithms() if "porter" not in name}
    assert {known.stemmer for known in language.KNOWN.values()} == names
    forms = ["houses", "häuser", "maisons", "casas", "домами", "kitaplar", "huizen", "talossa"]
    for code, known in language.KNOWN.items():
        assert len(sentences.split("One went. Two came.", code)) == 2
        if code != language.OTHER:
            by_code, by_name = Stemmer.Stemmer(code), Stemmer.Stemmer(known.stemmer)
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
    found = [Bm25([passage, "zzz"], own).scores(query)[0] > 0 for own in (code, "en")]
    assert found == [True, False]


def test_stop_words_go_with_or_without_their_accents():
    assert terms.analyzer("de")("über die Mühle, uber den Fluss") == ["muhl", "fluss"]


def test_sentences_follow_their_languages_rules():
    text = "Er kam am 3. Mai bzw. Juni an. Dann ging er."
    assert [len(sentences.split(text, code)) for code in ("de", "en")] == [2, 4]
    assert len(sentences.split("वह आया। फिर वह गया।", "hi")) == 2
