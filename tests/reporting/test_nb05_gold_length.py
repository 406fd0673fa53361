"""Notebook 05's sentence on the gold answer's length says what its numbers show."""

import pandas as pd
import pytest

from goldless.reporting import nb05_gold_length as report

COSINES, LENGTH, BOTH = (method.name for method in report.METHODS)


@pytest.mark.parametrize(
    ("added", "reading", "verdict"),
    [(0.03, "a clear gain", "reproduced"), (0.01, "within chance", "inconclusive")],
)
def test_the_cosines_are_judged_once_the_length_is_known(added, reading, verdict):
    tests = pd.DataFrame(
        {"first": [LENGTH, BOTH], "first_f1": [0.7, 0.7 + added], "second_f1": [0.75, 0.7]}
    )
    gap = tests["first_f1"] - tests["second_f1"]
    tests = tests.assign(setting="S", difference=gap, low=gap - 0.02, high=gap + 0.02, error=0.01)
    text = report.on_length(tests)
    assert "to 70.0, and the gold span's cosines lift it to 75.0: a difference of -5.0" in text
    assert text.endswith(f"which is {reading}.")
    assert {claim.id: claim.verdict for claim in report.length_claims(tests)} == {
        "ours/gold-length/S": "not reproduced",
        "ours/beyond-gold-length/S": verdict,
    }
