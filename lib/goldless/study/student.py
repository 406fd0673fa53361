"""What a student does in a notebook: type an input of their own, and have an exercise checked."""

import io
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from typing import Any

import numpy as np
from IPython import get_ipython
from IPython.display import display

from goldless.errors import InputError
from goldless.reporting.display import plain, say

Case = tuple[tuple[Any, ...], Any]  # the arguments, and the expected result
TOLERANCE = 0.001


def play(show: Callable[..., None], **texts: str) -> None:
    """Call `show` with these texts. Where someone can type, give them a box for each."""
    if not _can_type():
        show(**texts)
        say("*This is a still. Run the notebook in JupyterLab, and you can type your own here.*")
        return
    import ipywidgets

    def with_errors_as_text(**typed: str) -> None:
        try:
            for name, text in typed.items():
                if not text.strip():
                    raise InputError(f"Type a {name}.")
            with redirect_stderr(io.StringIO()):  # a progress bar would leave a red strip
                show(**typed)
        except InputError as error:
            say(plain(error))

    boxes = {
        name: ipywidgets.Textarea(text, rows=1 + len(text) // 80, layout={"width": "95%"})
        for name, text in texts.items()
    }
    form = ipywidgets.interactive(
        with_errors_as_text, {"manual": True, "manual_name": "Show"}, **boxes
    )
    display(form)
    form.update()


def _can_type() -> bool:
    """JupyterLab lets a cell ask for input, and papermill does not."""
    request = getattr(get_ipython(), "parent_header", None) or {}
    return bool(request.get("content", {}).get("allow_stdin"))


def check(function: Callable[..., Any], cases: Sequence[Case]) -> None:
    """Try a student's function on each case, and say what it got wrong."""
    say(verdict(function, cases))


def verdict(function: Callable[..., Any], cases: Sequence[Case]) -> str:
    """Return Markdown that describes the first case which the function fails, or its success."""
    name = function.__name__
    for arguments, expected in cases:
        result = function(*arguments)
        if result is None:
            return f"`{name}` returns nothing yet. Write it, and run this cell again."
        if not _is_close(result, expected):
            call = f"{name}({', '.join(map(repr, arguments))})"
            return f"**Not yet.** `{call}` should be `{expected}`, but yours gives `{result}`."
    return f"**Right.** `{name}` passes all {len(cases)} checks."


def _is_close(result: Any, expected: Any) -> bool:
    try:
        values = np.asarray(result, dtype=float)
    except (TypeError, ValueError):
        return False
    if values.shape != np.shape(expected):
        return False
    return np.allclose(values, expected, rtol=0, atol=TOLERANCE)
