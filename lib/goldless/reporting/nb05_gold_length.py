"""Notebook 05: the gold span's cosines beside a plainer use of the gold answer, its length.

`tests` has a row per setting and pair of methods, with the macro F1 of both, and their `difference`
between `low` and `high`. Every method is a logistic regression.
"""

from collections.abc import Iterator

import pandas as pd

from goldless.qa.replication.classifier_inputs import LOGISTIC, WITH_LENGTH, WITH_LENGTH_AND_COSINES
from goldless.qa.replication.classifier_scores import macro_f1_table, paired_tests
from goldless.reporting.claim import OURS, NamedClaim, direction
from goldless.reporting.display import side, with_interval
from goldless.reporting.nb05_classifiers import in_points
from goldless.reporting.qa_claims import measured_gap

_WITH_COSINES = LOGISTIC["heuristic + cos raw"]
METHODS = [_WITH_COSINES, WITH_LENGTH, WITH_LENGTH_AND_COSINES]
_QUESTIONS = {  # by the first method of each pair: the second, a claim's key, and its statement
    WITH_LENGTH.name: (_WITH_COSINES.name, "gold-length", "the length adds more than the cosines"),
    WITH_LENGTH_AND_COSINES.name: (
        WITH_LENGTH.name,
        "beyond-gold-length",
        "the cosines still add, once the length is known",
    ),
}


def tests_table(judged: pd.DataFrame, alpha: float, seed: int) -> pd.DataFrame:
    """Make both tests in each setting, with Bonferroni's correction over the two."""
    pairs = [(first, second) for first, (second, _, _) in _QUESTIONS.items()]
    tests = paired_tests(judged, pairs, alpha, seed)
    f1 = macro_f1_table(judged, ["setting"], alpha, seed).set_index(["setting", "method"])
    for which in ("first", "second"):
        tests = tests.join(f1["macro_f1"].rename(f"{which}_f1"), on=["setting", which])
    return tests.drop(columns=["p", "p_seeds", "p_bonferroni", "significant"])


def shown_table(tests: pd.DataFrame) -> pd.DataFrame:
    """A row per setting, with macro F1 out of 100, and both differences."""
    length = tests[tests["first"] == WITH_LENGTH.name].set_index("setting")
    both = tests[tests["first"] == WITH_LENGTH_AND_COSINES.name].set_index("setting")
    columns = {
        "with the cosines": 100 * length["second_f1"],
        "with the length": 100 * length["first_f1"],
        "with both": 100 * both["first_f1"],
        "length less cosines": in_points(length),
        "both less length": in_points(both),
    }
    return pd.DataFrame(columns).reset_index()


def on_length(tests: pd.DataFrame) -> str:
    """Both tests in the first setting."""
    length, both = tests.head(2).itertuples()
    verdict = side(both.low, both.high, "a clear gain", "a clear loss", "within chance")
    return (
        f"On {length.setting}, one bit about the gold answer's length lifts the heuristic to "
        f"{100 * length.first_f1:.1f}, and the gold span's cosines lift it to "
        f"{100 * length.second_f1:.1f}: a difference of {with_interval(measured_gap(length))}. "
        f"With that bit known, the cosines add {with_interval(measured_gap(both))}, which is "
        f"{verdict}."
    )


def length_claims(table: pd.DataFrame) -> Iterator[NamedClaim]:
    """Ours, from gold_length.csv."""
    for row in table.itertuples():
        _, key, statement = _QUESTIONS[row.first]
        text = f"Ours: {row.setting}, given the gold answer: {statement}"
        yield direction(text, measured_gap(row)).named(OURS, key, row.setting)
