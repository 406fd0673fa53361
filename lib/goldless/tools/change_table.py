"""What `goldless compare` returns for two folders of either tool."""

from dataclasses import dataclass

import pandas as pd

from goldless.marks.cards import printable
from goldless.qa.trust.changes import Change

COLUMNS = ["system", "evidence", "old", "new", "change", "low", "high", "paired", "verdict"]
WORSE, BETTER, UNCLEAR = "worse", "better", "no clear change"


@dataclass(frozen=True, eq=False)
class ResultsChange:
    """`table` has `COLUMNS`: a row for each system and kind of evidence, with new less old."""

    table: pd.DataFrame
    is_worse: bool
    verdict: str
    notes: list[str]

    def __str__(self) -> str:
        shown = self.table.copy()
        for column in ["old", "new", "change", "low", "high"]:
            pattern = "{:.1f}" if column in ("old", "new") else "{:+.1f}"
            shown[column] = (100 * shown[column]).map(pattern.format)
        shown["paired"] = shown["paired"].map({True: "yes", False: "no"})
        table = shown.to_string(index=False)
        return printable("\n".join([self.verdict, "", table, "", *self.notes]))


def verdict_of(change: Change) -> str:
    if change.high < 0:
        return WORSE
    return BETTER if change.low > 0 else UNCLEAR
