"""The counts and scores are those that the data sets' makers published."""

import numpy as np
import pytest

from goldless.qa.data import datasets, published_answers
from goldless.qa.data.squad_metrics import f1


@pytest.mark.parametrize(
    ("source", "counts"),
    [("molweni:test", (2560, 311)), ("clapnq:dev", (300, 300)), ("sleepqa:test", (500, 0))],
)
def test_the_questions_with_and_without_an_answer(public_data, source, counts):
    assert (len(datasets.load(source)), len(datasets.unanswerable(source))) == counts


@pytest.mark.parametrize(
    ("source", "scores"), [("bipar:test", [55.0]), ("sleepqa:test", [79.4, 83.6])]
)
def test_published_answers_meet_their_own_questions(public_data, source, scores):
    examples = datasets.load(source)
    mean_f1 = [
        100 * np.mean([f1(answers[example.id], example.gold.texts) for example in examples])
        for answers in published_answers.load(source).values()
    ]
    assert mean_f1 == pytest.approx(scores, abs=0.06)
