"""A cell's value as text, and what a spreadsheet shows for a formatted number or date."""

import re
from datetime import date, datetime, time
from typing import Any

# In a number format: a currency, quoted or escaped text, then colours and padding, which show none.
LITERAL = r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].'
DATES = ("d mmmm yyyy", "mmmm d, yyyy", "dd/mm/yyyy", "mm/dd/yyyy")
LOCAL_DATE = "mm-dd-yy"  # stands for the date format of whichever computer opens the workbook


class Formatted(str):
    """A workbook's value as plain text. `shown` holds the ways in which its format displays it."""

    shown: tuple[str, ...] = ()


def as_cell(value: object) -> str:
    """Return a JSON or spreadsheet value as the text that its author sees."""
    if isinstance(value, float):
        return "" if value != value else f"{value:.0f}" if value.is_integer() else repr(value)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def from_workbook(cell: Any) -> str:
    """A number formatted as 000 keeps its leading zeros. Excel escapes control codes."""
    value, pattern = cell.value, cell.number_format or "General"
    plain = re.sub(r"_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), as_cell(value))
    if plain.isdigit() and set(pattern) == {"0"}:
        return plain.zfill(len(pattern))
    text, sections = Formatted(plain), pattern.split(";")
    if isinstance(value, date | time):
        patterns = DATES if pattern == LOCAL_DATE else sections[:1]
        text.shown = tuple(_moment(value, each) for each in patterns)
    elif type(value) in (int, float) and _is_one_amount(sections[0]):
        own_sign = value < 0 and len(sections) > 1
        text.shown = ("-" * (value < 0 and not own_sign) + _amount(abs(value), sections[own_sign]),)
    return text if text.shown else plain


def _literal(found: re.Match[str]) -> str:
    return found[1] or found[2] or found[3] or ""


def _is_one_amount(pattern: str) -> bool:
    """Not so for masks such as 000-00, fractions, exponents, or a scale of thousands."""
    return bool(re.fullmatch(r"[^#0?]*[#0?,.]*[#0?][^#0?,]*", re.sub(LITERAL, " ", pattern)))


def _amount(value: float, pattern: str) -> str:
    value *= 100 if "%" in re.sub(LITERAL, "", pattern) else 1

    def fill(found: re.Match[str]) -> str:
        if not found["digits"]:
            return _literal(found)
        whole, _, decimals = found["digits"].partition(".")
        rounded = value * (1 + 1e-14)  # a spreadsheet rounds halves up
        digits = f"{rounded:{',' * (',' in whole)}.{len(decimals)}f}"
        return re.sub(rf"0{{0,{decimals.count('#')}}}$", "", digits).rstrip(".")

    return re.sub(rf"{LITERAL}|(?P<digits>[#0?][#0?,]*(?:\.[#0?]+)?)", fill, pattern).strip()


def _moment(value: date | time, pattern: str) -> str:
    hour = "%I" if "AM/PM" in pattern.upper() else "%H"
    codes = {"yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "dddd": "%A", "ddd": "%a"}
    padded = {"m": "%m", "d": "%d", "h": hour, "s": "%S"}

    def fill(found: re.Match[str]) -> str:
        if not (code := (found["code"] or "").lower()):
            return _literal(found)
        if code in codes or code == "am/pm":
            return value.strftime(codes.get(code, "%p"))
        beside = pattern[: found.start()].lower(), pattern[found.end() :].lower()
        minutes = code[0] == "m" and (re.search(r"h\W*$", beside[0]) or re.match(r":s", beside[1]))
        return str(int(value.strftime("%M" if minutes else padded[code[0]]))).zfill(len(code))

    token = r"(?P<code>AM/PM|yyyy|yy|m{1,4}|d{1,4}|hh?|ss?)"
    return re.sub(f"{LITERAL}|{token}", fill, pattern, flags=re.I).strip()
