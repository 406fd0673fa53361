"""Other systems' answers, and several of them compared."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import goldless
from goldless import InputError
from goldless.cli import main
from goldless.qa.data import datasets
from goldless.tools.answers import estimate

EXAMPLES = datasets.load("sample:encyclopedia-test")
TABLE = pd.DataFrame((e.id, e.question.text, e.question.context, e.gold.texts[0]) for e in EXAMPLES)
TABLE.columns = ["id", "question", "context", "gold"]
TABLE["good"] = TABLE["gold"].mask(TABLE.index % 10 == 0, "xyzzy")  # 90% are right
TABLE["poor"] = TABLE["good"].mask(TABLE.index % 10 > 6, "plugh")  # 60%


@pytest.fixture
def quick(tiny):
    return {"model": tiny(), "checker": "none", "report": False}


def marked(folder):
    sheet = pd.read_csv(folder / "to_label.csv", dtype=str, keep_default_na=False)
    return sheet.assign(correct=~sheet["answer"].isin(["xyzzy", "plugh"]))


def test_spans_sentences_and_refusals_are_judged_by_what_they_say():
    context = "The Linden Bridge opened in 1987. Ana Ruiz designed it in 1982. It is painted green."
    when, lost = "When did the bridge open?", "Who paid for the tunnel?"
    cases = {
        "span": (when, "1987", True),
        "sentence": (when, "It opened in 1987.", True),
        "wrong span": (when, "1982", False),
        "wrong sentence": (when, "It opened in 1990.", False),
        "denial": (when, "It did not open in 1987.", False),
        "idle refusal": (when, "I don't know.", False),
        "fair refusal": (lost, "The passage does not say who paid.", True),
        "empty": (lost, "", True),
        "guess": (lost, "Ana Ruiz", False),
    }
    rows = [
        {"id": id_, "question": question, "context": context, "mine": answer}
        for id_, (question, answer, _) in cases.items()
    ]
    result = goldless.assess_answers(rows, answers="mine")
    table = result.table.set_index("id")
    assert (table["p_correct"] > 0.5).to_dict() == {id_: case[2] for id_, case in cases.items()}
    assert list(table["p_answerable"] > 0.5) == [case[0] == when for case in cases.values()]
    assert list(table["answer"]) == [case[1] for case in cases.values()]
    assert list(table.index[table["start"].notna()]) == ["span", "wrong span", "guess"]
    assert context[table.loc["span", "start"] : table.loc["span", "end"]] == "1987"
    assert set(table["system"]) == {"mine"} and result.summary["calibrated"]


def test_the_default_judges_name_a_far_better_system_and_not_an_equal_one():
    table = TABLE[::7].assign(same=TABLE["gold"], far=TABLE["context"].str.split().str[-1])
    assert goldless.assess_answers(table, answers=["far", "same"]).summary["best"] == "same"
    summary = goldless.assess_answers(table, answers=["same", "twin=same"]).summary
    assert summary["best"] is None and summary["differing"] == 0


def test_a_column_a_predictions_file_and_a_table_give_the_same(tmp_path, quick):
    table, by_id = TABLE.head(6), dict(zip(TABLE["id"], TABLE["good"], strict=True))
    (tmp_path / "a=b.json").write_text(json.dumps(by_id), "utf-8-sig")
    frame = table[::-1][["id", "good"]].set_axis(["QID", "Prediction"], axis=1)
    frame.assign(answer="the gold one").to_csv(
        tmp_path / "c.csv", sep=";", index=False, encoding="utf-16"
    )
    sources = ["good", str(tmp_path / "a=b.json"), f"x={tmp_path}/c.csv", frame, {"x": by_id}]
    results = [goldless.assess_answers(table, answers=source, **quick) for source in sources]
    assert [r.summary["system"] for r in results] == ["good", "a=b", "x", "answers", "x"]
    assert all(r.table["p_correct"].equals(results[0].table["p_correct"]) for r in results)
    assert "also answers 134 ids" in str(results[1])
    assert results[0].summary["measured"]["accuracy"] == 5 / 6


def test_a_judged_column_is_not_gold_and_a_missing_row_counts_for_no_system(quick):
    table = TABLE.head(4).drop(columns="gold").rename(columns={"good": "answer"})
    three = dict.fromkeys(table["id"][1:], "I do not know")
    result = goldless.assess_answers(table, answers={"a": "answer", "b": three}, **quick)
    assert "measured" not in result.summary and result.summary["answered"] == 3
    assert list(result.table["note"].ne("")) == [True] * 2 + [False] * 6
    assert list(result.aligned.index) == [0, 0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ("godo", "no column 'godo' among"),
        ("gone.json", "Cannot read gone.json"),
        (["good", "good"], "Two --answers are called 'good'"),
        ("=good", "text on both sides"),
        ({"x": {"other": "a"}}, "none of its ids is a question's"),
        ({"x": {TABLE["id"][0]: ["a"]}}, "must be text"),
        ([{"id": "1", "text": "a"}], "no column 'answer' or 'prediction'"),
        ([{"id": TABLE["id"][0], "answer": "a"}] * 2, "occurs twice"),
        ({str(n): "a" for n in range(30)}, "give one system's answers by id"),
    ],
)
def test_answers_that_cannot_be_used_are_refused(answers, message):
    with pytest.raises(InputError, match=message):
        goldless.assess_answers(TABLE, answers=answers, model="never loaded")


def test_the_sheet_asks_where_systems_differ_and_its_marks_decide(tmp_path, quick):
    options = {"answers": ["poor", "good"], **quick}
    first = goldless.assess_answers(TABLE, tmp_path, **options)
    sheet = marked(tmp_path)
    assert first.summary["best"] is None and first.summary["differing"] == 42
    assert len(sheet) == 100 and sheet["id"].duplicated(keep=False).sum() == 80

    result = goldless.assess_answers(TABLE, tmp_path, labels=sheet, **options)
    assert result.summary["best"] == "good" and not result.summary["notes"]
    for system, truth in zip(result.summary["systems"], [0.6, 0.9], strict=True):
        assert system["measured"]["accuracy"] == pytest.approx(truth)
        assert system["interval"][0] < truth < system["interval"][1] < system["interval"][0] + 0.25
    both = result.table.merge(sheet, on=["id", "answer"])
    assert len(both) == 120 and both["accept"].equals(both["correct"])

    few = goldless.assess_answers(TABLE, labels=sheet.head(6), **options).summary
    assert few["best"] is None and "Marking more" in few["next_step"]
    which = goldless.assess_answers(TABLE, labels=sheet[["id", "correct"]].head(1), **options)
    assert which.summary["labels"] == 0 and "it fits several items" in str(which)


def test_label_marks_a_comparison_and_the_report_shows_it(tmp_path, tiny, monkeypatch, capsys):
    table = TABLE[6:10].assign(poor=["", "a", "b", "c"], **{"is_impossible": ["no", "", "", ""]})
    table.to_csv(tmp_path / "q.csv", index=False)
    options = ["--model", str(tiny()), "--checker", "none", "--by", "is_impossible"]
    options += ["--answers", "<i>=poor", "--answers", "good", "--out", str(tmp_path / "out")]
    assert main(["qa", str(tmp_path / "q.csv"), *options]) == 0
    keys = np.where(marked(tmp_path / "out")["answer"].isin(table["poor"]), "n", "y")
    monkeypatch.setattr("sys.stdin", io.StringIO("".join(keys)))
    assert main(["label", str(tmp_path / "out")]) == 0
    assert "Is it right to give no answer?" in capsys.readouterr().out
    summary = goldless.AnswerAssessment.load(tmp_path / "out").summary
    assert [system["interval"] for system in summary["systems"]] == [[0, 0], [1, 1]]
    parts = [(group["value"], group["questions"]) for group in summary["breakdown"]]
    assert parts == [("no", 1), ("no", 1), ("", 3), ("", 3)]
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "good is the best" in page and "By is_impossible" in page and "<i>" not in page


def test_free_wording_leaves_the_estimate_unbounded():
    row = {"question": "What is the margin?", "context": "Sales were 50 and profit was 10."}
    result = goldless.assess_answers([row | {"a": "That makes 20%."}], answers="a", checker="none")
    assert "is not yet known" in str(result) and "Estimated" not in str(result)
    assert result.summary["interval"] == [0, 1] and "cannot check 100%" in str(result)


def test_answers_numbered_from_zero_are_not_paired_with_the_next_question():
    with pytest.raises(InputError, match="count from 0"):
        goldless.assess_answers(TABLE.drop(columns="id"), answers={"x": dict(enumerate("abc"))})


def test_a_mark_serves_only_its_own_wording_and_a_group_without_marks_is_open(tmp_path, quick):
    table = TABLE.head(3).assign(a="It is 5, but I don't know.", b="I don't know.", kind=[*"xyz"])
    options = {"answers": ["a", "b"], "by": "kind", **quick}
    assert goldless.assess_answers(table, tmp_path, **options).summary["differing"] == 3
    parts = goldless.assess_answers(table, labels=marked(tmp_path)[:2], **options).summary[
        "breakdown"
    ]
    assert [group["interval"] for group in parts if not group["labels"]] == [[0, 1]] * 4


def test_the_sheet_shows_the_part_of_a_long_context_that_a_sentence_rests_on(tmp_path):
    context = ("The sky was grey." + " " * 400) * 80 + "The Linden Bridge opened in 1987."
    row = {"question": "When did the bridge open?", "context": context, "a": "It was 1987."}
    goldless.assess_answers([row], tmp_path, answers="a", checker="none", report=False)
    assert "opened in 1987" in marked(tmp_path)["context"][0]


def test_of_equal_systems_one_is_seldom_called_the_best():
    rng, named = np.random.default_rng(0), []
    table = pd.DataFrame({"row": np.arange(900) // 3, "system": [*"abc"] * 300, "differs": True})
    for _ in range(150):
        known = pd.Series(rng.random(120) < 0.5)
        leader = known.groupby(table["system"]).mean().idxmax()
        named.append(estimate.best_by_marks(table, known, leader))
    assert named.count(None) >= 0.85 * len(named)
