"""The label-free recipe: rank systems on held-out queries that are as hard as real ones.

1. `hold_out` takes a title or a central sentence from a document as a query, and blanks it there.
   That document is the query's one relevant document.
2. `hard_queries` keeps the third of those queries that are most like real ones.

A held-out sentence shares about half of its words with the rest of its document, since one author
wrote both, and that flatters BM25. On Cranfield and CISI, people's queries share far fewer with a
relevant document. So the hard queries are those that come nearest to sharing a fifth. No system has
a say in that choice. The recipe is this study's, and notebook 11 tests it against real queries.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from goldless.errors import InputError
from goldless.io.storage import digest
from goldless.search.data.corpora import Document
from goldless.search.data.trec import Topics
from goldless.search.querying.central import centrality, is_copy
from goldless.text.language import analyzer, words
from goldless.text.sentences import split

TITLE, SENTENCE = "title", "sentence"  # the kinds of held-out query
HARD = "hard"  # the style of query on which systems are ranked

MAX_QUERIES = 1500  # that the tool holds out by default
# Beside a log, the generated queries only teach which systems to trust. Notebook 11 tests that with
# 200 hard ones. The other styles are only shown.
HARD_BESIDE_A_LOG, OTHERS_BESIDE_A_LOG = 200, 30
MIN_TERMS = 3  # in a query, and in what is left of its document
MAX_WORDS = 60  # in a query
SENTENCES_PER_QUERY = 10  # a document can give one more query for each ten of its sentences
MAX_PER_DOCUMENT = 5
_MIN_WORDS_FOR_THIRDS = 15  # a document of one sentence is cut in three if it has this many

TARGET_OVERLAP = 0.2  # the share of its words that a hard query has in common with its document
MIN_HARD = 30  # queries that are kept, even if that is more than a third

Span = tuple[int, int]  # a start and an end in a document's text


@dataclass(frozen=True)
class HeldOut:
    """Queries that were taken out of a corpus, and the corpus without them."""

    queries: pd.DataFrame  # id, kind, document, text
    documents: list[Document]  # the whole corpus, with the queries and their copies blanked

    def within(self, sample: list[Document]) -> "HeldOut":
        """Keep only the documents of a sample, and their queries."""
        ids = {document.id for document in sample}
        documents = [document for document in self.documents if document.id in ids]
        return HeldOut(self.queries[self.queries["document"].isin(ids)], documents)


class _Candidate(NamedTuple):
    """A query that a document can give."""

    rank: int  # among that document's candidates, from 0 for the best
    document: str
    kind: str
    text: str


def hold_out(documents: list[Document], language: str, limit: int, seed: int = 0) -> HeldOut:
    """Draw up to `limit` queries, from as many different documents as possible, and blank them.

    A seeded coin decides whether a document gives its first sentence, which is its title if it has
    one, or its most central sentence by LexRank. If there are too few documents, long ones give
    their next most central sentences too.

    Some sentences are passed over: code and markup, those that are too short or too long, those
    that the rest of their document quotes, and boilerplate, which another document also has.
    Boilerplate aside, a document's queries do not depend on the rest of the corpus.
    """
    terms = analyzer(language)
    is_boilerplate = _boilerplate_test(documents)
    candidates: list[_Candidate] = []
    source_count = 0
    for document in sorted(documents, key=lambda document: digest(seed, document.id)):
        title_first = int(digest(seed, "kind", document.id), 16) % 2 == 0
        from_document = _candidates(document, language, terms, is_boilerplate, title_first)
        if from_document:
            candidates += from_document
            source_count += 1
        if source_count == limit:
            break
    if not candidates:
        raise InputError(
            "No document can give a query: that takes two sentences, or one of "
            f"{_MIN_WORDS_FOR_THIRDS} words or more, that other documents do not repeat."
        )
    chosen = sorted(candidates, key=lambda candidate: candidate.rank)[:limit]
    rows = [
        (f"q{digest(query.document, query.text)[:10]}", query.kind, query.document, query.text)
        for query in chosen
    ]
    queries = pd.DataFrame(rows, columns=["id", "kind", "document", "text"])
    by_document = queries.groupby("document")["text"].agg(list).to_dict()
    blanked = [
        blank_out(document, by_document.get(document.id, []), language) for document in documents
    ]
    return HeldOut(queries, blanked)


def blank_out(document: Document, queries: Sequence[str], language: str) -> Document:
    """Replace the queries and their near copies by spaces, so that the text keeps its offsets."""
    if not queries:
        return document
    characters = list(document.text)
    for start, end in _sentences_or_thirds(document.text, language):
        if any(is_copy(document.text[start:end], query) for query in queries):
            characters[start:end] = " " * (end - start)
    return replace(document, text="".join(characters))


def shared_words(
    queries: pd.DataFrame, documents: list[Document], language: str, stems: bool = False
) -> pd.Series:
    """Return the share of each query's words that are also in the document that it came from.

        overlap = |Q & D| / |Q|

    Q and D are the sets of words of the query and the document, stop words aside. An empty Q gives
    0. `queries` has the columns `text` and `document`, and the result has its index.

    With `stems`, the sets hold stems. The recipe does not use those: it would then pass over the
    very queries that stemming helps with.
    """
    terms = analyzer(language)

    @cache
    def is_stop_word(word: str) -> bool:
        return not terms(word)

    def vocabulary(text: str) -> set[str]:
        if stems:
            return set(terms(text))
        return {word for word in words(text) if not is_stop_word(word)}

    texts = {document.id: document.text for document in documents}
    in_document = {id_: vocabulary(texts.get(id_, "")) for id_ in set(queries["document"])}
    overlaps = []
    for text, id_ in zip(queries["text"], queries["document"], strict=True):
        in_query = vocabulary(text)
        overlaps.append(len(in_query & in_document[id_]) / max(len(in_query), 1))
    return pd.Series(overlaps, queries.index)


def hard_queries(
    held_out: HeldOut, language: str, target: float = TARGET_OVERLAP, stems: bool = False
) -> pd.DataFrame:
    """Keep the queries with the smallest |overlap - target|, where overlap is `shared_words`.

    Of n queries, max(n // 3, MIN_HARD) are kept. They are rows of `held_out.queries`, in its order.
    """
    overlap = shared_words(held_out.queries, held_out.documents, language, stems)
    distance = (overlap - target).abs()
    count = max(len(distance) // 3, MIN_HARD)
    nearest = distance.sort_values(kind="stable").index[:count]
    return held_out.queries.loc[nearest.sort_values()]


def topics(queries: pd.DataFrame) -> Topics:
    """Turn a table of `id`, `text` and `document` into queries with judgments.

    Each query's one relevant document is the one that it came from.
    """
    texts = dict(zip(queries["id"], queries["text"], strict=True))
    sources = zip(queries["id"], queries["document"], strict=True)
    return Topics(texts, {id_: {document: 1} for id_, document in sources})


def topics_by_style(held_out: HeldOut, language: str) -> dict[str, Topics]:
    """Return the hard queries, all the central sentences and all the titles, each by its name."""
    by_kind = {str(kind): topics(rows) for kind, rows in held_out.queries.groupby("kind")}
    return {HARD: topics(hard_queries(held_out, language)), **by_kind}


def thin_out(
    held_out: HeldOut, styles: dict[str, Topics], whole: list[Document]
) -> tuple[HeldOut, dict[str, Topics]]:
    """Keep the first queries of each style, as many as are needed beside a log.

    A document that gives none of them is `whole` again, so that it is embedded only once.
    """
    if len(held_out.queries) <= HARD_BESIDE_A_LOG + 2 * OTHERS_BESIDE_A_LOG:
        return held_out, styles
    kept = {}
    for style, all_topics in styles.items():
        count = HARD_BESIDE_A_LOG if style == HARD else OTHERS_BESIDE_A_LOG
        ids = list(all_topics.queries)[:count]
        kept[style] = held_out.queries[held_out.queries["id"].isin(ids)]
    queries = pd.concat(kept.values()).drop_duplicates("id").sort_index()
    sources = set(queries["document"])
    pairs = zip(held_out.documents, whole, strict=True)
    documents = [blanked if blanked.id in sources else original for blanked, original in pairs]
    return HeldOut(queries, documents), {style: topics(rows) for style, rows in kept.items()}


def _candidates(
    document: Document,
    language: str,
    terms: Callable[[str], list[str]],
    is_boilerplate: Callable[[str], bool],
    title_first: bool,
) -> list[_Candidate]:
    """Return the queries that a document can give, best first. All can be held out at once."""
    spans = _sentences_or_thirds(document.text, language)
    sentences = [" ".join(document.text[start:end].split()) for start, end in spans]
    sentence_terms = [terms(sentence) for sentence in sentences]
    if len(sentences) < 2 or not any(sentence_terms) or is_boilerplate(document.text):
        return []

    def is_eligible(index: int) -> bool:
        return (
            len(sentence_terms[index]) >= MIN_TERMS
            and len(sentences[index].split()) <= MAX_WORDS
            and _is_prose(document, spans[index])
            and not is_boilerplate(sentences[index])
        )

    quota = min(1 + len(sentences) // SENTENCES_PER_QUERY, MAX_PER_DOCUMENT)
    candidates: list[_Candidate] = []
    remaining = dict(enumerate(sentences))  # once the candidates so far are blanked
    for index in _in_order_of_preference(sentences, sentence_terms, title_first):
        if index not in remaining or not is_eligible(index):
            continue
        query = sentences[index]
        rest = {other: text for other, text in remaining.items() if not is_copy(text, query)}
        is_quoted = " ".join(words(query)) in " ".join(words(" ".join(rest.values())))
        if is_quoted or sum(len(sentence_terms[other]) for other in rest) < MIN_TERMS:
            continue
        kind = TITLE if index == 0 else SENTENCE
        candidates.append(_Candidate(len(candidates), document.id, kind, query))
        remaining = rest
        if len(candidates) == quota:
            break
    return candidates


def _in_order_of_preference(
    sentences: list[str], sentence_terms: list[list[str]], title_first: bool
) -> Iterator[int]:
    """Yield the title's index if it comes first, then the other sentences' by falling centrality.

    The TF-IDF weights come from this document alone.
    """
    if title_first:
        yield 0
    vectors = TfidfVectorizer(analyzer=list).fit_transform(sentence_terms)
    scores = centrality(vectors).round(9)  # so that rounding errors do not break ties
    for index in np.argsort(-scores, kind="stable"):
        if not is_copy(sentences[index], sentences[0]):
            yield index


@lru_cache(maxsize=MAX_QUERIES)  # a document is split to choose its queries, and to blank them
def _sentences_or_thirds(text: str, language: str) -> list[Span]:
    """A text's sentences. If it has only one, and that is long enough, the thirds of that."""
    sentences = split(text, language)
    if len(sentences) != 1:
        return sentences
    word_matches = list(re.finditer(r"\S+", text))
    if len(word_matches) < _MIN_WORDS_FOR_THIRDS:
        return sentences
    edges = [len(word_matches) * third // 3 for third in range(4)]
    return [
        (word_matches[first].start(), word_matches[after - 1].end())
        for first, after in pairwise(edges)
    ]


def _is_prose(document: Document, span: Span) -> bool:
    """Whether a span overlaps none of the document's code and markup."""
    start, end = span
    return not any(
        start < code_end and code_start < end for code_start, code_end in document.not_prose
    )


def _boilerplate_test(documents: list[Document]) -> Callable[[str], bool]:
    """Return a function that tells whether each sentence of a text is in several documents.

    It reads the whole corpus, so it splits sentences by a quick rule and keeps only their hashes.
    """

    def sentence_hashes(text: str) -> set[int]:
        sentences = (tuple(words(part)) for part in re.split(r"[.!?]\s|\n\s*\n", text))
        return {hash(sentence) for sentence in sentences if sentence}

    documents_with = Counter(
        hash_ for document in documents for hash_ in sentence_hashes(document.text)
    )
    return lambda text: all(documents_with[hash_] > 1 for hash_ in sentence_hashes(text))
