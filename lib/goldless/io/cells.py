"""A cell's value as text, and what a spreadsheet shows for a formatted number or date."""

import math
import re
from datetime import date, datetime, time
from typing import Any

# The parts of a number format that are not codes. Its three groups are shown as they are: a
# currency, quoted text and an escaped character. Colours and padding, which follow, show nothing.
LITERAL = r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].'
LOCAL_DATE = "mm-dd-yy"  # stands for the date format of whichever computer opens the workbook
DATES = ("d mmmm yyyy", "mmmm d, yyyy", "dd/mm/yyyy", "mm/dd/yyyy")  # what that may look like

_DIGIT_CODES = r"(?P<digits>[#0?][#0?,]*(?:\.[#0?]+)?)"
_DATE_CODES = r"(?P<code>AM/PM|yyyy|yy|m{1,4}|d{1,4}|hh?|ss?)"
_STRFTIME_CODES = {
    "yyyy": "%Y",
    "yy": "%y",
    "mmmm": "%B",
    "mmm": "%b",
    "dddd": "%A",
    "ddd": "%a",
    "am/pm": "%p",
}


class Formatted(str):
    """A workbook's value as plain text. `shown` holds the ways in which its format displays it."""

    shown: tuple[str, ...] = ()


def as_cell(value: object) -> str:
    """Return a JSON or spreadsheet value as the text that its author sees.

    None and NaN become empty text, 3.0 becomes "3", and a date at midnight loses its time.
    """
    if value is None:
        return ""
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return f"{value:.0f}" if value.is_integer() else repr(value)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


def from_workbook(cell: Any) -> str:
    """Return an openpyxl cell's value as text: `Formatted` for a formatted number or date.

    So 0.45 with the format 0% gives "0.45", which is shown as "45%". A number with a format such
    as 000 keeps its leading zeros, since it is probably an id.
    """
    value = cell.value
    pattern = cell.number_format or "General"
    text = _unescape_control_codes(as_cell(value))
    if text.isdigit() and set(pattern) == {"0"}:
        return text.zfill(len(pattern))
    shown = _displays(value, pattern)
    if not shown:
        return text
    formatted = Formatted(text)
    formatted.shown = shown
    return formatted


def _unescape_control_codes(text: str) -> str:
    """Excel writes a carriage return as _x000D_, and the other control codes likewise."""
    return re.sub(r"_x(00[01][0-9A-F])_", lambda match: chr(int(match[1], 16)), text)


def _displays(value: Any, pattern: str) -> tuple[str, ...]:
    """The texts that a spreadsheet may show for `value`: none, if the format is not understood."""
    sections = pattern.split(";")  # a second section is for negative numbers
    if isinstance(value, date | time):
        date_patterns = DATES if pattern == LOCAL_DATE else sections[:1]
        return tuple(_format_date(value, date_pattern) for date_pattern in date_patterns)
    if type(value) not in (int, float) or not _is_one_amount(sections[0]):
        return ()
    if value < 0 and len(sections) > 1:
        return (_format_amount(abs(value), sections[1]),)
    sign = "-" if value < 0 else ""
    return (sign + _format_amount(abs(value), sections[0]),)


def _literal_text(match: re.Match[str]) -> str:
    """What a match of `LITERAL` shows."""
    return match[1] or match[2] or match[3] or ""


def _is_one_amount(pattern: str) -> bool:
    """False for masks such as 000-00, fractions, exponents, and amounts scaled by thousands."""
    return bool(re.fullmatch(r"[^#0?]*[#0?,.]*[#0?][^#0?,]*", re.sub(LITERAL, " ", pattern)))


def _format_amount(value: float, pattern: str) -> str:
    if "%" in re.sub(LITERAL, "", pattern):
        value *= 100

    def render(match: re.Match[str]) -> str:
        if not match["digits"]:
            return _literal_text(match)
        integer_codes, _, decimal_codes = match["digits"].partition(".")
        thousands_separator = "," if "," in integer_codes else ""
        nudged = value * (1 + 1e-14)  # a spreadsheet rounds halves up, and Python to even
        digits = f"{nudged:{thousands_separator}.{len(decimal_codes)}f}"
        optional_zeros = decimal_codes.count("#")
        return re.sub(rf"0{{0,{optional_zeros}}}$", "", digits).rstrip(".")

    return re.sub(f"{LITERAL}|{_DIGIT_CODES}", render, pattern).strip()


def _format_date(value: date | time, pattern: str) -> str:
    hour = "%I" if "AM/PM" in pattern.upper() else "%H"
    numeric_codes = {"m": "%m", "d": "%d", "h": hour, "s": "%S"}

    def render(match: re.Match[str]) -> str:
        if not match["code"]:
            return _literal_text(match)
        code = match["code"].lower()
        if code in _STRFTIME_CODES:
            return value.strftime(_STRFTIME_CODES[code])
        # "m" is the month, unless it follows hours or comes before seconds.
        follows_hours = re.search(r"h\W*$", pattern[: match.start()].lower())
        precedes_seconds = pattern[match.end() :].lower().startswith(":s")
        is_minutes = code[0] == "m" and (follows_hours or precedes_seconds)
        number = int(value.strftime("%M" if is_minutes else numeric_codes[code[0]]))
        return str(number).zfill(len(code))

    return re.sub(f"{LITERAL}|{_DATE_CODES}", render, pattern, flags=re.I).strip()
