"""The paper's queries: the most central sentence of each document, as LexRank finds it.

The method is from section 6.2 of Rui Melo's thesis. This module picks those sentences, saves them
as offsets, and finds the copies of them that must be held out of the index.

A table of sentences has the columns `document`, `start`, `end` and `text`, as `sentence_table`
gives them. A table of queries is some of its rows.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz import fuzz
from sklearn.feature_extraction.text import TfidfVectorizer

from goldless.errors import InputError, require_unique
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.files import whole_number
from goldless.io.output_folder import unguarded
from goldless.io.storage import digest
from goldless.io.tables import read_records
from goldless.search.data.corpora import Document
from goldless.text.language import analyzer, words

FORMAT = 1  # of saved queries and paraphrases
SAVED = ["document", "start", "end", "checksum"]  # the columns of saved queries
COPY_SIMILARITY = 75  # out of 100: from here on, a sentence counts as a copy
MIN_CONTAINED_WORDS = 8  # a shorter text may lie within another by chance


def tfidf(texts: pd.Series, language: str) -> Any:
    """Return the texts' TF-IDF vectors, of unit length: a sparse array of shape (texts, terms)."""
    return TfidfVectorizer(analyzer=analyzer(language)).fit_transform(texts)


def centrality(vectors: Any) -> np.ndarray:
    """Continuous LexRank (Erkan and Radev, 2004): how much each sentence resembles all the others.

    A walker hops from sentence i to sentence j with a chance proportional to their cosine s_ij.
    A sentence's centrality is the share of time that the walker spends there. Since s is
    symmetric, and there is neither a threshold nor damping, that share has a closed form:

        c_i = sum_j s_ij / sum_kj s_kj,    where    sum_j s_ij = v_i . sum_j v_j

    So it takes linear time, and no matrix of cosines.

    `vectors` holds the v_i: shape (sentences, features), dense or sparse, with rows of unit length.
    The result has shape (sentences,). It sums to 1, unless every vector is zero.
    """
    degree = vectors @ np.asarray(vectors.sum(axis=0), dtype=float).ravel()
    return degree / (degree.sum() or 1)


def central_sentences(sentences: pd.DataFrame, vectors: Any) -> pd.DataFrame:
    """Return each document's most central sentence. A document of one sentence gives none.

    `vectors` has shape (sentences, features), in the order of the table's rows.
    """
    best = [
        rows[np.argmax(centrality(vectors[rows]))]
        for rows in sentences.groupby("document").indices.values()
        if len(rows) > 1
    ]
    if not best:
        raise InputError("No document has two or more sentences, so none can give a query.")
    return sentences.iloc[best].reset_index(drop=True)


def most_central(sentences: pd.DataFrame, vectors: Any, count: int | None) -> pd.DataFrame:
    """Keep the `count` most central sentences of each document, in the table's order.

    `vectors` has shape (sentences, features). A `count` of None keeps every sentence.
    """
    kept = []
    for rows in sentences.groupby("document").indices.values():
        best_first = np.argsort(-centrality(vectors[rows]), kind="stable")
        kept.append(rows[best_first[:count]])
    return sentences.iloc[np.sort(np.concatenate(kept))]


def is_copy(sentence: str, query: str) -> bool:
    """Tell whether two texts are nearly the same, or the longer holds nearly all of the shorter.

    The measures are RapidFuzz's `ratio` and `partial_ratio`, which count the characters that must
    be inserted or deleted. Case, accents and punctuation are ignored.
    """
    shorter, longer = sorted((" ".join(words(text)) for text in (sentence, query)), key=len)
    if fuzz.ratio(shorter, longer) >= COPY_SIMILARITY:
        return True
    if len(shorter.split()) < MIN_CONTAINED_WORDS:
        return False
    return fuzz.partial_ratio(shorter, longer, score_cutoff=COPY_SIMILARITY) > 0


def held_out(sentences: pd.DataFrame, queries: pd.DataFrame) -> np.ndarray:
    """Flag the sentences that are a query from their document, or a copy of one.

    The result is boolean, of shape (sentences,). A copy in another document is not flagged.
    """
    is_held_out = np.zeros(len(sentences), dtype=bool)
    texts = sentences["text"].to_numpy()
    rows_by_document = sentences.groupby("document").indices
    for document, query in zip(queries["document"], queries["text"], strict=True):
        rows = rows_by_document.get(document, [])
        is_held_out[rows] |= np.array([is_copy(text, query) for text in texts[rows]], dtype=bool)
    return is_held_out


def checksum(text: str) -> str:
    """A short hash, by which a saved file recognises a query without holding its text."""
    return "c" + digest(text)[:11]  # the letter keeps spreadsheets from reading it as a number


def without_text(queries: pd.DataFrame) -> pd.DataFrame:
    """Return queries as they are saved: offsets, and a checksum that shows if the text changes."""
    return queries.assign(checksum=queries["text"].map(checksum), format=FORMAT)[[*SAVED, "format"]]


def read_saved(path: Path, columns: list[str]) -> pd.DataFrame:
    """Read these columns of a file of queries or paraphrases, as text: a row per document."""
    names = (*columns, "format")
    records = read_records(path, Columns(dict.fromkeys(names, ""), required=names))
    saved = pd.DataFrame(
        [{name: unguarded(as_cell(row[name]).strip()) for name in names} for _, row in records]
    )
    if saved.empty:
        raise InputError(f"{path} has no rows.")
    for document, version in zip(saved["document"], saved["format"], strict=True):
        if whole_number(version, f"{path}: the format of {document!r}") != FORMAT:
            raise InputError(f"{path} has format {version}. Upgrade goldless.")
    require_unique(saved["document"], str(path))
    return saved[columns]


def load(path: str | Path, documents: list[Document]) -> pd.DataFrame:
    """Read saved queries, and take their text from the documents, which must not have changed."""
    texts = {document.id: document.text for document in documents}
    saved = read_saved(Path(path), SAVED)
    rows = []
    for document, start_cell, end_cell, saved_checksum in saved.itertuples(index=False):
        if document not in texts:
            raise InputError(f"{path}: the document {document!r} is not in this corpus or sample.")
        place = f"{path}: an offset of {document!r}"
        start, end = whole_number(start_cell, place), whole_number(end_cell, place)
        text = " ".join(texts[document][start:end].split())
        if checksum(text) != saved_checksum:
            raise InputError(f"{path}: the text of {document!r} is not the one that was saved.")
        rows.append((document, start, end, text))
    return pd.DataFrame(rows, columns=["document", "start", "end", "text"])


def with_paraphrases(path_of: Callable[[str], Path], documents: list[Document]) -> pd.DataFrame:
    """Read the queries that notebook 08 saved, with a column `paraphrase`.

    `path_of` takes the name of one of the run's files, and returns its path.
    """
    saved = read_saved(path_of("tables/paraphrases.csv"), ["document", "paraphrase"])
    return load(path_of("tables/queries.csv"), documents).assign(paraphrase=saved["paraphrase"])
