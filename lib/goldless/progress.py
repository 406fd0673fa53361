"""Word to the user while a tool works. It goes to stderr, so that stdout holds only results."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

LOOK = "{desc}: {percentage:3.0f}%|{bar}| {n:,} of {total:,} {unit}, {remaining} left"


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


@contextmanager
def bar(work: str, total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Show a bar with the time left. Any thread may call what is yielded, with the units done."""
    lock = threading.Lock()
    options = {"bar_format": LOOK, "smoothing": 0, "mininterval": 0.5, "leave": False}
    with tqdm(desc=work, total=total, unit=unit, file=sys.stderr, **options) as shown:

        def advance(count: int) -> None:
            with lock:
                shown.update(min(count, total - shown.n))

        yield advance
