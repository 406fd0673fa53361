"""One query per document: chosen by LexRank, saved as offsets, and held out of the index."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz import fuzz

from goldless.errors import InputError, require_unique
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.files import whole_number
from goldless.io.output_folder import unguarded
from goldless.io.storage import digest
from goldless.io.tables import read_records
from goldless.search.data.corpora import Document
from goldless.search.text.lexrank import centrality
from goldless.search.text.terms import words

FORMAT = 1
SAVED = ["document", "start", "end", "checksum"]
SIMILARITY = 75  # of 100: from here on, a sentence counts as a copy
MIN_CONTAINED_WORDS = 8


def central_sentences(sentences: pd.DataFrame, vectors: Any) -> pd.DataFrame:
    """Return each document's most central sentence. A document of one sentence gives none."""
    groups = sentences.groupby("document").indices.values()
    best = [rows[np.argmax(centrality(vectors[rows]))] for rows in groups if len(rows) > 1]
    if not best:
        raise InputError("No document has two or more sentences, so none can give a query.")
    return sentences.iloc[best].reset_index(drop=True)


def most_central(sentences: pd.DataFrame, vectors: Any, count: int | None) -> pd.DataFrame:
    """Keep the `count` most central sentences of each document."""
    groups = sentences.groupby("document").indices.values()
    kept = [rows[np.argsort(-centrality(vectors[rows]), kind="stable")[:count]] for rows in groups]
    return sentences.iloc[np.sort(np.concatenate(kept))]


def without_text(queries: pd.DataFrame) -> pd.DataFrame:
    """The form that is saved: offsets, and a checksum that shows if the text has changed."""
    return queries.assign(checksum=queries["text"].map(checksum), format=FORMAT)[[*SAVED, "format"]]


def checksum(text: str) -> str:
    return "c" + digest(text)[:11]  # the letter keeps spreadsheets from reading it as a number


def read_saved(path: Path, columns: list[str]) -> pd.DataFrame:
    """Read these columns of a queries or paraphrases file, as text."""
    names = (*columns, "format")
    records = read_records(path, Columns(dict.fromkeys(names, ""), required=names))
    saved = pd.DataFrame(
        [{n: unguarded(as_cell(row[n]).strip()) for n in names} for _, row in records]
    )
    if saved.empty:
        raise InputError(f"{path} has no rows.")
    for document, version in zip(saved["document"], saved["format"], strict=True):
        if whole_number(version, f"{path}: the format of {document!r}") != FORMAT:
            raise InputError(f"{path} has format {version}. Upgrade goldless.")
    require_unique(saved["document"], str(path))
    return saved[columns]


def load(path: str | Path, documents: list[Document]) -> pd.DataFrame:
    """Read saved queries, and take their text from the documents."""
    texts, rows = {document.id: document.text for document in documents}, []
    for document, start, end, saved in read_saved(Path(path), SAVED).itertuples(index=False):
        if document not in texts:
            raise InputError(f"{path}: the document {document!r} is not in this corpus or sample.")
        start, end = (whole_number(n, f"{path}: an offset of {document!r}") for n in (start, end))
        text = " ".join(texts[document][start:end].split())
        if checksum(text) != saved:
            raise InputError(f"{path}: the text of {document!r} is not the one that was saved.")
        rows.append((document, start, end, text))
    return pd.DataFrame(rows, columns=["document", "start", "end", "text"])


def with_paraphrases(path_of: Callable[[str], Path], documents: list[Document]) -> pd.DataFrame:
    """Read the queries and paraphrases that notebook 08 saved. `path_of` finds a run's file."""
    saved = read_saved(path_of("tables/paraphrases.csv"), ["document", "paraphrase"])
    return load(path_of("tables/queries.csv"), documents).assign(paraphrase=saved["paraphrase"])


def is_copy(sentence: str, query: str) -> bool:
    """Tell whether two texts are nearly the same, or one holds nearly all of the other."""
    shorter, longer = sorted((" ".join(words(text)) for text in (sentence, query)), key=len)
    if fuzz.ratio(shorter, longer) >= SIMILARITY:
        return True
    long_enough = len(shorter.split()) >= MIN_CONTAINED_WORDS
    return long_enough and fuzz.partial_ratio(shorter, longer, score_cutoff=SIMILARITY) > 0


def held_out(sentences: pd.DataFrame, queries: pd.DataFrame) -> np.ndarray:
    """Mark the sentences of each query's document that are the query, or copies of it."""
    marked, texts = np.zeros(len(sentences), dtype=bool), sentences["text"].to_numpy()
    rows_of = sentences.groupby("document").indices
    for document, query in zip(queries["document"], queries["text"], strict=True):
        rows = rows_of.get(document, [])
        marked[rows] |= np.array([is_copy(text, query) for text in texts[rows]], dtype=bool)
    return marked
