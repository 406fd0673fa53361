"""`goldless compare` on two folders of one tool."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import goldless
from goldless.cli import main
from goldless.paths import CHECKOUT

STORED = CHECKOUT / "tests/released"
TRUTH = np.random.default_rng(0).random(200) < 0.8


@pytest.fixture
def batch(tmp_path):
    """Return a function that judges a batch into a folder, and marks it if asked."""

    def run(name, is_right, scores=None, first=0, marks=False, judge="critic"):
        numbers = range(first, first + len(is_right))
        table = pd.DataFrame({"question": [f"Why {n}?" for n in numbers]})
        table["response"] = np.where(is_right, "right", "wrong")
        table[judge] = is_right if scores is None else scores
        options = {"answers": "response", "judges": judge, "report": False}
        goldless.assess_answers(table, tmp_path / name, **options)
        if marks:
            sheet = pd.read_csv(tmp_path / name / "to_label.csv")
            labels = sheet.assign(correct=sheet["answer"] == "right")
            goldless.assess_answers(table, tmp_path / name, labels=labels, **options)
        return tmp_path / name

    return run


def test_a_small_drop_shows_only_where_the_questions_are_the_same(batch):
    worse = TRUTH & (np.arange(200) >= 12)
    old = batch("old", TRUTH)
    paired = goldless.compare_results(old, batch("same", worse))
    assert paired.is_worse and "No marks confirm it" in paired.verdict
    assert paired.table["change"].item() == pytest.approx(worse.mean() - TRUTH.mean())
    other = goldless.compare_results(old, batch("other", worse, first=1000))  # with the same ids
    assert not other.is_worse and not other.table["paired"].item()


def test_the_exit_status_is_1_only_if_the_new_one_is_worse(batch, capsys):
    good, bad = str(batch("good", TRUTH)), str(batch("bad", TRUTH & (np.arange(200) % 2 == 0)))
    assert [main(["compare", *pair]) for pair in [(good, bad), (bad, good), (good, good)]] == [
        1,
        0,
        0,
    ]
    assert "The new answers are worse" in capsys.readouterr().out


def test_marks_overrule_a_judge_either_way(batch):
    poor = TRUTH & (np.arange(200) % 2 == 0)
    liked, disliked = batch("a", poor, 0.9, marks=True), batch("b", TRUTH, 0.4, marks=True)
    better = goldless.compare_results(liked, disliked)
    assert not better.is_worse and list(better.table["verdict"]) == ["better", "worse"]
    assert goldless.compare_results(disliked, liked).verdict.endswith("worse, by the marks.")


def test_two_wholly_marked_halves_of_one_batch_do_not_differ(batch):
    halves = sorted([TRUTH[:100], TRUTH[100:]], key=sum, reverse=True)
    assert halves[0].sum() > halves[1].sum()
    old, new = batch("a", halves[0], marks=True), batch("b", halves[1], first=100, marks=True)
    assert not goldless.compare_results(old, new).is_worse


def test_scores_are_compared_on_one_scale(batch):
    """A batch that gets only ones, of five, must not pass for one that gets all of one."""
    assert goldless.compare_results(batch("a", TRUTH, 1 + 4 * TRUTH), batch("b", TRUTH, 1)).is_worse


def test_folders_with_nothing_in_common_are_refused(batch, tmp_path, capsys):
    old = str(batch("a", TRUTH))
    assert main(["compare", old, str(batch("b", TRUTH, judge="other"))]) == 2
    assert main(["compare", old, str(tmp_path)]) == 2
    said = capsys.readouterr().err
    assert "no judge in common" in said and "no tool's results" in said


@pytest.mark.parametrize(
    "ledger",
    sorted(STORED.glob("*/stored/**/.goldless.json")),
    ids=lambda p: str(p.relative_to(STORED).parent),
)
def test_a_released_folder_is_no_worse_than_itself(ledger, tmp_path):
    folder = shutil.copytree(ledger.parent, tmp_path / "copy")
    change = goldless.compare_results(folder, folder)
    assert not change.is_worse and change.table["change"].eq(0).all()


def test_a_search_whose_scores_have_fallen_is_worse(tmp_path):
    ledgers = sorted(STORED.glob("0.1/stored/**/.goldless.json"))
    source = next(
        path.parent for path in ledgers if json.loads(path.read_text())["tool"] == "search"
    )
    old, new = (shutil.copytree(source, tmp_path / name) for name in ("old", "new"))
    systems = pd.read_csv(new / "systems.csv")
    systems[["ndcg", "low", "high"]] *= 0.3
    systems.to_csv(new / "systems.csv", index=False)
    assert (
        goldless.compare_results(old, new).is_worse
        and not goldless.compare_results(new, old).is_worse
    )


def test_marks_that_rule_out_a_drop_overrule_a_drifting_judge(batch):
    old, new = batch("a", TRUTH, 0.9, marks=True), batch("b", TRUTH, 0.8, marks=True)
    change = goldless.compare_results(old, new)
    assert not change.is_worse and list(change.table["verdict"]) == ["no clear change", "worse"]


def test_marks_given_again_do_not_hide_the_answers_that_changed(batch, tmp_path):
    old = batch("old", np.ones(200, bool), 0.9, marks=True)
    table = pd.DataFrame({"question": [f"Why {n}?" for n in range(200)], "critic": 0.9})
    table["response"] = np.where(table.index % 7, "right", "wrong")
    options = {"answers": "response", "judges": "critic", "report": False}
    goldless.assess_answers(table, tmp_path / "new", labels=old / "to_label.csv", **options)
    by_marks = goldless.compare_results(old, tmp_path / "new").table.iloc[0]
    assert not by_marks["paired"] and by_marks["low"] < -1 / 7


def test_refusals_and_missing_verdicts_are_not_passed_over(batch, tmp_path):
    old = batch("old", TRUTH, 1)
    table = pd.DataFrame({"question": [f"Why {n}?" for n in range(200)], "critic": 1})
    options = {"answers": "response", "judges": "critic", "report": False}
    goldless.assess_answers(table.assign(response="I don't know."), tmp_path / "a", **options)
    assert "missing, or decline" in goldless.compare_results(old, tmp_path / "a").verdict
    patchy = goldless.compare_results(old, batch("b", TRUTH, np.where(TRUTH, np.nan, 0)))
    assert patchy.is_worse and f"0 old and {TRUTH.sum()} new" in str(patchy)


def test_the_built_in_judges_count_as_one(tmp_path, tiny):
    """Spans go to the readers, and this Portuguese to word counts."""
    context = "A ponte foi inaugurada em 1987 pela câmara. A obra demorou três anos a ficar pronta."
    table = pd.DataFrame({"question": [*"abcd"], "context": context, "a": ["1987", context] * 2})
    table.loc[1::2, "a"] = "A câmara inaugurou a ponte em 1987. A obra não demorou muitos anos."
    goldless.assess_answers(
        table, tmp_path, answers="a", model=tiny(), checker="none", report=False
    )
    assert len(goldless.compare_results(tmp_path, tmp_path).table) == 1
