"""Whether a cell that has been through a spreadsheet still says what the tool wrote in it.

Spreadsheets rewrite numbers, dates and times, and lose the letters that an encoding lacks.
"""

import math
import re
import unicodedata
from datetime import date, timedelta

from rapidfuzz import fuzz

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
NUMERIC = re.compile(rf"(?:[\d\W]|{MONTH}|[ap]m|e\+){{1,30}}", re.I)  # a number, date or time
AMOUNT = re.compile(
    r"([-+(]?)\s*([$€£¥]?)\s*(-?)([\d.,\s]{0,30}\d)(?:e\+(\d{1,2}))?\s*([%$€£¥]?)\)?\.?"
)
ALIKE = 90  # per cent of a context's letters
DAY_ZERO = date(1899, 12, 30)  # from which a spreadsheet counts days


def same(cell: str, original: str, checked: bool = False) -> bool:
    """If a check has tied the cell to the original, any date or any spelling in Latin may be it."""
    if any(_key(cell) == _key(form) for form in _encoded(original)):
        return True
    if checked and len(cell) == len(original) and not original.isascii():
        pairs = zip(cell, original, strict=True)
        if all(a == b or (a < "\u0100" <= b) for a, b in pairs):
            return True
    cell, original = cell.strip().lower(), original.strip().lower()
    if not (NUMERIC.fullmatch(original) and _fields(original) and _fields(cell)):
        return False
    amount, was = _amount(cell), _amount(original)
    if amount and was:
        return _same_amount(amount, was)
    if checked or not NUMERIC.fullmatch(cell):
        return checked
    if re.fullmatch(r"\d{5}", cell):
        cell = str(DAY_ZERO + timedelta(int(cell)))
    return _same_moment(cell, original)


def within(cell: str, original: str) -> bool:
    """The same for a context. The sheet may hold only a part, and a few letters may differ."""
    part, forms = _key(cell), [_key(form) for form in _encoded(original)]
    return (
        any(part in form for form in forms)
        or any(fuzz.partial_ratio(part[:300], form) >= ALIKE for form in forms)
        or same(cell, original)
    )


def _encoded(text: str) -> list[str]:
    """The text, as it is saved in a narrower encoding, and as Windows misreads its UTF-8."""
    narrowed = [text.encode(codec, "replace").decode(codec) for codec in ("cp1252", "ascii")]
    misread = text.encode(errors="replace").decode("cp1252", "replace")
    in_halves = re.sub("[\U00010000-\U0010ffff]", "??", text)  # Excel loses an emoji twice
    return [text, *narrowed, misread, in_halves.encode("cp1252", "replace").decode("cp1252")]


def _key(text: str) -> str:
    """Drop case, spaces and punctuation, but keep a number's, and the ? of a lost letter."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    kept = re.finditer(r"(\?|%|(?<=\d)[.,:/-](?=\d)|(?<!\w)-(?=\d))|\S", plain)
    return "".join(c[0] for c in kept if c[1] or unicodedata.category(c[0][0])[0] not in "PC")


def _amount(text: str) -> re.Match[str] | None:
    return found if (found := AMOUNT.fullmatch(text)) and _values(found) else None


def _same_amount(cell: re.Match[str], original: re.Match[str]) -> bool:
    """In scientific notation, a cell keeps only its first digits."""
    units = {found[2] or found[6] for found in (cell, original)} - {""}
    slack = 10.0 ** (int(cell[5]) + 1 - len(re.sub(r"\D", "", cell[4]))) / 2 if cell[5] else 0
    return len(units) <= 1 and any(
        math.isclose(a, b, rel_tol=1e-8 if b % 1 else 1e-14, abs_tol=slack)
        for a in _values(cell)
        for b in _values(original)
    )


def _values(found: re.Match[str]) -> set[float]:
    """Read 1,250 both as the English do and as the Germans do."""
    sign = -1 if found[1] in ("-", "(") or found[3] else 1
    scale = sign * 10.0 ** int(found[5] or 0) / (100 if found[6] == "%" else 1)
    digits, values = re.sub(r"\s", "", found[4]), set()
    for group, point in (",.", ".,"):
        if re.fullmatch(rf"(\d*|[1-9]\d{{0,2}}(\{group}\d{{3}})+)(\{point}\d+)?", digits):
            values.add(scale * float(digits.replace(group, "").replace(point, ".")))
    return values


def _fields(text: str) -> list[int]:
    """The numbers in a date or time, with months as numbers and hours out of 24."""
    months = re.findall("[a-z]{3}", MONTH)
    parts = re.findall(rf"\d{{1,30}}|{MONTH}", text)
    fields = [int(part) if part.isdecimal() else months.index(part[:3]) + 1 for part in parts]
    if fields and re.search("[ap]m", text):
        fields[0] = fields[0] % 12 + 12 * ("pm" in text)
    return fields


def _same_moment(cell: str, original: str) -> bool:
    """A date or time may gain zeros, a first of the month or a year, and lose its century."""
    wanted, left = _fields(original), _fields(cell)
    if len(wanted) < 2 or (len(left) == 2 and not re.search("[a-z]", cell + original)):
        return wanted == left
    for field in wanted:
        years = [field % 100] if field >= 1900 else [1900 + field, 2000 + field]
        if (found := next((n for n in [field, *years] if n in left), None)) is None:
            return False
        left.remove(found)
    gained = [field for field in left if field > 1]
    return not gained or (len(gained) == 1 and gained[0] >= 20 and max(wanted) <= 31)
