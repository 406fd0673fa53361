"""What the benchmark's parts share: a stopwatch, and their inputs."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from goldless.qa.data import datasets, splits
from goldless.qa.data.examples import Example, Question
from goldless.qa.data.question_files import AskedQuestion
from goldless.qa.reading.reader import Reader
from goldless.search.evaluation import judged_collections
from goldless.tools.answers.judge import answer, reader_and_calibrator

TURNS = 3
Routes = dict[str, Callable[[Any], Any]]  # ways to do one job, each giving a result per input


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    """Call `work`, and return its result and the seconds that it took."""
    began = time.perf_counter()
    result = work(*arguments, **options)
    return result, time.perf_counter() - began


def time_in_turns(
    routes: Routes, inputs: list[Any], turns: int
) -> tuple[pd.DataFrame, dict[str, list[Any]]]:
    """Time every route on the same inputs. Return a table of speeds, and each route's results.

    The first input only warms the routes up, and has no result. The rest are cut into `turns`
    parts, on which the routes take turns, so that a change in the machine's pace affects them all.
    The table has route, inputs, per_second and times_plain, the speed relative to the first route.
    """
    seconds = pd.Series(0.0, list(routes))
    results: dict[str, list[Any]] = {name: [] for name in routes}
    for route in routes.values():
        route(inputs[:1])
    for positions in np.array_split(range(1, len(inputs)), turns):
        if len(positions) == 0:
            continue
        for name, route in routes.items():
            part_results, part_seconds = timed(route, [inputs[position] for position in positions])
            results[name] += list(part_results)
            seconds[name] += part_seconds
    count = len(inputs) - 1
    speeds = {
        "inputs": count,
        "per_second": count / seconds,
        "times_plain": seconds.iloc[0] / seconds,
    }
    return pd.DataFrame(speeds).rename_axis("route").reset_index(), results


def qa_tool(fast: bool) -> tuple[Reader, Callable[..., pd.DataFrame]]:
    """Return the default reader, and a function that answers questions as `goldless qa` does."""
    reader, calibrator = reader_and_calibrator(None, None, fast)

    def answer_questions(questions: list[Question], calibrated: bool = True) -> pd.DataFrame:
        model = calibrator.models["overlap"] if calibrator and calibrated else None
        rows = [
            AskedQuestion(str(number), question, "") for number, question in enumerate(questions)
        ]
        return answer(reader, model, rows).table

    return reader, answer_questions


def load_examples(sample: bool, count: int | None) -> list[Example]:
    """Draw `count` examples, or all, from the bundled sample or from SQuAD's dev set."""
    return splits.draw(datasets.load("sample:encyclopedia-test" if sample else "squad:dev"), count)


def load_collection(sample: bool) -> judged_collections.Collection:
    """The bundled sample's documents, or SciFact."""
    return judged_collections.load("sample:documents" if sample else "scifact")
