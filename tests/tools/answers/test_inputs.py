import json

import pandas as pd
import pytest

from goldless import InputError
from goldless.qa.data.examples import Question
from goldless.tools.answers import label_sheet
from goldless.tools.answers.inputs import Asked, read_questions

CONTEXT = " Rui lives in Porto."
QA = {"id": "007", "question": "Where?"}
LAYOUTS = {
    "numpy.csv": f"id,question,context,answers\n007,Where?,{CONTEXT},"
    "\"{'text': array(['Porto'], dtype=object)}\"\n",
    "squad.json": json.dumps(
        {
            "version": "1",
            "data": [
                {
                    "title": "t",
                    "paragraphs": [
                        {
                            "context": CONTEXT,
                            "qas": [QA | {"answers": [{"text": "Porto", "answer_start": 14}]}],
                        }
                    ],
                }
            ],
        },
        indent=1,
    ),
    "hub.jsonl": json.dumps(
        QA
        | {"title": "t", "context": CONTEXT, "answers": {"text": ["Porto"], "answer_start": [14]}}
    ),
    "mrqa.jsonl": '{"header": {"dataset": "x"}}\n'
    + json.dumps(
        {
            "id": "",
            "context": CONTEXT,
            "qas": [{"qid": "007", "question": "Where?", "answers": ["Porto"]}],
        }
    ),
    "table.csv": f"ID,Question,Passage,Answer\n007,Where?,{CONTEXT},Porto\n",
    "hub.csv": f"id,question,context,answers\n007,Where?,{CONTEXT},\"{{'text': ['Porto']}}\"\n",
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_question(tmp_path, name):
    (tmp_path / name).write_text(LAYOUTS[name])
    assert read_questions(tmp_path / name) == (
        [Asked("007", Question("Where?", CONTEXT), "")],
        [("Porto",)],
    )


def test_rows_that_cannot_be_answered_stay_with_their_reason():
    table = pd.DataFrame(
        {"question": [None, "Why?", "Why?", "?"], "context": ["c", " ", "c" * 1_000_001, "c"]}
    )
    asked, golds = read_questions(table)
    assert [row.id for row in asked] == ["1", "2", "3", "4"] and golds == [None] * 4
    assert [row.note for row in asked] == [
        "the question is empty",
        "the context is empty",
        "the context is over the limit of 1,000,000 characters",
        "the question has no words",
    ]


def test_empty_gold_answers_mean_unanswerable_only_beside_real_ones():
    table = pd.DataFrame({"question": "q", "context": "c", "answers": ["[]", "['a b' \"c's\"]"]})
    assert read_questions(table)[1] == [(), ("a b", "c's")]
    assert read_questions(table.head(1))[1] == [None]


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


def test_a_repeated_id_is_named_with_its_line(tmp_path):
    (tmp_path / "a.csv").write_text("id,question,context\nx,q,c\n\nx,q,c\n")
    with pytest.raises(InputError, match=r"a\.csv, line 4: the id 'x' occurs twice"):
        read_questions(tmp_path / "a.csv")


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
