"""Notebook 01's sentences say what their numbers show."""

import pandas as pd
import pytest

from goldless.reporting import nb01_qa_data as report


@pytest.mark.parametrize(
    ("shared", "skipped"),
    [([True, True, False], "2 dev questions of Wiki"), ([False] * 3, "no question")],
)
def test_only_questions_on_shared_contexts_are_skipped(shared, skipped):
    questions = pd.DataFrame({"data_set": ["Wiki", "Wiki", "Reviews"], "shared": shared})
    assert report.on_shared_contexts(questions) == f"So it skips {skipped}."


@pytest.mark.parametrize(
    ("train", "words"), [([0, 5], "never trains on books, so"), ([1, 5], "trains on every domain")]
)
def test_a_domain_is_unseen_if_it_has_no_training_questions(train, words):
    by_domain = pd.DataFrame({"domain": ["books", "hotels"], "train": train})
    assert words in report.on_unseen_domains(by_domain)


def test_lengths_are_medians():
    questions = pd.DataFrame({"data_set": [*"AAAB"], "gold_words": [1, 2, 30, 7]})
    assert report.on_lengths(questions).endswith("is 2 in A and 7 in B")


def test_each_split_is_given_its_own_size():
    sizes = pd.DataFrame({"data_set": "Wiki", "questions": [1200, 30, 45]})
    (text,) = report.on_splits(sizes)
    assert text.startswith("Wiki has 1,200 training, 30 dev and 45 test questions")
