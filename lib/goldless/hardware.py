"""The device that models run on, and spreading their work over the processor's cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def across_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Map `work` over `items` with one single-threaded worker per core.

    On a CPU that is faster than letting all cores share each matrix product. A GPU gets two
    workers: enough to keep it busy, and few enough for its memory.
    """
    cores = torch.get_num_threads()
    workers = cores if device() == "cpu" else 2
    try:
        with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(work, items))
    finally:
        torch.set_num_threads(cores)
