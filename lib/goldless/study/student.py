"""What a student does in a notebook: type an input of their own, and have an exercise checked."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr
from copy import deepcopy
from typing import Any

import numpy as np
from IPython.display import Markdown, clear_output, display

from goldless.errors import InputError
from goldless.progress import is_live_notebook
from goldless.reporting.display import listing, plain, say

Case = tuple[tuple[Any, ...], Any]  # the arguments, and the expected result
TOLERANCE = 0.001


def play(show: Callable[..., None], **texts: str) -> None:
    """Call `show` with these texts. Where someone can type, give them a box for each."""
    if not is_live_notebook():
        show(**texts)
        say("*This is a still. Run the notebook in JupyterLab, and you can type your own here.*")
        return
    import ipywidgets

    def with_errors_as_text(**typed: str) -> None:
        say("*Working…*")
        clear_output(wait=True)  # once there is something else to show
        try:
            for name, text in typed.items():
                if not text.strip():
                    raise InputError(f"Type a {name}.")
            with redirect_stderr(io.StringIO()):  # anything written there leaves a red strip
                show(**typed)
        except InputError as error:
            say(plain(error))

    say(f"**Type your own {listing(texts)} below, and press Show.**")
    boxes = {
        name: ipywidgets.Textarea(text, rows=1 + len(text) // 80, layout={"width": "95%"})
        for name, text in texts.items()
    }
    form = ipywidgets.interactive(
        with_errors_as_text, {"manual": True, "manual_name": "Show"}, **boxes
    )
    display(form)
    form.update()


def check(function: Callable[..., Any], cases: Sequence[Case]) -> None:
    """Try a student's function on each case, and say what it got wrong."""
    display(Markdown(verdict(function, cases)))


def verdict(function: Callable[..., Any], cases: Sequence[Case]) -> str:
    """Return Markdown that describes the first case which the function fails, or its success.

    The function gets copies of the arguments, so it cannot spoil a case.
    """
    if not callable(function):
        return "**Not yet.** Give `check` the function itself, without calling it."
    name = getattr(function, "__name__", "yours")
    for arguments, expected in cases:
        call = _as_code(f"{name}({', '.join(map(repr, arguments))})")
        try:
            result = function(*deepcopy(arguments))
        except Exception as error:  # the student's code may raise anything
            return f"**Not yet.** {call} stops with {_as_code(repr(error))}. {_hint(error)}".strip()
        if result is None:
            return f"`{name}` returns nothing yet. Write it, and run this cell again."
        if isinstance(result, Iterator):
            return (
                f"**Not yet.** {call} should be `{expected}`, but yours gives a generator. Use "
                "`return` and not `yield`, and put `list(...)` or `sum(...)` round a generator."
            )
        if not _is_close(result, expected):
            shown = _as_code(repr(result) if isinstance(result, str) else str(result))
            return f"**Not yet.** {call} should be `{expected}`, but yours gives {shown}."
    return f"**Right.** `{name}` passes all {len(cases)} checks."


def _hint(error: Exception) -> str:
    if isinstance(error, TypeError | AttributeError) and "'list'" in str(error):
        return "The arguments are plain lists. `np.array(...)` makes arrays of them."
    if isinstance(error, NameError):
        return "Import or define that name first: `import numpy as np`, for instance."
    if isinstance(error, ZeroDivisionError):
        return "Work this case by hand, and see which divisor is zero."
    return "Call it so in a cell of its own, to see the line."


def _as_code(text: str) -> str:
    one_line = " ".join(text.replace("`", "'").split())
    return f"`{one_line[:200]}`"


def _is_close(result: Any, expected: Any) -> bool:
    try:
        values = np.asarray(result, dtype=float)
    except (TypeError, ValueError):
        return False
    if isinstance(result, str) or values.shape != np.shape(expected):
        return False
    return np.allclose(values, expected, rtol=0, atol=TOLERANCE)
