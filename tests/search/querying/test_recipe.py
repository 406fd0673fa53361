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
from goldless.search.querying.recipe import HeldOut, blank_out, hold_out
from goldless.text.sentences import split

DOCUMENTS = corpora.load("sample:documents")


def test_each_query_leaves_its_document_and_nothing_else_moves():
    held_out = hold_out(DOCUMENTS, "en", 40)
    before = {document.id: document.text for document in DOCUMENTS}
    after = {document.id: document.text for document in held_out.documents}
    assert len(held_out.queries) == held_out.queries["document"].nunique() == 40
    for query in held_out.queries.itertuples():
        assert query.text in before[query.document] and query.text not in after[query.document]
        assert (query.kind == "title") == before[query.document].startswith(query.text)
    assert sum(before[id_] != after[id_] for id_ in before) == 40
    assert all(len(before[id_]) == len(after[id_]) for id_ in before)
    assert set(hold_out(DOCUMENTS[::-1], "en", 10).queries["id"]) < set(held_out.queries["id"])


def test_a_near_copy_leaves_too_in_text_without_capitals():
    text = (
        "lift of thin swept wings .\n\nlift of a thin swept wing . tests ran at mach 3. 1 in air ."
    )
    assert len(split(text, "en")) == 3
    left = blank_out(Document("a", text), ["lift of thin swept wings ."], "en")
    assert left.text.strip() == "tests ran at mach 3. 1 in air ."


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
    held_out = HeldOut(
        pd.DataFrame({"document": "a", "text": texts}), [Document("a", "the fox hen cat")]
    )
    overlaps = recipe.shared_words(held_out.queries, held_out.documents, "en")
    assert list(overlaps[:3]) == [0.75, 0.25, 0]
    assert list(recipe.hard_queries(held_out, "en")["text"]) == ["fox owl ant bee"] * 40


@given(st.text("ab .\n", max_size=80), st.integers(1, 9))
def test_spans_cover_the_text_and_none_holds_too_many_tokens(text, room):
    starts = [index for index, char in enumerate(text) if not char.isspace()]
    spans = cut(text, starts, room)
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert all(first[1] == second[0] for first, second in pairwise(spans))
    assert all(sum(start <= offset < end for offset in starts) <= room for start, end in spans)


def test_passages_fit_hold_every_word_and_mostly_survive_a_hold_out(tiny):
    encoder = Encoder(tiny("bert", head=False))
    text = " ".join(document.text for document in DOCUMENTS[:30])
    parts, owners = passages(["", text], encoder)
    assert " ".join(parts).split() == text.split() and set(owners) == {1} and len(parts) > 4
    assert max(len(encoder.model.tokenizer(part)["input_ids"]) for part in parts) <= 512
    assert passages([" " * 90 + text[90:]], encoder, [text])[0][1:] == parts[1:]


def test_beside_a_log_only_the_documents_that_give_a_query_are_changed(monkeypatch):
    monkeypatch.setattr(recipe, "HARD_BESIDE_A_LOG", 8)
    monkeypatch.setattr(recipe, "OTHERS_BESIDE_A_LOG", 2)
    documents = corpora.load("sample:documents")
    held = recipe.hold_out(documents, "en", 100)
    all_styles = recipe.topics_by_style(held, "en")
    kept, styles = recipe.thin_out(held, all_styles, documents)
    assert [len(topics.queries) for topics in styles.values()] == [8, 2, 2]
    assert styles["hard"].queries.items() < all_styles["hard"].queries.items()
    changed = {a.id: a.text for a, b in zip(kept.documents, documents, strict=True) if a != b}
    assert changed.keys() == set(kept.queries["document"])
    assert not any(row.text in changed[row.document] for row in kept.queries.itertuples())
