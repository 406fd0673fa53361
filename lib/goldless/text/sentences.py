"""Split documents into sentences, keeping their offsets."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Protocol

import pandas as pd
from sentence_splitter import SentenceSplitter

from goldless.text.language import LANGUAGES, SENTENCE_RULES
from goldless.writing_systems import has_letter_or_digit

# Abbreviations of legal and scholarly writing that the splitter's lists lack.
ABBREVIATIONS = {
    "pt": """ac acs al als art arts artº bol cfr cf cit civ cod cód col dec decs desp dl doc docs
        ed esc exmo exma fl fls jur leg loc min n ns nº ob pag pags pág págs proc rec rel rev
        segs ss sum vd vid vol""",
    "en": "al approx art cf eq fig figs no nos ref refs sec vol vs",
}
WORDS_PER_CHUNK = 2000
# The full stops of Chinese, Japanese, Hindi, Arabic and Armenian, which the splitter does not know.
STOPS = "\u3002\uff01\uff1f\u0964\u061f\u0589"
# No sentence runs past a blank line or one of those stops. A single line break ends a sentence only
# after a colon or semicolon, as in a list.
BLOCK_END = re.compile(rf"\n[^\S\n]*\n|(?<=[:;])[^\S\n]*\n|(?<=[{STOPS}])|\Z")


class _Document(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def text(self) -> str: ...


def sentence_table(documents: Iterable[_Document], language: str) -> pd.DataFrame:
    """Return a row per sentence: `document`, `start`, `end`, and its `text` on one line."""
    rows = [
        (document.id, start, end, " ".join(document.text[start:end].split()))
        for document in documents
        for start, end in split(document.text, language)
    ]
    return pd.DataFrame(rows, columns=["document", "start", "end", "text"])


def split(text: str, language: str) -> list[tuple[int, int]]:
    """Return each sentence's start and end, as offsets into `text`.

    A bare number such as "1." joins the next sentence. One with no letter or digit is dropped.
    """
    if text.islower():
        return _split_without_capitals(text)
    spans: list[tuple[int, int]] = []
    block_start = 0
    for block_end in BLOCK_END.finditer(text):
        words = list(re.compile(r"\S+").finditer(text, block_start, block_end.start()))
        spans += _split_block(words, language)
        block_start = block_end.end()
    return [(start, end) for start, end in spans if has_letter_or_digit(text[start:end])]


def _split_block(words: list[re.Match[str]], language: str) -> Iterator[tuple[int, int]]:
    """The splitter returns texts and no offsets, so those are recovered by counting words."""
    first_word = words_read = 0
    for sentence in _sentence_texts([word[0] for word in words], language):
        words_read += len(sentence.split())
        has_letter = any(map(str.isalpha, sentence))
        if has_letter or words_read == len(words):
            yield words[first_word].start(), words[words_read - 1].end()
            first_word = words_read


def _sentence_texts(words: list[str], language: str) -> Iterator[str]:
    """Feed the splitter a chunk at a time, since its time grows with the square of the length."""
    start = 0
    while start < len(words):
        end = start + WORDS_PER_CHUNK
        sentences = _splitter(language).split(" ".join(words[start:end]))
        if end < len(words) and len(sentences) > 1:
            sentences.pop()  # it may go on in the next chunk
        start += sum(len(sentence.split()) for sentence in sentences) or WORDS_PER_CHUNK
        yield from sentences


@cache
def _splitter(language: str) -> SentenceSplitter:
    """The language's splitter with `ABBREVIATIONS` added. It takes them only from a file."""
    rules = LANGUAGES[language].sentence_rules
    built_in = (SENTENCE_RULES / f"{rules}.txt").read_bytes()
    abbreviations = ABBREVIATIONS.get(rules, "").split()
    added = "\n".join(["", *abbreviations, *map(str.capitalize, abbreviations)]).encode()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "prefixes.txt"
        path.write_bytes(built_in + added)
        return SentenceSplitter(rules, str(path))


def _split_without_capitals(text: str) -> list[tuple[int, int]]:
    """Split at every full stop, since the splitter needs a capital to see a sentence begin.

    In a text that sets its full stops apart, "like this . ", only those end a sentence.
    """
    stop = r"(?<=\s[.!?])\s" if " . " in text else r"(?<=[.!?])\s"
    ends = [match.end() for match in re.finditer(f"{stop}|{BLOCK_END.pattern}", text)]
    spans = []
    for start, end in pairwise([0, *ends]):
        sentence = text[start:end]
        if has_letter_or_digit(sentence):
            spans.append((end - len(sentence.lstrip()), start + len(sentence.rstrip())))
    return spans
