"""A sheet: a table with a row for each item to mark, and one for each mark that has been made."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import pandas as pd

from goldless.errors import InputError
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.files import as_path, has_value, read_text
from goldless.io.output_folder import LEDGER, unguarded
from goldless.io.storage import digest
from goldless.io.tables import read_path_or_table

KEPT = "kept_marks.csv"  # every mark of a tool's folder again, in case its sheet is lost
UNNAMED = "me"  # whose marks they are, in the folder's own sheet or a lone DataFrame
USERS_DRAW = "yours"  # the `draw` of a mark in a table that the tool did not make
WORDS = {True: "yes", False: "no", None: ""}
_BOOKKEEPING = ("check", "marker", "draw", "set_aside")
_TOP_GRADE, DEFAULT_MIN_GRADE = 3, 2  # of TREC's and Quepid's scale, on which 2 is relevant
_MANY_NUMBERS = 10  # among so many 1s and 0s, a single higher number is taken for a slip
_SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
_GRADE = re.compile(r"\d{1,3}([.,]\d+)?")
_GRADE_HEADING = re.compile("grade|rating", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """The columns of one tool's sheet."""

    file: str  # its name in the tool's folder
    option: str  # the argument that takes it back
    format: int  # the number with which each check begins
    shown: tuple[str, ...]  # the columns before the verdict, in order
    ids: Mapping[str, str]  # each column of ids, and the column of the text that it names
    long_text: str  # the column that may hold only an excerpt
    verdict: str
    words: Mapping[str, bool]  # what a person may write there
    synonyms: Mapping[str, str]  # other headings for a column, as `Columns` takes them
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()  # written last, if any row has one
    # Reads a file that is no table into rows with their places. It gives none for any other file.
    read_other: Callable[[Path], list[tuple[str, dict[str, str]]]] = lambda path: []

    @property
    def short_texts(self) -> list[str]:
        return [name for name in self.shown if name not in (*self.ids, self.long_text)]

    @property
    def columns(self) -> Columns:
        names = [*self.shown, self.verdict, *_BOOKKEEPING, *self.optional]
        return Columns({name: self.synonyms.get(name, "") for name in names}, self.required)


@dataclass(frozen=True)
class Row:
    """One row of a sheet. It is a mark if it has a `verdict`."""

    cells: Mapping[str, str]  # the ids and the texts, by column
    check: str = ""  # see `check_of`. A user's own table has none
    draw: str = ""  # how the tool came to ask for this row, in that tool's notation
    verdict: bool | None = None
    marker: str = ""  # who made the mark
    set_aside: str = ""  # why the mark is not used
    place: str = field(default="", compare=False)  # where it was read, for messages
    is_graded: bool = field(default=False, compare=False)  # whether it was read from a grade


def check_of(*texts: str) -> str:
    """A hash of an item's whole texts, which ties a mark to them. Spacing makes no difference."""
    return digest(*(" ".join(text.split()) for text in texts))[:10]


def as_name(text: str) -> str:
    """A marker's name, however it was spaced or its accents were encoded."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def as_table(rows: Sequence[Row], layout: Layout) -> pd.DataFrame:
    """A check is written after its sheet's format, so no spreadsheet takes it for a number."""
    optional = [name for name in layout.optional if any(row.cells.get(name) for row in rows)]
    records = []
    for row in rows:
        check = f"v{layout.format}-{row.check}" if row.check else ""
        records.append(
            [
                *(row.cells.get(name, "") for name in layout.shown),
                *(WORDS[row.verdict], check, row.marker, row.draw, row.set_aside),
                *(row.cells.get(name, "") for name in optional),
            ]
        )
    return pd.DataFrame(records, columns=[*layout.shown, layout.verdict, *_BOOKKEEPING, *optional])


def read_rubric(rubric: object, default: str) -> str:
    """`rubric` is a file, or in Python also the text itself, of more than one word."""
    if not has_value(rubric):
        return default
    is_text = isinstance(rubric, str) and re.search(r"\s", rubric)
    if is_text and not re.search(r"\.\w{2,8}\Z", str(rubric)):
        text = str(rubric)
    else:
        text = read_text(as_path(rubric, "rubric", "a path or a text"))
    if not text.strip():
        raise InputError(f"The rubric {rubric} is empty. Say in it what counts as a yes.")
    return text.strip() + "\n"


def read_given(
    sources: object,
    layout: Layout,
    folders_sheet: Path | None,
    min_grade: float | None,
    notes: list[str],
) -> list[list[Row]]:
    """Read the marks of `--labels` or `--judgments`: a table, a folder of them, or a list of those.

    Returns each table's marks. One that has no name under `marker` gets that of its file. `notes`
    gains a line for each table of grades, which says where they were cut.
    """
    if not isinstance(min_grade, int | float | None) or (min_grade is not None and min_grade <= 0):
        raise InputError(f"min_grade must be a number above 0, not {min_grade!r}.")
    sources = [table for source in _as_list(sources) for table in _tables_in(source, layout)]
    tables = [_Table.read(source, layout) for source in sources]
    names = _marker_names(sources, layout, folders_sheet)
    has_grades = min_grade is not None or any(table.top_grade > 1 for table in tables)
    sheets = []
    for table, name in zip(tables, names, strict=True):
        cut = None
        if table.top_grade > 1 or (table.is_headed_as_grades and table.numbers):
            cut = table.cut(min_grade) if has_grades else 1
            notes.append(
                f"{table.name} holds grades. One of {cut:g} or more counts as yes: --min-grade "
                "sets that cut."
            )
        marks = [row for row in table.rows(name, cut) if row.verdict is not None]
        if not marks and len(tables) > 1:
            notes.append(f"{table.name} has no marks.")
        sheets.append(marks)
    if tables and not any(sheets):
        raise InputError(
            f"{tables[0].name} has no marks. Write yes or no in its column {layout.verdict!r}."
        )
    return sheets


def read_stored(path: Path, layout: Layout, strictly: bool = False) -> list[Row]:
    """Read every row of a sheet in a tool's folder, marked or not.

    Unless `strictly`, a word that is no mark counts as none, and a file that cannot be read as
    empty. Such a file is still the user's: the folder copies it before it is replaced.
    """
    if not path.is_file():
        return []
    try:
        table = _Table.read(path, layout)
        cut = None
        if table.top_grade > 1 and (strictly or not table.has_a_slip):
            cut = table.cut(None)
        return table.rows(UNNAMED, cut, strictly)
    except InputError:
        if strictly:
            raise
        return []


def _as_list(sources: object) -> list[object]:
    """A list of dictionaries is one table. Any other list holds several."""
    if not has_value(sources):
        return []
    if isinstance(sources, list | tuple) and not any(isinstance(row, Mapping) for row in sources):
        return list(sources)
    return [sources]


def _tables_in(source: object, layout: Layout) -> Sequence[object]:
    """A folder stands for the sheets in it, in the order in which they were saved."""
    if not isinstance(source, str | PathLike):
        return [source]
    path = Path(source).expanduser()
    if path.suffix.lower() == ".html":
        raise InputError(
            f"{source} is a page, and its marks are in the browser that showed it. Press Save file "
            "there, and give the CSV file that it saves."
        )
    if not path.exists() and path.name == layout.file and path.with_name(KEPT).is_file():
        raise InputError(f"{source} is gone. Its marks are in {path.with_name(KEPT)}: give that.")
    if not path.is_dir():
        return [source]
    if (path / layout.file).is_file() and (path / LEDGER).is_file():
        return [path / layout.file]  # a tool's own folder has other tables too
    files = [
        file
        for file in path.iterdir()
        if file.suffix.lower() in _SHEET_SUFFIXES and not file.name.startswith((".", "~$"))
    ]
    if not files:
        raise InputError(f"The folder {source} has no sheets: no CSV, TSV or Excel file.")
    return sorted(files, key=lambda file: (file.stat().st_mtime, file.name))


def _marker_names(
    sources: Sequence[object], layout: Layout, folders_sheet: Path | None
) -> list[str]:
    """Each source is one person's. Return their names, for the marks that carry none."""
    paths = {
        position: Path(source).expanduser().resolve()
        for position, source in enumerate(sources)
        if isinstance(source, str | PathLike)
    }
    names = []
    for position in range(len(sources)):
        path = paths.get(position)
        if path is None:
            names.append(UNNAMED if len(sources) == 1 else f"table {position + 1}")
        elif folders_sheet and path == folders_sheet.resolve():
            names.append(UNNAMED)
        else:
            names.append(as_name(_name_of_file(path, set(paths.values()), layout)))
    return names


def _name_of_file(path: Path, given: set[Path], layout: Layout) -> str:
    """Enough of a file's path to say whose it is: "ana", "ana/to_label", or else all of it."""
    stem = _stem(path)
    namesakes = [other for other in given - {path} if _stem(other).casefold() == stem.casefold()]
    if any(other.parent.name.casefold() == path.parent.name.casefold() for other in namesakes):
        return str(path)
    if namesakes or stem == Path(layout.file).stem:
        return f"{path.parent.name}/{stem}"
    return stem


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


@dataclass(frozen=True)
class _Table:
    """A sheet's cells as text, before its verdicts are understood."""

    name: str
    layout: Layout
    records: list[tuple[str, dict[str, str]]]  # each with its place
    is_headed_as_grades: bool

    @classmethod
    def read(cls, source: object, layout: Layout) -> "_Table":
        is_path = isinstance(source, str | PathLike)
        if is_path and (other_records := layout.read_other(Path(str(source)).expanduser())):
            return cls(str(source), layout, other_records, is_headed_as_grades=False)
        columns = replace(layout.columns, roles_by_heading={})
        try:
            records = [
                (place, {name: unguarded(as_cell(cell)).strip() for name, cell in record.items()})
                for place, record in read_path_or_table(source, layout.option, columns)
            ]
        except InputError as error:
            hint = f"--{layout.option} takes a marked {layout.file}, or a table like it."
            raise InputError(f"{error} {hint}") from error
        name = str(source) if is_path else f"The table of {layout.option}"
        headings = columns.headings_by_role
        for id_column, text_column in layout.ids.items():
            if records and not headings.keys() & {id_column, text_column}:
                raise InputError(f"{name} has no column {id_column!r} or {text_column!r}. Add one.")
        is_graded = bool(_GRADE_HEADING.search(headings.get(layout.verdict, "")))
        return cls(name, layout, records, is_graded)

    @cached_property
    def numbers(self) -> list[tuple[str, float]]:
        """The marks that are written as numbers, each with its place."""
        grades = ((place, _grade(cells[self.layout.verdict])) for place, cells in self.records)
        return [(place, grade) for place, grade in grades if grade is not None]

    @property
    def top_grade(self) -> float:
        return max((number for _, number in self.numbers), default=0)

    @property
    def has_a_slip(self) -> bool:
        """Read as a grade, one stray 2 would turn every 1 from a yes into a no."""
        above_one = sum(number > 1 for _, number in self.numbers)
        return (
            above_one == 1 and len(self.numbers) >= _MANY_NUMBERS and not self.is_headed_as_grades
        )

    def cut(self, min_grade: float | None) -> float:
        """The lowest grade that counts as yes."""
        if min_grade is not None:
            return min_grade
        place, top = max(self.numbers, key=lambda number: number[1], default=("", 0))
        if self.has_a_slip:
            raise InputError(
                f"{place}: {top:g} is the only mark above 1. If it is a slip, mend it. If the "
                "marks are grades, say which is the lowest that counts as yes, with --min-grade."
            )
        if top > _TOP_GRADE:
            raise InputError(
                f"{place}: the grades go up to {top:g}. Say which is the lowest that counts as "
                "yes, with --min-grade."
            )
        return DEFAULT_MIN_GRADE

    def rows(self, marker: str, cut: float | None, strictly: bool = True) -> list[Row]:
        rows = []
        for place, cells in self.records:
            word = cells[self.layout.verdict]
            verdict = self.layout.words.get(word.casefold())
            grade = _grade(word)
            if grade is not None and cut is not None:
                verdict = grade >= cut
            elif word and verdict is None and strictly:
                raise InputError(
                    f"{place}: {word[:40]!r} is no mark. Write yes or no, a grade, or nothing."
                )
            shown = (*self.layout.shown, *self.layout.optional)
            row = Row({name: cells.get(name, "") for name in shown}, place=place)
            if check := self._check(cells.get("check", ""), place):
                row = replace(row, check=check, draw=cells.get("draw", ""))
            if verdict is not None:
                row = replace(
                    row,
                    draw=row.draw if check else USERS_DRAW,
                    verdict=verdict,
                    marker=as_name(cells.get("marker", "")) or marker,
                    set_aside=cells.get("set_aside", ""),
                    is_graded=grade is not None and cut is not None,
                )
            rows.append(row)
        return rows

    def _check(self, cell: str, place: str) -> str:
        """A user's own column called check is ignored."""
        match = re.fullmatch(r"v(\d{1,3})-(\w+)", cell)
        if match and int(match[1]) > self.layout.format:
            raise InputError(f"{place}: this sheet has a newer format. Upgrade goldless.")
        return match[2] if match else ""


def _grade(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _GRADE.fullmatch(cell) else None
