"""Read a folder of documents, in any of the formats that `goldless search` takes.

Code, markup and the lines that many files share stay in a document, where a search can find them.
They are marked as not prose, so that no query is made from them. To add a format, add its reader to
`READERS`. Their parsers are slow to import, so import this only where there is a folder to read.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from goldless.errors import InputError
from goldless.io.files import printable, read_text
from goldless.progress import bar
from goldless.search.data.corpora import Document, files_in, suffix
from goldless.search.formats import markup, pages, pdf, word
from goldless.search.formats.content import Content, Paragraph, size_of, without_typesetting

# Two of the reasons for which a file is left out.
UNKNOWN_FORMAT = "not a format that is read"
NO_TEXT = "no text in it"

READERS: dict[str, Callable[[Path], list[Paragraph]]] = {  # by the file's suffix
    ".md": markup.read_markdown,
    ".markdown": markup.read_markdown,
    ".mdx": markup.read_markdown,
    ".html": pages.read,
    ".htm": pages.read,
    ".xhtml": pages.read,
    ".rst": markup.read_rst,
    ".docx": word.read,
    ".pdf": pdf.read,
}
_SEPARATOR = "\n\n"  # between paragraphs
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|$)", re.M)
_STOCK_WORDS = range(5, 13)  # the lengths of a sentence that may be a stock phrase
_STOCK_DOCUMENTS = 4  # that must share it


def read(folder: Path) -> tuple[list[Document], dict[str, str]]:
    """Return a document for each file, with its path as its id, and why each other was left out."""
    names = files_in(folder)
    documents, skipped = [], {}
    with bar("reading", len(names), "files") as advance:
        for name in names:
            id_ = printable(name.as_posix())
            result = _document_or_reason(id_, folder / name)
            if isinstance(result, Document):
                documents.append(result)
            else:
                skipped[id_] = printable(result)
            advance(1)
    return _with_stock_phrases_marked(documents), skipped


def _document_or_reason(id_: str, path: Path) -> Document | str:
    """Read one file, or say why it is left out."""
    try:
        if suffix(path) == ".txt":
            return Document(id_, without_typesetting(read_text(path)).replace("\r\n", "\n"))
        if suffix(path) not in READERS:
            return UNKNOWN_FORMAT
        paragraphs = READERS[suffix(path)](path)
    except InputError as error:
        return str(error).replace(str(path), "it")
    except Exception as error:  # each format's library has other exceptions
        return f"damaged, locked, or not what its name says ({type(error).__name__})"
    content = paragraphs if isinstance(paragraphs, Content) else Content(paragraphs)
    if not content:
        return f"{NO_TEXT}: {content.loss}" if content.loss else NO_TEXT
    return _joined(id_, content)


def _joined(id_: str, content: Content) -> Document:
    """Join the paragraphs, and record the offsets of those that are not prose.

    The formatted text is kept only if it differs from the plain one, and says no less.
    """
    not_prose = []
    start = 0
    for text, is_prose in content:
        if not is_prose:
            not_prose.append((start, start + len(text)))
        start += len(text) + len(_SEPARATOR)
    text = _SEPARATOR.join(paragraph.text for paragraph in content)
    formatted = content.formatted
    if size_of(formatted) < content.size or formatted.split() == text.split():
        formatted = ""
    return Document(id_, text, not_prose=tuple(not_prose), formatted=formatted, loss=content.loss)


def _with_stock_phrases_marked(documents: list[Document]) -> list[Document]:
    """Mark short sentences that many files share but for one word: "It is imported from x:".

    Such a line stands out in its own file, so LexRank takes it, but nobody would search for it.
    """
    documents_with = Counter(
        pattern
        for document in documents
        for pattern in {pattern for _, pattern in _patterns(document.text)}
    )
    marked = []
    for document in documents:
        patterns = _patterns(document.text)
        spans = {span for span, pattern in patterns if documents_with[pattern] >= _STOCK_DOCUMENTS}
        marked.append(replace(document, not_prose=tuple(sorted({*document.not_prose, *spans}))))
    return marked


def _patterns(text: str) -> Iterator[tuple[tuple[int, int], int]]:
    """Yield each short sentence's span with a hash of it, once for each word that is left out.

    The first line is passed over: many titles follow one pattern, and are still good queries.
    """
    for sentence in _SENTENCE.finditer(text, text.find("\n") + 1):
        words = sentence[0].casefold().split()
        if len(words) in _STOCK_WORDS:
            for gap in range(len(words)):
                yield sentence.span(), hash((*words[:gap], "", *words[gap + 1 :]))
