import numpy as np
import pytest
from scipy.special import expit

from goldless.search.evaluation import relevance
from goldless.search.evaluation.few_marks import NdcgEstimate
from goldless.search.evaluation.first_guess import FirstGuess, JudgePrior, Taught
from goldless.search.evaluation.next_marks import MarkValues
from goldless.search.evaluation.pooling import Pool


def test_generated_queries_teach_which_system_to_believe(random_pool):
    generated, log = random_pool(0, 200), random_pool(1)
    taught = Taught.of(generated, generated.ranks[:, 1] == 1)
    assert NdcgEstimate(FirstGuess.of(log, taught), {}).board()["system"][0] == "y"


def test_a_system_with_no_generated_queries_gets_its_share_of_the_totals():
    pool = Pool.of(["q"], {"x": {"q": ["a"]}, "y": {"q": ["b"]}, "new": {"q": ["c"]}})
    taught = Taught(-4, slopes={"x": 3, "y": 0}, tops={"x": 0, "y": 6})
    assert taught.for_pool(pool) == pytest.approx([-4, 2, 0, 1, 0, 4, 2])


def test_a_missing_verdict_is_guessed_from_the_ranks(random_pool):
    pool = random_pool(0, 200)
    scores = 1.0 * (pool.ranks[:, 0] <= 3)
    is_missing = np.arange(len(scores)) % 5 == 0
    (filled,) = FirstGuess.of(pool, judges=[np.where(is_missing, np.nan, scores)]).judged_p.T
    assert (filled.round() == scores).mean() > 0.99 and (filled == scores)[~is_missing].all()


def test_the_judges_prior_recovers_the_weight_that_made_the_judgments(random_pool):
    pool, rng = random_pool(0, 600), np.random.default_rng(0)
    scores = rng.random(len(pool.pairs))
    chances = expit(relevance.features(pool) @ [-4, 0.5, 0.5, 0.5, 0, 0, 0] + 2 * scores)
    prior = JudgePrior.learnt([(pool, scores, rng.random(len(scores)) < chances)])
    assert [*prior.totals, prior.weight] == pytest.approx([-4, 1.5, 0, 2], abs=0.35)


def test_a_sheet_does_not_ask_one_thing_again_and_again():
    """Each system's first result is worth the same in every query, and x's a little more."""
    queries = [f"q{number}" for number in range(50)]
    runs = {"x": {query: ["a"] for query in queries}, "y": {query: ["b"] for query in queries}}
    guess = FirstGuess.of(
        Pool.of(queries, runs), Taught(-2, {"x": 0.4, "y": 0.1}, {"x": 0, "y": 0})
    )
    estimate = NdcgEstimate(guess, {})
    gains = MarkValues(guess, estimate.posterior, estimate.chance_best).gains
    assert len({guess.pool.pairs[at][1] for at in np.argsort(-gains)[:20]}) == 1
    assert 5 <= sum(document == "a" for _, document in estimate.to_mark(20)) <= 15
