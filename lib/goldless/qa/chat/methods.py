"""Compare a chat model's right and wrong answers, and give each answer a confidence.

`answers` has the rows of `writer.answer_examples`, with each question's `data_set`.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.utils.class_weight import compute_sample_weight

from goldless.errors import InputError
from goldless.qa.chat.names import (
    ALL_ANSWERS,
    COSINES,
    EQUAL_LENGTH,
    PLAIN,
    PROBABILITY,
    PROBE,
    WITH_COSINES,
    WITH_PROBE,
)
from goldless.qa.data.squad_metrics import CRITERIA
from goldless.qa.replication import significance
from goldless.qa.replication.protocols import cosine_columns
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.graded_answers import Split
from goldless.qa.trust.logistic import STATE_SCALE, LogisticModel

COMPARISONS = {ALL_ANSWERS: significance.t_test, EQUAL_LENGTH: significance.length_controlled}
# The penalties are those that notebook 06 chose for the reader. None was tuned on a chat model.
_PROBE_STATE_SCALE = 0.18


def gaps_by_layer(answers: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """The paper's Table 1, for each `data_set`, `criterion` and each `comparison` of COMPARISONS.

    The rows are those of `significance.run_tests`, with Bonferroni's correction over the layers.
    An answer of one token has no cosine, and is left out.
    """
    tables = []
    for criterion in CRITERIA:
        rows = answers.assign(exact=answers[criterion])  # the tests read what is right from `exact`
        keys = ["data_set", "context", "exact", "tokens"]
        cosines = rows.melt(keys, cosine_columns(rows, "cos"), "layer", "cosine").dropna()
        cosines["layer"] = cosines["layer"].str.removeprefix("cos_").astype(int)
        for comparison, test in COMPARISONS.items():
            tests = significance.run_tests(cosines, test, ["data_set"], ["layer"], alpha)
            tables.append(tests.assign(criterion=criterion, comparison=comparison))
    return pd.concat(tables, ignore_index=True)


def predict(
    answers: pd.DataFrame, splits: Callable[[pd.DataFrame, str], Iterator[Split]]
) -> pd.DataFrame:
    """Each method's confidence in every answer, which it has not learnt from.

    `splits` is `folds_within_data_set` or `leave_data_set_out`. The result has a row per answer and
    criterion, as `method_scores.against_baseline` takes them. But for the first, the methods are
    logistic regressions:

        its own probability   nothing is learnt
        plain numbers         that probability, the length, and whether the answer is in the passage
        cosines               the mean and the deviation of the cosines in every layer
        probe                 the answer's mean hidden state in one layer

    Right and wrong answers get equal weight. Otherwise a fold with many right answers would learn
    from few, and get lower confidences than the other folds that it is scored with.
    """
    plain = pd.DataFrame(
        {
            "log_odds": logit(answers["probability"].clip(1e-9, 1 - 1e-9)),
            "log_tokens": np.log1p(answers["tokens"]),
            "in_passage": answers["in_passage"],
        }
    )
    cosines = answers[cosine_columns(answers)].assign(one_token=answers["tokens"] < 2)
    evidence = Evidence(plain.join(cosines).astype(float), np.stack(answers["state"]))
    inputs: dict[str, tuple[list[str], float]] = {  # the columns, and the scale of the states
        PLAIN: (list(plain), 0),
        COSINES: (list(cosines), 0),
        PROBE: ([], _PROBE_STATE_SCALE),
        WITH_COSINES: ([*plain, *cosines], 0),
        WITH_PROBE: (list(plain), STATE_SCALE),
    }
    truth = answers.assign(answerable=True, group=_groups_for_folds(answers))
    tables = []
    for name in answers["data_set"].unique():
        for train, test in splits(truth, name):
            for criterion in CRITERIA:
                correct = answers[criterion].to_numpy()
                table = answers[["data_set", "id", "context"]].iloc[test]
                table = table.assign(criterion=criterion, correct=correct[test])
                table[PROBABILITY] = answers["probability"]
                weights = compute_sample_weight("balanced", correct[train])
                for method, (columns, state_scale) in inputs.items():
                    model = LogisticModel.fit(
                        evidence[train], correct[train], weights, columns, state_scale
                    )
                    table[method] = model.probability(evidence[test])
                tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _groups_for_folds(answers: pd.DataFrame) -> pd.Series:
    """Each answer's article, or its passage if its data set has only one article."""
    counts = answers.groupby("data_set")[["group", "context"]].transform("nunique")
    if counts["context"].min() < 2:
        name = answers.loc[counts["context"].idxmin(), "data_set"]
        raise InputError(f"The questions of {name} must be on two or more passages. Use more.")
    return answers["group"].where(counts["group"] > 1, answers["context"])
