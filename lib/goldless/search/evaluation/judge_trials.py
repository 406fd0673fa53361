"""Test the estimate with real people's marks, and with language models' recorded judgments.

A trial is a table as in `marking_trials`. It also names the `judge` and the `marker`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from goldless.search.data.judged_runs import RELEVANT_GRADE, JudgedRuns
from goldless.search.data.trec import Qrels
from goldless.search.evaluation import leaderboard, marking_trials
from goldless.search.evaluation.expected_ndcg import mean_ndcg
from goldless.search.evaluation.first_guess import FirstGuess, JudgePrior
from goldless.search.evaluation.pooling import Pool

NO_JUDGE, COIN = "no judge", "a coin"
OFFICIAL, SECOND = "the official judges", "a second person"
MOST_UNJUDGED = 0.05  # of a run's top tens. With more, its true score is not known


class LineUp(NamedTuple):
    """Some of a set's runs: their pool, which of its pairs are relevant, and their true scores."""

    pool: Pool
    relevant: np.ndarray
    truth: pd.Series


def line_ups(judged: JudgedRuns, systems: int, count: int, seed: int = 0) -> list[LineUp]:
    """Draw `count` sets of that many `systems`, from the runs that were fully judged."""
    official = _yes_or_no(judged.official)
    truths = {}
    for name, run in judged.runs.items():
        tops = [(query, id_) for query in official for id_ in run.get(query, [])[: leaderboard.CUT]]
        if np.mean([id_ not in official[query] for query, id_ in tops]) <= MOST_UNJUDGED:
            truths[name] = np.mean(leaderboard.ndcg(run, official))
    rng, drawn = np.random.default_rng(seed), []
    for _ in range(count):
        truth = pd.Series(truths).sample(min(systems, len(truths)), random_state=rng)
        pool = Pool.of(list(official), {name: judged.runs[name] for name in truth.index})
        drawn.append(LineUp(pool, pool.values_from(official) > 0, truth))
    return drawn


def model_scores(judged: JudgedRuns, pool: Pool) -> dict[str, np.ndarray]:
    """Each model's grades of the pool's pairs, from 0 to 1. They are NaN where it gave none."""
    return {
        name: pool.values_from(grades, np.nan) / _top_grade(grades)
        for name, grades in judged.models.items()
    }


def learn_prior(sets: Sequence[JudgedRuns], systems: int, seed: int = 0) -> JudgePrior:
    """The usual weights beside a judge, from ten line-ups of each set and each of its models."""
    return JudgePrior.learnt(
        [
            (line_up.pool, scores, line_up.relevant)
            for judged in sets
            for line_up in line_ups(judged, systems, 10, seed)
            for scores in model_scores(judged, line_up.pool).values()
        ]
    )


def compare_judges(
    judged: JudgedRuns, line_up: LineUp, prior: JudgePrior, count: int, seed: int = 0
) -> pd.DataFrame:
    """A trial of no judge, each model and a coin, with no marks and with `count` of each marker's.

    The second people take turns by the `seed`. A pair that they skipped counts as no.
    """
    pool, markers = line_up.pool, {OFFICIAL: line_up.relevant}
    if judged.second_opinions:
        opinion = judged.second_opinions[seed % len(judged.second_opinions)]
        markers[SECOND] = pool.values_from(opinion) >= RELEVANT_GRADE
    tosses = np.random.default_rng(seed).random(len(pool.pairs)).round()
    judges = {name: [scores] for name, scores in model_scores(judged, pool).items()}
    rows = []
    for judge, scores in {NO_JUDGE: [], **judges, COIN: [tosses]}.items():
        guess = FirstGuess.of(pool, judges=scores, judge_prior=prior)
        for marker, labels in markers.items():
            for marks, estimate in marking_trials.mark_in_rounds(guess, labels, [0, count], seed):
                row = {"judge": judge, "marker": marker, "marks": marks}
                row |= {"trust": estimate.judge_trust[0] if scores else np.nan}
                rows.append(row | marking_trials.outcome(estimate, line_up.truth))
    return pd.DataFrame(rows)


def agreement(judged: JudgedRuns) -> pd.DataFrame:
    """How each other `judge` agrees with the official ones, on the `pairs` that both graded.

    `finds` is the share of the relevant pairs to which it says yes, and `false_yes` that of the
    others. `kappa` is Cohen's.
    """
    official = _yes_or_no(judged.official)
    others = [*judged.models.items(), *((SECOND, grades) for grades in judged.second_opinions)]
    verdicts = pd.DataFrame(
        [row for judge, grades in others for row in _beside(official, judge, _yes_or_no(grades))],
        columns=["judge", "official", "own"],
    )
    rows = [
        (
            judge,
            len(both),
            both.loc[both["official"] == 1, "own"].mean(),
            both.loc[both["official"] == 0, "own"].mean(),
            cohen_kappa_score(both["official"], both["own"]),
        )
        for judge, both in verdicts.groupby("judge", sort=False)
    ]
    return pd.DataFrame(rows, columns=["judge", "pairs", "finds", "false_yes", "kappa"])


def one_against_the_rest(
    guess: FirstGuess, panel: Sequence[Qrels], count: int, seed: int = 0
) -> pd.DataFrame:
    """A trial in which each of a `panel` marks in turn, and the sum of the others' is the truth.

    Any grade above 0 is a yes. Each `marker` has rows for no marks, `count` marks, and all of them.
    """
    pool, rows = guess.pool, []
    for position, own in enumerate(panel):
        rest = [grades for grades in panel if grades is not own]
        summed = {
            query: {id_: sum(grades[query][id_] for grades in rest) for id_ in own[query]}
            for query in pool.queries
        }
        truth = pd.Series(
            {name: np.mean(leaderboard.ndcg(run, summed)) for name, run in pool.runs().items()}
        )
        labels, marker = pool.values_from(own) > 0, {"marker": f"judge {position + 1}"}
        for marks, estimate in marking_trials.mark_in_rounds(guess, labels, [0, count], seed):
            rows.append(marker | {"marks": marks} | marking_trials.outcome(estimate, truth))
        by_all = marking_trials.tau_and_regret(mean_ndcg(pool, labels * 1.0), truth.to_numpy())
        rows.append(marker | {"marks": len(labels)} | by_all)
    return pd.DataFrame(rows)


def _top_grade(qrels: Qrels) -> int:
    return max(grade for grades in qrels.values() for grade in grades.values())


def _yes_or_no(qrels: Qrels) -> Qrels:
    """1 from `RELEVANT_GRADE` on. Grades that are only 0 and 1 stay as they are."""
    cut = min(RELEVANT_GRADE, _top_grade(qrels))
    return {
        query: {id_: int(grade >= cut) for id_, grade in grades.items()}
        for query, grades in qrels.items()
    }


def _beside(official: Qrels, judge: str, own: Qrels) -> Iterator[tuple[str, int, int]]:
    for query, verdicts in own.items():
        for id_, verdict in verdicts.items():
            if id_ in official.get(query, {}):
                yield judge, official[query][id_], verdict
