"""The kinds of query: the paper's nine, made from a sentence or its paraphrase, and summaries."""

import math
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

import pandas as pd

from goldless.io.storage import digest
from goldless.search.data.corpora import Document
from goldless.search.querying.thesaurus import Thesaurus
from goldless.search.text.terms import analyzer, words

SENTENCE, PARAPHRASE, SUMMARY = "sentence", "paraphrase", "summary"
WORD = re.compile(r"[^\W\d_]{3,}")


class Keywords:
    """Ranks a text's words by TF-IDF over the corpus's sentences. Numbers are not keywords."""

    def __init__(self, sentences: Iterable[str], language: str) -> None:
        self.terms = analyzer(language)
        term_sets = [set(self.terms(sentence)) for sentence in sentences]
        self.size = len(term_sets)
        self.having = Counter(term for terms in term_sets for term in terms)

    def top(self, text: str, count: int) -> list[re.Match[str]]:
        """Return the first occurrences of the best `count` terms, in the text's order."""
        found: dict[str, list[re.Match[str]]] = {}
        for word in WORD.finditer(text):
            for term in self.terms(word[0])[:1]:
                found.setdefault(term, []).append(word)

        def weight(term: str) -> float:
            return len(found[term]) * (1 + math.log((1 + self.size) / (1 + self.having[term])))

        best = sorted(found, key=weight, reverse=True)[:count]
        return sorted((found[term][0] for term in best), key=re.Match.start)


def keywords(text: str, ranker: Keywords) -> str:
    return " ".join(word[0] for word in ranker.top(text, 5))


def around_keywords(text: str, ranker: Keywords) -> str:
    """The top three keywords, each with the two words before and after it."""
    centres = [len(text[: word.end()].split()) - 1 for word in ranker.top(text, 3)]
    near = (w for i, w in enumerate(text.split()) if any(abs(i - at) <= 2 for at in centres))
    return " ".join(near)


def random_run(text: str, seed: int) -> str:
    """Ten words in a row, or all of a shorter text."""
    parts = text.split()
    start = random.Random(digest(seed, text)).randint(0, max(len(parts) - 10, 0))
    return " ".join(parts[start : start + 10])


def synonyms(text: str, thesaurus: Thesaurus, terms: Callable[[str], list[str]], seed: int) -> str:
    """Swap a random half of the words that the thesaurus knows, stop words aside."""
    rng = random.Random(digest(seed, text))
    options = {w.span(): thesaurus.get("".join(words(w[0]))) for w in WORD.finditer(text)}
    known = [span for span, found in options.items() if found and terms(text[slice(*span)])]
    for start, end in sorted(rng.sample(known, math.ceil(len(known) / 2)), reverse=True):
        text = text[:start] + rng.choice(options[start, end] or []) + text[end:]
    return text


def all_styles(
    queries: pd.DataFrame,
    documents: list[Document],
    ranker: Keywords,
    thesaurus: Thesaurus,
    seed: int = 0,
) -> pd.DataFrame:
    """Return `style`, `document` and `text`, from the queries' `text` and `paraphrase`.

    A style has no row for a document that lacks its paraphrase, summary or thesaurus.
    """
    edits: dict[str, Callable[[str], str]] = {"keywords": partial(keywords, ranker=ranker)}
    if thesaurus:
        edits["synonyms"] = partial(synonyms, thesaurus=thesaurus, terms=ranker.terms, seed=seed)
    edits["random run"] = partial(random_run, seed=seed)

    asked = queries.set_index("document")
    sentence, paraphrase = asked["text"], asked["paraphrase"][asked["paraphrase"] != ""]
    summaries = {document.id: " ".join(document.summary.split()) for document in documents}
    texts = {
        SENTENCE: sentence,
        **{name: sentence.map(edit) for name, edit in edits.items()},
        PARAPHRASE: paraphrase,
        **{f"{PARAPHRASE} {name}": paraphrase.map(edit) for name, edit in edits.items()},
        f"{PARAPHRASE} around keywords": paraphrase.map(partial(around_keywords, ranker=ranker)),
        SUMMARY: {id_: summaries[id_] for id_ in asked.index if summaries[id_]},
    }
    rows = [(style, *row) for style, column in texts.items() for row in column.items()]
    return pd.DataFrame(rows, columns=["style", "document", "text"])


def in_every_style(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the documents that have a query of each style, so that styles can be compared."""
    return rows[rows.groupby("document")["style"].transform("nunique") == rows["style"].nunique()]


def wording(styled: pd.DataFrame, documents: list[Document], language: str) -> pd.DataFrame:
    """Measure what each query shares with its source sentence and with its whole document."""
    terms = analyzer(language)
    sources = styled[styled["style"] == SENTENCE].set_index("document")["text"]
    in_document = {document.id: set(terms(document.text)) for document in documents}
    rows = []
    for style, document, text in styled[["style", "document", "text"]].itertuples(index=False):
        own, source = set(terms(text)), sources[document]
        rows.append(
            {
                "style": style,
                "words": len(text.split()),
                "in_sentence": len(own & set(terms(source))) / len(own) if own else math.nan,
                "in_document": len(own & in_document[document]) / len(own) if own else math.nan,
                "copied": f" {' '.join(words(text))} " in f" {' '.join(words(source))} ",
            }
        )
    return pd.DataFrame(rows)
