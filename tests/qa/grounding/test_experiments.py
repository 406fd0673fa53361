"""Notebook 07c's data and experiments."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from goldless import InputError
from goldless.qa.data import generated_answers
from goldless.qa.grounding import regressions, rivals, signals, with_marks

GROUNDING = f"judge:{rivals.GROUNDING}"


@pytest.fixture
def made_up():
    rng = np.random.default_rng(0)
    names = [*signals.WORD_SIGNALS, *signals.DOUBT_SIGNALS, "shift", "gain", "words"]
    table = pd.DataFrame(rng.random((600, len(names))), columns=names)
    table["good"] = table["doubted_share"] + 0.3 * rng.normal(size=600) < 0.6
    sets = np.repeat(["a", "b", "c"], 200)
    table = table.assign(data_set=sets, family=sets, can_learn=sets != "c")
    return table.assign(id=(np.arange(600) // 2).astype(str), system=["x", "y"] * 300)


@pytest.mark.parametrize(
    ("source", "answers", "systems", "good"),
    [
        ("ragtruth:qa", 817, 6, 0.68),
        ("ragtruth:summary", 900, 6, 0.73),
        ("mtrag", 477, 3, 0.67),
        ("faithbench", 750, 10, 0.32),
        ("nq301", 1490, 1, 0.55),
        ("triviaqa", 3600, 9, 0.70),
    ],
)
def test_the_public_sets_are_whole(public_data, source, answers, systems, good):
    table = generated_answers.load(source)
    assert (len(table), table["system"].nunique()) == (answers, systems)
    assert table["good"].mean() == pytest.approx(good, abs=0.006)
    assert table.filter(like="judge:").isna().mean().le(0.04).all()
    reserved = generated_answers.is_reserved(table["group"])
    assert 0.4 < reserved.mean() < 0.6 and reserved.groupby(table["id"]).nunique().eq(1).all()


def test_a_users_table_needs_both_verdicts(tmp_path, chatbot):
    chatbot.assign(good="perhaps").to_csv(tmp_path / "a.csv")
    chatbot.assign(good="yes").to_csv(tmp_path / "b.csv")
    for name, message in [
        ("a.csv", "line 2: good must be"),
        ("b.csv", "some that are not"),
        ("c", "not a file"),
    ]:
        with pytest.raises(InputError, match=message):
            generated_answers.load(str(tmp_path / name))


def test_no_judge_learns_from_its_own_set_or_from_one_that_is_barred(made_up):
    def scores(table):
        answers = rivals.with_scores(table.drop(columns=["shift", "gain"]))
        return rivals.with_state_scores(answers, table[["shift", "gain"]]).filter(like="judge:")

    before = scores(made_up)
    for flipped, unchanged in [("a", ["a"]), ("c", ["a", "b", "c"])]:
        table = made_up.assign(good=made_up["good"] ^ made_up["data_set"].eq(flipped))
        is_same = scores(table).eq(before).all(axis=1)
        assert list(made_up.loc[is_same, "data_set"].unique()) == unchanged


def test_within_a_system_there_is_no_credit_for_knowing_the_system(made_up):
    table = made_up.head(200).assign(**{"judge:sharp": lambda t: -t["doubted_share"]})
    table["good"] |= table["system"].eq("x") & (table.index % 8 > 0)
    table["judge:snob"] = table["system"].eq("x").astype(float)
    areas = rivals.aurocs(table, "snob").set_index(["judge", "scope"])["AUROC"]
    assert areas["sharp", "all systems"] == pytest.approx(
        roc_auc_score(table["good"], table["judge:sharp"])
    )
    assert areas["snob", "all systems"] > 0.65 and areas["snob", "within a system"] == 0.5


def test_marks_are_worth_what_the_correlation_says(made_up):
    table = made_up.assign(data_set="a", system="x", **{"judge:j": 1 - made_up["doubted_share"]})
    (row,) = with_marks.simulate(table, 100, 400).itertuples()
    assert row.worth == pytest.approx(
        100 / (1 - table["good"].corr(table["judge:j"]) ** 2), rel=0.08
    )
    assert row.coverage > 0.92


def test_agreement_and_bias_by_hand():
    first, second = [1, 1, 1, 0, 0, 1], [1, 0, 1, 0, 1, 1]
    table = pd.DataFrame({"person:1": first, "person:2": second, "judge:j": 0.9, "good": first})
    table = table.assign(data_set="a", system="x")
    people = with_marks.agreement(table).iloc[0]
    assert (people["agreement"], people["kappa"]) == pytest.approx(
        (4 / 6, cohen_kappa_score(first, second))
    )
    assert with_marks.biases(table)["bias"].item() == pytest.approx(1 / 3)


def test_a_planted_detail_is_false():
    answers = generated_answers.load("sample:chatbot")
    spoilt = regressions.spoil(answers)
    assert set(spoilt["planted"]) == {regressions.SENTENCE, regressions.NUMBER}
    for row in spoilt.itertuples():
        original = answers.loc[row.original, "answer"]
        if row.planted == regressions.NUMBER:
            (new,) = set(row.answer.split()) - set(original.split())
            assert new not in row.context.split()
        else:
            others = answers[answers["id"].eq(row.id) & ~answers["good"]].drop(
                row.original, errors="ignore"
            )
            assert row.answer.removeprefix(original).strip() in others["answer"].item()


def test_alarms_are_rare_with_nothing_planted_and_sure_for_a_gross_fault(made_up):
    answers = rivals.with_scores(made_up).query("data_set == 'a'")
    spoilt = answers.assign(planted="x", original=answers.index, **{GROUNDING: 0.0})
    alarms = regressions.alarms(answers, spoilt, 100, 200).query("evidence == @rivals.GROUNDING")
    assert alarms.loc[alarms["planted"] == regressions.NOTHING, "alarms"].max() < 0.06
    assert alarms.loc[alarms["planted"] == "x", "alarms"].min() > 0.95
