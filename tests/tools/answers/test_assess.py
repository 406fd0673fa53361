import json
import shutil
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import goldless
from goldless import InputError
from goldless.cli import main
from goldless.qa.data import datasets
from goldless.qa.data.question_files import AskedQuestion
from goldless.qa.reading.question_numbers import answer_all
from goldless.qa.reading.reader import Reader
from goldless.qa.trust.calibrator import SHIPPED, Calibrator
from goldless.qa.trust.logistic import LogisticModel
from goldless.search.data import corpora
from goldless.tools.answers import judge
from goldless.tools.answers.calibrate import calibrate

EXAMPLES = datasets.load("sample:encyclopedia-test")
TABLE = pd.DataFrame((e.id, e.question.text, e.question.context, e.gold.texts[0]) for e in EXAMPLES)
TABLE.columns = ["id", "question", "context", "answer"]
FILES = ["answers.jsonl", "answers.csv", "to_label.csv", "summary.json"]


@pytest.fixture
def alone(tiny):
    return {"model": tiny(), "checker": "none"}


def test_the_shipped_calibrator_judges_at_once_and_gold_answers_change_nothing(tmp_path):
    table = TABLE.head(10).copy()
    table.loc[10] = [
        "=odd id",
        "<script>$x$ *Who* signed it?</script>",
        "<b>Ana</b> paid $5 and $6.",
        "Ana",
    ]
    table.loc[11] = ["empty", "Why?", "", ""]
    table.loc[12] = [
        "long",
        "Where does Rui live?",
        "The sky was grey. " * 150 + "Rui lives in Porto.",
        "Porto",
    ]
    table.to_csv(tmp_path / "my questions.csv", index=False)
    out = tmp_path / "my results"
    assert main(["qa", str(tmp_path / "my questions.csv"), "--out", str(out)]) == 0

    result, blind = (
        goldless.AnswerAssessment.load(out),
        goldless.assess_answers(table.drop(columns="answer")),
    )
    pd.testing.assert_frame_equal(result.table, blind.table, check_dtype=False)
    measured = result.summary.pop("measured")
    assert result.summary == blind.summary and measured["questions"] == 12
    low, high = result.summary["interval"]
    assert result.summary["calibrated"] and low < measured["accuracy"] <= high
    rows = [json.loads(line) for line in (out / "answers.jsonl").read_text().splitlines()]
    assert [row["id"] for row in rows] == list(table["id"]) and rows[12]["answer"] == "Porto"
    assert (rows[11]["note"], rows[11]["p_correct"], rows[11]["accept"]) == (
        "the context is empty",
        None,
        False,
    )
    for row, context in zip(rows, table["context"], strict=True):
        assert context[row["start"] : row["end"]] == row["answer"]
    accepted = datasets.load(str(out / "accepted.json"))
    assert {e.id: e.gold.texts[0] for e in accepted} == {
        r["id"]: r["answer"] for r in rows if r["p_correct"] and r["p_correct"] >= 0.9
    }
    page = (out / "report.html").read_text("utf-8")
    assert "<mark>" in page and "&lt;script&gt;" in page and "<script" not in page
    assert "'=odd id" in (out / "answers.csv").read_text("utf-8-sig")


def test_fast_is_named_and_says_how_many_contexts_it_skimmed(tiny, tmp_path, capsys):
    contexts = ["Rui lives in Porto.", "The sky was grey. " * 600]
    pd.DataFrame({"question": "Where?", "context": contexts}).to_csv(tmp_path / "q.csv")
    options = [
        "--out",
        str(tmp_path / "out"),
        "--model",
        str(tiny()),
        "--checker=none",
        "--no-report",
        "--fast",
    ]
    assert main(["qa", str(tmp_path / "q.csv"), *options]) == 0
    summary, said = json.loads((tmp_path / "out/summary.json").read_text()), capsys.readouterr().out
    assert summary["fast"] and summary["route"].startswith("onnxruntime, int")
    assert "ran in 8 bits" in said and "1 of the contexts" in said


def test_a_calibrator_that_uses_cosines_still_gets_them(tiny):
    asked = [AskedQuestion(e.id, e.question, "") for e in EXAMPLES[:6]]
    model = LogisticModel(["predicted_cos_1"], 0, np.zeros(1), np.ones(1), np.ones(1), 0)
    cosines = answer_all(Reader(tiny()), [a.question for a in asked])["predicted_cos_1"]
    found = judge.answer(Reader(tiny()), model, asked).table["p_correct"]
    assert list(found) == pytest.approx(list(expit(cosines.fillna(0))), abs=1e-5)


def test_a_copy_of_the_reader_is_known_by_its_weights(real_reader, tmp_path):
    real_reader.load_model().save_pretrained(tmp_path / "copy")
    real_reader.tokenizer.save_pretrained(tmp_path / "copy")
    assert Calibrator.load(SHIPPED).fits(Reader(tmp_path / "copy"))


def test_a_row_is_judged_alike_in_a_file_of_any_size():
    many = pd.concat([TABLE.head(4)] * 25).drop(columns="id")
    tables = [goldless.assess_answers(many.head(size)).table.head(1) for size in (1, 99, 100)]
    assert all(table.equals(tables[0]) for table in tables)


def test_only_the_checker_sees_questions_without_an_answer():
    none = datasets.unanswerable("sample:encyclopedia-test")[:8]
    table = [
        {"question": e.question.text, "context": e.question.context} for e in EXAMPLES[:8] + none
    ]
    both, one = (goldless.assess_answers(table, checker=name) for name in (None, "none"))
    assert both.table["answer"].equals(one.table["answer"]) and both.table["answer"].ne("").all()
    answerable = both.table["p_answerable"]
    assert answerable[:8].mean() > answerable[8:].mean() + 0.25
    assert "seem to have no answer" in str(both) and "cannot see questions" in str(one)
    assert one.table["p_answerable"].isna().all() and one.summary["checker"] is None
    assert both.summary["estimated_accuracy"] < 0.6

    abstaining = goldless.assess_answers(
        table, model=both.summary["checker"]["name"], checker="none"
    ).table
    assert abstaining["answer"][:8].ne("").sum() >= 4 and abstaining["answer"][8:].eq("").sum() >= 6
    assert (abstaining.loc[abstaining["answer"] == "", "p_correct"] > 0.5).all()


def test_without_the_default_checker_a_run_goes_on_and_says_so(tiny, monkeypatch, capsys):
    shipped = Calibrator.load(SHIPPED)
    shipped.checker["name"] = "./no/such/model"
    monkeypatch.setattr(Calibrator, "load", lambda path: shipped)
    assert "cannot see questions" in str(goldless.assess_answers(TABLE.head(1), model=tiny()))
    assert "Going on without a checker" in capsys.readouterr().err


def test_marks_set_a_threshold_that_serves_the_next_batch(alone):
    first = goldless.assess_answers(TABLE, **alone).table
    right = first["p_correct"] > first["p_correct"].quantile(0.4)
    summary = goldless.assess_answers(TABLE, labels=first.assign(correct=right), **alone).summary
    cut, curve = summary["threshold"], pd.DataFrame(summary["thresholds"])
    assert f"--threshold {cut:g}." in summary["acceptance"] and summary["best_precision"] == 0.95
    assert list(curve["precision"]) == pytest.approx(
        list((right.mean() / curve["coverage"]).clip(0, 1)), abs=0.01
    )
    again = goldless.assess_answers(TABLE[::2], threshold=cut, **alone).table
    assert list(again["accept"]) == list(first["p_correct"][::2] >= cut)
    assert right[first["p_correct"] >= cut].mean() >= 0.9 and again["accept"].any()


def test_the_bundled_rulings_draw_a_warning_and_the_encyclopedia_does_not():
    rulings = corpora.load("sample:rulings")
    table = [{"question": "O que decidiu o tribunal?", "context": d.text[:400]} for d in rulings]
    assert "unlike anything" in " ".join(goldless.assess_answers(table).summary["notes"])
    assert goldless.assess_answers(TABLE[::9]).summary["notes"] == []


def test_real_portuguese_questions_draw_a_warning(public_data):
    portuguese = datasets.load(str(public_data / "faquad/dev.json"))[::4]
    table = pd.DataFrame(
        {"question": e.question.text, "context": e.question.context[:500]} for e in portuguese
    )
    assert "unlike anything" in " ".join(goldless.assess_answers(table).summary["notes"])


def test_labels_tighten_the_estimate_without_the_model_and_stay_in_their_file(
    alone, tmp_path, monkeypatch
):
    options = alone | {"report": False}
    first = goldless.assess_answers(TABLE, tmp_path, **options)
    assert not first.summary["calibrated"] and "uncalibrated" in first.summary["method"]
    assert first.table["p_correct"].equals(first.table["max_prob"])
    sheet = pd.read_csv(tmp_path / "to_label.csv")
    assert len(sheet) == 100
    assert list(sheet)[:6] == ["id", "question", "context", "answer", "correct", "check"]
    monkeypatch.setattr(Reader, "load_model", None)
    for right, accepted in [(100, 140), (40, 40)]:
        sheet.assign(correct=["yes"] * right + ["no"] * (100 - right)).to_csv(
            tmp_path / "to_label.csv", sep=";", index=False
        )
        marks = (tmp_path / "to_label.csv").read_bytes()
        summary = goldless.assess_answers(
            TABLE, tmp_path, labels=tmp_path / "to_label.csv", **options
        ).summary
        low, high = summary["interval"]
        assert low <= right / 100 <= high < low + 0.12 and summary["notes"] == []
        assert summary["accepted"] == pytest.approx(accepted, abs=4)
        assert (tmp_path / "to_label.csv").read_bytes() == marks
    assert summary["acceptance"].startswith("Only answers marked right")

    goldless.assess_answers(
        TABLE, tmp_path, labels=tmp_path / "to_label.csv", to_label=120, **options
    )
    longer = pd.read_csv(tmp_path / "to_label.csv")
    assert list(longer["correct"].fillna("")) == ["yes"] * 40 + ["no"] * 60 + [""] * 20
    every_other = longer[:100:2]
    summary = goldless.assess_answers(TABLE, labels=every_other, **options).summary
    assert summary["waiting"] and summary["interval"] == [0, 1]
    own_table = every_other[["id", "answer", "correct"]]
    (note,) = goldless.assess_answers(TABLE, labels=own_table, **options).summary["notes"]
    assert "pass over 49 rows" in note


def test_a_fitted_calibrator_serves_its_reader_alone(tiny, alone, tmp_path, capsys):
    answers = goldless.assess_answers(TABLE, **alone).table["answer"]
    short = answers.str.len() < answers.str.len().median()
    TABLE.assign(answer=answers.where(short, "xyzzy")).to_csv(tmp_path / "gold.csv", index=False)
    path = tmp_path / "mine.json"
    assert (
        main(
            [
                "calibrate",
                str(tmp_path / "gold.csv"),
                "--out",
                str(path),
                "--model",
                str(tiny()),
                "--checker=none",
            ]
        )
        == 0
    )
    moved = shutil.copytree(tiny(), tmp_path / "moved")
    (moved / "README.md").write_text("Only the weights count.")
    result = goldless.assess_answers(TABLE, model=moved, calibrator=path, checker="none")
    assert result.table["p_correct"][short].mean() > result.table["p_correct"][~short].mean() + 0.1
    assert result.summary["estimated_accuracy"] == pytest.approx(short.mean(), abs=0.02)
    with pytest.raises(InputError, match="has other weights"):
        goldless.assess_answers(TABLE, model=tiny("bert"), calibrator=path)
    path.write_text(path.read_text().replace('calibrator":3', 'calibrator":4'))
    with pytest.raises(InputError, match=r"format 4\. Upgrade"):
        Calibrator.load(path)
    assert main(["calibrate", str(tmp_path / "gold.csv"), "--out", str(tmp_path / "gold.csv")]) == 2
    assert "is not a calibrator" in capsys.readouterr().err


def test_calibrate_learns_from_unanswerable_rows_of_any_number_of_files(tiny, tmp_path, capsys):
    models = {"model": tiny(), "checker": tiny("bert")}
    answers = goldless.assess_answers(TABLE, **models).table["answer"]
    table = TABLE.assign(answer=answers, is_impossible=TABLE.index % 5 < 2)
    files = [tmp_path / f"{name}.csv" for name in "abc"]
    for at, file in enumerate(files):
        table[at::3].to_csv(file, index=False)
    said = calibrate(list(map(str, files)), tmp_path / "c.json", columns={}, **models)
    assert (
        "56 of them have no answer" in said and "answers from 'answer'" in capsys.readouterr().err
    )
    options = {"model": tiny(), "calibrator": tmp_path / "c.json"}
    for checker in (None, "none"):
        result = goldless.assess_answers(TABLE, checker=checker or tiny("bert"), **options)
        assert result.summary["estimated_accuracy"] == pytest.approx(0.6, abs=0.03)
    with pytest.raises(InputError, match="made for the checker"):
        goldless.assess_answers(TABLE, checker=tiny("roberta"), **options)


def test_chunks_do_not_change_the_answers(alone, monkeypatch, tmp_path):
    asked, reader = (
        [AskedQuestion(e.id, e.question, "") for e in EXAMPLES[:20]],
        Reader(alone["model"]),
    )
    whole = judge.answer(reader, None, asked)
    monkeypatch.setattr(judge, "CHUNK", 7)
    monkeypatch.setenv("GOLDLESS_CACHE", str(tmp_path / "cold"))
    parts = judge.answer(reader, None, asked)
    pd.testing.assert_frame_equal(parts.table, whole.table)
    assert parts.mean_state == pytest.approx(whole.mean_state, abs=1e-5)
    assert list(parts.max_prob) == pytest.approx(list(whole.table["max_prob"]), abs=1e-5)


def test_a_run_says_what_it_took_what_it_ignored_and_how_blank_gold_counts(alone):
    table = TABLE.head(4).rename(columns={"context": "Passage"}).assign(model_answer="x")
    answers = goldless.assess_answers(table, **alone).table["answer"]
    table["answer"] = [answers[0], "xyzzy", "", None]
    said = str(goldless.assess_answers(table, **alone))
    assert "2 gold answers: 50.0% are right" in said
    assert "2 rows have a blank gold cell" in said and "no answer, 25.0% are right" in said
    assert "context from 'Passage', answers from 'answer'." in said
    assert "Not taken as gold answers: 'model_answer'." in said


def test_results_join_a_shuffled_frame_and_labels_may_be_one(alone, capsys):
    shuffled = TABLE.head(8).sample(frac=1, random_state=0)
    marks = pd.DataFrame({"id": shuffled["id"], "correct": [True, False] * 4})
    result = goldless.assess_answers(shuffled, **alone, labels=marks)
    assert shuffled.assign(back=result.aligned["id"]).eval("back == id").all()
    assert result.table["id"][0] == shuffled["id"].iloc[0] and ".aligned" in capsys.readouterr().err
    assert result.summary["labels"] == 8 and "no answer or check" in result.summary["notes"][0]


@pytest.mark.parametrize(
    "name",
    [
        "questions",
        "labels",
        "model",
        "calibrator",
        "columns",
        "out",
        "checker",
        "answers",
        "corpus",
        "by",
    ],
)
def test_another_type_is_refused_without_showing_the_data(name):
    with pytest.raises(InputError, match="must be") as error:
        goldless.assess_answers(**{"questions": TABLE.head(1)} | {name: {"secret"}})
    assert "secret" not in str(error.value)


def test_a_run_killed_beside_another_resumes_to_the_same_files(tiny, tmp_path, cache):
    many = pd.concat(
        [
            TABLE.assign(id=TABLE["id"] + str(n), question=TABLE["question"] + "?" * n)
            for n in range(4)
        ]
    )
    many.to_csv(tmp_path / "q.csv", index=False)
    arguments = [
        "qa",
        str(tmp_path / "q.csv"),
        "--model",
        str(tiny()),
        "--checker=none",
        "--no-report",
        "--out",
    ]
    killed, other = (
        subprocess.Popen([sys.executable, "-m", "goldless", *arguments, tmp_path / name])
        for name in "ab"
    )
    while killed.poll() is None and not list(cache.glob("v1/answering/*/*.parquet")):
        time.sleep(0.02)
    killed.kill()
    assert killed.wait() != 0 and main([*arguments, str(tmp_path / "a")]) == 0 and other.wait() == 0
    assert all(
        (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
        for name in FILES
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gone.csv", "Cannot read gone.csv"),
        ("sample:reviews-test --precision 90", "above 0 and below 1"),
        ("sample:reviews-test --column contxt=a", "Did you mean 'context'"),
        ("sample:reviews-test --column context", "needs an ="),
        ("sample:reviews-test --threshold 80", "from 0 to 1"),
        ("sample:reviews-test --by topic", "no column 'topic'"),
        ("sample:reviews-test --checker ./no/such/model", "Check its name and the network"),
        ("sample:reviews-test --criterion fuzzy", "invalid choice"),
        ("sample:reviews-test --model ./no/such/model", "Check its name and the network"),
    ],
)
def test_a_mistake_is_one_line(tmp_path, capsys, arguments, message):
    assert main(["qa", *arguments.split(), "--out", str(tmp_path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
