import json

import pandas as pd
import pytest

from goldless import InputError
from goldless.qa.data.examples import Question
from goldless.qa.data.question_files import COLUMNS, AskedQuestion, golds_of, read_entries
from goldless.qa.data.squad_metrics import exact_match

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


def read_questions(source):
    entries = read_entries(source, COLUMNS.choosing(None))
    return [entry.asked for entry in entries], golds_of(entries)


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_question(tmp_path, name):
    (tmp_path / name).write_text(LAYOUTS[name])
    assert read_questions(tmp_path / name) == (
        [AskedQuestion("007", Question("Where?", CONTEXT), "")],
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


def test_a_repeated_id_is_named_with_its_line(tmp_path):
    (tmp_path / "a.csv").write_text("id,question,context\nx,q,c\n\nx,q,c\n")
    with pytest.raises(InputError, match=r"a\.csv, line 4: the id 'x' occurs twice"):
        read_questions(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("name", "golds"),
    [
        ("ls_offsets_only.csv", [("1987",), ("Avon",)]),
        ("hf_flattened.csv", [("Avon", "river Avon"), ("1987",)]),
        ("haystack_export.csv", [("beside the river Avon",), ("1987",)]),
        ("label_studio_full.json", [("1987",)]),
        ("pandas_default.json", [("Avon",), ("1987",)]),
        ("ragas.jsonl", [("Avon",)]),
    ],
)
def test_other_programs_exports_give_their_gold_answers(faults, name, golds):
    asked, golds_read = read_questions(faults / name)
    assert golds_read == golds
    assert all(gold[0] in row.question.context for row, gold in zip(asked, golds, strict=True))


def test_a_list_of_passages_is_one_context_and_other_brackets_are_text(faults):
    ((row,), _) = read_questions(faults / "ragas_contexts.csv")
    assert row.question.context == "The mill stands beside\nthe river Avon.\n\nThe shop sells maps."
    texts = ["[1] Rui lives in Porto.", "[1, 2]", '{"city": "Porto"}']
    asked, _ = read_questions([{"question": "q", "context": text} for text in texts])
    assert [row.question.context for row in asked] == texts


def test_a_formatted_gold_cell_matches_what_it_shows(faults):
    _, golds = read_questions(faults / "formatted_gold.xlsx")
    answers = ["45%", "$12.50", "4 March 2019", "9:30"]
    assert all(exact_match(answer, gold) for answer, gold in zip(answers, golds, strict=True))


def test_is_impossible_is_honoured_and_a_blank_cell_says_nothing(tmp_path):
    rows = "q,c,a,FALSE\nq,c,a guess,TRUE\nq,c,,1\nq,c,,0\nq,c,,\n"
    (tmp_path / "a.csv").write_text(f"question,context,answer,is_impossible\n{rows}")
    assert read_questions(tmp_path / "a.csv")[1] == [("a",), (), (), None, None]


def test_offsets_alone_give_the_gold_answer_or_are_said_to_be_wrong(capsys):
    row = {"question": "q", "context": CONTEXT, "answer_start": 14, "answer_end": 19}
    assert read_questions([row])[1] == [("Porto",)]
    assert read_questions([row | {"answer_end": 99}])[1] == [None]
    assert "item 1: the answer's offsets 14 to 99 are outside" in capsys.readouterr().err
    twice = [row | {"id": "a"}, row | {"id": "a", "answer_start": 11}]
    assert read_questions(twice)[1] == [("Porto", "in Porto")]
