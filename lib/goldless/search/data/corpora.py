"""Load a corpus, which is a list of documents, by its name or from a file or folder."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from goldless.errors import InputError, require_unique
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.files import printable, read_json, read_text
from goldless.io.output_folder import LEDGER
from goldless.io.storage import digest
from goldless.io.tables import Record, read_records
from goldless.paths import SAMPLE
from goldless.progress import tell
from goldless.runtime.downloads import GITHUB, fetch, local_copy, public_file
from goldless.runtime.provenance import used

BUNDLED = {"sample:rulings": "rulings.jsonl", "sample:documents": "documents/corpus.jsonl"}
RULINGS_URL = f"{GITHUB}/duarteparente/ENGWEB2023-Projeto/c6ad573187bc3218669ee294f94bdd32f3ae2c2d"
RULING_FILES = [f"jstj_acordaos{number}.json" for number in range(34, 55)]
BEIR_CORPUS = ("corpus.jsonl", "corpus.jsonl.gz")
TEXT_FILES = (".txt", ".md", ".markdown")
COLUMNS = Columns(
    {
        "id": "doc_id docno document_id corpus_id pid key",
        "title": "headline heading subject titulo título",
        "text": "contents content body document doc passage abstract description texto"
        " | page_content chunk chunk_text",
        "summary": "",
    },
    required=("text",),
    headless=("id", "text"),
)
RULING_IDS = Path(__file__).with_name("ruling_ids.txt")


@dataclass(frozen=True)
class Document:
    """One text that a search can return.

    `formatted` is the document as Markdown, for showing to people. It is empty unless the document
    was read from a file whose headings, lists or code `text` has lost. It is never searched, hashed
    or stored. Nor is `loss`, which says what part of its file could not be read, if any.
    """

    id: str
    text: str
    summary: str = ""  # written apart from the text, and not indexed
    not_prose: tuple[tuple[int, int], ...] = ()  # the starts and ends of its code and markup
    formatted: str = field(default="", compare=False, repr=False)
    loss: str = field(default="", compare=False, repr=False)


def load(
    source: str,
    max_documents: int | None = None,
    seed: int = 0,
    columns: Columns = COLUMNS,
) -> list[Document]:
    """Return a corpus sorted by id, or a seeded sample of `max_documents` from it.

    `source` is "stj" (the study's court rulings), a name in `BUNDLED`, a table, a folder in BEIR's
    layout, or a folder of .txt and .md files. The documents' fingerprint goes into the manifest.
    """
    documents = sample(checked(_read_source(source, columns), source), max_documents, seed)
    used.data[source] = fingerprint(documents)
    return documents


def _read_source(source: str, columns: Columns) -> list[Document]:
    if source == "stj":
        return _rulings()
    path = SAMPLE / BUNDLED[source] if source in BUNDLED else Path(source).expanduser()
    for name in BEIR_CORPUS:
        if (path / name).is_file():
            return read_documents(path / name, columns)
    if not source or not path.exists():
        names = ", ".join(["stj", *BUNDLED])
        raise InputError(f"{source!r} is not a file or folder, nor one of {names}.")
    return read_folder(path) if path.is_dir() else read_documents(path, columns)


def checked(documents: list[Document], source: str) -> list[Document]:
    """Return the documents, after refusing a corpus with no text or with a repeated id."""
    if not any(character.isalnum() for document in documents for character in document.text):
        raise InputError(f"{source} has no text.")
    require_unique((document.id for document in documents), source)
    return documents


def sample(documents: list[Document], count: int | None, seed: int = 0) -> list[Document]:
    """Draw `count` documents, or all of them if it is None, and sort them by id.

    They are drawn by a hash of the id, so that a smaller sample is part of a larger one.
    """
    drawn = sorted(documents, key=lambda document: digest(seed, document.id))[:count]
    return sorted(drawn, key=lambda document: document.id)


def reload(record: dict[str, Any]) -> list[Document]:
    """Load the documents that notebook 08 described, and refuse them if they have changed since.

    `record` has the `corpus`, `max_documents` and `seed` that `load` took, and the `fingerprint`.
    """
    documents = load(record["corpus"], record["max_documents"], record["seed"])
    if fingerprint(documents) != record["fingerprint"]:
        raise InputError(f"{record['corpus']} has changed. Run notebook 08 again.")
    return documents


def summaries(documents: list[Document]) -> list[Document]:
    """Return each summary as a document, under the id of the document that it summarises."""
    return [Document(document.id, document.summary) for document in documents if document.summary]


def fingerprint(documents: list[Document]) -> str:
    """Hash the ids, texts and summaries, whatever the documents' order."""
    return digest(sorted((document.id, document.text, document.summary) for document in documents))


def read_documents(path: Path, columns: Columns = COLUMNS) -> list[Document]:
    """Read a table that has a row for each document."""
    return from_records(read_records(path, columns))


def from_records(records: Iterable[Record]) -> list[Document]:
    """Make a document of each row, from its `text` and any `id`, `title` and `summary`.

    A title becomes the first paragraph. Without an id column, a row's id is its number.
    """
    documents, places = [], []
    for number, (place, row) in enumerate(records, start=1):
        for role, value in row.items():
            if isinstance(value, list | dict):
                raise InputError(f"{place}: the {role} must be text.")
        cells = {role: as_cell(value) for role, value in row.items()}
        id_ = cells.get("id", str(number)).strip()
        if not id_:
            raise InputError(f"{place}: the id is empty. Give each row its own id.")
        title = f"{cells['title']}\n\n" if cells.get("title") else ""
        documents.append(Document(id_, title + cells["text"], cells.get("summary", "")))
        places.append(place)
    require_unique((document.id for document in documents), places)
    return documents


def files_in(folder: Path) -> list[Path]:
    """List the files below a folder, relative to it, except hidden ones and a tool's results.

    Links are followed, but no folder is visited twice.
    """
    names: list[Path] = []
    visited = set()
    for parent, subfolders, files in os.walk(folder, followlinks=True):
        here = Path(parent)
        is_repeat = here.resolve() in visited
        visited.add(here.resolve())
        holds_results = LEDGER in files and here != folder
        if is_repeat or holds_results:
            subfolders.clear()  # os.walk enters only those that are left in this list
        else:
            subfolders[:] = _visible(subfolders)
            names += [here.relative_to(folder) / file for file in _visible(files)]
    return names


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))


def suffix(path: Path) -> str:
    """The suffix that tells a file's format: ".md" for both a.MD and a.md.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_folder(folder: Path) -> list[Document]:
    """Make a document of each .txt and .md file, with its path as its id.

    The notebooks save their queries as offsets into exactly these texts, so they must not change.
    The tool saves no offsets, and reads more formats more thoroughly with `folders.read`.
    """
    names = files_in(folder)
    left_out = [name for name in names if suffix(name) not in TEXT_FILES]
    if left_out:
        tell(
            f"{folder}: {len(left_out)} files, first {left_out[0]}, are not .txt or .md, and are "
            "left out."
        )
    documents = []
    for name in names:
        if suffix(name) in TEXT_FILES:
            text = read_text(folder / name).replace("\r\n", "\n")
            if suffix(name) != ".txt":
                text = _simplify_markdown(text)
            documents.append(Document(printable(name.as_posix()), text))
    return documents


def _simplify_markdown(markdown: str) -> str:
    """Drop front matter and link targets, and make each heading a separate paragraph."""
    if front_matter := re.match(r"---\n(.*?)\n---\n", markdown, re.S):
        markdown = markdown[front_matter.end() :]
        if title := re.search(r"^title:(.*)", front_matter[1], re.M):
            markdown = f"{title[1].strip()}\n\n{markdown}"
    markdown = re.sub(r"\[([^\[\]\n]*)\]\([^()\s]*\)", r"\1", markdown)
    return re.sub(r"^#{1,6} (.*)", r"\n\1\n", markdown, flags=re.M)


def _rulings() -> list[Document]:
    """The rulings that `RULING_IDS` lists, picked out of the collection that they come from."""
    path = local_copy("stj/rulings.jsonl")
    rulings = read_documents(path) if path else _download_rulings()
    by_id = {ruling.id: ruling for ruling in rulings if ruling.text}
    ids = RULING_IDS.read_text().split()
    if absent := [id_ for id_ in ids if id_ not in by_id]:
        source = path or RULINGS_URL
        raise InputError(f"{source} lacks {len(absent)} of the study's rulings, first {absent[0]}.")
    return [by_id[id_] for id_ in ids]


def _download_rulings() -> Iterator[Document]:
    for name in RULING_FILES:
        file = public_file(f"stj/{name}", f"{RULINGS_URL}/datasets/jstj/{name}")
        for row in read_json(fetch(file)):
            id_ = urlsplit(row.get("url") or "").path.rpartition("/")[2]
            yield Document(id_, row.get("DecisaoTextoIntegral") or "", row.get("Sumario") or "")
