"""What the parts share: a stopwatch, and their inputs."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from goldless.qa.data import datasets, splits
from goldless.qa.data.examples import Example, Question
from goldless.qa.data.question_files import Asked
from goldless.qa.reading.reader import Reader
from goldless.search.evaluation import judged_collections
from goldless.tools.answers.answering import answer, reader_and_calibrator

Routes = dict[str, Callable[[Any], Any]]  # by name, each giving a result per input


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - began


def in_turns(
    routes: Routes, inputs: list[Any], turns: int
) -> tuple[pd.DataFrame, dict[str, list[Any]]]:
    """Warm each route up on the first input. Then they take turns on parts of the rest.

    So a change in the machine's pace meets them all. The first route counts as the plain one.
    """
    seconds, results = pd.Series(0.0, list(routes)), {name: list[Any]() for name in routes}
    for route in routes.values():
        route(inputs[:1])
    for part in filter(len, np.array_split(range(1, len(inputs)), turns)):
        for name, route in routes.items():
            found, took = timed(route, [inputs[at] for at in part])
            results[name] += list(found)
            seconds[name] += took
    count = len(inputs) - 1
    rates = {
        "inputs": count,
        "per_second": count / seconds,
        "times_plain": seconds.iloc[0] / seconds,
    }
    return pd.DataFrame(rates).rename_axis("route").reset_index(), results


def tool(fast: bool) -> tuple[Reader, Callable[..., pd.DataFrame]]:
    """Return the default reader, and all that `goldless qa` does per question with it."""
    reader, calibrator = reader_and_calibrator(None, None, fast)

    def answered(questions: list[Question], calibrated: bool = True) -> pd.DataFrame:
        model = calibrator.models["overlap"] if calibrator and calibrated else None
        return answer(reader, model, [Asked(str(n), q, "") for n, q in enumerate(questions)]).table

    return reader, answered


def examples(sample: bool, count: int | None) -> list[Example]:
    return splits.draw(datasets.load("sample:encyclopedia-test" if sample else "squad:dev"), count)


def collection(sample: bool) -> judged_collections.Collection:
    return judged_collections.load("sample:documents" if sample else "scifact")
