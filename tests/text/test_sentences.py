import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldless.text.sentences import split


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
    joined = "".join(text[start:end] for start, end in split(text, "pt"))
    assert list(filter(str.isalnum, joined)) == list(filter(str.isalnum, text))


def test_sentences_run_across_the_chunks_of_a_long_paragraph():
    text = "Dr. Reis paid the rent on time. " * 700
    assert [text[start:end] for start, end in split(text, "en")] == [text[:31]] * 700


def test_sentences_follow_their_languages_rules():
    text = "Er kam am 3. Mai bzw. Juni an. Dann ging er."
    assert [len(split(text, code)) for code in ("de", "en")] == [2, 4]
    assert len(split("वह आया। फिर वह गया।", "hi")) == 2


def test_without_capitals_a_sentence_has_no_space_at_either_end():
    assert split("  lift rises.   drag falls. \n", "en") == [(2, 13), (16, 27)]
