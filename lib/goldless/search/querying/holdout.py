"""Take queries out of documents: a title or a central sentence, which then leaves its document."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from goldless.errors import InputError
from goldless.io.storage import digest
from goldless.search.data.corpora import Document
from goldless.search.querying.central import is_copy
from goldless.search.text.lexrank import centrality
from goldless.search.text.sentences import split
from goldless.search.text.terms import analyzer, words

TITLE, SENTENCE = "title", "sentence"
MIN_TERMS = 3  # in a query, and in what is left of its document
MAX_WORDS = 60
SENTENCES_PER_QUERY = 10  # a long document gives several queries
MAX_PER_DOCUMENT = 5
Span = tuple[int, int]


@dataclass(frozen=True)
class HeldOut:
    queries: pd.DataFrame  # id, kind, document, text
    documents: list[Document]  # the whole corpus, with the queries and their copies blanked

    def within(self, sample: list[Document]) -> "HeldOut":
        """Keep only the documents of a sample, and their queries."""
        ids = {document.id for document in sample}
        documents = [document for document in self.documents if document.id in ids]
        return HeldOut(self.queries[self.queries["document"].isin(ids)], documents)


def hold_out(documents: list[Document], language: str, limit: int, seed: int = 0) -> HeldOut:
    """Draw up to `limit` queries, from as many different documents as possible.

    By lot, a document gives either its first sentence, which is its title if it has one, or its
    most central one. A sentence that another document also has is boilerplate, and is passed
    over, as are code, markup, and a short one that the rest of its document quotes. Otherwise a
    document's queries do not depend on the rest of the corpus.
    """
    terms, is_shared = analyzer(language), _shared_among(documents)
    offers: list[tuple[int, Document, str, str]] = []
    sources = 0
    for document in sorted(documents, key=lambda document: digest(seed, document.id)):
        wants_title = int(digest(seed, "kind", document.id), 16) % 2 == 0
        own = _offers(document, language, terms, is_shared, wants_title)
        offers += [(turn, document, *offer) for turn, offer in enumerate(own)]
        sources += bool(own)
        if sources == limit:
            break
    if not offers:
        raise InputError(
            "No document can give a query: that takes two sentences, or one of 15 words or more, "
            "that other documents do not repeat."
        )
    taken = sorted(offers, key=lambda offer: offer[0])[:limit]
    rows = [(f"q{digest(d.id, text)[:10]}", kind, d.id, text) for _, d, kind, text in taken]
    queries = pd.DataFrame(rows, columns=["id", "kind", "document", "text"])
    asked = queries.groupby("document")["text"].agg(list).to_dict()
    return HeldOut(queries, [without(d, asked.get(d.id, []), language) for d in documents])


def without(document: Document, queries: Sequence[str], language: str) -> Document:
    """Blank the queries and their near copies. The text keeps its length, and so its offsets."""
    if not queries:
        return document
    text = list(document.text)
    for start, end in _parts(document.text, language):
        if any(is_copy(document.text[start:end], query) for query in queries):
            text[start:end] = " " * (end - start)
    return replace(document, text="".join(text))


def _parts(text: str, language: str) -> list[Span]:
    """Sentences; or, where there is only one, its thirds."""
    spans = split(text, language)
    found = [word.span() for word in re.finditer(r"\S+", text)] if len(spans) == 1 else []
    if len(found) < 15:
        return spans
    edges = [len(found) * third // 3 for third in range(4)]
    return [(found[edges[i]][0], found[edges[i + 1] - 1][1]) for i in range(3)]


def _offers(
    document: Document,
    language: str,
    terms: Callable[[str], list[str]],
    is_shared: Callable[[str], bool],
    wants_title: bool,
) -> list[tuple[str, str]]:
    """Return the kind and text of each query that this document could give, best first."""
    text, spans = document.text, _parts(document.text, language)
    parts = [" ".join(text[start:end].split()) for start, end in spans]
    own = [terms(part) for part in parts]
    if len(parts) < 2 or not any(own) or is_shared(text):
        return []
    central = np.argsort(
        -centrality(TfidfVectorizer(analyzer=list).fit_transform(own)).round(9), kind="stable"
    )
    not_title = (index for index in central if not is_copy(parts[index], parts[0]))
    order = chain([0] * wants_title, not_title)
    wanted = min(1 + len(parts) // SENTENCES_PER_QUERY, MAX_PER_DOCUMENT)
    offers, left = [], dict(enumerate(parts))
    for index in order:
        query = parts[index]
        fits = len(own[index]) >= MIN_TERMS and len(query.split()) <= MAX_WORDS
        start, end = spans[index]
        is_prose = not any(start < last and first < end for first, last in document.not_prose)
        if index in left and fits and is_prose and not is_shared(query):
            rest = {i: part for i, part in left.items() if not is_copy(part, query)}
            quoted = " ".join(words(query)) in " ".join(words(" ".join(rest.values())))
            if not quoted and sum(len(own[i]) for i in rest) >= MIN_TERMS:
                offers.append((SENTENCE if index else TITLE, query))
                left = rest
        if len(offers) == wanted:
            break
    return offers


def _shared_among(documents: list[Document]) -> Callable[[str], bool]:
    """Return a test of whether all of a text stands in several documents."""

    def pieces(text: str) -> set[int]:
        found = (tuple(words(piece)) for piece in re.split(r"[.!?]\s|\n\s*\n", text))
        return {hash(piece) for piece in found if piece}

    counts = Counter(piece for document in documents for piece in pieces(document.text))
    return lambda text: all(counts[piece] > 1 for piece in pieces(text))
