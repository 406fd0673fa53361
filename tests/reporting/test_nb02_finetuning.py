"""Notebook 02's sentences say what their numbers show."""

import pandas as pd
import pytest

from goldless.reporting import nb02_finetuning as report


def test_training_is_described_by_its_last_step():
    losses = pd.DataFrame({"step": [1, 9], "tokens": [50, 4000], "questions": 70, "available": 800})
    text = report.on_training(losses, "Wiki")
    assert "70 of the 800 Wiki questions" in text
    assert "4,000 tokens, in 9 steps" in text


@pytest.mark.parametrize(
    ("last_dev_loss", "words"),
    [(1.0, "Training lowers"), (3.0, "does not fall for B"), (2.0, "does not fall for B")],
)
def test_only_the_dev_loss_decides_whether_training_helped(last_dev_loss, words):
    losses = pd.DataFrame(
        {
            "run": [*"AABBB"],
            "split": ["dev"] * 4 + ["train"],
            "loss": [2.0, 1.0, 2.0, last_dev_loss, 0.1],
        }
    )
    assert words in report.on_losses(losses)


@pytest.mark.parametrize(
    ("before", "after", "change", "verdict"),
    [
        ([0.2] * 4, [0.7] * 4, "from 20.0% to 70.0%", "a clear gain"),
        ([0.7] * 4, [0.2] * 4, "from 70.0% to 20.0%", "a clear loss"),
        ([0.5] * 4, [1, 1, 0, 0.4], "from 50.0% to 60.0%", "within chance"),
    ],
)
def test_a_gain_is_clear_only_if_its_interval_misses_zero(before, after, change, verdict):
    answers = pd.DataFrame({"f1_before": before, "f1_after": after, "context": [*"abcd"]})
    answers = answers.assign(exact_before=False, exact_after=True)
    (text,) = report.on_gains(report.gains_table({"Wiki": answers}))
    assert change in text
    assert text.endswith(f"On 4 test questions, that is {verdict}.")
