"""Messages and progress bars. They go to stderr, so that stdout holds only results."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from tqdm import tqdm

BAR_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {n:,} of {total:,} {unit}, {remaining} left"


def tell(message: str) -> None:
    """Print a line for the user at once."""
    print(message, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    """A time in words: "45 s", or from two minutes on, "3 min"."""
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def is_live_notebook() -> bool:
    """Whether a person runs this cell. JupyterLab lets it ask for input; papermill does not."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    request = getattr(shell, "parent_header", None) or {}
    return bool(request.get("content", {}).get("allow_stdin"))


@contextmanager
def bar(work: str, total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Show a bar with the time left, labelled `work`, and yield a function that advances it.

    That function takes the number of units just done. Any thread may call it.
    """
    lock = threading.Lock()
    options = {"bar_format": BAR_FORMAT, "smoothing": 0, "mininterval": 0.5, "leave": False}
    kind: Any = partial(tqdm, file=sys.stderr)
    if is_live_notebook():  # where a bar of text would leave an empty red strip
        from tqdm.notebook import tqdm as widget

        kind = partial(widget, delay=1)
        options["bar_format"] = BAR_FORMAT.replace("|", "")
    with kind(desc=work, total=total, unit=unit, **options) as progress:

        def advance(count: int) -> None:
            with lock:
                progress.update(min(count, total - progress.n))

        yield advance
