"""Whether a cell that has been through a spreadsheet still says what the tool wrote in it.

Spreadsheets rewrite numbers, dates and times, and lose the letters that an encoding lacks.
"""

import math
import re
import unicodedata
from collections import Counter
from datetime import date, timedelta

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
NUMERIC = re.compile(rf"(?:[\d\W]|{MONTH}|[ap]m|e\+){{1,30}}", re.I)  # a number, date or time
AMOUNT = re.compile(
    r"([-+(]?)\s*([$€£¥]?)\s*(-?)([\d.,\s]{0,30}\d)(?:e\+(\d{1,2}))?\s*([%$€£¥]?)\)?\.?"
)
DAY_ZERO = date(1899, 12, 30)  # from which a spreadsheet counts days


def same(cell: str, original: str, any_date: bool = False) -> bool:
    """With `any_date`, something else has tied the cell to the original, so any date may be it."""
    if any(_key(cell) == _key(form) for form in _encoded(original)):
        return True
    cell, original = cell.strip().lower(), original.strip().lower()
    if not (NUMERIC.fullmatch(original) and _fields(original) and _fields(cell)):
        return False
    amount, was = _amount(cell), _amount(original)
    if amount and was:
        return _same_amount(amount, was)
    if any_date or not NUMERIC.fullmatch(cell):
        return any_date
    if re.fullmatch(r"\d{5}", cell):
        cell = str(DAY_ZERO + timedelta(int(cell)))
    wanted, found = (Counter(_short(n) for n in _fields(text)) for text in (original, cell))
    return wanted <= found  # it may have gained a year, a day or seconds


def within(cell: str, original: str) -> bool:
    """The same for a context, of which the sheet may hold only a part."""
    return any(_key(cell) in _key(form) for form in _encoded(original)) or same(cell, original)


def _encoded(text: str) -> list[str]:
    """The text, as it is saved in a narrower encoding, and as Windows misreads its UTF-8."""
    narrowed = [text.encode(codec, "replace").decode(codec) for codec in ("cp1252", "ascii")]
    return [text, *narrowed, text.encode(errors="replace").decode("cp1252", "replace")]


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
        math.isclose(a, b, rel_tol=1e-14, abs_tol=slack)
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


def _short(field: int) -> int:
    """A year may have lost its century."""
    return field % 100 if 1900 <= field < 2100 else field
