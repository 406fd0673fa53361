"""The page on which people mark a sheet: one file, which needs no server and no network."""

import base64
import hashlib
import json
import re
from collections import Counter, defaultdict
from html import escape
from importlib.resources import files
from pathlib import PurePath
from string import Template

from goldless.marks.cards import Card, as_html, printable, text_as_html

_MARKER_COLUMN = "marker"
_CHECK_COLUMN = "check"


def page(
    *,
    title: str,
    rubric: str,
    file_name: str,
    rows: list[dict[str, str]],
    cards: dict[int, Card],
    verdict_column: str,
) -> bytes:
    """Build the page, as UTF-8. The same arguments give the same bytes.

    `rubric` says what counts as a yes, in Markdown or plain text.
    `rows` is the whole sheet, with its cells already guarded against spreadsheet formulas.
    `cards` has a card for the position of each row that is to be marked. No other row is shown.

    The page saves the whole sheet as CSV, under `file_name` with the person's name added. The rows
    that they marked have "yes" or "no" under `verdict_column`, and their name under "marker".
    Either column is added if the sheet lacks it. Every other cell is saved as it was given.
    """
    columns = list(dict.fromkeys([*(rows[0] if rows else []), verdict_column, _MARKER_COLUMN]))
    items = _items(rows, cards)
    sheet = {
        "fileStem": PurePath(file_name).stem,
        "columns": columns,
        "rows": [[row.get(column, "") for column in columns] for row in rows],
        "verdictColumn": columns.index(verdict_column),
        "markerColumn": columns.index(_MARKER_COLUMN),
        "items": items,
        "markedByOthers": _marked_items(rows, cards),
        "rubricId": _digest(rubric),
        "sheetId": _digest([file_name, [item["id"] for item in items]]),
    }
    style, script = _template("page.css"), _template("page.js")
    html = Template(_template("page.html")).substitute(
        title=escape(printable(title)),
        rubric=text_as_html(rubric),
        sheet=_as_script_data(sheet),
        style=style,
        style_hash=_policy_hash(style),
        script=script,
        script_hash=_policy_hash(script),
    )
    return html.encode()


def _items(rows: list[dict[str, str]], cards: dict[int, Card]) -> list[dict[str, object]]:
    """Each card, with its row's position and the id under which a browser keeps its mark.

    The id is the row's check, so a mark is found again when rows are added or moved. Rows that
    share a check are numbered. A row with no check is known by what its card shows.
    """
    items: list[dict[str, object]] = []
    repeats: Counter[str] = Counter()
    for position, row in enumerate(rows):
        html = as_html(cards[position]) if position in cards else ""
        check = row.get(_CHECK_COLUMN) or _digest(html)
        repeats[check] += 1
        if position in cards:
            items.append({"row": position, "id": f"{check}/{repeats[check]}", "html": html})
    return items


def _marked_items(rows: list[dict[str, str]], cards: dict[int, Card]) -> list[dict[str, object]]:
    """The items that are not asked about: each one's first row, its id, and who has marked it.

    A browser may hold someone else's mark of one, made on an earlier page and not yet saved.
    """
    first_rows: dict[str, int] = {}
    markers = defaultdict(list)
    for position, row in enumerate(rows):
        if position not in cards and (check := row.get(_CHECK_COLUMN)):
            first_rows.setdefault(check, position)
            markers[check].append(row.get(_MARKER_COLUMN, "").lower())
    return [
        {"row": position, "id": f"{check}/1", "markers": markers[check]}
        for check, position in first_rows.items()
    ]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def _template(name: str) -> str:
    return files("goldless.marks").joinpath(name).read_text("utf-8")


def _as_script_data(value: object) -> str:
    """JSON that can stand in a script element: no "<" to end it, and no lone surrogate."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return re.sub("[\ud800-\udfff]", "\ufffd", text).replace("<", "\\u003c")


def _policy_hash(source: str) -> str:
    """How a Content-Security-Policy names the one script, or style, that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
