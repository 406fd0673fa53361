"""Split documents into sentences, keeping their offsets."""

import re
import tempfile
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

import pandas as pd
from sentence_splitter import SentenceSplitter

from goldless.search.data.corpora import Document
from goldless.search.text.language import KNOWN, SENTENCE_RULES

# Abbreviations of legal and scholarly writing that the splitter's own lists lack.
ABBREVIATIONS = {
    "pt": """ac acs al als art arts artº bol cfr cf cit civ cod cód col dec decs desp dl doc docs
        ed esc exmo exma fl fls jur leg loc min n ns nº ob pag pags pág págs proc rec rel rev
        segs ss sum vd vid vol""",
    "en": "al approx art cf eq fig figs no nos ref refs sec vol vs",
}
STRETCH = 2000  # words
# A single line break ends a sentence only after a colon or semicolon, as in a list.
# The splitter does not know the stops of Chinese, Japanese, Hindi, Arabic and Armenian.
STOPS = "\u3002\uff01\uff1f\u0964\u061f\u0589"
BLOCK_END = re.compile(rf"\n[^\S\n]*\n|(?<=[:;])[^\S\n]*\n|(?<=[{STOPS}])|\Z")


@cache
def _splitter(language: str) -> SentenceSplitter:
    rules = KNOWN[language].sentence_rules
    known = (SENTENCE_RULES / f"{rules}.txt").read_bytes()
    added = ABBREVIATIONS.get(rules, "").split()
    lines = "\n".join(["", *added, *map(str.capitalize, added)]).encode()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "prefixes.txt"
        path.write_bytes(known + lines)
        return SentenceSplitter(rules, str(path))


def _sentences(words: list[str], language: str) -> Iterator[str]:
    """Feed the splitter a stretch at a time, since its time grows with the square of the length."""
    done = 0
    while done < len(words):
        found = _splitter(language).split(" ".join(words[done : done + STRETCH]))
        if done + STRETCH < len(words) and len(found) > 1:
            found.pop()  # it may go on in the next stretch
        done += sum(len(sentence.split()) for sentence in found) or STRETCH
        yield from found


def split(text: str, language: str) -> list[tuple[int, int]]:
    """Return each sentence's start and end. A bare number such as "1." joins the next one."""
    if text.islower():
        return _split_without_capitals(text)
    spans, block_start = [], 0
    for block_end in BLOCK_END.finditer(text):
        words = list(re.compile(r"\S+").finditer(text, block_start, block_end.start()))
        first = last = 0
        for sentence in _sentences([word[0] for word in words], language):
            last += len(sentence.split())
            if any(map(str.isalpha, sentence)) or last == len(words):
                spans.append((words[first].start(), words[last - 1].end()))
                first = last
        block_start = block_end.end()
    return [(start, end) for start, end in spans if any(map(str.isalnum, text[start:end]))]


def _split_without_capitals(text: str) -> list[tuple[int, int]]:
    """The splitter looks for a capital. Where full stops stand apart, only those end a sentence."""
    stop = r"(?<=\s[.!?])\s" if " . " in text else r"(?<=[.!?])\s"
    ends = [found.end() for found in re.finditer(f"{stop}|{BLOCK_END.pattern}", text)]
    parts = [(start, text[start:end]) for start, end in pairwise([0, *ends])]
    return [
        (start + len(part) - len(part.lstrip()), start + len(part.rstrip()))
        for start, part in parts
        if any(map(str.isalnum, part))
    ]


def sentence_table(documents: list[Document], language: str) -> pd.DataFrame:
    """Return a row per sentence: `document`, `start`, `end`, and its `text` on one line."""
    rows = [
        (document.id, start, end, " ".join(document.text[start:end].split()))
        for document in documents
        for start, end in split(document.text, language)
    ]
    return pd.DataFrame(rows, columns=["document", "start", "end", "text"])
