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

Case = tuple[tuple[Any, ...], Any]  # the arguments, and the right result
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
            if empty := [name for name, text in typed.items() if not text.strip()]:
                raise InputError(f"Type a {empty[0]}.")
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
    name = function.__name__
    for arguments, right in cases:
        if (found := function(*arguments)) is None:
            return f"`{name}` returns nothing yet. Write it, and run this cell again."
        if not _is_close(found, right):
            call = f"{name}({', '.join(map(repr, arguments))})"
            return f"**Not yet.** `{call}` should be `{right}`, but yours gives `{found}`."
    return f"**Right.** `{name}` passes all {len(cases)} checks."


def _is_close(found: Any, right: Any) -> bool:
    try:
        values = np.asarray(found, dtype=float)
    except (TypeError, ValueError):
        return False
    return values.shape == np.shape(right) and np.allclose(values, right, rtol=0, atol=TOLERANCE)
