"""Reading a sheet, and finding the item that each of its marks was made for."""

import pandas as pd
import pytest

from goldless import InputError
from goldless.marks import sheets
from goldless.marks.items import AMBIGUOUS, CHANGED, GONE
from goldless.marks.people import Tally
from goldless.marks.sheets import Row, check_of
from goldless.tools.answers.marking import LAYOUT, AnswerItems
from goldless.tools.corpus import marking as results


def items_of(*answers):
    """Each answer is an id, a question, a context and the answer's text."""
    rows = [
        Row(dict(zip(LAYOUT.shown, answer, strict=True), source=""), check_of(*answer[1:]))
        for answer in answers
    ]
    return AnswerItems(enumerate(rows), {})


def marked_sheet(items, verdicts):
    return sheets.as_table([items.row(key) for key in range(len(verdicts))], LAYOUT).assign(
        correct=verdicts
    )


def matched(source, items):
    """The verdicts by item, and why each other mark was set aside."""
    tally = Tally(sheets.read_given(source, LAYOUT, None, None, []), items)
    return tally.verdicts, [row.set_aside for row in tally.set_aside]


PLAIN = items_of(("007", "Q?", "C", "1,000"), ("-a", "Q?", "C", "x"), ("b", "Q?", "C", "y"))


@pytest.mark.parametrize(
    ("rows", "verdicts", "reasons"),
    [
        ("'-a;x; No\n7;1000;TRUE\nb;y;", {1: False, 0: True}, []),
        ("c;y;1\n-a;x;1", {1: True}, [GONE]),
        ("b;other;1\n-a;x;1", {1: True}, [CHANGED]),
        ("b;y;1\nb;y;yes", {2: True}, []),
    ],
)
def test_a_users_table_gives_the_marks_that_fit(tmp_path, rows, verdicts, reasons):
    (tmp_path / "marks.csv").write_text(f"id;answer;correct\n{rows}\n")
    assert matched(tmp_path / "marks.csv", PLAIN) == (verdicts, reasons)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,correct\nb,maybe", "line 2: 'maybe' is no mark"),
        ("id,correct\nb,", "has no marks"),
        ("id,correct\n" + "b,1\n" * 12 + "b,2", "line 14: 2 is the only mark above 1"),
        ("query_id,relevant\nq,yes", "--labels takes a marked to_label.csv"),
        ("id,correct,check\nb,yes,v4-0123456789", "newer format. Upgrade"),
        ("id,grade\nb,7", "line 2: the grades go up to 7. Say which"),
    ],
)
def test_a_table_that_cannot_be_understood_is_refused(tmp_path, text, cause):
    (tmp_path / "marks.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        matched(tmp_path / "marks.csv", PLAIN)


def test_a_mark_is_found_by_its_question_if_its_id_became_a_date():
    items = items_of(("1-2", "A?", "C", "São Paulo"), ("1-3", "B?", "C", "1887"))
    row = {"id": "02-Jan", "question": "A?", "answer": "S?o Paulo", "correct": "yes"}
    assert matched([row], items) == ({0: True}, [])
    assert matched([row | {"id": "1-3", "question": "B?", "answer": "1888"}], items)[0] == {}


def test_a_mark_that_does_not_say_which_answer_it_means_is_set_aside():
    items = items_of(("1", "Q?", "C", "x"), ("1", "Q?", "C", "y"))
    assert matched([{"id": "1", "correct": "yes"}], items) == ({}, [AMBIGUOUS])


def test_the_check_finds_its_row_when_a_spreadsheet_has_ruined_the_rest(tmp_path):
    items = items_of(("1-2", "Кто?", "Нора чинит.", "Нора"), ("1-3", "Кто?", "Иван, Нора.", "Нора"))
    ruined = marked_sheet(items, ["yes", "no"]).assign(id="Jan")
    ruined.to_csv(tmp_path / "a.csv", encoding="cp1252", errors="replace")
    assert matched(tmp_path / "a.csv", items) == ({0: True, 1: False}, [])


@pytest.mark.parametrize("lacking", ["check", "context"])
def test_a_mark_is_set_aside_when_only_its_context_has_changed(lacking):
    sheet = marked_sheet(items_of(("1", "Who?", "Ana ran it.", "Ana")), ["yes"])
    now = items_of(("1", "Who?", "Ana never ran it.", "Ana"))
    assert matched(sheet.drop(columns=lacking), now) == ({}, [CHANGED])


def test_marks_follow_their_texts_when_the_ids_are_swapped():
    sheet = marked_sheet(items_of(("1", "A?", "C", "x"), ("2", "B?", "C", "x")), ["yes", "no"])
    now = items_of(("1", "B?", "C", "x"), ("2", "A?", "C", "x"))
    assert matched(sheet, now) == ({1: True, 0: False}, [])


@pytest.mark.parametrize(
    ("min_grade", "cut", "verdicts"), [(None, 2, [True, False, False]), (1, 1, [True, False, True])]
)
def test_quepids_grades_are_read_with_a_stated_cut(faults, min_grade, cut, verdicts):
    notes, path = [], faults / "exports/quepid_basic.csv"
    (marks,) = sheets.read_given(path, results.LAYOUT, None, min_grade, notes)
    assert [(row.cells["document_id"], row.verdict) for row in marks] == list(
        zip(["d1", "d2", "d3"], verdicts, strict=True)
    )
    assert len(notes) == 1 and f"One of {cut} or more counts as yes" in notes[0]


def test_a_strict_persons_ones_are_grades_if_a_colleagues_table_has_higher_ones():
    tables = [pd.DataFrame({"id": ["a"], "grade": [grade]}) for grade in (1, 3)]
    marks = sheets.read_given(tables, LAYOUT, None, None, [])
    assert [rows[0].verdict for rows in marks] == [False, True]


def test_each_file_is_one_persons_unless_it_names_them(tmp_path):
    texts = {
        "ana.csv": "id,correct\na,1",
        "x/marks.csv": "id,correct\na,1",
        "y/marks.csv": "id,correct\na,1",
        "team.csv": "id,correct,marker\na,1,Ben\na,0,Cy\nb,0,",
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    read = sheets.read_given([tmp_path / name for name in texts], LAYOUT, None, None, [])
    same_name = ["x/marks", "y/marks"]
    assert [row.marker for rows in read for row in rows] == ["ana", *same_name, "Ben", "Cy", "team"]


def test_a_rubric_is_a_file_or_a_text_and_a_misspelt_file_is_not_taken_for_one(tmp_path):
    (tmp_path / "my rules.md").write_text("Yes if polite.", "utf-16")
    assert sheets.read_rubric(str(tmp_path / "my rules.md"), "") == "Yes if polite.\n"
    assert sheets.read_rubric("Yes if brief.", "") == "Yes if brief.\n"
    assert sheets.read_rubric(None, "the default") == "the default"
    with pytest.raises(InputError, match="Cannot read"):
        sheets.read_rubric(str(tmp_path / "my ruels.md"), "")
    (tmp_path / "empty.md").write_text(" \n")
    with pytest.raises(InputError, match="is empty"):
        sheets.read_rubric(tmp_path / "empty.md", "")


def test_a_folder_gives_its_sheets_and_a_page_is_sent_back_to_be_saved(tmp_path):
    with pytest.raises(InputError, match="has no sheets"):
        matched(tmp_path, PLAIN)
    for name, row in [("ana.csv", "b,yes"), ("ben.CSV", "-a,no"), ("~$ana.csv", "b,no")]:
        (tmp_path / name).write_text(f"id,correct\n{row}")
    (tmp_path / "mark.html").write_text("<!doctype html>")
    assert matched(tmp_path, PLAIN) == ({2: True, 1: False}, [])
    with pytest.raises(InputError, match="Press Save file"):
        matched(tmp_path / "mark.html", PLAIN)


def test_a_name_is_one_persons_however_its_accent_is_encoded():
    table = [{"id": "b", "correct": "yes", "marker": name} for name in ("Zo\u00eb", "Zoe\u0308")]
    (marks,) = sheets.read_given(table, LAYOUT, None, None, [])
    assert marks[0].marker == marks[1].marker


def test_ratings_of_only_0_and_1_are_cut_at_1_and_that_is_stated():
    notes = []
    (marks,) = sheets.read_given([{"id": "a", "rating": 1}], LAYOUT, None, None, notes)
    assert marks[0].verdict and "One of 1 or more counts as yes" in notes[0]
