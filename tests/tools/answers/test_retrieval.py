import json

import pandas as pd
import pytest

import goldless
from goldless.cli import main
from goldless.qa.data.examples import Question
from goldless.qa.data.question_files import AskedQuestion
from goldless.search.data.corpora import Document
from goldless.tools.answers.read import QuestionInputs
from goldless.tools.answers.retrieval import Retrieved

DOCUMENTS = {
    "bridge.txt": "The sky was grey that week. " * 90 + "The Linden Bridge opened in 1987.",
    "ferry.txt": "The ferry stopped in 1990, because a bridge had taken its passengers.",
    "mill.txt": "Edith Marsh built the mill. It ground wheat.",
}


def test_questions_without_a_context_are_answered_from_their_documents(tmp_path):
    (tmp_path / "docs").mkdir()
    for name, text in DOCUMENTS.items():
        (tmp_path / "docs" / name).write_text(text)
    asked = ["When did the Linden Bridge open?", "Xyzzy?", "Who built the mill?"]
    pd.DataFrame({"question": asked, "mine": ["It opened in 1987.", "", "wheat"]}).to_csv(
        tmp_path / "q.csv", index=False
    )
    options = ["--corpus", str(tmp_path / "docs"), "--out", str(tmp_path / "out"), "--no-report"]
    assert main(["qa", str(tmp_path / "q.csv"), *options]) == 0
    rows = list(map(json.loads, (tmp_path / "out/answers.jsonl").read_text().splitlines()))
    assert [row["answer"] for row in rows] == ["1987", "", "Edith Marsh"]
    assert [row["document"] for row in rows] == ["bridge.txt", None, "mill.txt"]
    assert rows[1]["note"] == "no passage shares a word with the question"
    for row in rows[::2]:
        assert DOCUMENTS[row["document"]][row["start"] : row["end"]] == row["answer"]
    sheet = pd.read_csv(tmp_path / "out/to_label.csv", dtype=str)
    assert all(row.answer in row.context for row in sheet.itertuples())

    judged = goldless.assess_answers(tmp_path / "q.csv", corpus=tmp_path / "docs", answers="mine")
    assert judged.table["p_correct"][0] > 0.5 > judged.table["p_correct"][2]
    assert judged.table["document"][0] == "bridge.txt"


def test_an_answer_beats_a_refusal_and_a_refusal_is_judged_by_the_likeliest_passage():
    documents = [Document(name, f"bridge {name}") for name in "ab"]
    found = Retrieved.of(
        [AskedQuestion(id_, Question("bridge", ""), "") for id_ in "12"], documents
    )
    table = pd.DataFrame({"row": range(4), "system": "", "abstains": [True, False, True, True]})
    best = found.best(
        table.assign(p_correct=[0.9, 0.2, 0.8, 0.3], p_answerable=[0.1, 0.5, 0.2, 0.7])
    )
    assert best[["row", "p_correct", "p_answerable"]].to_numpy().tolist() == [
        [0, 0.2, 0.5],
        [1, 0.3, 0.7],
    ]
    table = table.assign(p_correct=0.5, p_answerable=0.5, null_odds=[3, -1, 2, 4])
    assert list(found.best(table)["null_odds"]) == [-1, 2]


def test_a_corpuss_columns_can_be_named(faults):
    rows = [{"question": "When does the zoo open?", "said": "It opens at nine."}]
    options = {"answers": "said", "grounding": "words"}
    found = goldless.assess_answers(rows, corpus=faults / "exports/lc.csv", **options)
    assert list(found.table["document"]) == ["1"]
    corpus = [{"url": "a", "inhalt": "The zoo opens at nine."}]
    columns = {"document_text": "inhalt", "document_id": "url"}
    named = goldless.assess_answers(rows, corpus=corpus, columns=columns, **options)
    assert list(named.table["document"]) == ["a"]


def test_beside_a_corpus_the_role_text_is_still_the_gold_answers():
    rows = [{"question": "When?", "context": "At nine.", "answer_start": 3, "span": "nine"}]
    corpus = [{"text": "The zoo opens at nine."}]
    inputs = QuestionInputs(rows, {"text": "span"}, None, corpus, None)
    assert inputs.roles.headings_by_role["text"] == "span" and inputs.documents == 1
    with pytest.raises(goldless.InputError, match="--column document_text=NAME"):
        QuestionInputs(rows, None, None, [{"inhalt": "The zoo."}], None)
