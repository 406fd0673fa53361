import json
import random

import pandas as pd
import pytest

from goldless import InputError
from goldless.paths import SAMPLE
from goldless.qa.data import datasets, splits
from goldless.qa.data.examples import Gold
from goldless.qa.data.formats import read_subjqa


def row(answer="Porto", start=14, id_="q"):
    return {"id": id_, "question": "Where?", "answers": [{"text": answer, "answer_start": start}]}


@pytest.fixture
def squad(tmp_path):
    def write(*rows, context=" Rui lives in Porto.", encoding="utf-8"):
        data = {"data": [{"paragraphs": [{"context": context, "qas": rows}]}]}
        (tmp_path / "mine.json").write_text(json.dumps(data, ensure_ascii=False), encoding)
        return str(tmp_path / "mine.json")

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_context_keeps_its_leading_space(squad, encoding):
    (example,) = datasets.load(squad(row(id_="007"), encoding=encoding))
    assert (example.id, example.gold) == ("007", Gold(("Porto",), 14, 19))
    assert example.question.context == " Rui lives in Porto."


@pytest.mark.parametrize("start", [14.0, "14"])
def test_an_offset_may_be_written_as_a_data_frame_writes_it(squad, start):
    assert datasets.load(squad(row(start=start)))[0].gold.start == 14


def test_an_answer_at_the_first_character_is_answerable_and_an_empty_list_is_not(squad):
    path = squad(row("Rui", 0), row(id_="none") | {"answers": []}, context="Rui lives here.")
    assert [example.gold.start for example in datasets.load(path)] == [0]


def test_a_wrong_offset_moves_to_the_nearest_occurrence_with_a_warning(squad):
    with pytest.warns(UserWarning, match="1 answers, first that of q"):
        (example,) = datasets.load(squad(row(start=9), context="Porto, yes Porto"))
    assert example.gold.start == 11


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([row(), row()], "'q' occurs twice"),
        ([{"id": "q", "question": "Why?"}], "has no gold answers"),
        ([], "no answerable question"),
    ],
)
def test_bad_rows_are_named(squad, rows, message):
    with pytest.raises(InputError, match=message):
        datasets.load(squad(*rows))


def test_broken_json_is_placed(tmp_path):
    (tmp_path / "bad.json").write_text('{"data":\n [,]}')
    with pytest.raises(InputError, match=r"bad\.json, line 2, column 3"):
        datasets.load(str(tmp_path / "bad.json"))


def test_subjqa_gathers_annotators_trusts_indices_and_drops_the_marker(tmp_path):
    spans = [("a", "(13, 27)"), ("a", "(0, 6)"), ("a", "(8, 27)"), ("b", "(13, 27)")]
    rows = pd.DataFrame(spans, columns=["q_review_id", "human_ans_indices"])
    rows = rows.assign(review_id="r", question="NA", review="Snug, I. Yes ANSWERNOTFOUND")
    rows.to_csv(tmp_path / "dev.csv")
    (example,) = read_subjqa(tmp_path / "dev.csv", "books")
    assert (example.question.text, example.question.context) == ("NA", "Snug, I. Yes")
    assert example.gold == Gold(("Snug, ", " Yes"), 0, 6)


def test_halves_share_no_article_and_draws_ignore_file_order():
    examples = datasets.load("sample:encyclopedia-test")
    dev, test = splits.halves(examples)
    assert len(dev) == len(test) == 70
    assert {example.group for example in dev}.isdisjoint(example.group for example in test)
    assert splits.draw(examples, 9) == splits.draw(random.Random(0).sample(examples, 140), 9)


def test_training_on_the_test_file_is_refused():
    data = splits.DataSet("x", "sample:reviews-test", "sample:reviews-dev", "sample:reviews-test")
    with pytest.raises(InputError, match="also in dev or test"):
        _ = data.train


def test_a_file_that_changed_after_notebook_01_is_noticed(squad):
    table = splits.to_table({"source": splits.DataSet("x", "", "sample:reviews-dev", squad(row()))})
    squad(row("Rui", 1))
    with pytest.raises(InputError, match="have changed"):
        splits.from_table(table)


def test_the_sample_has_300_questions_in_seven_domains():
    examples = [
        example
        for path in SAMPLE.glob("*.json")
        for example in datasets.load(f"sample:{path.stem}")
    ]
    assert len({example.id for example in examples}) >= 300
    assert {example.domain for example in examples} == {"encyclopedia", *datasets.DOMAINS}


@pytest.mark.usefixtures("public_data")
def test_public_counts():
    subjqa = splits.DataSet("SubjQA", "subjqa:train", "subjqa:dev", "subjqa:test")
    assert [len(subjqa.train), len(subjqa.dev), len(subjqa.test)] == [2465, 665, 1495]
    assert len(datasets.load("squad:dev")) == 5928


def test_a_real_untidy_file_loads_whole(public_data):
    with pytest.warns(UserWarning, match="not at their answer_start"):
        parts = [
            datasets.load(str(public_data / f"faquad/{split}.json")) for split in ("train", "dev")
        ]
    assert sum(map(len, parts)) == 900


CONTEXT = "London is on the Thames. Oxford is on it too."


def table(tmp_path, rows, name="mine.csv"):
    frame, path = pd.DataFrame(rows), tmp_path / name
    if name.endswith(".jsonl"):
        frame.to_json(path, orient="records", lines=True)
    else:
        {"csv": frame.to_csv, "xlsx": frame.to_excel}[path.suffix[1:]](path, index=False)
    return str(path)


@pytest.mark.filterwarnings("ignore:mine")
@pytest.mark.parametrize("name", ["mine.csv", "mine.jsonl", "mine.xlsx"])
@pytest.mark.parametrize(
    ("gold", "start"),
    [
        ({"answer": "on"}, 10),  # as a whole word, and not within London
        ({"answer": "the  THAMES"}, 13),
        ({"answers": json.dumps(["a river", "Thames"])}, 17),
        ({"text": "on", "answer_start": 35}, 35),
        ({"answers": json.dumps({"text": ["on"], "answer_start": [35]})}, 35),
        ({"answers": json.dumps([{"start": 35, "end": 37}])}, 35),
    ],
)
def test_a_table_gives_the_span_that_it_means(tmp_path, name, gold, start):
    rows = [{"Question": "Where?", "context": CONTEXT, "domain": "places", **gold}]
    (example,) = datasets.load(table(tmp_path, rows, name))
    assert (example.id, example.domain, example.gold.start) == (f"{name}:1", "places", start)


def test_squads_layout_needs_no_offsets(squad):
    with pytest.warns(UserWarning, match="answers from 'answers'"):
        assert datasets.load(squad(row(start=None)))[0].gold == Gold(("Porto",), 14, 19)


def test_rows_that_cannot_be_used_are_counted_and_named(tmp_path):
    asked = [
        ("a", "Where?", "Oxford"),
        ("b", "Where?", "Paris"),
        ("c", "Where?", ""),
        ("d", "", "on"),
    ]
    rows = pd.DataFrame([*asked, ("e", "Why?", "[]")], columns=["id", "question", "answer"])
    path = table(tmp_path, rows.assign(context=CONTEXT))
    warning = "in the context: 1 of 5 rows, first 'b'.*blank: 1 of 5.*question is empty: 1 of 5"
    with pytest.warns(UserWarning, match=f"no gold answer stands {warning}"):
        assert [example.id for example in datasets.load(path)] == ["a"]
        assert [example.id for example in datasets.unanswerable(path)] == ["e"]


@pytest.mark.filterwarnings("ignore:mine")
@pytest.mark.parametrize("titles", [1, 20])
def test_one_file_is_split_in_three_with_no_context_shared(tmp_path, titles):
    rows = [
        {"question": f"{n}?", "context": f"Room {n % 40}", "answer": "Room", "title": n % titles}
        for n in range(120)
    ]
    path = table(tmp_path, rows)
    parts = splits.DataSet("mine", path, "", path).by_split.values()
    assert [len(part) for part in parts] == [60, 30, 30]
    contexts = [splits.contexts(part) for part in parts]
    assert len(set.union(*contexts)) == sum(map(len, contexts)) == 40
    if titles > 1:
        assert sum(len({example.group for example in part}) for part in parts) == titles
