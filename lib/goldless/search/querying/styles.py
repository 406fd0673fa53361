"""The styles of query: the nine of section 6.2 of Rui Melo's thesis, and a document's summary.

Each of the nine starts from a document's central sentence, or from a paraphrase of that:

    edit               of the sentence   of the paraphrase
    none               yes               yes
    keywords           yes               yes
    synonyms           yes               yes
    random run         yes               yes
    around keywords    no                yes

The thesaurus that the synonyms come from is read here too.
"""

import math
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import pandas as pd

from goldless.errors import InputError
from goldless.io.storage import digest
from goldless.paths import SAMPLE
from goldless.runtime.downloads import GITHUB, fetch, public_file
from goldless.runtime.provenance import used
from goldless.search.data.corpora import Document
from goldless.text.language import analyzer, words

SENTENCE, PARAPHRASE, SUMMARY = "sentence", "paraphrase", "summary"
WORD = re.compile(r"[^\W\d_]{3,}")  # three letters or more: only such a word is picked or swapped
PORTUGUESE_THESAURUS = public_file(
    "thesaurus/th_pt_PT_v2.dat",
    f"{GITHUB}/LibreOffice/dictionaries/79fa1eebb4d852b0e933eef52e2d69da3bc850de/pt_PT/th_pt_PT.dat",
)
Thesaurus = dict[str, list[str]]  # a word without case or accents -> its synonyms


class KeywordRanker:
    """Ranks a text's words by TF-IDF, with scikit-learn's smoothing:

        weight = tf * (1 + ln((1 + N) / (1 + df)))

    tf counts a term in the text. The corpus has N sentences, and df of them hold the term.
    Numbers and stop words are never keywords.
    """

    def __init__(self, sentences: Iterable[str], language: str) -> None:
        self.terms = analyzer(language)
        term_sets = [set(self.terms(sentence)) for sentence in sentences]
        self.sentence_count = len(term_sets)
        self.sentences_with = Counter(term for terms in term_sets for term in terms)

    def top(self, text: str, count: int) -> list[re.Match[str]]:
        """Return where each of the `count` heaviest terms first occurs, in the text's order."""
        occurrences: dict[str, list[re.Match[str]]] = {}
        for word in WORD.finditer(text):
            if terms := self.terms(word[0]):
                occurrences.setdefault(terms[0], []).append(word)

        def weight(term: str) -> float:
            idf = 1 + math.log((1 + self.sentence_count) / (1 + self.sentences_with[term]))
            return len(occurrences[term]) * idf

        heaviest = sorted(occurrences, key=weight, reverse=True)[:count]
        return sorted((occurrences[term][0] for term in heaviest), key=re.Match.start)


def keywords(text: str, ranker: KeywordRanker) -> str:
    """The five words with the highest TF-IDF, in the text's order."""
    return " ".join(word[0] for word in ranker.top(text, 5))


def around_keywords(text: str, ranker: KeywordRanker) -> str:
    """The top three keywords, each with the two words before and after it."""
    centres = [len(text[: keyword.end()].split()) - 1 for keyword in ranker.top(text, 3)]
    return " ".join(
        word
        for position, word in enumerate(text.split())
        if any(abs(position - centre) <= 2 for centre in centres)
    )


def random_run(text: str, seed: int) -> str:
    """Ten words in a row from a random place, or all of a shorter text."""
    text_words = text.split()
    start = random.Random(digest(seed, text)).randint(0, max(len(text_words) - 10, 0))
    return " ".join(text_words[start : start + 10])


def synonyms(text: str, thesaurus: Thesaurus, terms: Callable[[str], list[str]], seed: int) -> str:
    """Swap a random half of the words that the thesaurus knows, each for a random synonym.

    Stop words, for which `terms` returns nothing, stay. The paper gives no recipe, so this is ours.
    """
    options = {}  # a word's start and end -> its synonyms
    for word in WORD.finditer(text):
        alternatives = thesaurus.get("".join(words(word[0])))
        if alternatives and terms(word[0]):
            options[word.span()] = alternatives
    rng = random.Random(digest(seed, text))
    chosen = rng.sample(list(options), math.ceil(len(options) / 2))
    for start, end in sorted(chosen, reverse=True):  # from the end, so that earlier offsets hold
        text = text[:start] + rng.choice(options[start, end]) + text[end:]
    return text


def all_styles(
    queries: pd.DataFrame,
    documents: list[Document],
    ranker: KeywordRanker,
    thesaurus: Thesaurus,
    seed: int = 0,
) -> pd.DataFrame:
    """Write each document's query in every style.

    `queries` has a row per document, with `document`, `text` and `paraphrase` (empty if it has
    none). The result has `style`, `document` and `text`. It has no row for a style that needs a
    missing paraphrase, summary or thesaurus.
    """
    edits: dict[str, Callable[[str], str]] = {"keywords": partial(keywords, ranker=ranker)}
    if thesaurus:
        edits["synonyms"] = partial(synonyms, thesaurus=thesaurus, terms=ranker.terms, seed=seed)
    edits["random run"] = partial(random_run, seed=seed)

    by_document = queries.set_index("document")
    sentences = by_document["text"]
    paraphrases = by_document["paraphrase"][by_document["paraphrase"] != ""]
    summaries = {document.id: " ".join(document.summary.split()) for document in documents}
    by_style = {
        SENTENCE: sentences,
        **{name: sentences.map(edit) for name, edit in edits.items()},
        PARAPHRASE: paraphrases,
        **{f"{PARAPHRASE} {name}": paraphrases.map(edit) for name, edit in edits.items()},
        f"{PARAPHRASE} around keywords": paraphrases.map(partial(around_keywords, ranker=ranker)),
        SUMMARY: {id_: summaries[id_] for id_ in by_document.index if summaries[id_]},
    }
    rows = [(style, id_, text) for style, texts in by_style.items() for id_, text in texts.items()]
    return pd.DataFrame(rows, columns=["style", "document", "text"])


def in_every_style(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the documents that have a query of each style, so that styles can be compared."""
    styles_per_document = rows.groupby("document")["style"].transform("nunique")
    return rows[styles_per_document == rows["style"].nunique()]


def overlap_with_source(
    styled: pd.DataFrame, documents: list[Document], language: str
) -> pd.DataFrame:
    """Measure what each query shares with its source sentence and with its whole document.

    `styled` is the result of `all_styles`. Each of its rows gives one with these columns:

        style
        words          the query's length
        in_sentence    the share of its distinct terms that the sentence has (NaN if it has none)
        in_document    the same, for the whole document
        copied         whether its words stand in the sentence as one unbroken run
    """
    terms = analyzer(language)
    sentences = styled[styled["style"] == SENTENCE].set_index("document")["text"]
    document_terms = {document.id: set(terms(document.text)) for document in documents}
    rows = []
    for style, document, text in styled[["style", "document", "text"]].itertuples(index=False):
        query_terms = set(terms(text))
        sentence = sentences[document]
        rows.append(
            {
                "style": style,
                "words": len(text.split()),
                "in_sentence": _share_within(query_terms, set(terms(sentence))),
                "in_document": _share_within(query_terms, document_terms[document]),
                "copied": f" {_plain(text)} " in f" {_plain(sentence)} ",
            }
        )
    return pd.DataFrame(rows)


def _share_within(terms: set[str], others: set[str]) -> float:
    return len(terms & others) / len(terms) if terms else math.nan


def _plain(text: str) -> str:
    """The text without case, accents or punctuation."""
    return " ".join(words(text))


def load_thesaurus(source: str) -> Thesaurus:
    """Map each word, without case or accents, to the synonyms of its first sense.

    `source` is "bundled", "libreoffice-pt", the path of a .dat file in the MyThes format that
    LibreOffice uses, or empty for none.
    """
    if not source:
        return {}
    if source == "libreoffice-pt":
        path = fetch(PORTUGUESE_THESAURUS)
    elif source == "bundled":
        path = SAMPLE / "thesaurus.dat"
    else:
        path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"{source!r} is not a file, nor one of bundled, libreoffice-pt.")
    thesaurus = _read_mythes(path)
    used.data[f"thesaurus:{source}"] = digest(thesaurus)
    return thesaurus


def _read_mythes(path: Path) -> Thesaurus:
    """The first line names the encoding. Each entry is `word|N`, and then N lines of senses."""
    encoding, _, body = path.read_bytes().partition(b"\n")
    try:
        lines = body.decode(encoding.decode("utf-8-sig").strip()).rstrip().split("\n")
    except (LookupError, ValueError) as error:
        raise InputError(f"{path}: a MyThes file's first line names its encoding.") from error
    thesaurus: Thesaurus = {}
    index = 0
    while index < len(lines):
        entry, _, count = lines[index].strip().partition("|")
        if not count.isdecimal() or index + int(count) >= len(lines):
            raise InputError(
                f"{path}, line {index + 2}: expected `word|N` and then N lines of senses."
            )
        word = _plain(entry)
        senses = lines[index + 1 : index + 1 + int(count)]
        if senses and (alternatives := _synonyms_in(senses[0], word)):
            thesaurus.setdefault(word, alternatives)
        index += 1 + len(senses)
    return thesaurus


def _synonyms_in(sense: str, word: str) -> list[str]:
    """A sense is `part of speech|synonym|...`. Brackets mark its antonyms and broader terms."""
    _, *listed = sense.strip().split("|")
    return [other for other in listed if "(" not in other and _plain(other) not in (word, "")]
