"""Messages and progress bars. They go to stderr, so that stdout holds only results."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

BAR_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {n:,} of {total:,} {unit}, {remaining} left"


def tell(message: str) -> None:
    """Print a line for the user at once."""
    print(message, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    """A time in words: "45 s", or from two minutes on, "3 min"."""
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


@contextmanager
def bar(work: str, total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Show a bar with the time left, labelled `work`, and yield a function that advances it.

    That function takes the number of units just done. Any thread may call it.
    """
    lock = threading.Lock()
    options = {"bar_format": BAR_FORMAT, "smoothing": 0, "mininterval": 0.5, "leave": False}
    with tqdm(desc=work, total=total, unit=unit, file=sys.stderr, **options) as progress:

        def advance(count: int) -> None:
            with lock:
                progress.update(min(count, total - progress.n))

        yield advance
