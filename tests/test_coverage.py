"""Every kind of 95% interval, on simulated data whose truth is known.

Each test also asks the same code for a 90% interval, which must fail the bound that the 95% one
passes. The intervals from a few labels are in qa/trust/test_with_labels.py.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binom, multinomial, norm

from goldless import stats
from goldless.compat import risk_curves
from goldless.qa.replication import classifier_scores, significance
from goldless.qa.trust import method_scores
from goldless.reporting import claim
from goldless.search.evaluation import leaderboard
from goldless.search.tuning import sts

ALPHAS = (0.05, 0.10)
CLUSTERS = np.repeat(np.arange(100), 3)
SAMPLES = 4000
# Shares of the samples, sorted from the smallest error to the largest. The strata are narrow in the
# last fifth, which is where the intervals begin to miss.
STRATUM_EDGES = np.concatenate(
    [[0, 0.25], np.linspace(0.5, 0.8, 8, endpoint=False), np.linspace(0.8, 1, 41)]
)


def coverages(holds, errors):
    """How often the 95% and the 90% interval hold the truth, over `SAMPLES` simulated samples.

    `holds(sample, alpha)` calls the library on the sample with that number, which is too slow to do
    for all. So the samples are sorted by `errors`, a quick guess at how far off each one's estimate
    is, and one from each stratum stands for the rest. Fifty calls then give a coverage to about one
    point, as 500 unsorted ones would. A poor guess only makes the result noisier.
    """
    middles = (STRATUM_EDGES[:-1] + STRATUM_EDGES[1:]) / 2
    chosen = np.argsort(np.abs(errors))[(middles * SAMPLES).astype(int)]
    shares = np.diff(STRATUM_EDGES)
    return [shares @ np.array([holds(sample, alpha) for sample in chosen]) for alpha in ALPHAS]


def assert_95_and_not_90(at_95, at_90, bound=0.925, most=0.98):
    assert np.all(at_90 < bound) and np.all(bound <= at_95) and np.all(at_95 <= most), (
        at_95,
        at_90,
    )


def within(interval, truth, prefix=""):
    return interval[f"{prefix}low"] <= truth <= interval[f"{prefix}high"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def clustered(rng):
    """Samples x 300 standard normal values, half of whose variance is shared within a cluster."""
    shared = rng.normal(size=(SAMPLES, 100))[:, CLUSTERS]
    return (shared + rng.normal(size=(SAMPLES, 300))) / 2**0.5


def gap_between(values, is_first):
    """In each sample, the mean of the first group's values less that of the others."""
    return values.mean(axis=1, where=is_first) - values.mean(axis=1, where=~is_first)


def ranks(values):
    return values.argsort(axis=-1).argsort(axis=-1)


def areas(correct, scores):
    """Each sample's AUROC, from the mean ranks of its right and wrong answers."""
    return 0.5 + gap_between(ranks(scores), correct) / scores.shape[1]


def test_the_strata_tell_a_known_95_percent_interval_from_a_90_percent_one(rng):
    def shares():
        errors = rng.normal(size=SAMPLES)
        rough_errors = errors + rng.normal(0, 0.1, SAMPLES)
        limits = {alpha: norm.isf(alpha / 2) for alpha in ALPHAS}
        return coverages(lambda sample, alpha: abs(errors[sample]) < limits[alpha], rough_errors)

    repeated = np.array([shares() for _ in range(200)])
    assert repeated.mean(axis=0) == pytest.approx([0.95, 0.90], abs=0.003)
    assert np.all(repeated.std(axis=0) < 0.01)


@pytest.mark.parametrize(("count", "rate"), [(200, 0.5), (200, 0.97), (30, 0.2)])
def test_a_proportion(count, rate):
    """The coverage is exact: every possible count of hits is tried."""
    outcomes = np.arange(count + 1)

    def coverage(alpha):
        intervals = [stats.proportion(np.arange(count) < hits, alpha) for hits in outcomes]
        return binom.pmf(outcomes, count, rate) @ [within(interval, rate) for interval in intervals]

    assert_95_and_not_90(*map(coverage, ALPHAS), bound=0.93)


def paired_coverages(count, wins, losses):
    """The coverages are exact, but for the tables that have next to no chance."""
    tables = np.array(
        [(won, lost, count - won - lost) for won in range(count) for lost in range(count - won)]
    )
    chances = multinomial.pmf(tables, count, [wins, losses, 1 - wins - losses])
    is_likely = chances > 1e-5

    def holds(table, alpha):
        outcomes = np.repeat([1, -1, 0], table)
        _, low, high = stats.paired_difference(outcomes == 1, outcomes == -1, alpha)
        return low <= wins - losses <= high

    def coverage(alpha):
        return chances[is_likely] @ [holds(table, alpha) for table in tables[is_likely]]

    return [coverage(alpha) for alpha in ALPHAS]


@pytest.mark.parametrize(
    ("count", "wins", "losses"), [(200, 0.305, 0.01), (200, 0.1, 0.1), (30, 0.5, 0.1)]
)
def test_a_paired_difference(count, wins, losses):
    assert_95_and_not_90(*paired_coverages(count, wins, losses), bound=0.93)


def test_a_paired_difference_of_a_handful_of_wins():
    """With four wins expected, both levels miss on the same few counts, so only one is checked."""
    at_95, _ = paired_coverages(200, 0.02, 0)
    assert 0.93 <= at_95 <= 0.98


def test_a_difference_of_means_with_one_variance(rng):
    first, second = rng.normal(0.3, 1, (SAMPLES, 40)), rng.normal(0, 1, (SAMPLES, 8))

    def holds(sample, alpha):
        return within(stats.compare_means(first[sample], second[sample], alpha), 0.3)

    errors = (first.mean(axis=1) - second.mean(axis=1) - 0.3) / first.std(axis=1)
    assert_95_and_not_90(*coverages(holds, errors))


def test_a_mean_over_a_few_data_sets(rng):
    values = rng.normal(0.6, 0.2, (SAMPLES, 5))

    def holds(sample, alpha):
        _, low, high = stats.student_mean(values[sample], alpha)
        return low <= 0.6 <= high

    assert_95_and_not_90(*coverages(holds, (values.mean(axis=1) - 0.6) / values.std(axis=1)))


def test_a_mean_of_clusters(rng):
    values = clustered(rng)

    def holds(sample, alpha):
        return within(stats.clustered_mean(values[sample], CLUSTERS, alpha), 0)

    assert_95_and_not_90(*coverages(holds, values.mean(axis=1)))


def test_a_mean_of_such_means(rng):
    narrow, wide = clustered(rng), 3 * clustered(rng)

    def holds(sample, alpha):
        means = [stats.clustered_mean(values[sample], CLUSTERS, alpha) for values in (narrow, wide)]
        _, low, high = claim.mean_of([tuple(mean.values()) for mean in means])
        return low <= 0 <= high

    assert_95_and_not_90(*coverages(holds, (narrow + wide).mean(axis=1)))


def test_a_gap_between_spans_of_one_length(rng):
    tokens = rng.integers(2, 7, (SAMPLES, 300))
    exact, noise = clustered(rng) > (tokens - 4) / 3, clustered(rng)
    cosine = 0.1 * exact - 0.2 * tokens + noise

    def holds(sample, alpha):
        columns = {"tokens": tokens[sample], "exact": exact[sample], "cosine": cosine[sample]}
        rows = pd.DataFrame(columns).assign(context=CLUSTERS)
        return within(significance.length_controlled(rows, alpha), 0.1)

    exact_beyond_length = exact - norm.sf((tokens - 4) / 3)
    exact_beyond_length -= exact_beyond_length.mean(axis=1, keepdims=True)
    assert_95_and_not_90(*coverages(holds, (exact_beyond_length * noise).mean(axis=1)))


def test_the_difference_between_the_two_spans_gaps(rng):
    exact, gold = clustered(rng) > 0, clustered(rng)
    predicted = np.where(exact, gold, 0.3 + gold + rng.normal(0, 0.5, gold.shape))

    def holds(sample, alpha):
        questions = pd.DataFrame({"exact": exact[sample], "context": CLUSTERS})
        rows = pd.concat(
            questions.assign(protocol=name, cosine=cosine[sample])
            for name, cosine in [("as published", gold), ("label-free", predicted)]
        )
        return within(significance.between_spans(rows, alpha), 0.3)

    assert_95_and_not_90(*coverages(holds, gap_between(gold - predicted, exact) - 0.3))


def confidences(correct, **scores):
    """One sample's table of predictions, with a column for each method."""
    questions = {"data_set": "", "criterion": "", "context": CLUSTERS, "correct": correct}
    return pd.DataFrame(questions | {method: expit(score) for method, score in scores.items()})


def test_an_auroc(rng):
    correct = clustered(rng) > 0
    scores = correct + clustered(rng)
    truth = norm.cdf(1 / 2**0.5)

    def holds(sample, alpha):
        rows = confidences(correct[sample], only=scores[sample])
        table = method_scores.against_baseline(rows, ["only"], "only", alpha)
        return within(table.set_index("measure").loc["AUROC"], truth)

    assert_95_and_not_90(*coverages(holds, areas(correct, scores) - truth))


def test_a_gain_in_auroc(rng):
    correct = clustered(rng) > 0
    weak, strong = correct + clustered(rng), 2 * correct + clustered(rng)
    truth = norm.cdf(2 / 2**0.5) - norm.cdf(1 / 2**0.5)

    def holds(sample, alpha):
        rows = confidences(correct[sample], weak=weak[sample], strong=strong[sample])
        table = method_scores.against_baseline(rows, ["weak", "strong"], "weak", alpha)
        return within(table.set_index(["method", "measure"]).loc["strong", "AUROC"], truth, "gain_")

    errors = areas(correct, strong) - areas(correct, weak) - truth
    assert_95_and_not_90(*coverages(holds, errors))


def test_the_risk_among_the_more_trusted_half(rng):
    """A percentile interval from only 200 resamples covers about a point less than it promises."""
    correct = clustered(rng) > 0
    scores = correct + clustered(rng)
    truth = norm.sf(0.5)

    def holds(sample, alpha):
        rows = confidences(correct[sample], only=scores[sample])
        table = risk_curves.risk_against_coverage(rows, ["only"], alpha=alpha)
        return within(table.iloc[9], truth)

    errors = (~correct).mean(axis=1, where=ranks(scores) >= 150) - truth
    assert_95_and_not_90(*coverages(holds, errors), bound=0.915)


def networks(exact, column, **methods):
    """One sample's table of predictions. Each method has a row of values for each seed."""
    questions = {"id": np.arange(300), "context": CLUSTERS, "exact": exact}
    tables = []
    for method, values in methods.items():
        repeated = {name: np.tile(cells, len(values)) for name, cells in questions.items()}
        seeds = np.repeat(np.arange(len(values)), 300)
        tables.append(
            pd.DataFrame(repeated | {"method": method, "seed": seeds, column: values.ravel()})
        )
    return pd.concat(tables).assign(setting="", protocol="", split="test")


def verdicts(rng, skill, spread):
    """Five seeds' verdicts, which agree with the truth as often as each seed's skill."""
    exact, hardness = clustered(rng) > 0, norm.cdf(clustered(rng))
    skills = rng.normal(skill, spread, (SAMPLES, 5, 1))
    return exact, hardness, hardness[:, None] < skills


@pytest.mark.parametrize("spread", [0, 0.05])
def test_macro_f1_and_accuracy_of_networks_that_vary_by_seed(rng, spread):
    """The classes are even, so macro F1 is the accuracy."""
    exact, _, agrees = verdicts(rng, 0.75, spread)

    def holds(sample, alpha):
        judged = networks(exact[sample], "trusted", only=exact[sample] == agrees[sample])
        row = classifier_scores.macro_f1_table(judged, ["setting"], alpha).iloc[0]
        return within(row, 0.75), within(row, 0.75, "accuracy_")

    by_seed = agrees.mean(axis=2)
    errors = (by_seed.mean(axis=1) - 0.75) / np.hypot(0.03, by_seed.std(axis=1) / 2)
    assert_95_and_not_90(*coverages(holds, errors))


def test_a_difference_in_macro_f1_between_networks_that_vary_by_seed(rng):
    exact, hardness, unsteady = verdicts(rng, 0.75, 0.05)
    steady = np.repeat(hardness[:, None] < 0.7, 5, axis=1)

    def holds(sample, alpha):
        truth = exact[sample]
        judged = networks(
            truth, "trusted", steady=truth == steady[sample], unsteady=truth == unsteady[sample]
        )
        table = classifier_scores.paired_tests(judged, [("unsteady", "steady")], alpha)
        return within(table.iloc[0], 0.05)

    by_seed = unsteady.mean(axis=2) - steady.mean(axis=2)
    errors = (by_seed.mean(axis=1) - 0.05) / np.hypot(0.015, by_seed.std(axis=1) / 2)
    assert_95_and_not_90(*coverages(holds, errors))


def test_a_difference_in_auroc_between_networks_that_vary_by_seed(rng):
    exact, noise = clustered(rng) > 0.5, clustered(rng)
    leads = rng.normal(1, 0.1, (SAMPLES, 5))  # of the right answers' scores over the wrong ones'
    truth = norm.cdf(1 / 2.01**0.5) - norm.cdf(0.5 / 2**0.5)

    def holds(sample, alpha):
        steady = noise[sample] + np.full((5, 1), 0.5) * exact[sample]
        unsteady = noise[sample] + leads[sample, :, None] * exact[sample]
        judged = networks(exact[sample], "probability", steady=steady, unsteady=unsteady)
        pairs = [("unsteady", "steady")]
        table = classifier_scores.paired_tests(judged, pairs, alpha, score="auroc")
        return within(table.iloc[0], truth)

    by_seed = np.column_stack([areas(exact, noise + lead[:, None] * exact) for lead in leads.T])
    gains = by_seed.mean(axis=1) - areas(exact, noise + 0.5 * exact)
    errors = (gains - truth) / np.hypot(0.006, by_seed.std(axis=1) / 2)
    assert_95_and_not_90(*coverages(holds, errors))


def test_a_change_in_spearmans_correlation(rng):
    gold = rng.normal(size=(SAMPLES, 100))
    before, after = (gold + rng.normal(0, noise, gold.shape) for noise in (1, 0.7))
    truth_before, truth_after = 6 / np.pi * np.arcsin(1 / np.hypot(1, [1, 0.7]) / 2)
    truth = truth_after - truth_before

    def holds(sample, alpha):
        cosines = pd.DataFrame({"before": before[sample], "after": after[sample]})
        pairs = pd.DataFrame({"score": gold[sample], "data_set": ""})
        return within(sts.correlations(cosines, pairs, "before", alpha).iloc[1], truth)

    def spearman(values):
        return 1 - 6 * ((ranks(values) - ranks(gold)) ** 2).mean(axis=1) / (100**2 - 1)

    assert_95_and_not_90(*coverages(holds, spearman(after) - spearman(before) - truth))


def search_scores(rng, means):
    """Samples x queries x systems. A query is equally hard for all systems, but for noise."""
    noise = rng.normal(0, 0.15, (SAMPLES, 300, len(means)))
    return np.array(means) + 0.2 * clustered(rng)[:, :, None] + noise


def score_table(scores):
    return pd.DataFrame(scores, pd.MultiIndex.from_arrays([CLUSTERS], names=["cluster"]))


def lead(scores, first, second):
    """How far one system is ahead of another, in each sample."""
    return (scores[:, :, first] - scores[:, :, second]).mean(axis=1)


def test_a_systems_score(rng):
    scores = search_scores(rng, [0.5, 0.49])

    def holds(sample, alpha):
        board = leaderboard.leaderboard(score_table(scores[sample]), alpha)
        return within(board.set_index("system").loc[0], 0.5)

    assert_95_and_not_90(*coverages(holds, scores[:, :, 0].mean(axis=1) - 0.5))


def test_two_equal_systems_are_called_tied(rng):
    scores = search_scores(rng, [0.5, 0.5])

    def holds(sample, alpha):
        return leaderboard.leaderboard(score_table(scores[sample]), alpha)["tied"].all()

    assert_95_and_not_90(*coverages(holds, lead(scores, 0, 1)))


def test_one_of_four_equal_systems_is_tied_with_the_leader(rng):
    """Each of three rivals is wrongly ahead alpha / 6 of the time, so about alpha / 2 is missed."""
    scores = search_scores(rng, [0.5] * 4)

    def holds(sample, alpha):
        board = leaderboard.leaderboard(score_table(scores[sample]), alpha)
        return board.set_index("system").loc[0, "tied"]

    behind = scores.mean(axis=1).max(axis=1) - scores[:, :, 0].mean(axis=1)
    assert_95_and_not_90(*coverages(holds, behind), bound=0.9625, most=0.99)


def test_regret(rng):
    generated, real = search_scores(rng, [0.4, 0.6, 0.5]), search_scores(rng, [0.4, 0.45, 0.5])

    def holds(sample, alpha):
        real_table = score_table(real[sample])
        of_winner = leaderboard.against_real(score_table(generated[sample]), real_table, alpha)
        of_always = leaderboard.regret_of_always(1, real_table, alpha)
        return within(of_winner, 0.05, "regret_"), within(of_always, 0.05, "regret_")

    assert_95_and_not_90(*coverages(holds, lead(real, 2, 1) - 0.05))


def test_tau_where_one_pair_of_systems_is_all_but_tied(rng):
    """Tau moves in steps, and this is the hardest case. Its truth is 1, so only the high end can
    miss, which it may alpha / 2 of the time.
    """
    generated = search_scores(rng, [0.3, 0.5, 0.7])
    real = search_scores(rng, [0.3, 0.5, 0.5 + 1e-6])

    def holds(sample, alpha):
        close = score_table(generated[sample]), score_table(real[sample])
        clear = close[0], close[0]
        one = leaderboard.against_real(*close, alpha)
        mean = leaderboard.mean_tau([close, clear], alpha)
        return within(one, 1, "tau_"), within(mean, 1)

    wrongly_ahead = lead(real, 1, 2).clip(0)
    assert_95_and_not_90(*coverages(holds, wrongly_ahead), bound=0.9625, most=0.99)


def test_tau_and_regret_among_many_close_systems_are_no_less_safe(rng):
    """Both intervals cover more often than they promise here, so their level is not checked."""
    real = np.array([0.30, 0.36, 0.38, 0.42, 0.44, 0.47, 0.48, 0.51])
    generated = real[[1, 0, 2, 4, 3, 5, 7, 6]]

    def draw(means):
        hardness = (rng.normal(size=100)[CLUSTERS] + rng.normal(size=300)) / 2**0.5
        return score_table(means + 0.2 * hardness[:, None] + rng.normal(0, 0.15, (300, len(means))))

    def holds():
        pairs = [(draw(generated), draw(real)) for _ in range(2)]
        one, mean = leaderboard.against_real(*pairs[0]), leaderboard.mean_tau(pairs)
        return (
            one["tau_low"] - 1e-9 <= 22 / 28 <= one["tau_high"] + 1e-9,
            mean["low"] - 1e-9 <= 22 / 28 <= mean["high"] + 1e-9,
            within(one, 0.03, "regret_"),
            within(leaderboard.regret_of_always(5, pairs[0][1]), 0.04, "regret_"),
        )

    assert (np.mean([holds() for _ in range(60)], axis=0) >= 0.87).all()
