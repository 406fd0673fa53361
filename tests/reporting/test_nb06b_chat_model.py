"""Notebook 06b's sentences say what their numbers show."""

import pandas as pd

from goldless.qa.chat.names import ALL_ANSWERS, EQUAL_LENGTH, PLAIN, WITH_COSINES, WITH_PROBE
from goldless.reporting import nb06b_chat_model as report


def test_a_significant_gap_the_wrong_way_does_not_count():
    tests = pd.DataFrame(
        [
            (ALL_ANSWERS, "A", True, 0.1),
            (ALL_ANSWERS, "B", True, 0.1),
            (EQUAL_LENGTH, "A", True, -0.1),
            (EQUAL_LENGTH, "B", False, 0.1),
        ],
        columns=["comparison", "data_set", "significant", "difference"],
    )
    text = report.on_gaps(tests.assign(criterion="overlap"))
    assert "on both data sets" in text and text.endswith("they do on none of the 2")


def test_a_gain_says_if_exact_match_reverses_it():
    scores = pd.DataFrame(
        [
            (PLAIN, "overlap", 0.0),
            (WITH_COSINES, "overlap", 0.0),
            (WITH_COSINES, "exact", 0.01),
            (WITH_PROBE, "overlap", 0.05),
            (WITH_PROBE, "exact", -0.05),
        ],
        columns=["method", "criterion", "gain"],
    )
    scores = scores.assign(gain_low=scores["gain"] - 0.02, gain_high=scores["gain"] + 0.02)
    (text,) = report.on_gains(scores.assign(test=report.LEFT_OUT, value=0.7, low=0.6, high=0.8))
    assert "the cosines add +0.000 (-0.020 to +0.020), which is within chance; and" in text
    assert text.endswith("which is a clear gain, but by exact match a clear loss.")
