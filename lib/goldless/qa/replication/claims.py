"""The question answering paper's claims, each from one table of a run."""

import math
from collections.abc import Iterator

import pandas as pd

from goldless.claim import Measured, Named, beyond, level, no_difference, untestable
from goldless.qa.replication import printed
from goldless.qa.replication.protocols import AS_PUBLISHED
from goldless.qa.replication.roles import with_roles
from goldless.stats import proportion

HEADLINE = "QA headline"
PRINTED_F1 = printed.TABLE_3.set_index(["role", "method"])["paper_macro_f1"]


def _as_published(table: pd.DataFrame) -> pd.DataFrame:
    """The paper's own conditions: its protocol, and a reader tuned on the data set."""
    table = with_roles(table)
    return table[table["protocol"].eq(AS_PUBLISHED.name) & table["tuned"]]


def table_1(table: pd.DataFrame) -> Iterator[Named]:
    for row in _as_published(table).dropna(subset="paper_p").itertuples():
        where = f"QA Table 1: {row.setting}, {row.split}, layer {row.layer}"
        measured, theirs = (row.difference, row.low, row.high), row.paper_difference
        if row.paper_p < 0.05:
            side = "higher" if theirs > 0 else "lower"
            found = beyond(
                f"{where}: right answers' cosine is {side}", measured, 0, theirs > 0, theirs
            )
        else:
            found = no_difference(f"{where}: no clear gap in the cosine", measured, theirs)
        yield found.named("QA Table 1", row.setting, row.split, row.layer)


def table_2(table: pd.DataFrame) -> Iterator[Named]:
    for row in _as_published(table).itertuples():
        text = f"QA Table 2: {row.setting}, {row.split}: questions (its splits cannot be rebuilt)"
        yield untestable(text, row.paper_questions, row.questions).named(
            "QA Table 2", row.setting, row.split
        )


def _macro_f1(row: pd.Series) -> Measured:
    """The interval allows for the seeds as well as for the choice of questions."""
    by_seed = 2 * row["macro_f1_sd"] / math.sqrt(row["seeds"]) if row["seeds"] > 1 else 0
    reach = math.hypot((row["high"] - row["low"]) / 2, by_seed)
    return row["macro_f1"], row["macro_f1"] - reach, row["macro_f1"] + reach


def table_3(table: pd.DataFrame) -> Iterator[Named]:
    rows = _as_published(table).dropna(subset="paper_macro_f1")
    for _, row in rows.iterrows():
        yield level(
            f"QA Table 3: {row['setting']}: macro F1 of {row['method']}",
            row["paper_macro_f1"],
            _macro_f1(row),
        ).named("QA Table 3", row["setting"], row["method"])
    for row in rows[rows["method"] == rows["role"].map(printed.BEST)].itertuples():
        found = proportion([n < row.accuracy * row.questions for n in range(row.questions)])
        measured = row.accuracy, found["low"], found["high"]
        yield level(
            f"QA headline: {row.setting}: accuracy of {row.method}",
            printed.ACCURACY[row.role],
            measured,
        ).named(HEADLINE, "accuracy", row.setting)


def comparisons(table: pd.DataFrame) -> Iterator[Named]:
    """Table 4's two examples illustrate the first of these, and are not claims of their own."""
    for setting, rows in _as_published(table).groupby("setting", sort=False):
        role = rows["role"].iloc[0]
        for row in rows[rows["first"] == printed.BEST[role]].itertuples():
            measured = row.difference, row.low, row.high
            if row.second == "heuristic":
                gain = PRINTED_F1[role, row.first] - PRINTED_F1[role, row.second]
                yield beyond(
                    f"QA headline and Table 4: {setting}: the cosines add to the heuristic's "
                    "macro F1",
                    measured,
                    paper=gain,
                ).named(HEADLINE, "cosines-add", setting)
            else:
                yield no_difference(
                    f"QA headline: {setting}: Eq. 6 and Eq. 7 do not differ", measured
                ).named(HEADLINE, "approximations", setting)


def without_labels(table: pd.DataFrame) -> Iterator[Named]:
    for _, row in with_roles(table[table["shortcut"] == "none"]).iterrows():
        theirs = PRINTED_F1[row.role, "heuristic + cos concat"]
        text = (
            f"QA headline: {row.setting}: macro F1 of heuristic + cos concat, with no test labels"
        )
        yield level(text, theirs, _macro_f1(row)).named(HEADLINE, "no-test-labels", row.setting)


def deeper_model(table: pd.DataFrame) -> Iterator[Named]:
    text = (
        "QA headline: 12-layer BERT shows the pattern too (AUROC of the paper's features above 0.5)"
    )
    rows = table[
        table["test"].eq("deep model")
        & table["criterion"].eq("exact")
        & table["measure"].eq("AUROC")
    ]
    found = rows.loc[rows["method"] == "paper's features", ["value", "low", "high"]].to_numpy()
    claim = beyond(text, tuple(found[0]), 0.5) if len(found) else untestable(text)
    yield claim.named(HEADLINE, "deeper-model")
