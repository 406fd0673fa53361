"""Mark a folder's sheet in the terminal: one item, one key, and every step saved."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace

import click

from goldless.errors import InputError
from goldless.io.output_folder import Folder
from goldless.marks import sheets
from goldless.marks.cards import as_terminal, printable
from goldless.marks.items import Items, Key
from goldless.marks.store import Store

KEYS = "y yes, n no, u undo, w whole text, q stop"


def mark(
    folder: Folder,
    items: Items[Key],
    marker: str,
    rubric: str,
    seed: int,
    next_round: Callable[[Store[Key]], Mapping[Key, str]] | None = None,
) -> Store[Key]:
    """Ask about each unmarked row, from the top down, and return the folder's marks at the end.

    No item can be skipped: marks that pass over the hard ones are no random sample. When all are
    marked, `next_round` may give more items, each with its draw.

    The folder is read again after every key, so marks that a spreadsheet has saved meanwhile stay.
    """
    sheet = folder.path / items.layout.file
    if any(row.is_graded for row in sheets.read_stored(sheet, items.layout, strictly=True)):
        raise InputError(
            f"{sheet} holds grades. Give it as --{items.layout.option} first, which says where "
            "they are cut."
        )
    click.echo(printable(f"What counts as a yes:\n\n{rubric}"))
    person = marker.casefold()
    store = Store(folder, items, seed=seed)
    asked = dict(store.asked)
    made = [key for key in asked if person in store.tally.marks.get(key, {})]
    pressed = ""
    while pressed != "q":
        if next_round and not store.unmarked(asked):
            asked |= next_round(store)
        waiting = store.unmarked(asked)
        if waiting:
            card = as_terminal(items.card(waiting[0]), whole=pressed == "w")
            position = list(asked).index(waiting[0]) + 1
            click.echo(f"\n--- {position} of {len(asked)} ---\n{card}\n({KEYS})")
            pressed = _read_key("ynuwq")
        else:
            click.echo(f"\nAll {len(asked)} are marked. (u undo, q stop)")
            pressed = _read_key("uq\r\n" if sys.stdin.isatty() else "uq").strip() or "q"

        store = Store(folder, items, seed=seed)
        marks = store.tally.marks
        if pressed in ("y", "n"):
            key = waiting[0]
            row = replace(items.row(key), draw=asked[key], verdict=pressed == "y", marker=marker)
            store = Store(folder, items, [[row]], seed)
            made.append(key)
        elif pressed == "u" and made:
            key = made.pop()
            marks.get(key, {}).pop(person, None)
            if not marks.get(key):
                marks.pop(key, None)
        else:
            continue
        folder.write(store.files(asked), add=True)
    store.asked = asked
    return store


def _read_key(allowed: str) -> str:
    """Ctrl-C, Ctrl-D and the end of piped input all mean stop."""
    try:
        while key := (click.getchar() if sys.stdin.isatty() else sys.stdin.read(1)).lower():
            if key in list(allowed):
                return key
    except (KeyboardInterrupt, EOFError):
        pass
    return "q"
