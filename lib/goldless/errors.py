"""The errors that the command reports without a traceback, and a few common checks."""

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
    choices = sorted(known)
    closest = difflib.get_close_matches(name, choices, n=1)
    return f"Did you mean {closest[0]!r}?" if closest else f"Choose from: {', '.join(choices)}."


def require_unique(ids: Iterable[str], source: str | Sequence[str]) -> None:
    """Refuse a repeated id. For the message, `source` names the file, or each id's place in it."""
    seen: set[str] = set()
    for index, id_ in enumerate(ids):
        if id_ in seen:
            place = source if isinstance(source, str) else source[index]
            raise InputError(f"{place}: the id {id_!r} occurs twice. Give each row its own id.")
        seen.add(id_)


def require_count(**values: object) -> None:
    """Refuse any of the named values that is neither None nor a whole number of 1 or more."""
    for name, value in values.items():
        if value is not None and not (isinstance(value, Integral) and int(value) >= 1):
            raise InputError(f"{name} must be a whole number of 1 or more, not {value!r}.")
