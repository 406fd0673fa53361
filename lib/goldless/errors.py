"""The error for mistakes that a user can put right."""

import difflib
from collections.abc import Iterable, Sequence
from numbers import Integral


class InputError(Exception):
    """A parameter, file or model is wrong or missing. The message names the cause."""

    def _render_traceback_(self) -> list[str]:
        """Have Jupyter show the message alone."""
        return [f"InputError: {self}"]


class NotWritten(InputError):
    """No notebook of the run wrote this file."""


class NotebookError(Exception):
    """A notebook stopped for some other cause than a user's mistake."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence offering the closest known name, or all of them."""
    known = sorted(known)
    close = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(known)}."


def require_unique(ids: Iterable[str], source: str | Sequence[str]) -> None:
    """`source` names the file, or the place of each id in it."""
    seen: set[str] = set()
    for index, id_ in enumerate(ids):
        if id_ in seen:
            place = source if isinstance(source, str) else source[index]
            raise InputError(f"{place}: the id {id_!r} occurs twice. Give each row its own id.")
        seen.add(id_)


def require_count(**values: object) -> None:
    for name, value in values.items():
        if value is not None and not (isinstance(value, Integral) and int(value) >= 1):
            raise InputError(f"{name} must be a whole number of 1 or more, not {value!r}.")
