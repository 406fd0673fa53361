"""Release 0.2's functions on sheets, under the names that it gave them."""

import pandas as pd
import pytest

from goldless import InputError
from goldless.tools import marking
from goldless.tools.answers import label_sheet

ANSWERS = pd.DataFrame(
    {
        "id": ["1-2", "1-3"],
        "question": "Кто чинит часы?",
        "context": ["Нора чинит часы.", "Иван чинит часы, а Нора нет."],
        "answer": "Нора",
        "start": 0,
        "note": "",
    }
)


def test_a_mark_is_found_by_its_question_if_its_id_became_a_date():
    answers = pd.DataFrame(
        {
            "id": ["1-2", "1-3"],
            "question": ["A?", "B?"],
            "answer": ["São Paulo", "1887"],
            "note": "",
        }
    )
    marks = pd.DataFrame(
        {"place": "p", "id": ["02-Jan"], "question": "A?", "answer": "S?o Paulo", "correct": True}
    )
    assert label_sheet.matched(marks, answers).to_dict() == {0: True}
    for other in ("330 metres", "1888"):
        with pytest.raises(InputError, match="is now '1887'"):
            label_sheet.matched(marks.assign(id="1-3", question="B?", answer=other), answers)


def marked(tmp_path, rows):
    answers = pd.DataFrame(
        {"id": ["007", "-a", "b"], "question": "Q?", "answer": ["1,000", "x", "y"], "note": ""}
    )
    (tmp_path / "marks.csv").write_text(f"id;answer;correct\n{rows}")
    return label_sheet.matched(label_sheet.read_marks(tmp_path / "marks.csv"), answers).to_dict()


def test_marks_survive_a_spreadsheet(tmp_path):
    assert marked(tmp_path, "'-a;x; No\n7;1000;TRUE\nb;y;\n") == {1: False, 0: True}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("b;y;maybe", "line 2: 'maybe' is no mark"),
        ("b;y;", "has no marks"),
        ("c;y;1", "line 2: no one question has the id 'c'"),
        ("b;other;1", "line 2: the answer of 'b' is now 'y'"),
        ("b;y;1\nb;y;0", "line 3: the id 'b' occurs twice"),
    ],
)
def test_marks_that_do_not_fit_are_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        marked(tmp_path, rows)


def test_marks_made_for_other_prices_or_another_russian_question_are_refused(faults):
    prices = pd.read_csv(faults / "prices_new.csv", dtype=str).assign(answer=["$12.50", "45%"])
    with pytest.raises(InputError, match=r"line 2: the answer of '1' is now '\$12.50'"):
        label_sheet.matched(label_sheet.read_marks(faults / "prices_marked.csv"), prices)
    marks, now = label_sheet.read_marks(faults / "cyrillic_marked.csv"), ANSWERS[:1].assign(id="1")
    assert label_sheet.matched(marks, now).to_dict() == {0: True}
    with pytest.raises(InputError, match="the question of '1' is now"):
        label_sheet.matched(marks, now.assign(question="Кто печёт хлеб?"))


def test_the_check_finds_its_row_when_a_spreadsheet_has_ruined_the_rest(tmp_path):
    sheet = label_sheet.to_label(ANSWERS, 2, pd.Series({0: True, 1: False}))
    sheet.assign(id="Jan").to_csv(tmp_path / "a.csv", encoding="cp1252", errors="replace")
    marks = label_sheet.read_marks(tmp_path / "a.csv")
    assert label_sheet.matched(marks, ANSWERS).to_dict() == {0: True, 1: False}


@pytest.mark.parametrize("lacking", ["check", "context"])
def test_a_mark_is_refused_when_only_its_context_has_changed(lacking):
    sheet = label_sheet.to_label(ANSWERS[:1], 1, pd.Series({0: True})).drop(columns=lacking)
    with pytest.raises(InputError, match="context"):
        label_sheet.matched(label_sheet.read_marks(sheet), ANSWERS[1:].assign(id="1-2"))


@pytest.mark.parametrize("lacking", [[], ["check"]])
def test_windows_nearest_letters_do_not_lose_the_marks(lacking):
    now = ANSWERS[:1].assign(question="Who?", context="Ana has long run the old mill in Łódź.")
    sheet = label_sheet.to_label(now.assign(answer="Ana"), 1, pd.Series({0: True}))
    sheet = sheet.replace("Łódź", "Lódz", regex=True).drop(columns=lacking)
    assert label_sheet.matched(label_sheet.read_marks(sheet), now.assign(answer="Ana"))[0]


def test_a_plain_draw_ends_at_the_first_question_without_marks():
    table = pd.DataFrame({"id": list("abcdef"), "note": ""})
    order = label_sheet.random_order(table)
    known = pd.Series(True, order[[0, 1, 3]])
    assert list(label_sheet.plain_draw(table, known).index) == list(order[:2])


def test_text_cannot_drive_the_terminal():
    shown = marking.highlighted("ab\x1b[2J\rcd\u202eef", 7, 9, 6)
    assert shown == "…b [2J \x1b[7m[[cd]]\x1b[0m ef"
