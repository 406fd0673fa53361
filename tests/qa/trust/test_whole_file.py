"""The correction of an accuracy for a whole file, on simulated data sets."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from goldless.qa.trust.calibrator import SHIPPED, Calibrator
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import GradedAnswers
from goldless.qa.trust.two_readers import CHECKED, GIVEN, NULL_ODDS, TwoReaderJudge

COLUMNS = ["checker_near_odds", NULL_ODDS]


def data_set(sureness, size=1500):
    """An answer of any support is more often right where the reader is sure on average."""
    rng = np.random.default_rng(int(100 * sureness))
    answerable, support = rng.random(size) < 0.9, rng.normal(0, 1.5, size)
    right = answerable & (rng.random(size) < expit(support + 6 * (sureness - 0.5)))
    null_odds = rng.normal(np.where(answerable, -6, 8), 2)
    numbers = pd.DataFrame({COLUMNS[0]: support, NULL_ODDS: null_odds, "max_prob": sureness})
    truth = pd.DataFrame({"answerable": answerable, "overlap": right, "exact": right, "end": 1})
    truth = truth.assign(data_set=str(sureness), group=truth.index)
    return GradedAnswers(Evidence(numbers, np.zeros((size, 0), "f4")), truth)


def fitted(*surenesses):
    return TwoReaderJudge.fit(GradedAnswers.stack(list(map(data_set, surenesses))), COLUMNS)


@pytest.fixture(scope="module")
def judge():
    return fitted(0.25, 0.35, 0.45, 0.55, 0.65, 0.75)


@pytest.mark.parametrize(("sureness", "direction"), [(0.3, 1), (0.7, -1)])
def test_it_undoes_the_pull_towards_the_middle_and_keeps_the_interval_wide(
    judge, sureness, direction
):
    new = data_set(sureness)
    rows, truth = judge.predict(new, "overlap"), new.truth["overlap"].mean()
    plain = replace(judge, correction=None)
    assert direction * (plain.estimate(rows, "overlap").accuracy - truth) > 0.1
    assert judge.accuracy(rows) == plain.accuracy(rows, "overlap")
    estimate = judge.estimate(rows, "overlap")
    assert estimate.accuracy == pytest.approx(truth, abs=0.03)
    assert estimate.high - estimate.low > 0.3
    pd.testing.assert_frame_equal(rows, plain.predict(new, "overlap"))


def test_a_file_that_is_surer_than_any_seen_counts_as_the_surest(judge):
    rows = judge.predict(data_set(0.8), "overlap")
    surer = rows.assign(reader_max_prob=0.99)
    assert judge.accuracy(surer, "overlap") == pytest.approx(judge.accuracy(rows, "overlap"))


def test_rows_as_release_0_2_had_them_get_the_uncorrected_estimate(judge):
    rows = judge.predict(data_set(0.7), "overlap")[["p_correct", "p_answerable", "abstains"]]
    assert judge.estimate(rows, "overlap") == replace(judge, correction=None).estimate(
        rows, "overlap"
    )


@pytest.mark.parametrize(
    "surenesses", [(0.3, 0.4, 0.5, 0.6, 0.7), (0.5, 0.51, 0.52, 0.53, 0.54, 0.6)]
)
def test_data_sets_that_are_too_few_or_too_alike_give_none(surenesses):
    assert fitted(*surenesses).correction is None


def test_one_question_says_little_of_its_file(judge):
    rows = judge.predict(data_set(0.75), "overlap").assign(p_correct=0.5, p_answerable=1)
    alone, among_many = (
        judge.correction.p_if_answerable(part, "overlap")[0] for part in (rows[:1], rows)
    )
    assert abs(alone - 0.5) < abs(among_many - 0.5) / 3


def test_it_is_stored_with_the_calibrator(judge, tmp_path):
    shipped = Calibrator.load(SHIPPED)
    assert shipped.judges[CHECKED].correction and shipped.judges[GIVEN].correction
    path = tmp_path / "calibrator.json"
    path.write_bytes(replace(shipped, judges=shipped.judges | {CHECKED: judge}).to_json())
    rows = judge.predict(data_set(0.7), "overlap")
    stored = Calibrator.load(path).judges[CHECKED]
    assert stored.accuracy(rows, "overlap") == pytest.approx(
        judge.accuracy(rows, "overlap"), abs=1e-4
    )
