import pandas as pd
import pytest

from goldless.reporting import nb08_queries as report


@pytest.mark.parametrize(("words", "verdict"), [(30, "long"), (20, "not long"), (10, "not long")])
def test_queries_are_long_only_above_the_median_sentence(words, verdict):
    sentences, chosen = pd.DataFrame({"words": [5, 20, 200]}), pd.DataFrame({"words": [words]})
    assert report.on_lengths(sentences, chosen) == (
        f"The chosen sentences are {verdict}: their median is {words} words, against 20 for all "
        "sentences"
    )


@pytest.mark.parametrize(("is_copy", "count"), [(True, 1), (False, 0)])
def test_a_querys_own_sentence_is_not_counted_as_its_copy(is_copy, count):
    sentences = pd.DataFrame(
        [("a", True, is_copy), ("a", is_copy, is_copy), ("b", True, False), ("b", False, False)],
        columns=["document", "copies_query", "copies_summary"],
    )
    assert report.on_copies(sentences, summaries=7) == (
        f"{count} of the 2 queries have a near copy in their own document. Of 7 summaries, {count} "
        "are partly copied in their document."
    )


def test_queries_and_documents_are_counted():
    assert "3 queries from 1,200 documents" in report.on_queries(pd.DataFrame(index=range(3)), 1200)


def test_a_paraphrases_shares_are_its_own_or_it_is_said_to_be_missing():
    queries = pd.DataFrame(
        [
            ("sentence", 30, 1.0, 1.0, True),
            ("paraphrase", 10, 0.2, 0.5, False),
            ("paraphrase", 20, 0.4, 0.7, False),
        ],
        columns=["style", "words", "in_sentence", "in_document", "copied"],
    )
    wording = report.wording_table(queries)
    assert "30% of its terms from its sentence, and 60% of" in report.on_paraphrases(wording)
    assert report.on_paraphrases(wording.head(1)).startswith("No query has a paraphrase")
