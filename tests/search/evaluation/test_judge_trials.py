import pandas as pd
import pytest

from goldless.reporting import nb11c_search_judges as report
from goldless.search.data import benchmarks, judged_runs
from goldless.search.data.judged_runs import JudgedRuns
from goldless.search.evaluation import judge_trials
from goldless.search.evaluation.first_guess import FirstGuess
from goldless.search.evaluation.pooling import Pool

OFFICIAL = {"q": {"a": 3, "b": 2, "c": 1, "d": 0}}


def test_agreement_by_hand():
    models = {"yes or no": {"q": {"a": 1, "b": 0, "c": 0, "d": 0, "never graded": 1}}}
    judged = JudgedRuns("set", {}, OFFICIAL, models, [{"q": {"a": 2, "c": 2}}])
    rows = judge_trials.agreement(judged).to_numpy().tolist()
    assert rows == [["yes or no", 4, 0.5, 0, 0.5], ["a second person", 2, 1, 1, 0]]


def test_a_run_that_was_not_judged_is_in_no_line_up():
    runs = {"good": {"q": ["a", "b"]}, "poor": {"q": ["c", "d"]}, "late": {"q": ["a", "new"]}}
    (line_up,) = judge_trials.line_ups(JudgedRuns("set", runs, OFFICIAL, {}, []), 9, 1)
    assert line_up.truth.to_dict() == {"good": 1, "poor": 0}
    assert list(line_up.relevant) == [True, True, False, False]


def test_a_markers_own_grades_are_no_part_of_the_truth():
    pool = Pool.of(["q"], {"x": {"q": ["a"]}, "y": {"q": ["b"]}})
    panel = [{"q": {"a": 2, "b": 0}}, {"q": {"a": 0, "b": 1}}]
    trial = judge_trials.one_against_the_rest(FirstGuess.of(pool), panel, 2)
    assert set(trial.loc[trial["marks"] == 2, "regret"]) == {1}


def test_together_stands_beside_the_better_of_the_two_alone():
    taus = {("no judge", 100): 0.7, ("keen", 0): 0.9, ("keen", 100): 0.8}
    taus |= {("dull", 0): 0.5, ("dull", 100): 0.9}
    trials = pd.DataFrame(
        [
            (*key, number, tau + number * tau / 100)
            for key, tau in taus.items()
            for number in (-1, 0, 1)
        ],
        columns=["judge", "marks", "line_up", "tau"],
    ).assign(marker="Ana", regret=0.0)
    together = report.together_table(trials)
    assert list(together["against"]) == ["the judge alone", "the marks alone"]
    assert list(together["tau_gain"]) == pytest.approx([-0.1, 0.2])
    assert report.on_together(together).endswith("in 1 of 2: keen with Ana.")
    verdicts = [claim.verdict for claim in report.together_claims(together)]
    assert verdicts == ["not reproduced", "reproduced", "reproduced", "reproduced"]


def test_the_official_runs_score_as_the_tracks_overview_says(public_data):
    """Craswell and others (2020) give graded nDCG@10."""
    from goldless.search.evaluation.leaderboard import ndcg

    judged = judged_runs.load("trec-dl-2019")
    for name, published in {"idst_bert_p1": 0.7645, "bm25base_p": 0.5058}.items():
        scores = ndcg(judged.runs[name], judged.official)
        assert sum(scores) / 43 == pytest.approx(published, abs=1e-4)
    assert [len(opinion) for opinion in judged.second_opinions] == [43, 43]


def test_the_four_judges_add_up_to_the_collections_grades(public_data):
    panel, qrels = benchmarks.cystic_fibrosis_panel(), benchmarks.NAMED["cf"]().real.qrels
    summed = {q: {d: sum(judge[q][d] for judge in panel) for d in qrels[q]} for q in qrels}
    assert summed == qrels
