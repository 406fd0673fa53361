"""Run two notebooks at a time. On the sample, half of their time is imports and figures."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from threading import Event

import psutil

from goldless.study import steps

MEMORY = 8e9  # bytes that must be free
SHARING = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_THREAD_TIMEOUT": "4"}  # no thread spins


def has_room() -> bool:
    return (psutil.cpu_count() or 1) > 1 and psutil.virtual_memory().available > MEMORY


def in_pairs(names: list[str], run: Callable[[str, Event], None]) -> None:
    """Start each notebook once those that it needs are done, the earliest first.

    After Ctrl-C or a failure, the other one is told to stop.
    """
    waiting, stop = list(names), Event()
    running: dict[Future[None], str] = {}
    with ThreadPoolExecutor(2) as pool:
        try:
            while waiting or running:
                unfinished = {*waiting, *running.values()}
                ready = [name for name in waiting if unfinished.isdisjoint(steps.NEEDS[name])]
                for name in ready[: 2 - len(running)]:
                    waiting.remove(name)
                    running[pool.submit(run, name, stop)] = name
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    del running[future]
                    future.result()
        finally:
            stop.set()
