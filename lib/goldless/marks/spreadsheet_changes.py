"""Whether a cell that has been through a spreadsheet still says what the tool wrote in it.

Spreadsheets rewrite numbers, dates and times, and lose the letters that an encoding lacks.
"""

import math
import re
import unicodedata
from datetime import date, timedelta

from rapidfuzz import fuzz

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# A number, a date or a time.
NUMERIC = re.compile(rf"(?:[\d\W]|{MONTH}|[ap]m|(?<=\d)e(?=[-+]?\d)){{1,30}}", re.IGNORECASE)
AMOUNT = re.compile(
    r"(?P<sign>[-+(]?)\s*(?P<currency>[$€£¥]?)\s*(?P<minus>-?)(?P<digits>[\d.,\s]{0,30}\d)"
    r"(?:e(?P<exponent>[-+]?\d{1,2}))?\s*(?P<unit>[%$€£¥]?)\)?\.?"
)
ALIKE = 90  # per cent of a context's letters
DAY_ZERO = date(1899, 12, 30)  # from which a spreadsheet counts days
# Punctuation that carries meaning, as in "C#", "-5" and "3.1", and the ? of a lost letter.
_SIGNIFICANT = r"[?%#&@*/\\]|(?<=\d)[.,:-](?=\d)|(?<!\w)-(?=\d)|(?<!\w)\.(?=\w)"


def same(cell: str, original: str, checked: bool = False) -> bool:
    """Whether a spreadsheet could have made `cell` of `original`.

    `checked` says that the row's check already ties it to the original. Then any date may stand
    for a date, and any Latin letter for a letter that the encoding lacks.
    """
    if cell == original or any(_bare(cell) == _bare(form) for form in _encoded(original)):
        return True
    if checked and len(cell) == len(original) and not original.isascii():
        pairs = zip(cell, original, strict=True)
        if all(now == before or (now < "\u0100" <= before) for now, before in pairs):
            return True
    cell, original = cell.strip().lower(), original.strip().lower()
    if not (NUMERIC.fullmatch(original) and _fields(original) and _fields(cell)):
        return False
    amount, original_amount = _amount(cell), _amount(original)
    if amount and original_amount:
        return _same_amount(amount, original_amount)
    if checked or not NUMERIC.fullmatch(cell):
        return checked
    if re.fullmatch(r"\d{5}", cell):
        cell = str(DAY_ZERO + timedelta(int(cell)))
    return _same_moment(cell, original)


def within(cell: str, original: str) -> bool:
    """The same for a context. The sheet may hold only a part, and a few letters may differ."""
    part, forms = _bare(cell), [_bare(form) for form in _encoded(original)]
    return (
        any(part in form for form in forms)
        or any(fuzz.partial_ratio(part[:300], form) >= ALIKE for form in forms)
        or same(cell, original)
    )


def _encoded(text: str) -> list[str]:
    """The text, as it is saved in a narrower encoding, and as Windows misreads its UTF-8."""
    if text.isascii():
        return [text]
    narrowed = [text.encode(codec, "replace").decode(codec) for codec in ("cp1252", "ascii")]
    misread = text.encode(errors="replace").decode("cp1252", "replace")
    in_halves = re.sub("[\U00010000-\U0010ffff]", "??", text)  # Excel loses an emoji twice
    return [text, *narrowed, misread, in_halves.encode("cp1252", "replace").decode("cp1252")]


def _bare(text: str) -> str:
    """The text without its case, its spaces, and such punctuation as is not significant."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    kept = []
    for match in re.finditer(rf"({_SIGNIFICANT})|\S", plain):
        is_punctuation_or_control = unicodedata.category(match[0])[0] in "PC"
        if match[1] or not is_punctuation_or_control:
            kept.append(match[0])
    return "".join(kept)


def _amount(text: str) -> re.Match[str] | None:
    match = AMOUNT.fullmatch(text)
    return match if match and _values(match) else None


def _same_amount(cell: re.Match[str], original: re.Match[str]) -> bool:
    """In scientific notation a cell keeps only its first digits, so it may be off by the rest."""
    units = {amount["currency"] or amount["unit"] for amount in (cell, original)} - {""}
    rounding = 0.0
    if cell["exponent"]:
        digits = len(re.sub(r"\D", "", cell["digits"]))
        rounding = 10.0 ** (int(cell["exponent"]) + 1 - digits) / 2
    return len(units) <= 1 and any(
        math.isclose(now, before, rel_tol=1e-8 if before % 1 else 1e-14, abs_tol=rounding)
        for now in _values(cell)
        for before in _values(original)
    )


def _values(amount: re.Match[str]) -> set[float]:
    """Read 1,250 both as the English do and as the Germans do."""
    scale = 10.0 ** int(amount["exponent"] or 0)
    if amount["sign"] in ("-", "(") or amount["minus"]:
        scale = -scale
    if amount["unit"] == "%":
        scale /= 100
    digits, values = re.sub(r"\s", "", amount["digits"]), set()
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
        fields[0] %= 12
        if "pm" in text:
            fields[0] += 12
    return fields


def _same_moment(cell: str, original: str) -> bool:
    """A date or time may gain zeros, a first of the month or a year, and lose its century."""
    wanted, left = _fields(original), _fields(cell)
    if len(wanted) < 2 or (len(left) == 2 and not re.search("[a-z]", cell + original)):
        return wanted == left
    for field in wanted:
        as_year = [field % 100] if field >= 1900 else [1900 + field, 2000 + field]
        forms = [form for form in [field, *as_year] if form in left]
        if not forms:
            return False
        left.remove(forms[0])
    gained = [field for field in left if field > 1]
    return not gained or (len(gained) == 1 and gained[0] >= 20 and max(wanted) <= 31)
