import json

import numpy as np
import pytest

from goldless.qa.data.squad_metrics import exact_match, f1


@pytest.mark.parametrize(
    ("answer", "golds", "exact", "overlap"),
    [
        ("The  North coast.", ["north coast"], True, 1),
        ("a rocky coast", ["the northern coast", "sand"], False, 0.5),
        ("far far away", ["far away"], False, 0.8),
        ("", ["coast"], False, 0),
        ("", [], True, 1),
        ("coast", [], False, 0),
    ],
)
def test_by_hand(answer, golds, exact, overlap):
    assert (exact_match(answer, golds), f1(answer, golds)) == (exact, pytest.approx(overlap))


@pytest.mark.parametrize(
    ("version", "official"), [("v2.0", [78.7417, 81.7753]), ("v1.1", [86.2062, 92.1956])]
)
def test_official_scores_of_published_predictions(public_data, version, official):
    answers = json.loads((public_data / f"squad/predictions/{version}_bert.json").read_bytes())
    articles = json.loads((public_data / f"squad/dev-{version}.json").read_bytes())["data"]
    rows = [
        row
        for article in articles
        for paragraph in article["paragraphs"]
        for row in paragraph["qas"]
    ]
    pairs = [(answers[row["id"]], [gold["text"] for gold in row["answers"]]) for row in rows]
    scores = 100 * np.mean([(exact_match(*pair), f1(*pair)) for pair in pairs], axis=0)
    assert list(scores.round(4)) == official


def test_chinese_is_scored_by_characters():
    assert f1("北京大学", ["北京大学图书馆"]) == pytest.approx(2 * 4 / (4 + 7))
    assert exact_match("《红楼梦》", ["红楼梦"]) and not exact_match("红楼", ["红楼梦"])
