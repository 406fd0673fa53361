"""Cut an answer into statements, and find the sentences of the passages that bear on each."""

import math
import re
from collections import Counter
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from goldless.qa.trust.prose import CITATION
from goldless.text.language import analyzer, words
from goldless.text.sentences import split

EVIDENCE_SENTENCES = 3  # of the passages, against which one statement is checked
LONGEST_SENTENCE = 400  # characters. A longer one, such as a table, is cut into pieces

_SOURCE = r"(passage|context|text|document|article|information|source|excerpt)s?"
_NUMBERS = r"( #?\d+(,? (and )?(passage )?\d+)*)?"
_NAMED_SOURCE = rf"(the )?(\w+ )?{_SOURCE}{_NUMBERS}( (provided|given|above))?"
# "According to passage 2," and "(see document 1)" say where a statement comes from, and not what.
_ATTRIBUTION = re.compile(
    rf"\b(based on|according to|as (\w+ )?in)( the information (\w+ )?in)? {_NAMED_SOURCE}\b[,:]?"
    rf"|[(\[]((see|from|source:) )?{_SOURCE} ?\d[^)\]]{{0,40}}[)\]]",
    re.IGNORECASE,
)
_LINE = re.compile(r"^[ \t]*(?:[-*+\u2022>]+ |#+ |\d{1,2}[.)] )*(.*)", re.MULTILINE)
_EMPHASIS = re.compile(r"\*\*|`+")
terms_of = cache(analyzer)  # by language


class Exchange(NamedTuple):
    """What a chatbot was asked, what it was given to read, and what it wrote."""

    question: str
    context: str
    answer: str


class Statement(NamedTuple):
    """A sentence of an answer, or an item of its lists."""

    start: int  # in the answer
    end: int
    text: str  # without Markdown, citations, or words such as "according to the passage"


@lru_cache(maxsize=4096)
def statements_of(answer: str, language: str) -> list[Statement]:
    """The answer's statements, in order. None runs past the end of a line."""
    statements = []
    for line in _LINE.finditer(answer):
        for start, end in _sentences(line[1], language):
            plain = _EMPHASIS.sub("", CITATION.sub("", _ATTRIBUTION.sub("", line[1][start:end])))
            if words(plain):
                offset = line.start(1)
                statements.append(Statement(offset + start, offset + end, " ".join(plain.split())))
    return statements


class Passages:
    """The text that an answer should rest on, as sentences and as sets of words."""

    def __init__(self, context: str, language: str) -> None:
        self._analyze = terms_of(language)
        self.sentences = [
            " ".join(context[start:end].split()) for start, end in _sentences(context, language)
        ]
        self._sentence_terms = [set(self._analyze(sentence)) for sentence in self.sentences]
        sentences_with = Counter(term for terms in self._sentence_terms for term in terms)
        self._weights = {
            term: math.log(1 + len(self.sentences) / count)
            for term, count in sentences_with.items()
        }
        self.terms = set(sentences_with)
        self.bigrams = set(pairwise(words(context)))

    def evidence_for(self, text: str, count: int = EVIDENCE_SENTENCES) -> str:
        """Up to `count` sentences that between them hold most of the terms of `text`, in order.

        A term weighs log(1 + N / n) if n of the N sentences hold it. The sentence with the most
        weight is taken, its terms then keep a quarter of theirs, and so on. So a statement that
        joins two facts finds the sentence of each.
        """
        weights = {term: self._weights[term] for term in self.terms & set(self._analyze(text))}
        shared = {
            position: sorted(terms & weights.keys())
            for position, terms in enumerate(self._sentence_terms)
            if not terms.isdisjoint(weights)
        }
        taken: list[int] = []
        while shared and len(taken) < count:
            best = max(shared, key=lambda position: sum(map(weights.__getitem__, shared[position])))
            for term in shared.pop(best):
                weights[term] /= 4
            taken.append(best)
        return " ".join(self.sentences[position] for position in sorted(taken))


@lru_cache(maxsize=256)
def passages_of(context: str, language: str) -> Passages:
    """The same as `Passages`, made once for all the systems that answer a question."""
    return Passages(context, language)


def _sentences(text: str, language: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, with the overlong ones cut at a line's end or a space."""
    spans = []
    for start, end in split(text, language):
        while end - start > LONGEST_SENTENCE:
            earliest, latest = start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE
            cuts = [text.rfind(separator, earliest, latest) for separator in "\n "]
            cut = next((position for position in cuts if position >= 0), latest)
            spans.append((start, cut))
            start = cut
        spans.append((start, end))
    return spans
