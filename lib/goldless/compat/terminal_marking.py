"""Release 0.2's way to mark a list of items in the terminal."""

import re
import sys
from collections.abc import Callable, Mapping

import click

from goldless.errors import InputError
from goldless.marks.terminal import _read_key

Marks = list[bool | None]
KEYS = "y yes, n no, u undo, w whole text, q stop"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def as_mark(cell: str, place: str, words: Mapping[str, bool]) -> bool | None:
    """Read a sheet's cell. An empty one is no mark."""
    if (word := cell.strip().casefold()) and word not in words:
        raise InputError(f"{place}: {cell!r} is no mark. Write yes or no, 1 or 0, or nothing.")
    return words.get(word)


def printable(text: str) -> str:
    """A user's text must not move the cursor, or turn the line round."""
    return CONTROLS.sub(" ", text)


def highlighted(text: str, start: int, end: int, reach: int | None) -> str:
    """Show a stretch between brackets, with up to `reach` characters on each side."""
    first, last = (0, len(text)) if reach is None else (max(start - reach, 0), end + reach)
    before, span, after = map(printable, (text[first:start], text[start:end], text[end:last]))
    marked = click.style(f"[[{span}]]", reverse=True) if span else ""
    if first > 0:
        before = f"…{before}"
    if last < len(text):
        after = f"{after}…"
    return before + marked + after


def mark(
    marks: Marks,
    describe: Callable[[int, bool], str],
    save: Callable[[], None],
    more: Callable[[], None] = lambda: None,
) -> None:
    """Fill in `marks` in place, from the top down. `describe` gives an item, in part or whole.

    When all are marked, `more` may add items.
    No item can be skipped: marks that pass over the hard ones are no random sample.
    """
    made = [at for at, verdict in enumerate(marks) if verdict is not None]
    key = ""
    while key != "q":
        if None not in marks:
            more()
        if None in marks:
            at = marks.index(None)
            click.echo(f"\n--- {at + 1} of {len(marks)} ---\n{describe(at, key == 'w')}\n({KEYS})")
            key = _read_key("ynuwq")
        else:
            click.echo(f"\nAll {len(marks)} are marked. (u undo, q stop)")
            key = _read_key("uq\r\n" if sys.stdin.isatty() else "uq").strip() or "q"
        if key in "yn":
            marks[at] = key == "y"
            made.append(at)
            save()
        elif key == "u" and made:
            marks[made.pop()] = None
            save()
