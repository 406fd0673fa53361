"""The question answering paper's claims, each from one table of a run.

Each is judged under the paper's own conditions. Its verdicts under the others go with it.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd
from scipy import stats

from goldless.qa.replication import printed
from goldless.qa.replication.classifier_inputs import LOGISTIC
from goldless.qa.replication.classifier_scores import with_seeds
from goldless.qa.replication.conclusions import BY_KEY, NETWORK, REGRESSION, Conclusion
from goldless.qa.replication.protocols import AS_PUBLISHED, LABEL_FREE
from goldless.qa.replication.roles import with_roles
from goldless.reporting.claim import (
    Claim,
    Measured,
    Named,
    direction,
    no_gap,
    threshold,
    untestable,
    value,
)

HEADLINE = "QA headline"
PRINTED_F1 = printed.TABLE_3.set_index(["role", "method"])["paper_macro_f1"]
OTHERWISE = {
    LABEL_FREE.name: {"protocol": LABEL_FREE.name},
    "by AUROC": {"score": "auroc"},
    "logistic regression": {"classifier": REGRESSION},
}
Judge = Callable[[Any], Claim]


def _as_published(table: pd.DataFrame) -> pd.DataFrame:
    """The paper's own conditions: its protocol, and a reader tuned on the data set."""
    table = with_roles(table)
    return table[table["protocol"].eq(AS_PUBLISHED.name) & table["tuned"]]


def _otherwise(
    table: pd.DataFrame,
    row: Any,
    keys: list[str],
    judge: Judge,
    ways: dict[str, dict[str, str]] = OTHERWISE,
) -> dict[str, Claim]:
    """Judge the rows that differ from `row` in one of these ways, and agree in the other `keys`."""
    own, found = {key: getattr(row, key) for key in ["setting", "protocol", *keys]}, {}
    for how, change in ways.items():
        if change.keys() <= own.keys() and own | change != own:
            alike = table[table[list(own)].eq(pd.Series(own | change)).all(axis=1)]
            for other in alike.itertuples():
                found[how] = judge(other)
    return found


def _gap(row: Any) -> Measured:
    return row.difference, row.low, row.high


def table_1(table: pd.DataFrame) -> Iterator[Named]:
    def judge(row: Any) -> Claim:
        where = f"QA Table 1: {row.setting}, {row.split}, layer {row.layer}"
        theirs = row.paper_difference
        if row.paper_p >= 0.05:
            return no_gap(f"{where}: no clear gap in the cosine", _gap(row), theirs)
        text = f"{where}: right answers' cosine is {'higher' if theirs > 0 else 'lower'}"
        return direction(text, _gap(row), theirs > 0, theirs)

    for row in _as_published(table).dropna(subset="paper_p").itertuples():
        others = _otherwise(table, row, ["split", "layer"], judge)
        yield judge(row).named("QA Table 1", row.setting, row.split, row.layer, others=others)


def table_2(table: pd.DataFrame) -> Iterator[Named]:
    for row in _as_published(table).itertuples():
        text = f"QA Table 2: {row.setting}, {row.split}: questions (its splits cannot be rebuilt)"
        yield untestable(text, row.paper_questions, row.questions).named(
            "QA Table 2", row.setting, row.split
        )


def _score(row: Any, score: str = "macro_f1") -> Measured:
    """Release 0.1's tables have no `error`, and their intervals leave out the seed."""
    mean, prefix = getattr(row, score), "accuracy_" * (score == "accuracy")
    if hasattr(row, "error"):
        return mean, getattr(row, f"{prefix}low"), getattr(row, f"{prefix}high")
    by_questions = math.sqrt(mean * (1 - mean) / row.questions)
    error = by_questions if prefix else (row.high - row.low) / 2 / stats.norm.isf(0.025)
    error, freedom = with_seeds(error, getattr(row, f"{score}_sd"), row.seeds)
    reach = stats.t.isf(0.025, freedom) * error
    return mean, max(mean - reach, 0), min(mean + reach, 1)


def _value(text: str, paper: float, score: str, row: Any) -> Claim:
    return value(text, paper, _score(row, score))


def table_3(table: pd.DataFrame) -> Iterator[Named]:
    rows = _as_published(table).dropna(subset="paper_macro_f1")
    for row in rows.itertuples():
        stable = {"method": LOGISTIC[row.method].name if row.method in LOGISTIC else row.method}
        ways = OTHERWISE | {"logistic regression": stable}
        cells = [("QA Table 3", "macro_f1", row.paper_macro_f1, (row.setting, row.method))]
        if row.method == printed.BEST[row.role]:
            cells += [(HEADLINE, "accuracy", printed.ACCURACY[row.role], ("accuracy", row.setting))]
        for part, score, theirs, key in cells:
            text = f"{part}: {row.setting}: {score.replace('_f1', ' F1')} of {row.method}"
            judge = partial(_value, text, theirs, score)
            others = _otherwise(table, row, ["method"], judge, ways)
            yield judge(row).named(part, *key, others=others)
    yield from _heuristic_abroad(with_roles(table).query("tuned and method == 'heuristic'"))


def _heuristic_abroad(rows: pd.DataFrame) -> Iterator[Named]:
    theirs = PRINTED_F1["source", "heuristic"] - PRINTED_F1["target", "heuristic"]
    target = {row.protocol: row for row in rows[rows["role"] == "target"].itertuples()}
    for setting, own in rows[rows["role"] == "source"].groupby("setting", sort=False):
        found = {}
        for home in own[own["protocol"].isin(target)].itertuples():
            away = target[home.protocol]
            gap = home.macro_f1 - away.macro_f1
            reach = math.hypot(*((high - low) / 2 for _, low, high in map(_score, (home, away))))
            text = f"{HEADLINE}: {setting}: the heuristic does better than on {away.setting}"
            found[home.protocol] = direction(text, (gap, gap - reach, gap + reach), paper=theirs)
        if main := found.pop(AS_PUBLISHED.name, None):
            yield main.named(HEADLINE, "heuristic-abroad", setting, others=found)


def _conclude(conclusion: Conclusion, row: Any) -> Claim:
    """Table 4's two examples illustrate that the cosines add, and are not claims of their own."""
    part = HEADLINE + " and Table 4" * (conclusion.id == "cosines-add")
    text = f"{part}: {row.setting}: {conclusion.text}"
    text += f", in {row.domain}" if hasattr(row, "domain") else ""
    text += ", by logistic regression" * (row.classifier == REGRESSION)
    if conclusion.tie:
        return no_gap(text, _gap(row))
    is_printed = row.score == "macro_f1" and not hasattr(row, "domain")
    return direction(text, _gap(row), paper=conclusion.printed_gap if is_printed else math.nan)


def conclusions(table: pd.DataFrame) -> Iterator[Named]:
    """The main claim, that the cosines add, also gets rows of its own by the stable classifier."""
    for row in _as_published(table).query("score == 'macro_f1'").itertuples():
        stable = [REGRESSION] * (row.classifier == REGRESSION)
        if not stable or row.conclusion in ("cosines-add", "raw-cosines-add"):
            judge = partial(_conclude, BY_KEY[row.conclusion, row.role])
            others = _otherwise(table, row, ["conclusion", "classifier", "score"], judge)
            yield judge(row).named(HEADLINE, row.conclusion, row.setting, *stable, others=others)


def domains(table: pd.DataFrame) -> Iterator[Named]:
    judge = partial(_conclude, BY_KEY["cosines-add", "target"])
    for row in _as_published(table[table["classifier"] == NETWORK]).itertuples():
        others = _otherwise(table, row, ["domain", "classifier"], judge)
        yield judge(row).named("QA domains", row.setting, row.domain, others=others)


def comparisons(table: pd.DataFrame) -> Iterator[Named]:
    """The two conclusions that table3_tests.csv can test, which is all that older runs have."""
    best = table[table["first"] == with_roles(table)["role"].map(printed.BEST)]
    names = best["second"].eq("heuristic").map({True: "cosines-add", False: "approximations"})
    yield from conclusions(best.assign(conclusion=names, classifier=NETWORK, score="macro_f1"))


def without_labels(table: pd.DataFrame) -> Iterator[Named]:
    for row in with_roles(table[table["shortcut"] == "none"]).itertuples():
        theirs = PRINTED_F1[row.role, "heuristic + cos concat"]
        text = (
            f"QA headline: {row.setting}: macro F1 of heuristic + cos concat, with no test labels"
        )
        yield value(text, theirs, _score(row)).named(HEADLINE, "no-test-labels", row.setting)


def deeper_model(table: pd.DataFrame) -> Iterator[Named]:
    text = (
        "QA headline: 12-layer BERT shows the pattern too (AUROC of the paper's features above 0.5)"
    )
    rows = table[table["test"].eq("deep model") & table["measure"].eq("AUROC")]
    found = {
        row.criterion: threshold(text, (row.value, row.low, row.high), 0.5)
        for row in rows[rows["method"] == "paper's features"].itertuples()
    }
    yield found.pop("exact", untestable(text)).named(HEADLINE, "deeper-model", others=found)
