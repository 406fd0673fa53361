"""Marks of answers outlive reruns, edits and changes of the data, and count only as drawn."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

import goldless
from goldless.cli import main


@pytest.fixture
def qa(tiny, faults, tmp_path, monkeypatch):
    """Return a function that runs `goldless qa` beside copies of the files, into ./out."""
    shutil.copytree(faults / "marks", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(arguments):
        quick = ["--model", str(tiny()), "--checker", "none", "--no-report", "--out", "out"]
        assert main(["qa", *arguments.split(), *quick]) == 0
        return goldless.AnswerAssessment.load("out")

    return run


def read(path="out/to_label.csv"):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def marks_in(path="out/to_label.csv"):
    rows = read(path).query("correct != ''")
    return set(zip(rows["id"], rows["answer"], rows["correct"], strict=True))


def truth(sheet, questions):
    gold = read(questions).set_index("id")["gold"]
    return sheet["answer"].eq(sheet["id"].map(gold)).map({True: "yes", False: "no"})


def test_a_system_added_after_marking_waits_for_its_own_marks(qa, press):
    result = qa("three.csv.gz --answers A --answers B --answers C --labels marks_AB.csv.gz")
    systems = {system["name"]: system for system in result.summary["systems"]}
    assert result.summary["best"] is None and "There is no verdict on C" in str(result)
    assert systems["C"]["waiting"] and systems["C"]["interval"] == [0, 1]

    asked, answers = read().query("correct == ''"), read("three.csv.gz").set_index("id")
    unmarked_of_c = answers.query("C != A and C != B").index.intersection(read()["id"])
    assert len(unmarked_of_c) > 20
    assert set(asked["id"][asked["answer"].eq(asked["id"].map(answers["C"]))]) == set(unmarked_of_c)
    press("out", "".join(truth(asked, "three.csv.gz").str[0]))
    summary = goldless.AnswerAssessment.load("out").summary
    assert summary["best"] in ("A", None) and summary["system"] == "A"
    for system in summary["systems"]:
        low, high = system["interval"]
        assert low < answers[system["name"]].eq(answers["gold"]).mean() < high < low + 0.3


def test_two_sheets_are_both_used(qa):
    marks = read("marks_A.csv").query("correct != ''")
    marks[:12].to_csv("ana.csv", index=False)
    marks[8:].to_csv("ben.csv", index=False)
    result = qa("questions_AB.csv --answers A --labels ana.csv --labels ben.csv")
    assert result.summary["labels"] == 20 and marks_in() == marks_in("marks_A.csv")
    assert "ana 12, ben 12. Rows in common: 4" in str(result)
    alone = qa("questions_AB.csv --answers A --labels out/to_label.csv")
    assert alone.summary == result.summary


@pytest.mark.parametrize(
    "arguments",
    [
        "qa q.csv --out o --corpus a --corpus b",
        "qa q.csv --out o --rubric a --rubric b",
        "qa q.csv --out a --out b",
        "search docs --out o --queries a --queries b",
        "search docs --out o --queries a --qrels a --qrels b",
    ],
)
def test_an_option_that_takes_one_value_refuses_a_second(arguments, capsys):
    assert main(arguments.split()) == 2
    assert "twice" in capsys.readouterr().err


def test_marks_stay_through_a_rerun_without_them_and_the_loss_of_their_sheet(qa, tmp_path):
    first = qa("questions_AB.csv --answers A --labels marks_A.csv --to-label 100")
    assert "20 marks that are not used here" in str(qa("questions_AB.csv --answers A"))
    assert marks_in() == marks_in("marks_A.csv") and len(marks_in()) == 20
    read().assign(correct="").to_csv("out/to_label.csv", index=False)  # an older copy is saved
    qa("questions_AB.csv --answers A")
    assert marks_in() == marks_in("marks_A.csv")
    (tmp_path / "out/to_label.csv").unlink()
    qa("questions_AB.csv --answers B")
    again = qa("questions_AB.csv --answers A --labels out/to_label.csv")
    assert again.summary["interval"] == first.summary["interval"]


def test_marks_that_a_spreadsheet_saves_while_label_is_open_are_kept(qa, monkeypatch):
    qa("questions_AB.csv --answers A")
    opened_earlier = read()

    class Keys(io.StringIO):
        def read(self, size):
            if self.tell() == 2:
                opened_earlier.loc[[3, 4], "correct"] = "no"
                opened_earlier.to_csv("out/to_label.csv", index=False)
            return super().read(size)

    monkeypatch.setattr("sys.stdin", Keys("yyyy"))
    assert main(["label", "out"]) == 0
    assert list(read()["correct"][:7]) == ["yes", "yes", "yes", "no", "no", "yes", ""]


def test_a_comparisons_sheet_does_not_show_whose_answer_is_whose(qa):
    qa("three.csv.gz --answers A --answers B --to-label 400")
    sheet, answers = read(), read("three.csv.gz").set_index("id")
    firsts = sheet[sheet["id"].duplicated(keep="last")]
    assert (
        len(firsts) > 100
        and 0.38 < firsts["answer"].eq(firsts["id"].map(answers["A"])).mean() < 0.62
    )
    shutil.rmtree("out")
    qa("three.csv.gz --answers B --answers A --to-label 400")
    assert read().equals(sheet)


def test_marks_of_a_dropped_system_are_kept_and_the_rest_are_used(qa):
    both = qa("questions_AB.csv --answers A --answers B --labels marks_AB.csv").summary
    marks, answers = read("marks_AB.csv").query("correct != ''"), read("questions_AB.csv")
    of_a = len(marks.merge(answers, left_on=["id", "answer"], right_on=["id", "A"]))
    result = qa("questions_AB.csv --answers A --labels marks_AB.csv")
    assert result.summary["labels"] == of_a and marks_in() == marks_in("marks_AB.csv")
    assert f"set aside and not used: {len(marks) - of_a}." in str(result)
    back = qa("questions_AB.csv --answers A --answers B --labels out/to_label.csv").summary
    assert back["systems"] == both["systems"] and back["markers"]["set_aside"] == 0


@pytest.mark.parametrize("change", ["a question is dropped", "a typo is mended"])
def test_one_mark_that_no_longer_fits_does_not_refuse_the_others(qa, change):
    questions, id_ = read("questions_AB.csv").set_index("id"), read("marks_A.csv")["id"][5]
    if change == "a question is dropped":
        questions = questions.drop(id_)
    else:
        questions.loc[id_, "context"] += " Mended."
    questions.to_csv("now.csv")
    summary = qa("now.csv --answers A --labels marks_A.csv").summary
    assert (summary["labels"], summary["markers"]["set_aside"]) == (19, 1)
    assert list(read().query("set_aside != ''")["id"]) == [id_]
    assert marks_in() == marks_in("marks_A.csv")


def test_the_same_mark_twice_counts_once(qa):
    pd.concat([read("marks_A.csv")] * 2).to_csv("twice.csv", index=False)
    summary = qa("questions_AB.csv --answers A --labels twice.csv").summary
    assert summary["markers"]["counts"] == {"twice": 20} and summary["markers"]["set_aside"] == 0


def test_an_answer_that_a_spreadsheet_took_for_a_number_keeps_its_mark(qa):
    qa("sci.csv --answers sys")
    read().assign(answer="1.00E+05", correct="yes").to_csv("marked.csv", index=False)
    assert qa("sci.csv --answers sys --labels marked.csv").summary["interval"] == [1, 1]


def test_a_copy_of_the_folders_sheet_is_not_a_second_person(qa):
    qa("questions_AB.csv --answers A")
    read().assign(correct="yes").to_csv("out/to_label.csv", index=False)
    shutil.copy("out/to_label.csv", "done.csv")
    qa("questions_AB.csv --answers A --labels done.csv")
    assert set(read()["marker"]) == {"done"} and len(read()) == 40


def test_shares_overlap_by_a_fifth_and_keep_a_questions_answers_together(qa):
    qa("three.csv.gz --answers A --answers B --share 3")
    shares = [read(f"out/shares/{number}/to_label-{number}.csv") for number in (1, 2, 3)]
    copies = pd.concat(shares).groupby(["id", "answer"]).size()
    assert set(copies.index) == set(zip(read()["id"], read()["answer"], strict=True))
    assert set(copies) == {1, 3} and (copies == 3).sum() in (20, 21)
    for share in shares:
        assert 42 <= len(share) <= 52
        assert (
            share["id"]
            .value_counts()
            .equals(read()["id"].value_counts()[share["id"].value_counts().index])
        )


def test_the_rubric_is_shown_in_the_terminal_and_on_the_page(qa, press, tmp_path):
    (tmp_path / "rules.md").write_text("Say yes only to a polite answer.")
    qa("questions_AB.csv --answers A --rubric rules.md")
    (tmp_path / "rules.md").unlink()
    assert "only to a polite answer" in press("out", "y")
    assert "only to a polite answer" in (tmp_path / "out/mark.html").read_text("utf-8")
    rubric = qa("questions_AB.csv --answers A").summary["rubric"]
    assert "invented" in rubric and "A refusal" in rubric


def save_as(path, verdicts):
    """Save the folder's rows, with these verdicts at the top and no names."""
    Path(path).parent.mkdir(exist_ok=True)
    rows = read().drop_duplicates("check").assign(marker="")
    rows.assign(correct=verdicts + [""] * (len(rows) - len(verdicts))).to_csv(path, index=False)


@pytest.mark.parametrize(
    ("name", "runs"),
    [("to_label", ["ana", "ben"]), ("to_label", ["ana", "ana ben"]), ("marks", ["ana", "ana ben"])],
)
def test_files_of_one_name_stay_two_peoples_from_run_to_run(qa, name, runs):
    qa("questions_AB.csv --answers A")
    save_as(f"ana/{name}.csv", ["yes"] * 25)
    save_as(f"ben/{name}.csv", ["no"] * 25)
    for people in runs:
        labels = " ".join(f"--labels {person}/{name}.csv" for person in people.split())
        qa(f"questions_AB.csv --answers A {labels}")
    counts = qa("questions_AB.csv --answers A --labels out").summary["markers"]["counts"]
    assert counts == {f"ana/{name}": 25, f"ben/{name}": 25}


def test_marks_that_a_given_sheet_reverses_are_counted_and_copied(qa):
    qa("questions_AB.csv --answers A")
    save_as("marks.csv", ["yes"] * 25)
    assert "reverse" not in str(qa("questions_AB.csv --answers A --labels marks.csv"))
    before = marks_in()
    save_as("marks.csv", ["no"] * 5 + ["yes"] * 20)
    said = str(qa("questions_AB.csv --answers A --labels marks.csv"))
    assert "the given sheets reverse: 5, under the name marks" in said
    assert marks_in("out/to_label.edited-1.csv") == before != marks_in()


def test_a_second_version_under_another_name_is_pointed_out(qa):
    qa("questions_AB.csv --answers A")
    save_as("v1.csv", ["yes"] * 25)
    save_as("v2.csv", ["no"] * 5 + ["yes"] * 25)
    qa("questions_AB.csv --answers A --labels v1.csv")
    said = str(qa("questions_AB.csv --answers A --labels v2.csv"))
    assert "v2 has marked every row that v1 did" in said


@pytest.mark.parametrize("slip", ["2", "11"])
def test_a_slip_among_ones_and_zeros_reverses_no_mark(qa, press, slip):
    qa("questions_AB.csv --answers A")
    save_as("out/to_label.csv", ["1"] * 19 + [slip])
    assert f"line 21: {slip} is the only mark above 1" in press("out", "q", status=2)
    assert "line 21" in str(qa("questions_AB.csv --answers A"))
    assert list(read("out/kept_marks.csv")["correct"]) == ["yes"] * 19


def test_grades_in_the_folders_sheet_are_never_cut_in_silence(qa, press):
    qa("questions_AB.csv --answers A")
    save_as("out/to_label.csv", [*"0123"] * 5)
    assert "holds grades" in press("out", "q", status=2)
    assert "now has a yes for each of 2 or more" in str(qa("questions_AB.csv --answers A"))
    save_as("out/to_label.csv", [*"0123"] * 5)
    said = str(qa("questions_AB.csv --answers A --labels out/to_label.csv --min-grade 1"))
    assert "One of 1 or more" in said and "2 or more" not in said
    assert read()["correct"].eq("yes").sum() == 15


def test_a_deleted_sheet_is_not_taken_for_a_finished_one(qa, press):
    qa("questions_AB.csv --answers A --labels marks_A.csv")
    Path("out/to_label.csv").unlink()
    assert "Run goldless qa again" in press("out", "q", status=2)
    with pytest.raises(goldless.InputError, match=r"Its marks are in out.kept_marks\.csv"):
        goldless.assess_answers("questions_AB.csv", labels="out/to_label.csv")
    assert qa("questions_AB.csv --answers A --labels out/kept_marks.csv").summary["labels"] == 20
    assert len(read()) == 40
