import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from goldless import InputError
from goldless.qa.reading import heuristics
from goldless.qa.replication import classifier, classifier_inputs, classifier_scores
from goldless.reporting import nb05_classifiers

METHODS = {method.name: method for method in classifier_inputs.TABLE_3}
QUICK = classifier.Fitting(max_epochs=4)


@pytest.fixture
def rows():
    """Six layers of cosines that tell right from wrong, and heuristics that are noise."""
    rng, size = np.random.default_rng(0), 300
    exact = rng.random(size) < 0.7
    columns = {name: rng.normal(0, 0.1, size) for name in heuristics.COLUMNS}
    for name in [f"{kind}_{layer}" for layer in range(1, 7) for kind in ("cos", "std")]:
        columns[name] = rng.normal(0.3 * exact - 0.15, 0.15)
    columns |= {name: list(np.ones((size, 768))) for name in classifier_inputs.VECTORS}
    return pd.DataFrame(columns).assign(
        exact=exact,
        f1=exact,
        id=np.arange(size).astype(str),
        context=(np.arange(size) // 2).astype(str),
        split=np.repeat(["dev", "test"], size // 2),
        shared=False,
        **dict.fromkeys(["setting", "protocol", "role", "domain"], "x"),
    )


def test_equations_3_6_7_and_8_by_hand():
    right, wrong = (
        classifier_inputs.Cdf.of(np.array([0.4, 0.6, 0.8, 1])),
        classifier_inputs.Cdf.of(np.array([0.2, 0.6])),
    )
    x = np.array([0.6])
    assert right.interval(x, 0.1) == pytest.approx(0.625 - 0.375)
    assert wrong.interval(x, 0.1) == pytest.approx(1 - 0.875)
    by_distance, by_cdf = (0.25 * 0.9 + 0.125 * 0.8) / 2, (0.25 * 1 + 0.125 * 0) / 2
    assert classifier_inputs.approximate_interval(
        x, right, wrong, 0.1, "distance"
    ) == pytest.approx(by_distance)
    assert classifier_inputs.approximate_interval(x, right, wrong, 0.1, "cdf") == pytest.approx(
        by_cdf
    )


def test_inputs_have_the_papers_widths(rows):
    labels = rows["exact"].to_numpy()
    widths = []
    for method in classifier_inputs.TABLE_3[1:]:
        oracle_labels = labels if method.oracle else None
        _, test_inputs = classifier_inputs.inputs(method, rows, labels, rows, 0.1, oracle_labels)
        widths.append(test_inputs.shape[1])
    assert widths == [1536, 9, 12, 12, 24, 21, 21, 33, 12, 24]


def test_a_missing_cosine_gets_the_training_mean_and_a_flag():
    train, test = (
        pd.DataFrame({"cos_1": [0.2, 0.4, np.nan]}),
        pd.DataFrame({"cos_1": [np.nan, 0.9]}),
    )
    _, test_inputs = classifier_inputs.inputs(
        METHODS["cos raw"], train, np.array([True, False, True]), test
    )
    np.testing.assert_allclose(test_inputs, [[0.3, 1], [0.9, 0]])


def test_only_the_oracles_depend_on_test_labels(rows):
    methods = [method for method in classifier_inputs.TABLE_3 if not method.vectors]
    flipped = rows.assign(exact=rows["exact"] ^ (rows["split"] == "test"))
    one_epoch = classifier.Fitting(max_epochs=1)
    first, second = (
        classifier.predict(table, methods, [0], one_epoch, 0.1) for table in (rows, flipped)
    )
    changed = set(first.loc[first["probability"] != second["probability"], "method"])
    assert changed == {method.name for method in methods if method.oracle}


def test_dev_questions_on_a_tested_context_are_not_trained_on(rows):
    with pytest.raises(InputError, match="both right and wrong"):
        classifier.predict(
            rows.assign(shared=~rows["exact"]), classifier_inputs.TABLE_3, [0], QUICK, 0.1
        )


def test_signal_beats_noise_and_the_scores_are_scikit_learns(rows):
    methods = [METHODS[name] for name in ("majority", "heuristic", "heuristic + cos raw")]
    judged = classifier_scores.with_labels(
        classifier.predict(rows, methods, [0, 1], QUICK, 0.1), rows
    )
    table = classifier_scores.macro_f1_table(
        judged, classifier_scores.SETTING_AND_PROTOCOL
    ).set_index("method")
    for method, method_rows in judged.groupby("method"):
        plain = [
            f1_score(run["exact"], run["trusted"], average="macro")
            for _, run in method_rows.groupby("seed")
        ]
        assert table.loc[method, "macro_f1"] == pytest.approx(np.mean(plain))
        assert table.loc[method, "accuracy"] == pytest.approx(
            method_rows["exact"].eq(method_rows["trusted"]).mean()
        )
    pairs = [("heuristic + cos raw", "heuristic"), ("heuristic", "heuristic")]
    assert list(classifier_scores.paired_tests(judged, pairs)["significant"]) == [True, False]
    assert table.loc["heuristic + cos raw", "low"] > 0.85


def test_sharing_networks_changes_no_prediction(rows):
    methods = [METHODS["cos weight"], classifier_inputs.BY_EQUATION_7["cos weight"]]
    together = classifier.predict(rows, methods, [0, 1], QUICK, 0.1)
    apart = pd.concat(classifier.predict(rows, [method], [0, 1], QUICK, 0.1) for method in methods)
    pd.testing.assert_frame_equal(together, apart.reset_index(drop=True), atol=1e-6)


def test_the_logistic_rows_ignore_scale_and_a_gap_in_auroc_is_scikit_learns(rows):
    methods = [classifier_inputs.LOGISTIC[name] for name in ("heuristic + cos raw", "heuristic")]
    predictions = classifier.predict(rows, methods, [3, 4], QUICK, 0.1)
    scaled = classifier.predict(rows.assign(bleu=1000 * rows["bleu"]), methods, [3], QUICK, 0.1)
    pd.testing.assert_frame_equal(predictions, scaled, atol=1e-4)
    judged = classifier_scores.with_labels(predictions.round(1), rows)  # with ties
    first, second = (
        roc_auc_score(method_rows["exact"], method_rows["probability"])
        for _, method_rows in judged.groupby("method", sort=False)
    )
    pairs = [(methods[0].name, methods[1].name)]
    gap = classifier_scores.paired_tests(judged, pairs, score="auroc")["difference"].item()
    assert gap == pytest.approx(first - second) and gap > 0.3


def test_a_row_beats_every_baseline_only_if_it_beats_the_strongest(rows):
    test = rows[rows["split"] == "test"].assign(role="target", seed=0)
    names = [*METHODS, *(method.name for method in classifier_inputs.BY_EQUATION_7.values())]
    names += [classifier_inputs.LOGISTIC[name].name for name in names[1:]]
    chance = np.random.default_rng(0).random(len(test))
    skill = {"cos raw": 0.8, "QA concat": 1, "cos raw (logistic)": 0.9}
    judged = pd.concat(
        test.assign(method=name, trusted=test["exact"] == (chance < skill.get(name, 0.5)))
        for name in names
    )
    tests = nb05_classifiers.conclusion_tests(judged.assign(probability=judged["trusted"] * 1.0))
    by_network, by_regression = tests.query(
        "conclusion == 'raw-cosines-alone' and score == 'macro_f1'"
    ).itertuples()
    assert by_network.second == "QA concat" and by_network.high < 0 < by_regression.low


def test_the_same_seed_gives_the_same_network(rows):
    x, y = rows[["cos_1"]].to_numpy("float32"), rows["exact"].to_numpy()
    first, again, other = (
        classifier.network_probabilities(x, y, x, QUICK, seed) for seed in (1, 1, 2)
    )
    assert (first == again).all() and (first != other).any()


def test_a_batch_of_one_class_scores_full_marks():
    right = np.ones(8, dtype=bool)
    assert classifier_scores.macro_f1(right, right[:, None], np.ones((1, 8))) == 1


def test_a_weighting_of_macro_f1_is_scikit_learns_sample_weight():
    rng = np.random.default_rng(0)
    truth, verdicts = rng.random(40) < 0.7, rng.random((40, 2)) < 0.6
    weights = rng.integers(0, 4, (3, 40)).astype(float)
    expected = [
        [f1_score(truth, column, average="macro", sample_weight=weight) for column in verdicts.T]
        for weight in weights
    ]
    np.testing.assert_allclose(classifier_scores.macro_f1(truth, verdicts, weights), expected)


def test_the_seeds_error_by_hand():
    # Four seeds with a deviation of 8 have an error of 4, which with 3 makes 5.
    assert classifier_scores.add_seed_error(3, 8, 4) == pytest.approx((5, 3 * 625 / 256))
    assert classifier_scores.add_seed_error(3, np.nan, 1) == (3, np.inf)


def test_auroc_by_hand():
    # Of the four pairs of a right and a wrong answer, three are in order.
    rows = pd.DataFrame({"exact": [True, True, False, False], "probability": [0.9, 0.3, 0.4, 0.1]})
    judged = rows.assign(setting="", protocol="", method="", seed=0, split="test")
    assert classifier_scores.auroc_by_method(judged)["auroc"].item() == 0.75


def test_rescued_and_misled():
    verdicts = [("a", 1, 0, 1), ("b", 0, 0, 1), ("c", 0, 1, 0), ("d", 1, 1, 1)]
    wide = pd.DataFrame(verdicts, columns=["id", "exact", "old", "new"])
    judged = wide.melt(["id", "exact"], var_name="method", value_name="probability")
    cases = classifier_scores.disagreements(
        judged.assign(setting="", protocol="", split=""), "old", "new"
    )
    assert dict(cases[["id", "kind"]].to_numpy()) == {"a": "rescued", "b": "misled", "c": "rescued"}
