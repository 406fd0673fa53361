"""One query per document: chosen by LexRank, saved as offsets, and held out of the index."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz import fuzz

from goldless.errors import InputError, require_unique
from goldless.files import read_text
from goldless.search.corpora import Document
from goldless.search.lexrank import centrality
from goldless.search.terms import words
from goldless.storage import digest

FORMAT = "1"
SAVED = ["document", "start", "end", "checksum", "format"]
SIMILARITY = 85  # of 100: from here on, a sentence counts as a copy
MIN_CONTAINED_WORDS = 8


def central_sentences(sentences: pd.DataFrame, vectors: Any) -> pd.DataFrame:
    """Return each document's most central sentence. A document of one sentence gives none."""
    groups = sentences.groupby("document").indices.values()
    best = [rows[np.argmax(centrality(vectors[rows]))] for rows in groups if len(rows) > 1]
    if not best:
        raise InputError("No document has two or more sentences, so none can give a query.")
    return sentences.iloc[best].reset_index(drop=True)


def without_text(queries: pd.DataFrame) -> pd.DataFrame:
    """The form that is saved: offsets, and a checksum that shows if the text has changed."""
    return queries.assign(checksum=queries["text"].map(_checksum), format=FORMAT)[SAVED]


def _checksum(text: str) -> str:
    return "c" + digest(text)[:11]  # the letter keeps spreadsheets from reading it as a number


def load(path: str | Path, documents: list[Document]) -> pd.DataFrame:
    """Read saved queries, and take their text from the documents."""
    texts, rows = {document.id: document.text for document in documents}, []
    try:
        table = io.StringIO(read_text(Path(path)))
        saved = pd.read_csv(table, dtype=str, keep_default_na=False)[SAVED]
        saved = saved.astype({"start": int, "end": int})
    except (KeyError, ValueError) as error:
        raise InputError(f"{path} is not a queries file with {', '.join(SAVED)}.") from error
    if set(saved["format"]) != {FORMAT}:
        raise InputError(
            f"{path} holds no queries of format {FORMAT}. A newer goldless may read it."
        )
    require_unique(saved["document"], str(path))
    for document, start, end, checksum, _ in saved.itertuples(index=False):
        if document not in texts:
            raise InputError(f"{path}: the document {document!r} is not in this corpus or sample.")
        text = " ".join(texts[document][start:end].split())
        if _checksum(text) != checksum:
            raise InputError(f"{path}: the text of {document!r} is not the one that was saved.")
        rows.append((document, start, end, text))
    return pd.DataFrame(rows, columns=["document", "start", "end", "text"])


def is_copy(sentence: str, query: str) -> bool:
    """Tell whether two texts are nearly the same, or one holds nearly all of the other."""
    shorter, longer = sorted((" ".join(words(text)) for text in (sentence, query)), key=len)
    if fuzz.ratio(shorter, longer) >= SIMILARITY:
        return True
    long_enough = len(shorter.split()) >= MIN_CONTAINED_WORDS
    return long_enough and fuzz.partial_ratio(shorter, longer, score_cutoff=SIMILARITY) > 0


def held_out(sentences: pd.DataFrame, queries: pd.DataFrame) -> np.ndarray:
    """Mark each query's sentence, and its copies in the same document."""
    marked, texts = np.zeros(len(sentences), dtype=bool), sentences["text"].to_numpy()
    rows_of = sentences.groupby("document").indices
    for document, query in zip(queries["document"], queries["text"], strict=True):
        marked[rows_of[document]] = [is_copy(text, query) for text in texts[rows_of[document]]]
    return marked
