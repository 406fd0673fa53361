"""The marks in a tool's folder, and the sheets and pages that ask for more.

to_label.csv or to_judge.csv   every mark, and the rows that are asked for. People edit it
kept_marks.csv                 every mark again, in case that sheet is overwritten or deleted
mark.html                      the page on which to mark those rows
shares/K/                      with --share, one person's part of the sheet and its page
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Generic

from goldless.errors import InputError, require_count
from goldless.io.output_folder import Folder, as_csv, guarded
from goldless.marks import sheets
from goldless.marks.items import Items, Key, Misfit
from goldless.marks.page import page
from goldless.marks.people import Tally
from goldless.marks.sheets import KEPT, UNNAMED, Row
from goldless.progress import tell

PAGE, SHARES = "mark.html", "shares/"
_IN_COMMON = 0.2  # of the rows that are shared out, to be marked by everyone
_MAX_SHARES = 100


class Store(Generic[Key]):
    """Every mark that the folder holds now, merged with the `given` sheets.

    A blank cell never erases a mark, since it may come from a copy that was opened earlier.
    With no folder, the store has only the given marks, and can still lay out the next sheet.

    Attributes:
        tally: all those marks.
        asked: the items of the folder's sheet, marked or not, in its order, each with its draw.
    """

    def __init__(
        self,
        folder: Folder | None,
        items: Items[Key],
        given: Sequence[Sequence[Row]] = (),
        seed: int = 0,
    ) -> None:
        self.items, self._layout = items, items.layout
        self._sheet: list[Row] = []
        self._reading_error = ""
        kept: list[Row] = []
        if folder:
            sheet_path = folder.path / self._layout.file
            try:
                self._sheet = sheets.read_stored(sheet_path, self._layout, strictly=True)
            except InputError as error:
                self._sheet = sheets.read_stored(sheet_path, self._layout)
                self._reading_error = str(error)
            kept = sheets.read_stored(folder.path / KEPT, self._layout)
        self._had_kept_marks = bool(kept)
        renamed = _renamed(self._sheet, given)
        in_sheet = [row for row in self._sheet if row.marker not in renamed]
        # A mark that was already kept under no name may be someone else's, so it stays.
        kept = [row for row in kept if row.marker not in renamed - {UNNAMED}]
        self._before = Tally([kept, in_sheet], items, seed)
        self.tally = Tally([kept, in_sheet, *given], items, seed) if given else self._before
        self.asked: dict[Key, str] = {}
        for row in self._sheet:
            with suppress(Misfit):
                self.asked.setdefault(items.key_of(row), row.draw)

    @property
    def is_begun(self) -> bool:
        """Whether any item of the folder's sheet has a mark."""
        return any(key in self.tally.marks for key in self.asked)

    def unmarked(self, asked: Iterable[Key]) -> list[Key]:
        return [key for key in asked if key not in self.tally.marks]

    def rows(self, asked: Mapping[Key, str]) -> list[Row]:
        """The next sheet: the `asked` items, then all other marks, then those set aside."""
        rows = []
        for key in dict.fromkeys([*asked, *self.tally.marks]):
            blank = self.items.row(key)
            if key not in self.tally.marks:
                rows.append(replace(blank, draw=asked[key]))
            for mark in self.tally.marks.get(key, {}).values():
                rows.append(
                    replace(blank, draw=mark.draw, verdict=mark.verdict, marker=mark.marker)
                )
        return rows + self.tally.set_aside

    def files(self, asked: Mapping[Key, str]) -> dict[str, bytes]:
        """The sheet and the kept marks. A sheet that already says the same is left as it is."""
        rows, files = self.rows(asked), {}
        marks = [row for row in rows if row.verdict is not None]
        if marks or self._had_kept_marks:
            files[KEPT] = self._as_file(marks)
        is_graded = any(row.is_graded for row in self._sheet)  # a later run might cut elsewhere
        if is_graded or self._meaning(rows) != self._meaning(self._sheet):
            files[self._layout.file] = self._as_file(rows)
        return files

    def page(self, asked: Mapping[Key, str], title: str, rubric: str) -> dict[str, bytes]:
        """mark.html. What it saves is the whole sheet, earlier marks included."""
        return {PAGE: self._page(self.rows(asked), self._layout.file, title, rubric)}

    def shares(
        self,
        asked: Mapping[Key, str],
        turns: Mapping[Key, int],
        count: int,
        title: str,
        rubric: str,
    ) -> dict[str, bytes]:
        """Deal the unmarked rows to `count` people, as a sheet and a page for each.

        Everyone gets the first fifth, which shows how far they agree. Each other item goes to the
        person `turn % count`, and its draw ends in "/2of3" for the second of three. The turns must
        not depend on any mark. Then each share is a random sample, however little of it is done.
        """
        waiting = self.unmarked(asked)
        if not waiting:
            tell("Every row of the sheet is marked, so there is nothing to share out.")
            return {}
        common = waiting[: math.ceil(_IN_COMMON * len(waiting))]
        for key in waiting[len(common) :]:  # the answers to one question stay together
            if turns[key] != turns[common[-1]]:
                break
            common.append(key)
        files, sizes = {}, []
        for number in range(1, count + 1):
            draws = {key: asked[key] for key in common}
            for key in waiting[len(common) :]:
                if turns[key] % count == number - 1:
                    draws[key] = f"{asked[key].partition('/')[0]}/{number}of{count}"
            rows = [replace(self.items.row(key), draw=draw) for key, draw in draws.items()]
            name = f"{PurePath(self._layout.file).stem}-{number}.csv"
            files[f"{SHARES}{number}/{name}"] = self._as_file(rows)
            files[f"{SHARES}{number}/{PAGE}"] = self._page(rows, name, title, rubric)
            sizes.append(str(len(rows)))
        tell(
            f"Send each person one of the pages {SHARES}1/{PAGE} to {SHARES}{count}/{PAGE}, in the "
            f"results' folder. They have {', '.join(sizes)} rows, {len(common)} of them in common."
        )
        return files

    def not_given(self, used: Tally[Key]) -> int:
        """How many marks fit an item and are in the folder, but not among those `used`."""
        return len(self._marks_outside(used))

    @property
    def reversed_marks(self) -> Counter[str]:
        """By marker, how many of the folder's marks the given sheets have reversed."""
        return Counter(
            mark.marker
            for key, marks in self._before.marks.items()
            for person, mark in marks.items()
            if not mark.is_graded
            and self.tally.marks.get(key, {}).get(person, mark).verdict != mark.verdict
        )

    def notes(self, used: Tally[Key]) -> list[str]:
        """Say what this run does to the folder's marks, where the user may not expect it."""
        file, notes = self._layout.file, []
        if self._reading_error:
            notes.append(f"Not all of the folder's sheet could be read. {self._reading_error}")
        if reversed_marks := self.reversed_marks:
            notes.append(
                f"Marks in {file} that the given sheets reverse: {reversed_marks.total():,}, under "
                f"the name {' or '.join(reversed_marks)}. A copy of it as it was is beside it. If "
                "the marks are different people's, name them under 'marker'."
            )
        if any(mark.is_graded for mark in self._marks_outside(used)):
            notes.append(
                f"{file} held grades, and now has a yes for each of {sheets.DEFAULT_MIN_GRADE} or "
                "more. For another cut, give the copy that is beside it, with --min-grade."
            )
        for old, new in self._possible_renames(used):
            notes.append(
                f"{new} has marked every row that {old} did, and the folder holds them as two "
                f"people. If they are one, delete {old}'s rows from {file} and {KEPT}."
            )
        return notes

    def _marks_outside(self, used: Tally[Key]) -> list[Row]:
        return [
            mark
            for key, marks in self.tally.marks.items()
            for person, mark in marks.items()
            if person not in used.marks.get(key, {})
        ]

    def _possible_renames(self, used: Tally[Key]) -> list[tuple[str, str]]:
        """Pairs of a marker who is only in the folder, and a new one who marked all their items."""
        items_of = defaultdict(set)
        for key, marks in self.tally.marks.items():
            for mark in marks.values():
                items_of[mark.marker].add(key)
        before, now = _markers(self._before), _markers(used)
        pairs = itertools.product(sorted(before - now), sorted(now - before))
        return [
            (old, new) for old, new in pairs if items_of[old] and items_of[old] <= items_of[new]
        ]

    def _as_file(self, rows: Sequence[Row]) -> bytes:
        return as_csv(sheets.as_table(rows, self._layout), for_excel=True)

    def _meaning(self, rows: Iterable[Row]) -> Counter[tuple[object, ...]]:
        """What a sheet says, whatever its order, its spelling or its format."""
        meaning: Counter[tuple[object, ...]] = Counter()
        for row in rows:
            item: object = row.check or tuple(row.cells.values())
            with suppress(Misfit):
                item = self.items.key_of(row)
            meaning[item, row.draw, row.verdict, row.marker.casefold(), bool(row.set_aside)] += 1
        return meaning

    def _page(self, rows: Sequence[Row], file_name: str, title: str, rubric: str) -> bytes:
        table = sheets.as_table(rows, self._layout).map(guarded)
        return page(
            title=title,
            rubric=rubric,
            file_name=file_name,
            rows=table.to_dict("records"),
            cards={
                position: self.items.card(self.items.key_of(row))
                for position, row in enumerate(rows)
                if row.verdict is None
            },
            verdict_column=self._layout.verdict,
        )


def _renamed(sheet: Sequence[Row], given: Sequence[Sequence[Row]]) -> set[str]:
    """The markers in the folder's `sheet` who are in a `given` one under another name.

    The sheet may have been saved as "ana.csv", or "marks" may now be "ana/marks" beside a
    "ben/marks". The given sheet must have all their marks, or it is taken for a second person's.
    """
    renamed = set()
    for marks in given:
        in_given = {(row.check, row.verdict) for row in marks if row.check}
        shorter_names = {PurePath(row.marker).name for row in marks if "/" in row.marker}
        for name in {UNNAMED, *shorter_names} - {row.marker for row in marks}:
            if {(row.check, row.verdict) for row in sheet if row.marker == name} <= in_given:
                renamed.add(name)
    return renamed


def _markers(tally: Tally[Key]) -> set[str]:
    return {mark.marker for marks in tally.marks.values() for mark in marks.values()}


def require_shares(share: int | None, has_folder: bool) -> None:
    """Refuse a `--share` that cannot be met, before any slow work."""
    require_count(share=share)
    if share and not 2 <= share <= _MAX_SHARES:
        raise InputError(f"--share takes from 2 to {_MAX_SHARES} people, not {share:,}.")
    if share and not has_folder:
        raise InputError("The shares are files, so give out together with share.")


def write(
    folder: Folder, files: dict[str, bytes], layout: sheets.Layout, copy_sheet: bool = False
) -> None:
    """Replace a run's files. The marks stay, and so do the shares unless there are new ones.

    With `copy_sheet`, the sheet is copied before it is replaced, even if nobody has edited it.
    """
    staying = [layout.file, KEPT]
    if not any(name.startswith(SHARES) for name in files):
        staying += [name for name in folder.names() if name.startswith(SHARES)]
    to_fill_in = [name for name in staying if name not in files]
    folder.write(files, to_fill_in, keep=layout.file if copy_sheet else "")


def count_marks(folder: Folder, layout: sheets.Layout) -> int:
    """How many marks the folder's sheet holds, whatever they were made for."""
    rows = sheets.read_stored(folder.path / layout.file, layout)
    return sum(row.verdict is not None for row in rows)
