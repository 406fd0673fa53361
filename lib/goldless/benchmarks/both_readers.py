"""`goldless qa` with both readers: the speed of each route, and what it does to the results."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from goldless.benchmarks.timing import TURNS, Routes, load_examples, time_in_turns
from goldless.qa.data.examples import Question
from goldless.qa.data.question_files import AskedQuestion
from goldless.qa.data.squad_metrics import OVERLAP, f1
from goldless.tools.answers.judge import Panel, answer, choose_panel

QUESTIONS = 1000


def speed_and_quality(sample: bool) -> pd.DataFrame:
    """A row for 32 bits, for the default route and for `--fast`, each beside the first.

    `auroc_error` is the standard error of the change in AUROC, by a paired bootstrap.
    """
    examples = load_examples(sample, 17 if sample else QUESTIONS + 1)
    panels = {
        "32 bits": choose_panel(None, None, None, False, fast=False),
        "default": choose_panel(None, None, None, False, fast=False, may_round=True),
        "--fast": choose_panel(None, None, None, False, fast=True),
    }
    routes: Routes = {name: partial(_judged, panel) for name, panel in panels.items()}
    speeds, results = time_in_turns(routes, [example.question for example in examples], TURNS)
    golds = [example.gold.texts for example in examples[1:]]  # 0 was the warm-up
    tables = {name: pd.DataFrame(rows) for name, rows in results.items()}
    for table in tables.values():
        table["right"] = [f1(*pair) >= OVERLAP for pair in zip(table["answer"], golds, strict=True)]

    exact, rows = tables["32 bits"], []
    draws = np.random.default_rng(0).integers(len(exact), size=(200, len(exact)))
    for name, table in tables.items():
        judge = panels[name].judge
        assert judge
        changes = [_auroc(table.iloc[draw]) - _auroc(exact.iloc[draw]) for draw in draws]
        row = {
            "runs_as": panels[name].reader.route.name,
            "same_answers": (table["answer"] == exact["answer"]).sum(),
            "mean_change": (table["p_correct"] - exact["p_correct"]).abs().mean(),
            "auroc": _auroc(table),
            "auroc_error": pd.Series(changes).std(),
            "estimate": 100 * judge.accuracy(table, "overlap"),
            "accuracy": 100 * table["right"].mean(),
        }
        rows.append(row)
    return speeds.rename(columns={"times_plain": "times_32_bits"}).join(pd.DataFrame(rows))


def _judged(panel: Panel, questions: list[Question]) -> list[Any]:
    asked = [AskedQuestion(str(number), question, "") for number, question in enumerate(questions)]
    return answer(panel.reader, panel.model("overlap"), asked, panel).table.to_dict("records")


def _auroc(table: pd.DataFrame) -> float:
    if table["right"].nunique() < 2:
        return np.nan
    return float(roc_auc_score(table["right"], table["p_correct"]))
