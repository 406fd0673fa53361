"""A log, its sheet, and the marks: by file, and by key."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import goldless
from goldless import InputError
from goldless.cli import main
from goldless.paths import SAMPLE
from goldless.search.data import corpora, trec

BEIR = SAMPLE / "documents"
REAL = trec.read_topics(BEIR / "queries.jsonl", BEIR / "qrels/test.tsv")
RIGHT = {REAL.queries[query]: list(grades) for query, grades in REAL.qrels.items()}
DOCUMENTS = pd.DataFrame([{"id": d.id, "text": d.text} for d in corpora.load(str(BEIR))])


def knows_the_log(queries, depth):
    """It is right on every real query, and useless on generated ones."""
    return [RIGHT.get(query, []) + list(DOCUMENTS["id"][:9]) for query in queries]


def compare(out=None, corpus=DOCUMENTS, **options):
    plain = {"encoders": [], "report": False, "max_queries": 40, "language": "en"}
    plain |= {"queries": list(RIGHT), "systems": {"mine": knows_the_log}}
    return goldless.compare_search(corpus, out, **plain | options)


def read(out):
    return pd.read_csv(out / "to_judge.csv", dtype=str, keep_default_na=False)


def filled(sheet):
    truth = [d in RIGHT[q] for q, d in zip(sheet["query"], sheet["document_id"], strict=True)]
    return sheet.assign(relevant=np.where(truth, "yes", "no"))


def test_rounds_of_marks_overturn_the_generated_queries(tmp_path):
    first = compare(tmp_path)
    assert list(read(tmp_path))[:5] == ["query_id", "document_id", "query", "document", "relevant"]
    assert len(read(tmp_path)) == 25 and (tmp_path / "runs/given/mine.trec").is_file()
    assert first.summary["basis"] == "log" and first.summary["final_ranking"][-1] == "mine"
    for marks in (25, 50, 75, 100):
        (before := filled(read(tmp_path))).to_csv(tmp_path / "to_judge.csv", index=False)
        result = compare(tmp_path, judgments=tmp_path / "to_judge.csv")
        after = read(tmp_path)
        pd.testing.assert_frame_equal(after[:marks], before.assign(marker=after["marker"]))
        assert list(after["relevant"][marks:]) == [""] * 25 and not after.duplicated().any()
    summary = goldless.SearchComparison.load(tmp_path).summary
    assert summary == result.summary and summary["ranking"] == first.summary["ranking"]
    assert (summary["basis"], summary["recommended"]) == ("judgments", "mine")
    assert summary["final_ranking"][0] == "mine" and summary["judgments"]["settled"]
    assert "Use mine" in str(result) and "unlikely to change" in str(result)
    firsts = result.differences.query("system == 'mine' and rank == 1")
    assert all(d in RIGHT[q] for q, d in zip(firsts["query"], firsts["document_id"], strict=True))
    assert len(firsts) == 20


@pytest.mark.parametrize("count", [3, 60])
def test_marks_that_say_little_settle_nothing(count):
    sheet = compare(to_judge=count).to_judge.assign(relevant="no")
    result = compare(judgments=sheet)
    assert not result.summary["judgments"]["settled"] and "a guess" in str(result)


def test_marks_follow_their_texts_when_ids_shift_or_are_mangled():
    numbered = DOCUMENTS.assign(
        id=[f"{n:03}" for n in range(64)], text="Café: " + DOCUMENTS["text"]
    )
    sheet = compare(corpus=numbered, systems={}).to_judge.assign(relevant=["1", "0"] * 12 + ["1"])

    def marked(corpus, judgments):
        found = compare(corpus=corpus, systems={}, judgments=judgments).to_judge[:25]
        return found[["query", "document", "relevant"]].to_numpy().tolist()

    right = marked(numbered, sheet)
    assert [row[2] for row in right] == ["yes", "no"] * 12 + ["yes"]
    as_numbers = sheet.assign(document_id=sheet["document_id"].astype(int))
    assert marked(numbered, as_numbers.drop(columns="document")) == right
    assert marked(numbered, as_numbers.replace("é", "?", regex=True)) == right
    assert marked(numbered.assign(id=np.roll(numbered["id"], 1)), sheet) == right


def test_a_mark_of_a_changed_document_is_kept_but_not_used():
    sheet = filled(compare().to_judge)
    is_changed = DOCUMENTS["id"] == sheet["document_id"][0]
    changed = DOCUMENTS.assign(
        text=DOCUMENTS["text"].mask(is_changed, "Not so. " + DOCUMENTS["text"])
    )
    result, lost = (
        compare(corpus=changed, judgments=sheet),
        sheet["document_id"].eq(sheet["document_id"][0]).sum(),
    )
    assert result.summary["judgments"]["unused"] == lost and "set aside" in str(result)
    assert result.to_judge["relevant"].ne("").sum() == 25


def test_a_sheet_that_cannot_be_used_is_refused():
    sheet = compare().to_judge
    for judgments, more, cause in [
        (sheet, {}, "has no marks"),
        (sheet.assign(relevant="maybe"), {}, "row 1: 'maybe' is no mark"),
        (filled(sheet), {"queries": None}, "--queries together with"),
    ]:
        with pytest.raises(InputError, match=cause):
            compare(judgments=judgments, **more)


def test_short_items_are_compared_with_a_log():
    titles = pd.DataFrame({"text": ["=Red shoe", "Blue shoes", "Green hat", "Red hats"]})
    with pytest.raises(InputError, match="For short items, give real queries"):
        compare(corpus=titles, queries=None, systems={})
    options = {"corpus": titles, "queries": ["hats", "shoes", "zebra"], "systems": {}}
    first = compare(**options)
    assert first.summary["ranking"] == [] and "only a guess" in first.summary["verdict"]
    result = compare(judgments=first.to_judge.assign(relevant="yes"), **options)
    assert result.summary["final_ranking"] == ["bm25", "bm25-unstemmed"]
    half = 1 / (1 + 1 / np.log2(3))  # unstemmed, a query finds one of its two
    assert list(result.deciding["ndcg"]) == pytest.approx([2 / 3, 2 / 3 * half])
    assert "Every result is marked" in str(result)


def test_keys_give_what_sheets_give_round_after_round(tmp_path, press):
    compare(tmp_path)
    sheet = filled(read(tmp_path))
    by_file = compare(judgments=sheet)
    keys = "".join(sheet["relevant"].str[0])
    printed = press(tmp_path, f"nu{keys}yuq")
    assert f"Query: {sheet['query'][0]}" in printed and "--- 26 of 50 ---" in printed
    by_key = goldless.SearchComparison.load(tmp_path)
    assert by_key.summary == by_file.summary
    assert list(by_key.deciding["ndcg"]) == pytest.approx(list(by_file.deciding["ndcg"]), abs=1e-5)
    pd.testing.assert_frame_equal(read(tmp_path), by_file.to_judge)
    assert "26 pairs are marked" in press(tmp_path, "y") and not list(tmp_path.glob("*edited*"))
    press(tmp_path, "u" * 26)
    assert goldless.SearchComparison.load(tmp_path).summary["basis"] == "log"


def test_no_later_run_loses_the_marks(tmp_path, press):
    other = compare(tmp_path).to_judge.tail(2).assign(relevant="no")
    press(tmp_path, "yyn")
    marked = (tmp_path / "to_judge.csv").read_bytes()
    for options in ({}, {"queries": None}):
        assert "3 marks that are not used" in str(compare(tmp_path, **options))
        assert (tmp_path / "to_judge.csv").read_bytes() == marked
    assert "has nothing to mark" in press(tmp_path, "", status=2)
    compare(tmp_path, judgments=other)
    assert sorted(read(tmp_path)["relevant"])[-5:] == ["no", "no", "no", "yes", "yes"]


def test_users_text_stays_text(tmp_path, press):
    hostile = "=cmd() \x1b[2J<script>bees</script>"
    corpus = pd.DataFrame({"text": [hostile, "bees"]})
    compare(tmp_path, corpus, queries=["@bees \x1b[2J"], systems={})
    assert {cell[:2] for cell in read(tmp_path)["query"]} == {"'@"}
    assert "'=cmd()" in read(tmp_path)["document"][0]
    assert "\x1b" not in (printed := press(tmp_path, "wyn")) and "2 pairs are marked" in printed


def test_a_correction_in_the_sheet_counts_and_a_long_round_stays_whole(tmp_path, press):
    compare(tmp_path, to_judge=60)
    press(tmp_path, "yyn")
    assert "not used here" in str(compare(tmp_path))
    read(tmp_path).replace("yes", "no").to_csv(tmp_path / "to_judge.csv", index=False)
    shown = tmp_path / "differences.csv"
    shown.write_bytes(shown.read_text("utf-8-sig").encode("cp1252"))
    press(tmp_path, "q")
    result = goldless.SearchComparison.load(tmp_path)
    assert (result.summary["judgments"]["marks"], result.summary["judgments"]["relevant"]) == (3, 0)
    assert len(read(tmp_path)) == 60 and "not used here" not in str(result)
    result.table.to_csv(tmp_path / "systems.csv", sep=";")
    assert "systems.csv was saved in another layout" in press(tmp_path, "", status=2)


def test_marked_queries_stay_when_the_log_outgrows_the_sample():
    sheet = filled(compare().to_judge)
    result = compare(judgments=sheet, queries=[*RIGHT, *(f"bees {n}" for n in range(500))])
    assert result.summary["judgments"]["marks"] == 25


def test_a_mark_with_no_text_does_not_move_to_a_like_id():
    corpus = pd.DataFrame({"id": ["2.1.3", "a b"], "text": ["bees", "bees and wasps"]})
    options = {"queries": {"q": "bees"}, "systems": {"escaped": lambda queries, depth: [["a%20b"]]}}
    sheet = pd.DataFrame({"query_id": "q", "document_id": ["3.1.2", "a b"], "relevant": "yes"})
    result = compare(corpus=corpus, judgments=sheet, **options)
    assert result.summary["judgments"]["unused"] == 1
    assert result.deciding.set_index("system").loc["escaped", "mrr"] > 0.9


def test_one_judged_query_names_no_sure_winner(tmp_path):
    query, right = next(iter(REAL.qrels.items()))
    (tmp_path / "qrels").write_text("".join(f"{query} 0 {d} 1\n" for d in right))
    assert "no system can be ruled out" in str(
        compare(queries=BEIR / "queries.jsonl", qrels=tmp_path / "qrels")
    )


def test_a_newer_pool_is_refused(tmp_path, press):
    compare(tmp_path)
    (tmp_path / ".goldless.pool.json").write_text(json.dumps({"format": 99, "queries": {}}))
    assert "Upgrade goldless" in press(tmp_path, "", status=2)


def test_marks_that_contradict_or_fit_nothing_are_kept_and_decide_nothing():
    sheet = compare().to_judge
    both_ways = pd.concat([sheet.assign(relevant="yes"), sheet.assign(relevant="no")])
    for result, count in [
        (compare(judgments=both_ways), 50),
        (compare(judgments=filled(sheet), queries=["bees"]), 25),
    ]:
        assert result.summary["basis"] == "log"
        assert result.summary["judgments"]["unused"] == count
        assert result.to_judge["set_aside"].ne("").sum() == count


def test_a_system_added_after_marking_waits_for_a_round_that_was_drawn_for_it(tmp_path):
    compare(tmp_path, systems={}, to_judge=60)
    filled(read(tmp_path)).to_csv(tmp_path / "to_judge.csv", index=False)
    waiting = compare(tmp_path, judgments=tmp_path / "to_judge.csv")
    assert waiting.summary["recommended"] is None and waiting.summary["judgments"]["missing"] == 25
    assert "mine" in waiting.summary["verdict"] and read(tmp_path)["relevant"].eq("").sum() == 25
    result = compare(judgments=filled(read(tmp_path)))
    assert result.summary["basis"] == "judgments" and result.summary["judgments"]["marks"] == 85


def test_two_peoples_files_are_merged_by_the_command(tmp_path, tiny):
    (tmp_path / "log.txt").write_text("\n".join(RIGHT))
    out = tmp_path / "out"
    command = ["search", str(BEIR), "--out", str(out), "--queries", str(tmp_path / "log.txt")]
    command += ["--encoder", str(tiny(head=False)), "--no-report", "--max-queries", "40"]
    assert main(command) == 0
    sheet = filled(read(out))
    sheet[:15].to_csv(tmp_path / "ana.csv", index=False)
    sheet[10:].to_csv(tmp_path / "ben.csv", index=False)
    files = [f"--judgments={tmp_path / name}.csv" for name in ("ana", "ben")]
    assert main([*command, *files]) == 0
    summary = goldless.SearchComparison.load(out).summary
    assert summary["judgments"]["marks"] == 25 and summary["markers"]["in_common"] == 5
    assert summary["markers"]["counts"] == {"ana": 15, "ben": 15}


def test_a_mark_is_not_taken_for_a_query_that_differs_by_a_sign():
    corpus = pd.DataFrame({"id": ["c"], "text": ["learn C in a week"]})
    options = {"corpus": corpus, "systems": {}}
    sheet = compare(queries={"q": "learn C"}, **options).to_judge.assign(relevant="yes")
    for judgments in (sheet, sheet.drop(columns="check")):  # release 0.2's sheets had none
        state = compare(queries={"q": "learn C#"}, judgments=judgments, **options).summary
        assert (state["judgments"]["marks"], state["judgments"]["unused"]) == (0, 1)


def test_grades_decide_by_the_cut_that_is_stated(faults):
    texts = ["How to reset your password", "Password rules", "Our refund policy"]
    options = {"corpus": pd.DataFrame({"id": ["d1", "d2", "d3"], "text": texts}), "systems": {}}
    options |= {"queries": ["reset password", "refund policy"]}
    for min_grade, cut, relevant in [(None, 2, 1), (1, 1, 2)]:
        path = faults / "exports/quepid_basic.csv"
        result = compare(judgments=path, min_grade=min_grade, **options)
        assert (result.summary["judgments"]["marks"], result.summary["judgments"]["relevant"]) == (
            3,
            relevant,
        )
        assert f"One of {cut} or more counts as yes" in str(result)


class Killed(BaseException):
    """Nothing in the product catches this, and nothing runs after it."""


@pytest.mark.parametrize("renames", [0, 1, 2, 5, 12])
def test_a_rerun_killed_between_its_renames_leaves_the_old_results_or_the_new(
    tmp_path, press, monkeypatch, renames
):
    folder, killed = tmp_path / "out", tmp_path / "killed"
    old = compare(folder, systems={}).summary["systems"]
    press(folder, "yn")
    rename, done = os.replace, []

    def rename_or_die(source, target):
        if Path(target).is_relative_to(folder):
            if len(done) == renames:
                shutil.copytree(folder, killed)  # as it stands, before any clean-up can run
                raise Killed
            done.append(target)
        rename(source, target)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(os, "replace", rename_or_die)
        compare(folder)
    assert list(killed.rglob("*.part"))
    assert "3 pairs are marked" in press(killed, "y") and not list(killed.rglob("*.part"))
    result = goldless.SearchComparison.load(killed)
    systems = set(old) if renames == 0 else {*old, "mine"}
    assert set(result.table["system"]) == set(result.summary["systems"]) == systems
    assert {path.stem for path in (killed / "runs/given").iterdir()} == systems
