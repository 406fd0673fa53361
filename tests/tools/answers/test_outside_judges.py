"""`--judge`, and what marks make of it."""

import numpy as np
import pandas as pd
import pytest

import goldless
from goldless import InputError
from goldless.cli import main

RNG = np.random.default_rng(0)
TRUTH = RNG.random(600) < 0.6
TABLE = pd.DataFrame(
    {"id": [f"q{n}" for n in range(600)], "question": [f"Why {n}?" for n in range(600)]}
)
TABLE["response"] = np.where(TRUTH, "Because it is right.", "Because it is wrong.")
TABLE["lenient"] = np.where(TRUTH | (RNG.random(600) < 0.25), "pass", "fail")
TABLE["random"] = RNG.random(600)
OPTIONS = {"answers": "response", "report": False}


def marked(folder):
    sheet = pd.read_csv(folder / "to_label.csv", dtype=str, keep_default_na=False)
    return sheet.assign(correct=sheet["answer"].str.contains("right"))


def test_a_column_a_table_and_a_function_give_the_same(tmp_path):
    table = TABLE.head(8).assign(stars=[5, 1, 4, None, 2, 3, 5, 1])
    table[::-1].rename(columns={"stars": "score"})[["id", "score"]].dropna().to_csv(
        tmp_path / "a.csv"
    )
    table.to_excel(tmp_path / "b.xlsx")
    stars = table.set_index("id")["stars"]

    def by_function(items):
        assert list(items[0]) == ["id", "system", "question", "context", "answer"]
        return [stars[item["id"]] for item in items]

    for source in [
        "stars",
        tmp_path / "a.csv",
        f"{tmp_path}/b.xlsx#stars",
        stars,
        dict(stars),
        by_function,
    ]:
        result = goldless.assess_answers(table, judges={"j": source}, **OPTIONS)
        np.testing.assert_equal(
            result.table["judge:j"].to_numpy(), [1, 0, 0.75, np.nan, 0.25, 0.5, 1, 0]
        )
        (judge,) = result.summary["judges"]
        assert (judge["name"], judge["pass_rate"], judge["answers"]) == ("j", 4 / 7, 7)
        assert result.summary["interval"] == [0, 1] and result.table["p_correct"].notna().all()
        assert "no verdict on 1 of 8" in str(result) and "from 1 to 5" in str(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judges": "lenint"}, "no column 'lenint'"),
        ({"judges": "remark"}, "Question q0: 'so-so' is no score"),
        ({"judges": {"j": {"other": 1}}}, "no score for any answer"),
        ({"judges": [[{"id": "q0", "score": 1}] * 2]}, "occurs twice"),
        ({"judges": [[{"id": "q0", "stars": 1}]]}, "FILE#COLUMN"),
        ({"judges": lambda items: 1}, "a score for each"),
        ({"judges": lambda items: [None] * len(items)}, "No judge gave any verdict"),
        ({"judges": "grounding=lenient"}, "The name 'grounding' is taken"),
        ({"judges": ["lenient", "lenient"]}, "Two --judge are called"),
        ({"judges": "lenient", "answers": ["response", "b=response"]}, "which system's answer"),
        ({"judges": "http://127.0.0.1:1/v1"}, "Name the model"),
        ({}, "no column 'context'.*--judge"),
        ({"judges": "lenient", "grounding": "all"}, "grounding must be"),
    ],
)
def test_a_judge_that_cannot_be_used_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        goldless.assess_answers(TABLE.head(3).assign(remark="so-so"), **OPTIONS | options)


def test_marks_remove_a_judges_bias_and_say_what_it_was_worth(tmp_path):
    options = OPTIONS | {"judges": ["lenient", "random"]}
    before = goldless.assess_answers(TABLE, tmp_path, **options)
    sheet = marked(tmp_path)
    result = goldless.assess_answers(TABLE, tmp_path, labels=sheet, **options)
    summary, (lenient, random) = result.summary, result.summary["judges"]
    assert (
        summary["labels"] == 100 and summary["interval"][0] < TRUTH.mean() < summary["interval"][1]
    )
    passes = TABLE["lenient"].eq("pass")
    assert lenient["bias_interval"][0] < passes.mean() - TRUTH.mean() < lenient["bias_interval"][1]
    assert lenient["agreement"] == pytest.approx(
        (passes == TRUTH)[TABLE["id"].isin(sheet["id"])].mean()
    )
    assert lenient["marks_saved"] > 60 > 5 > random["marks_saved"]
    assert summary["marks_saved"] > 0.8 * lenient["marks_saved"]

    def brier(table):
        return ((table["p_correct"] - TRUTH) ** 2).mean()

    assert brier(result.table) < brier(before.table) - 0.02
    assert result.table["score"].equals(before.table["p_correct"])  # so a threshold carries over


def test_a_judge_of_faults_is_noticed(tmp_path):
    table = TABLE.assign(faults=TABLE["lenient"].eq("fail"))
    goldless.assess_answers(table, tmp_path, judges="faults", **OPTIONS)
    result = goldless.assess_answers(table, judges="faults", labels=marked(tmp_path), **OPTIONS)
    assert "turn them round" in str(result) and result.summary["marks_saved"] == 0


def test_a_judge_that_flatters_one_system_names_no_winner(tmp_path):
    table = TABLE.assign(rival=TABLE["response"].str.replace("Because", "Since"))
    scores = pd.concat(
        pd.DataFrame({"id": TABLE["id"], "system": system, "score": score})
        for system, score in [("response", TRUTH), ("rival", TABLE["lenient"])]
    )
    options = OPTIONS | {"answers": ["response", "rival"], "judges": scores}
    assert goldless.assess_answers(table, tmp_path, **options).summary["best"] is None
    summary = goldless.assess_answers(table, labels=marked(tmp_path), **options).summary
    fair, flattered = (system["judges"][0]["bias"] for system in summary["systems"])
    assert summary["best"] is None and abs(fair) < 0.02 and flattered > 0.04


def test_label_keeps_the_judges(tmp_path, press, monkeypatch):
    TABLE.head(4).to_csv(tmp_path / "q.csv")
    TABLE.to_csv(tmp_path / "j.csv")
    monkeypatch.chdir(tmp_path)
    assert (
        main(
            [
                "qa",
                "q.csv",
                "--out",
                "out",
                "--answers",
                "response",
                "--judge",
                "j.csv#lenient",
                "--no-report",
            ]
        )
        == 0
    )
    monkeypatch.chdir(tmp_path / "out")
    assert "agrees with marks" in press(".", "yyny")


def test_a_judge_joins_the_readers_on_their_own_answers(tiny):
    rows = [{"question": "When?", "context": "It opened in 1987.", "critic": "no"}]
    alone, both = (
        goldless.assess_answers(rows, model=tiny(), checker="none", judges=judges).table
        for judges in (None, "critic")
    )
    assert both["p_correct"][0] == pytest.approx(alone["p_correct"][0] / 2, abs=1e-6)


def test_verdicts_on_every_row_with_no_sheet_behind_them_may_be_a_models():
    table = TABLE.head(30)
    labels = table[["id"]].assign(correct=table["lenient"].eq("pass"))
    for count, is_noted in [(30, True), (12, False)]:
        result = goldless.assess_answers(
            table, judges="random", labels=labels.head(count), **OPTIONS
        )
        assert ("give them as --judge" in str(result)) == is_noted


def test_an_answer_with_no_verdict_is_not_accepted(tmp_path):
    rows = TABLE.head(4).drop(columns="lenient").to_dict("records")
    rows = [row | {"lenient": "pass"} for row in rows[:3]] + rows[3:]  # the last lacks the key
    result = goldless.assess_answers(rows, judges="lenient", by="response", **OPTIONS)
    assert list(result.table["accept"]) == [True, True, True, False]
    assert "gave every answer 1" in str(result)


def test_a_gate_says_that_it_tests_the_leader_alone():
    scores = [{"id": "q0", "system": name, "score": 1} for name in ("a", "b")]
    options = {"answers": ["a=response", "b=lenient"], "judges": [scores], "fail_under": 0}
    assert "no other system is tested" in str(goldless.assess_answers(TABLE.head(1), **options))
