"""The question answering paper's claims, each from one table of a run."""

import math
from collections.abc import Iterator

import pandas as pd

from goldless.claim import Claim, Measured, beyond, level, no_difference, untestable
from goldless.qa import paper
from goldless.qa.protocols import AS_PUBLISHED
from goldless.stats import proportion


def _as_published(table: pd.DataFrame) -> pd.DataFrame:
    """The paper's own conditions: its protocol, and a reader tuned on the data set."""
    tuned = ~table["setting"].str.endswith(", unadapted")
    return table[table["protocol"].eq(AS_PUBLISHED.name) & tuned]


def table_1(table: pd.DataFrame) -> Iterator[Claim]:
    for row in _as_published(table).dropna(subset="paper_p").itertuples():
        where = f"QA Table 1: {row.setting}, {row.split}, layer {row.layer}"
        measured, theirs = (row.difference, row.low, row.high), row.paper_difference
        if row.paper_p < 0.05:
            side = "higher" if theirs > 0 else "lower"
            yield beyond(
                f"{where}: right answers' cosine is {side}", measured, 0, theirs > 0, theirs
            )
        else:
            yield no_difference(f"{where}: no clear gap in the cosine", measured, theirs)


def table_2(table: pd.DataFrame) -> Iterator[Claim]:
    for row in _as_published(table).itertuples():
        text = f"QA Table 2: {row.setting}, {row.split}: questions (its splits cannot be rebuilt)"
        yield untestable(text, row.paper_questions, row.questions)


def _macro_f1(row: pd.Series) -> Measured:
    """The interval allows for the seeds as well as for the choice of questions."""
    by_seed = 2 * row["macro_f1_sd"] / math.sqrt(row["seeds"]) if row["seeds"] > 1 else 0
    reach = math.hypot((row["high"] - row["low"]) / 2, by_seed)
    return row["macro_f1"], row["macro_f1"] - reach, row["macro_f1"] + reach


def table_3(table: pd.DataFrame) -> Iterator[Claim]:
    rows = _as_published(table).dropna(subset="paper_macro_f1")
    for _, row in rows.iterrows():
        yield level(
            f"QA Table 3: {row['setting']}: macro F1 of {row['method']}",
            row["paper_macro_f1"],
            _macro_f1(row),
        )
    for row in rows[rows["method"] == rows["role"].map(paper.BEST)].itertuples():
        found = proportion([n < row.accuracy * row.questions for n in range(row.questions)])
        measured = row.accuracy, found["low"], found["high"]
        yield level(
            f"QA headline: {row.setting}: accuracy of {row.method}",
            paper.ACCURACY[row.role],
            measured,
        )


def comparisons(table: pd.DataFrame) -> Iterator[Claim]:
    """Table 4's two examples illustrate the first of these, and are not claims of their own."""
    printed = paper.TABLE_3.set_index(["role", "method"])["paper_macro_f1"]
    for setting, rows in _as_published(table).groupby("setting", sort=False):
        role = "target" if str(setting).endswith(", adapted") else "source"
        for row in rows[rows["first"] == paper.BEST[role]].itertuples():
            measured = row.difference, row.low, row.high
            if row.second == "heuristic":
                gain = printed[role, row.first] - printed[role, row.second]
                yield beyond(
                    f"QA headline and Table 4: {setting}: the cosines add to the heuristic's "
                    "macro F1",
                    measured,
                    paper=gain,
                )
            else:
                yield no_difference(
                    f"QA headline: {setting}: Eq. 6 and Eq. 7 do not differ", measured
                )


def without_labels(table: pd.DataFrame) -> Iterator[Claim]:
    for _, row in table[table["shortcut"] == "none"].iterrows():
        role = "target" if row.setting.endswith(", adapted") else "source"
        theirs = paper.TABLE_3.set_index(["role", "method"])["paper_macro_f1"][
            role, "heuristic + cos concat"
        ]
        text = (
            f"QA headline: {row.setting}: macro F1 of heuristic + cos concat, with no test labels"
        )
        yield level(text, theirs, _macro_f1(row))


def deeper_model(table: pd.DataFrame) -> Iterator[Claim]:
    text = (
        "QA headline: 12-layer BERT shows the pattern too (AUROC of the paper's features above 0.5)"
    )
    rows = table[
        table["test"].eq("deep model")
        & table["criterion"].eq("exact")
        & table["measure"].eq("AUROC")
    ]
    found = rows.loc[rows["method"] == "paper's features", ["value", "low", "high"]].to_numpy()
    yield beyond(text, tuple(found[0]), 0.5) if len(found) else untestable(text)
