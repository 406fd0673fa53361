import io
import json
import shutil

import pandas as pd
import pytest

import goldless
from goldless.cli import main
from goldless.paths import CHECKOUT
from goldless.qa.data import datasets

ROWS = [(e.id, e.question.text, e.question.context) for e in datasets.load("sample:reviews-test")]
TABLE = pd.DataFrame(ROWS[:6], columns=["id", "asked", "context"])
OPTIONS = {"columns": {"question": "asked"}, "criterion": "exact", "seed": 3, "report": False}
OPTIONS |= {"checker": "none"}


@pytest.fixture
def out(tmp_path, tiny, monkeypatch):
    """Made from a relative path, in another working folder than the test's."""
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("my questions.csv", index=False)
    goldless.assess_answers("my questions.csv", "out", model=tiny(), **OPTIONS)
    monkeypatch.chdir(tmp_path / "out")
    return tmp_path / "out"


def sheet(folder):
    return pd.read_csv(folder / "to_label.csv", dtype=str, keep_default_na=False)


def test_keys_give_what_a_marked_sheet_gives_and_a_second_sitting_goes_on(out, press, tiny):
    printed = press(out, "y\nn?uuuNYwq")
    first = sheet(out).iloc[0]
    assert f"[[{first['answer']}]]" in printed and f"Question: {first['question']}" in printed
    assert list(sheet(out)["correct"]) == ["no", "yes", "", "", "", ""] and "2 labels" in printed

    assert "--- 3 of 6 ---" in (printed := press(out, "yyyn")) and "--- 2 of" not in printed
    source, marks = out.parent / "my questions.csv", out / "to_label.csv"
    by_hand = goldless.assess_answers(source, model=tiny(), labels=marks, **OPTIONS)
    result = goldless.AnswerAssessment.load(out)
    assert result.summary == by_hand.summary and result.summary["estimated_accuracy"] == 4 / 6
    right = sheet(out).query("correct == 'yes'")["id"]
    assert set(result.table.query("accept")["id"]) == set(right)


def test_each_mark_is_saved_before_the_next_is_asked(out, monkeypatch):
    seen = []

    class Keys(io.StringIO):
        def read(self, size):
            seen.append(sheet(out)["correct"].ne("").sum())
            return super().read(size) or 1 / 0

    monkeypatch.setattr("sys.stdin", Keys("ynu"))
    with pytest.raises(ZeroDivisionError):
        main(["label", str(out)])
    assert seen == [0, 1, 2, 1]


def test_a_sheet_from_a_spreadsheet_keeps_its_marks_and_its_copy_keeps_the_rest(out, press):
    edited = sheet(out).assign(correct=["1", "", "FALSE", "", "", ""], remark="mine")
    edited.to_csv(out / "to_label.csv", sep=";", index=False, encoding="utf-16")
    saved = (out / "to_label.csv").read_bytes()
    press(out, "yn")
    assert list(sheet(out)["correct"]) == ["yes", "yes", "no", "no", "", ""]
    assert [path.read_bytes() for path in out.glob("to_label.edited*")] == [saved]


def test_marks_survive_when_the_questions_have_gone(out, press):
    (out.parent / "my questions.csv").unlink()
    assert "my questions.csv" in press(out, "y", status=2) and sheet(out)["correct"][0] == "yes"


def test_marks_from_another_file_are_not_dropped(out, press, tiny):
    source, elsewhere = out.parent / "my questions.csv", sheet(out).assign(correct="yes").head(2)
    goldless.assess_answers(source, out, model=tiny(), labels=elsewhere, **OPTIONS)
    assert "3 labels" in press(out, "n")


def test_a_released_folder_is_marked_and_told_how_to_go_on(tmp_path, press):
    folder = shutil.copytree(CHECKOUT / "tests/released/0.1/stored/qa", tmp_path / "qa")
    before, summary = sheet(folder), json.loads((folder / "summary.json").read_text())
    assert "with --labels" in press(folder, "un")
    texts = list(before.columns.drop("correct"))
    assert sheet(folder)[texts].equals(before[texts]) and summary["format"] == 1
    assert not sheet(folder)["correct"].equals(before["correct"])


def test_a_sheet_with_only_headings_and_a_remark_is_refused(out, press):
    (out / "to_label.csv").write_text("id,question,context,answer,correct\nto do,,,,\n")
    assert "has no answers to mark" in press(out, "y", status=2)


def test_a_folder_without_results_is_refused(tmp_path, press):
    assert "holds no results of goldless qa" in press(tmp_path, "y", status=2)
