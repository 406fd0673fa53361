"""The error for mistakes that a user can put right."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """A parameter, file or model is wrong or missing. The message names the cause."""

    def _render_traceback_(self) -> list[str]:
        """Have Jupyter show the message alone."""
        return [f"InputError: {self}"]


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence offering the closest known name, or all of them."""
    known = sorted(known)
    close = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(known)}."


def require_unique(ids: Iterable[str], source: str) -> None:
    seen: set[str] = set()
    for id_ in ids:
        if id_ in seen:
            raise InputError(f"{source}: the id {id_!r} occurs twice. Give each row its own id.")
        seen.add(id_)
