from itertools import pairwise

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldless import InputError
from goldless.search.data import corpora
from goldless.search.data.corpora import Document
from goldless.search.engines.encoders import Encoder
from goldless.search.engines.passages import cut, passages
from goldless.search.querying import recipe
from goldless.search.querying.holdout import HeldOut, hold_out, without
from goldless.search.text import language
from goldless.search.text.sentences import split

DOCUMENTS = corpora.load("sample:documents")


def test_each_query_leaves_its_document_and_nothing_else_moves():
    held = hold_out(DOCUMENTS, "en", 40)
    before, after = ({d.id: d.text for d in own} for own in (DOCUMENTS, held.documents))
    assert len(held.queries) == held.queries["document"].nunique() == 40
    for query in held.queries.itertuples():
        assert query.text in before[query.document] and query.text not in after[query.document]
        assert (query.kind == "title") == before[query.document].startswith(query.text)
    assert sum(before[id_] != after[id_] for id_ in before) == 40
    assert all(len(before[id_]) == len(after[id_]) for id_ in before)
    assert set(hold_out(DOCUMENTS[::-1], "en", 10).queries["id"]) < set(held.queries["id"])


def test_a_near_copy_leaves_too_in_text_without_capitals():
    text = (
        "lift of thin swept wings .\n\nlift of a thin swept wing . tests ran at mach 3. 1 in air ."
    )
    assert len(split(text, "en")) == 3
    left = without(Document("a", text), ["lift of thin swept wings ."], "en")
    assert left.text.strip() == "tests ran at mach 3. 1 in air ."


def test_sentences_run_across_the_stretches_of_a_long_paragraph():
    text = "Dr. Reis paid the rent on time. " * 700
    assert [text[start:end] for start, end in split(text, "en")] == [text[:31]] * 700


def test_boilerplate_is_no_query_and_a_lone_sentence_gives_a_third():
    same = "All rights are reserved by the company. Contact the office for printed copies."
    with pytest.raises(InputError, match="No document can give a query"):
        hold_out([Document("a", same), Document("b", same)], "en", 5)
    lone = (
        "Old stone bridges cross narrow rivers while heavy lorries carry fresh timber towards "
        "distant paper mills"
    )
    (query,) = hold_out([Document("a", lone)], "en", 5).queries["text"]
    assert query in lone and len(query.split()) in (5, 6)


def test_a_long_document_gives_several_queries():
    text = " ".join(document.text for document in DOCUMENTS[:10])
    assert len(hold_out([Document("a", text)], "en", 100).queries) == 5


def test_the_hard_queries_are_the_third_nearest_a_fifth():
    texts = ["the fox hen cat dog", "fox owl ant bee", "foxes owl ant bee"] * 40
    held = HeldOut(
        pd.DataFrame({"document": "a", "text": texts}), [Document("a", "the fox hen cat")]
    )
    assert list(recipe.shared_words(held.queries, held.documents, "en")[:3]) == [0.75, 0.25, 0]
    assert list(recipe.hard(held, "en")["text"]) == ["fox owl ant bee"] * 40


@given(st.text("ab .\n", max_size=80), st.integers(1, 9))
def test_spans_cover_the_text_and_none_holds_too_many_tokens(text, room):
    starts = [index for index, char in enumerate(text) if not char.isspace()]
    spans = cut(text, starts, room)
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert all(first[1] == second[0] for first, second in pairwise(spans))
    assert all(sum(start <= at < end for at in starts) <= room for start, end in spans)


def test_passages_fit_hold_every_word_and_mostly_survive_a_hold_out(tiny):
    encoder, text = Encoder(tiny("bert", head=False)), " ".join(d.text for d in DOCUMENTS[:30])
    found, owners = passages(["", text], encoder)
    assert " ".join(found).split() == text.split() and set(owners) == {1} and len(found) > 4
    assert max(len(encoder.model.tokenizer(part)["input_ids"]) for part in found) <= 512
    assert passages([" " * 90 + text[90:]], encoder, [text])[0][1:] == found[1:]


def test_languages():
    assert language.detect(d.text for d in DOCUMENTS) == "en"
    assert language.detect(d.text for d in corpora.load("sample:rulings")) == "pt"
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
