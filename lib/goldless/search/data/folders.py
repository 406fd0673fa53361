"""A folder of documents in any of the formats that `goldless search` reads."""

import logging
from pathlib import Path

from goldless.errors import InputError
from goldless.io.files import read_text
from goldless.progress import bar
from goldless.search.data import markup
from goldless.search.data.corpora import Document, files_in, suffix

UNKNOWN, NO_TEXT = "not a format that is read", "no text in it"


def read(folder: Path) -> tuple[list[Document], dict[str, str]]:
    """Return a document per file, known by its path, and the reason for each file left out."""
    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns of every odd font
    names, documents, skipped = files_in(folder), [], {}
    with bar("reading", len(names), "files") as advance:
        for name in names:
            found = _document(folder, name)
            if isinstance(found, Document):
                documents.append(found)
            else:
                skipped[name.as_posix()] = found
            advance(1)
    return documents, skipped


def _document(folder: Path, name: Path) -> Document | str:
    path, kind = folder / name, suffix(name)
    try:
        if kind == ".txt":
            return Document(name.as_posix(), read_text(path).replace("\r\n", "\n"))
        if kind not in markup.READERS:
            return UNKNOWN
        paragraphs = markup.READERS[kind](path)
    except InputError as error:
        return str(error).replace(str(path), "it")
    except Exception as error:  # each format's library raises its own
        return f"damaged, locked, or not what its name says ({type(error).__name__})"
    not_prose, start = [], 0
    for text, is_prose in paragraphs:
        not_prose += [] if is_prose else [(start, start + len(text))]
        start += len(text) + 2
    text = "\n\n".join(paragraph.text for paragraph in paragraphs)
    return Document(name.as_posix(), text, not_prose=tuple(not_prose)) if text else NO_TEXT
