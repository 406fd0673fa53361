"""Notebook 05b's sentences say what their numbers show."""

import pandas as pd

from goldless.reporting import nb05b_abstention as report


def test_the_easy_mistakes_are_a_share_of_the_mistakes_and_not_of_the_replies():
    replies = pd.DataFrame(
        {"reader": "so", "decoding": ["argmax", "best span"], "a wrong span": [0.2, 0.5]}
    )
    replies = replies.assign(right=[0.2, 0.5]).set_index(["reader", "decoding"])
    assert report.on_replies(replies).endswith("is 75% for the reader trained so.")


def test_published_systems_are_parted_by_whether_they_abstain():
    systems = pd.DataFrame(
        [("heuristic", 0.3, 0.8), ("heuristic", 0.0, 0.5), ("majority", 0.3, 0.4)],
        columns=["method", "no_answer", "macro_f1"],
    )
    assert report.on_systems(systems) == (
        "On published systems that abstain, the heuristic scores 80.0. On those that do not, it "
        "scores 50.0"
    )
