"""A few rows of each published measurement, made again by today's library.

These guard the saved measurements, which a change to the library does not make stale. They cannot
reach what a reader trained here gave, nor what needs every answer's hidden states.
"""

from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from goldless.io.storage import digest
from goldless.qa.chat import writer
from goldless.qa.data import datasets, published_answers, splits
from goldless.qa.reading.question_numbers import gather_numbers
from goldless.qa.reading.reader import Reader
from goldless.qa.replication import abstention, classifier, classifier_inputs, protocols, tsne
from goldless.qa.trust import two_readers
from goldless.qa.trust.calibrator import Calibrator
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import (
    DEVELOPMENT,
    RESERVED,
    GradedAnswers,
    as_they_come,
    folds_within_data_set,
    in_halves,
    leave_data_set_out,
)
from goldless.qa.trust.logistic import LogisticModel
from goldless.qa.trust.two_readers import ALONE, CHECKED, COLUMNS, TwoReaderJudge
from goldless.qa.trust.without_labels import Trend, left_out_errors
from goldless.tools.answers import public_trials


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
    same(splits.by_domain(data_sets["target"]), published.table("qa_domains.parquet"))
    questions = pd.concat(data.questions() for data in data_sets.values())
    same(questions, published.table("qa_questions.parquet"))


def test_02_the_ready_made_readers_revision(published, real_reader):
    saved = published.table("settings.parquet").query("not trained_here")
    assert set(saved["revision"]) == {real_reader.version.revision}


@pytest.mark.parametrize("role", ["source", "target"])
def test_02_the_answers_before_training(published, data_sets, real_reader, role):
    base = published.parameters("02_finetuning")["base_model"]
    reader = Reader(base, head_seed=0) if role == "source" else real_reader
    now = gather_numbers(reader, data_sets[role].test[:12])[["f1", "exact"]].add_suffix("_before")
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
    now = gather_numbers(real_reader, examples, independent=True).drop(columns="id")
    assert len(now.columns.intersection(saved.columns)) > 50
    same(now, saved.head(6))


def test_03_the_tokens_of_a_projection(published, data_sets, real_reader):
    """t-SNE is chaotic, so the points themselves are not compared."""
    saved = published.table("token_projections.parquet").query("name == 'SQuAD'")
    rows = published.table("qa_measures.parquet").query("setting == 'SQuAD' and split != 'sample'")
    examples = data_sets["source"].dev + data_sets["source"].test
    now = tsne.project_right_and_wrong(real_reader, examples, rows, steps=300)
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
    now = classifier.predict(
        protocols.LABEL_FREE.view(rows), [method], [0], classifier.Fitting(), 0.1
    )
    both = now.merge(published.table(f"{table}.parquet"), on=list(now.columns[:-1]))
    assert len(both) == len(now) > 2000
    allowed = 0.001 if method.logistic else 0.03  # a network's training drifts between processors
    assert (both["probability_x"] - both["probability_y"]).abs().mean() < allowed


def test_05_a_classifier_under_each_decoding(published):
    views = protocols.by_decoding(
        published.table("qa_measures.parquet").query("setting == 'SQuAD'")
    )
    methods = [classifier_inputs.LOGISTIC["heuristic"]]
    now = classifier.predict(views, methods, [0], classifier.Fitting(), 0.1)
    both = now.merge(published.table("decoding_predictions.parquet"), on=list(now.columns[:-1]))
    assert len(both) == len(now) > 8000 and both["protocol"].nunique() == 4
    assert (both["probability_x"] - both["probability_y"]).abs().mean() < 0.001


def test_05b_a_published_systems_answers_and_their_classifier(published, public_data, real_reader):
    saved = published.table("abstention_systems_answers.parquet")
    saved = saved[saved["setting"] == "BiDAF, abstaining"]
    examples = datasets.load("squad:dev")
    by_id = {example.id: example for example in examples}
    questions = {
        split: [by_id[id_] for id_ in rows["id"]] for split, rows in saved.groupby("split")
    }
    answers = published_answers.load("squad:dev")["BiDAF, abstaining"]
    same(abstention.of_published_system(answers, questions, real_reader.tokenizer), saved)

    for_mix, *_ = splits.three_parts(examples + datasets.unanswerable("squad:dev"))
    assert {example.group for example in for_mix}.isdisjoint(
        by_id[id_].group for id_ in saved["id"]
    )


def test_06b_a_few_of_the_chat_models_answers(published, public_data):
    """In bfloat16 a close choice of token may go the other way, so only sure answers are taken."""
    parameters = published.parameters("06b_chat_model")
    saved = published.table("chat_answers.parquet").query("data_set == 'SQuAD' and tokens > 1")
    saved = saved[saved["probability"] > 0.7].head(2)
    by_id = {example.id: example for example in datasets.load("squad:dev")}
    model = writer.Writer(parameters["chat_model"])
    now = writer.answer_examples(model, [by_id[id_] for id_ in saved["id"]])
    same(now[["id", "exact", "overlap", "tokens", "probability", "cos_8", "cos_21"]], saved, 0.08)


def test_06_the_deep_readers_questions(published, data_sets):
    source = data_sets["source"]
    limit = published.parameters("06_confidence")["deep_questions"]
    halves = in_halves(source.dev + source.test, limit)
    ids = [example.id for example in halves[DEVELOPMENT] + halves[RESERVED]]
    assert ids == list(published.table("deep_answers.parquet")["id"])


def test_06_one_readers_truth(published, public_data, real_reader):
    examples = in_halves(datasets.load("policyqa:dev"), 1000)["development"][:8]
    now = GradedAnswers.of(real_reader, examples, data_set="PolicyQA", half="development")
    rows = published.table("confidence_truth.parquet").query("data_set == 'PolicyQA'").index[:8]
    same(now.truth, published.table("confidence_truth.parquet").loc[rows])


@pytest.mark.parametrize("source", ["subjqa:test", "molweni:test", "clapnq:dev", "sleepqa:test"])
def test_06_two_readers_and_the_calibrators_view(published, public_data, real_reader, source):
    calibrator = Calibrator.load(published.path("tables/calibrator.json"))
    examples = as_they_come(source, 500)["development"][:3]
    checker = Reader(calibrator.checker["name"])
    questions = [example.question for example in examples]
    now, _ = two_readers.grade_readings(
        two_readers.Readings.of(real_reader, checker, questions), examples
    )
    truth = published.table("checked_truth.parquet")
    rows = truth.index[truth["data_set"] == datasets.TITLES[source]][:3]
    same(now.truth, truth.loc[rows])
    same(now.evidence.numbers, published.table("checked_support.parquet").loc[rows])
    confidences = {ALONE: calibrator.models["overlap"].probability(now.evidence)}
    confidences[CHECKED] = calibrator.judges[CHECKED].predict(now, "overlap")["p_correct"]
    same(
        pd.DataFrame(confidences), published.table("calibrator_fitted.parquet").loc[rows], atol=5e-3
    )


def test_06_the_calibrators_trends_and_their_errors(published):
    calibrator = Calibrator.load(published.path("tables/calibrator.json"))
    truth = published.table("checked_truth.parquet")
    saved = astuple(calibrator.trends["overlap"])
    assert astuple(Trend.fit(truth, "overlap")) == pytest.approx(saved, abs=2e-3)
    assert left_out_errors(truth, "exact") == pytest.approx(calibrator.errors["exact"], abs=2e-3)


def test_06_two_readers_on_a_left_out_data_set(published):
    truth, numbers = (published.table(f"checked_{name}.parquet") for name in ("truth", "support"))
    evidence = Evidence(numbers.join(truth["max_prob"]), np.zeros((len(truth), 0)))
    data = GradedAnswers(evidence, truth)
    judge = TwoReaderJudge.fit(data[truth["family"] != "Wikipedia"], COLUMNS[CHECKED])
    now = judge.predict(data.where(data_set="SQuAD", half="reserved"), "overlap")
    of_squad = "data_set == 'SQuAD' and criterion == 'overlap'"
    saved = published.table("checked_left_out.parquet").query(of_squad)[CHECKED]
    assert list(now["p_correct"]) == pytest.approx(list(saved), abs=2e-3)
    saved = published.table("checked_estimates.parquet").query(of_squad).iloc[0]
    expected = list(saved[["estimate", "low", "high"]])
    assert astuple(judge.estimate(now, "overlap")) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(
    ("table", "name", "split"),
    [
        ("confidence_left_out", "Amazon", leave_data_set_out),
        ("confidence_at_home", "SubjQA", folds_within_data_set),
    ],
)
def test_06_a_method_under_each_kind_of_split(published, table, name, split):
    truth = published.table("confidence_truth.parquet")
    odds = logit(truth[["max_prob"]].clip(1e-3, 1 - 1e-3)).add_suffix("_odds")
    data = GradedAnswers(Evidence(odds, np.zeros((len(truth), 3))), truth)
    now = []
    for train_rows, test_rows in split(truth, name):
        train, test = data[train_rows], data[test_rows].where(half=RESERVED)
        labels = train.truth["overlap"].to_numpy()
        model = LogisticModel.fit(train.evidence, labels, train.weights, list(odds), state_scale=0)
        now += list(model.probability(test.evidence))
    saved = published.table(f"{table}.parquet").query(
        "data_set == @name and criterion == 'overlap'"
    )
    assert now == pytest.approx(list(saved["MaxProb, rescaled"]), abs=1e-3)


@pytest.mark.parametrize("source", ["squad:dev", "bipar:test", "sleepqa:test"])
def test_07b_the_questions_put_to_other_systems_and_their_truth(published, public_data, source):
    """The confidences came from a calibrator without this data set, which is not published."""
    name = datasets.TITLES[source]
    limit = 2 * published.parameters("07b_other_systems")["system_questions"]
    examples = as_they_come(source, limit)[RESERVED]
    saved = published.table("other_answers.parquet")
    assert [example.id for example in examples] == list(
        saved.query("data_set == @name")["id"].unique()
    )
    now = pd.concat(public_trials.published_systems(name, source, examples[:6], checker="none"))
    keys = ["data_set", "criterion", "system", "id", "context", "correct"]
    assert len(now[keys].merge(saved[keys])) == len(now) >= 12


def test_07b_the_confidences_in_language_models_answers(published, public_data, monkeypatch):
    """FinanceBench is judged by the published calibrator, which never learnt from it."""
    rows = published_answers.financebench()
    shortest = rows.loc[rows["context"].str.len().sort_values(kind="stable").index, "id"].unique()
    few = rows[rows["id"].isin(shortest[:4])]
    monkeypatch.setattr(published_answers, "financebench", lambda: few)
    now = public_trials.financebench(calibrator=published.path("tables/calibrator.json"))
    keys = ["data_set", "criterion", "system", "id", "context", "correct"]
    both = now.merge(published.table("other_answers.parquet"), on=keys)
    assert len(both) == 12
    assert list(both["p_correct_x"]) == pytest.approx(list(both["p_correct_y"]), abs=5e-3)


def test_07b_the_questions_asked_of_a_corpus(published, public_data):
    """Their answers were chosen by a calibrator without this data set, which is not published."""
    count = published.parameters("07b_other_systems")["corpus_questions"]
    reserved = as_they_come("squad:dev")[RESERVED]
    examples = [example for example in reserved if example.gold.texts][:count]
    contexts = {example.question.context for example in datasets.load("squad:dev")}
    now = pd.DataFrame(
        {
            "id": [example.id for example in examples],
            "context": [digest(example.question.context)[:12] for example in examples],
            "documents": len(contexts),
        }
    )
    same(now, published.table("corpus_answers.parquet").query("criterion == 'overlap'"))
