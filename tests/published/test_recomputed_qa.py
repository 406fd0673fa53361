"""A few rows of each published measurement, made again by today's library."""

from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from goldless.qa.data import datasets, splits
from goldless.qa.reading.measurement import measure
from goldless.qa.reading.reader import Reader
from goldless.qa.replication import classifier, classifier_inputs, network, protocols, tsne
from goldless.qa.trust import checking
from goldless.qa.trust.calibrator import Calibrator
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import GradedAnswers, as_they_come, equal_weights, in_halves
from goldless.qa.trust.judges import ALONE, CHECKED, COLUMNS, Judge
from goldless.qa.trust.logistic import Linear


@pytest.fixture
def data_sets(published, public_data):
    return splits.from_table(published.table("qa_sources.parquet"))


def same(now, saved, atol=2e-3):
    shared = [column for column in now if column in saved]
    assert len(now) and len(shared) >= 2
    now, saved = (rows[shared].reset_index(drop=True) for rows in (now, saved))
    pd.testing.assert_frame_equal(now, saved, check_dtype=False, atol=atol, rtol=1e-3)


def test_01_the_splits(published, data_sets):
    same(splits.to_table(data_sets), published.table("qa_sources.parquet"))
    same(splits.sizes(data_sets), published.table("qa_sizes.parquet"))
    each = pd.concat(data.questions() for data in data_sets.values())
    same(each, published.table("qa_questions.parquet"))


@pytest.mark.parametrize("role", ["source", "target"])
def test_02_the_answers_before_training(published, data_sets, real_reader, role):
    base = published.parameters("02_finetuning")["base_model"]
    reader = Reader(base, head_seed=0) if role == "source" else real_reader
    now = measure(reader, data_sets[role].test[:12])[["f1", "exact"]].add_suffix("_before")
    same(now, published.table(f"{role}_answers.parquet").head(12))


@pytest.mark.parametrize(
    ("setting", "role"), [("SQuAD", "source"), ("SubjQA, unadapted", "target")]
)
@pytest.mark.parametrize("split", ["sample", "test"])
def test_03_every_number_of_a_question(published, real_reader, request, setting, role, split):
    if split == "sample":  # these rows need no public data
        examples = datasets.load(datasets.SAMPLE_TESTS[role])[:6]
    else:
        examples = request.getfixturevalue("data_sets")[role].test[:6]
    saved = published.table("qa_measures.parquet").query("setting == @setting and split == @split")
    now = measure(real_reader, examples, independent=True).drop(columns="id")
    assert len(now.columns.intersection(saved.columns)) > 50
    same(now, saved.head(6))


def test_03_the_tokens_of_a_projection(published, data_sets, real_reader):
    """t-SNE is chaotic, so the points themselves are not compared."""
    saved = published.table("token_projections.parquet").query("name == 'SQuAD'")
    rows = published.table("qa_measures.parquet").query("setting == 'SQuAD' and split != 'sample'")
    examples = data_sets["source"].dev + data_sets["source"].test
    now = tsne.right_and_wrong(real_reader, examples, rows, steps=300)
    same(now[["kind", "layer", "role"]], saved)


@pytest.mark.parametrize(
    ("table", "method"),
    [
        ("qa_predictions", classifier_inputs.Method("cos raw", cosines="raw")),
        ("qa_predictions", classifier_inputs.LOGISTIC["heuristic + cos concat"]),
        ("shortcut_predictions", classifier_inputs.Method("as it is", True, cosines="concat")),
    ],
)
def test_05_and_06_a_classifier(published, table, method):
    rows = published.table("qa_measures.parquet").query("setting == 'SQuAD' and split != 'sample'")
    now = classifier.predict(protocols.LABEL_FREE.view(rows), [method], [0], network.Fitting(), 0.1)
    both = now.merge(published.table(f"{table}.parquet"), on=list(now.columns[:-1]))
    assert len(both) == len(now) > 2000
    allowed = 0.001 if method.logistic else 0.03  # a network's training drifts between processors
    assert (both["probability_x"] - both["probability_y"]).abs().mean() < allowed


def test_06_one_readers_truth(published, public_data, real_reader):
    examples = in_halves(datasets.load("policyqa:dev"), 1000)["development"][:8]
    now = GradedAnswers.of(real_reader, examples, data_set="PolicyQA", half="development")
    rows = published.table("confidence_truth.parquet").query("data_set == 'PolicyQA'").index[:8]
    same(now.truth, published.table("confidence_truth.parquet").loc[rows])


@pytest.mark.parametrize("source", ["subjqa:test", "molweni:test", "clapnq:dev", "sleepqa:test"])
def test_06_two_readers_and_the_calibrators_view(published, public_data, real_reader, source):
    calibrator = Calibrator.load(published.path("tables/calibrator.json"))
    examples, name = as_they_come(source, 500)["development"][:3], datasets.TITLES[source]
    checker, questions = Reader(calibrator.checker["name"]), [e.question for e in examples]
    now, _ = checking.graded(checking.Readings.of(real_reader, checker, questions), examples)
    truth = published.table("checked_truth.parquet")
    rows = truth.index[truth["data_set"] == name][:3]
    same(now.truth, truth.loc[rows])
    same(now.evidence.numbers, published.table("checked_support.parquet").loc[rows])
    found = {ALONE: calibrator.models["overlap"].probability(now.evidence)}
    found[CHECKED] = calibrator.judges[CHECKED].on(now, "overlap")["p_correct"]
    same(pd.DataFrame(found), published.table("calibrator_fitted.parquet").loc[rows], atol=5e-3)


def test_06_two_readers_on_a_left_out_data_set(published):
    truth, numbers = (published.table(f"checked_{name}.parquet") for name in ("truth", "support"))
    data = GradedAnswers(Evidence(numbers, np.zeros((len(truth), 0))), truth)
    judge = Judge.fit(data[truth["family"] != "Wikipedia"], COLUMNS[CHECKED])
    now, own = (
        judge.on(data.where(data_set="SQuAD", half="reserved"), "overlap"),
        "data_set == 'SQuAD' and criterion == 'overlap'",
    )
    saved = published.table("checked_left_out.parquet").query(own)[CHECKED]
    assert list(now["p_correct"]) == pytest.approx(list(saved), abs=2e-3)
    saved = published.table("checked_estimates.parquet").query(own)[["estimate", "low", "high"]]
    assert astuple(judge.estimate(now, "overlap")) == pytest.approx(list(saved.iloc[0]), abs=2e-3)


def test_06_a_method_on_a_left_out_data_set(published):
    truth = published.table("confidence_truth.parquet")
    odds = logit(truth[["max_prob"]].clip(1e-3, 1 - 1e-3)).add_suffix("_odds")
    evidence, seen = Evidence(odds, np.zeros((len(truth), 3))), truth["data_set"] != "Amazon"
    labels, weights = truth.loc[seen, "overlap"].to_numpy(), equal_weights(truth[seen])
    model = Linear.fit(evidence[seen], labels, weights, ["max_prob_odds"], state_scale=0)
    saved = published.table("confidence_left_out.parquet")
    saved = saved.query("data_set == 'Amazon' and criterion == 'overlap'")["MaxProb, rescaled"]
    now = model.probability(evidence[~seen & truth["half"].eq("reserved")])
    assert now == pytest.approx(saved.to_numpy(), abs=1e-3)
