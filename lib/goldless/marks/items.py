"""The items that can be marked now, and which of them a sheet's row was made for.

A mark belongs to the text that was shown. Ids only help to find that text, since a spreadsheet
turns 007 into 7 and 1.10 into 1.1, and row numbers shift.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

from goldless.marks import spreadsheet_changes
from goldless.marks.cards import Card
from goldless.marks.sheets import Layout, Row

Key = TypeVar("Key", bound=Hashable)

GONE = "nothing that can be marked now has its id or its text"
CHANGED = "its text has changed since it was marked"
AMBIGUOUS = "it fits several items, and lacks the text that would say which"
_SAME_ID, _SAME_BUT_FOR_ZEROS, _OTHER_ID = range(3)


class Misfit(Exception):
    """A row fits no item. The message is the reason."""


class Items(ABC, Generic[Key]):
    """A tool's items, each under a key of the tool's choosing.

    `wordings` gives each key with a row of its ids, its whole texts and its check. A key comes
    several times if its item has several spellings, and a mark of any of them then serves it.
    """

    layout: Layout

    def __init__(self, wordings: Iterable[tuple[Key, Row]]) -> None:
        self._first_id, self._first_text = next(iter(self.layout.ids.items()))
        self._index: dict[tuple[str, str], list[tuple[Key, Row]]] = defaultdict(list)
        for key, wording in wordings:
            for entry in [("check", wording.check), *self._entries(wording)]:
                self._index[entry].append((key, wording))

    @abstractmethod
    def row(self, key: Key) -> Row:
        """The item as a sheet shows it, unmarked."""

    @abstractmethod
    def card(self, key: Key) -> Card:
        """The item as a person is shown it."""

    @abstractmethod
    def is_excerpt(self, cell: str, wording: Row) -> bool:
        """Whether a cell shows this wording's `long_text`. It is asked if there is no check."""

    def key_of(self, row: Row) -> Key:
        """Return the key of the item that the row was made for, or raise `Misfit`.

        The row's check, if it has one, and its texts must be the item's. Among the items that pass,
        the one with the row's ids is taken.
        """
        nearby = [found for entry in self._entries(row) for found in self._index.get(entry, [])]
        candidates = self._index.get(("check", row.check), []) if row.check else nearby
        by_distance = defaultdict(list)
        for key, wording in candidates:
            if (distance := self._distance(row, wording)) is not None:
                by_distance[distance].append((key, wording))
        for distance in sorted(by_distance):
            keys = [key for key, wording in by_distance[distance] if self._shows(row, wording)]
            if len(set(keys)) > 1 and not row.check:
                raise Misfit(AMBIGUOUS)
            if keys:
                return keys[0]
        distances = [self._distance(row, wording) for _, wording in nearby]
        has_its_ids = any(distance and _OTHER_ID not in distance for distance in distances)
        raise Misfit(CHANGED if has_its_ids else GONE)

    def _entries(self, row: Row) -> list[tuple[str, str]]:
        """Where the index lists a row: under its first id, and under that id's text."""
        entries = []
        if id_ := row.cells[self._first_id]:
            entries.append(("id", id_.lstrip("0")))
        if text := row.cells[self._first_text]:
            entries.append(("text", " ".join(text.casefold().split())))
        return entries

    def _distance(self, row: Row, wording: Row) -> tuple[int, ...] | None:
        """How far each id is from the item's. None if one differs, with no text to go by."""
        distances = []
        for id_column, text_column in self.layout.ids.items():
            cell, id_ = row.cells[id_column], wording.cells[id_column]
            if cell == id_:
                distances.append(_SAME_ID)
            elif cell and id_.isdecimal() and cell == (id_.lstrip("0") or "0"):
                distances.append(_SAME_BUT_FOR_ZEROS)
            elif row.check or row.cells[text_column]:
                distances.append(_OTHER_ID)
            else:
                return None
        return tuple(distances)

    def _shows(self, row: Row, wording: Row) -> bool:
        """Whether the row's texts are the item's. An empty cell says nothing."""
        for column in self.layout.short_texts:
            cell, text = row.cells[column], wording.cells[column]
            if cell and not spreadsheet_changes.same(cell, text, checked=bool(row.check)):
                return False
        excerpt = row.cells[self.layout.long_text]
        return bool(row.check) or not excerpt or self.is_excerpt(excerpt, wording)
