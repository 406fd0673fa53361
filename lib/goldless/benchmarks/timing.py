"""What the parts share: a stopwatch, and their inputs."""

import time
from collections.abc import Callable
from typing import Any

from goldless.qa.data import datasets, splits
from goldless.qa.data.examples import Example
from goldless.search.evaluation import judged_collections


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - began


def examples(sample: bool, count: int) -> list[Example]:
    return splits.draw(datasets.load("sample:encyclopedia-test" if sample else "squad:dev"), count)


def collection(sample: bool) -> judged_collections.Collection:
    return judged_collections.load("sample:documents" if sample else "scifact")
