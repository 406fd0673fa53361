"""Notebook 00's sentences say what their numbers show."""

import numpy as np
import pandas as pd
import pytest

from goldless.reporting import nb00_start_here as report
from goldless.reporting import token_figures


def test_the_first_question_is_the_one_with_an_answer():
    answers = pd.DataFrame({"mean_cosine": [0.9, 0.4], "MaxProb": [0.8, 0.3]})
    text = report.on_two_questions(answers)
    assert "0.90 where there is an answer, and 0.40 where there is none" in text
    assert "MaxProb is 0.80 against 0.30" in text


@pytest.mark.parametrize(
    ("cosines", "words"),
    [
        ([0.2, 0.9, 0.7], "rises clearly: it goes from 0.20 in the first layer to 0.70"),
        ([0.7, 0.9, 0.2], "does not rise"),
        ([0.5, 0.55], "rises only a little"),
        ([0.0, 0.12], "rises, but stays low"),
        ([np.nan, np.nan], "a single token"),
    ],
)
def test_only_a_large_rise_to_a_high_cosine_is_called_clear(cosines, words):
    assert words in token_figures.on_one_answer("Martha Quill", cosines)
