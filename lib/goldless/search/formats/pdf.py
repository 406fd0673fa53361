"""Read a PDF with pdfminer.six, which finds its paragraphs and tells what it cannot decode."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pdfminer.high_level import extract_pages
from pdfminer.layout import LAParams, LTFigure, LTImage, LTTextBox

from goldless.io.files import read_bytes
from goldless.search.formats.content import Content, Paragraph, paragraph_of, without_typesetting

_UNKNOWN_GLYPH = re.compile(r"\(cid:\d+\)")  # of a font that does not say what its letters are
_MOST_UNKNOWN = 0.05  # of a page's characters. A few are usually bullets or mathematical signs
_BROKEN_WORD = re.compile(r"\b((?:\w+-)*\w+)([-\u2010\u00ad]) *(\n+)(\w+)(?=(-\w)?)")
_HYPHENATED = {"self", "non", "well", "third", "cross", "half", "ex"}  # English first parts
_SCAN_CHARACTERS = 100  # a page with fewer, and a picture over half of it, is taken for a scan
_RUNNING_PAGES = 3  # a line that so many pages have is a header or a footer


def read(path: Path) -> Content:
    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns of every odd font
    layouts = extract_pages(io.BytesIO(read_bytes(path)), laparams=LAParams(all_texts=True))
    pages, unread = [], 0
    for layout in layouts:
        parts = list(_parts_of(layout))
        text = "\n".join(part.get_text() for part in parts if isinstance(part, LTTextBox))
        text, unknown = _UNKNOWN_GLYPH.subn(" ", text)
        pictures = sum(part.width * part.height for part in parts if isinstance(part, LTImage))
        lone_letters = sum(len(line) == 1 for line in text.split("\n"))
        is_sideways = lone_letters > max(len(text.split()) / 2, 20)  # it comes a letter to a line
        is_scan = len(text) < _SCAN_CHARACTERS and pictures > layout.width * layout.height / 2
        unread += is_scan or is_sideways or unknown > _MOST_UNKNOWN * len(text)
        pages.append(text)

    spellings = Counter(
        re.findall(r"\w+(?:-\w+)?", without_typesetting(" ".join(pages)).casefold())
    )
    blocks = [re.split(r"\n\s*\n", _unbroken(page, spellings)) for page in pages]
    pages_with = Counter(line for page in blocks for line in set(map(_without_numbers, page)))
    paragraphs = []
    for block in (block for page in blocks for block in page):
        text, is_prose = paragraph_of(block)
        is_running = pages_with[_without_numbers(block)] >= _RUNNING_PAGES
        paragraphs.append(Paragraph(text, is_prose and not is_running))
    cause = "are scans, are sideways, or have a font that cannot be decoded"
    loss = f"{unread:,} of its {len(pages):,} pages {cause}"
    return Content(paragraphs, loss=loss if unread else "")


def _parts_of(layout: Any) -> Iterator[Any]:
    """A figure may hold text. Some programs put each whole page into one."""
    for part in layout:
        if isinstance(part, LTFigure):
            yield from _parts_of(part)
        else:
            yield part


def _unbroken(text: str, spellings: Counter[str]) -> str:
    """Join each word that a line's end has broken.

    It is written as the document writes it elsewhere: `spellings` counts the document's words.
    Failing that, it keeps its hyphen only if it looks like a compound.
    """

    def joined(word: re.Match[str]) -> str:
        first, hyphen, gap, second = map(without_typesetting, word.groups()[:4])
        if len(gap) > 1 and not second.islower():  # another block, such as the page's number
            return word[0]
        closed, hyphenated = f"{first}{second}", f"{first}-{second}"
        more_hyphenated = spellings[hyphenated.casefold()] - spellings[closed.casefold()]
        has_other_marks = not closed.isalpha() or second.istitle() or word[5]
        is_compound = has_other_marks or first.casefold() in _HYPHENATED
        keeps_hyphen = more_hyphenated > 0 or (more_hyphenated == 0 and is_compound)
        return hyphenated if hyphen and keeps_hyphen else closed

    return _BROKEN_WORD.sub(joined, text)


def _without_numbers(block: str) -> str:
    return " ".join(re.sub(r"\d+", "", block).split())
