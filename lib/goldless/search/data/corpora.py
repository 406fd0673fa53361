"""Load a collection of documents by name or by path."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from goldless.errors import InputError, require_unique
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.files import read_json, read_text
from goldless.io.output_folder import LEDGER
from goldless.io.storage import digest
from goldless.io.tables import Record, read_records
from goldless.paths import SAMPLE
from goldless.progress import tell
from goldless.runtime.downloads import GITHUB, fetch, local_copy, public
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
        "text": "contents content body document doc passage abstract description texto",
        "summary": "",
    },
    required=("text",),
    headless=("id", "text"),
)
RULING_IDS = Path(__file__).with_name("ruling_ids.txt")


@dataclass(frozen=True)
class Document:
    id: str
    text: str
    summary: str = ""  # written apart from the text, and not indexed
    not_prose: tuple[tuple[int, int], ...] = ()  # the starts and ends of its code and markup


def load(
    source: str,
    max_documents: int | None = None,
    seed: int = 0,
    columns: Columns = COLUMNS,
) -> list[Document]:
    """Return a named corpus, or a file's or folder's, or a seeded sample of one."""
    path = SAMPLE / BUNDLED[source] if source in BUNDLED else Path(source).expanduser()
    if source == "stj":
        documents = _rulings()
    elif beir := [file for name in BEIR_CORPUS if (file := path / name).is_file()]:
        documents = read_documents(beir[0], columns)
    elif source and path.exists():
        documents = read_folder(path) if path.is_dir() else read_documents(path, columns)
    else:
        names = ", ".join(["stj", *BUNDLED])
        raise InputError(f"{source!r} is not a file or folder, nor one of {names}.")
    documents = sample(checked(documents, source), max_documents, seed)
    used.data[source] = fingerprint(documents)
    return documents


def checked(documents: list[Document], source: str) -> list[Document]:
    if not any(map(str.isalnum, chain.from_iterable(document.text for document in documents))):
        raise InputError(f"{source} has no text.")
    require_unique((document.id for document in documents), source)
    return documents


def sample(documents: list[Document], count: int | None, seed: int = 0) -> list[Document]:
    """Draw by a hash of the id, so that a smaller sample is part of a larger one."""
    drawn = sorted(documents, key=lambda document: digest(seed, document.id))[:count]
    return sorted(drawn, key=lambda document: document.id)


def reload(record: dict[str, Any]) -> list[Document]:
    """Load the documents that notebook 08 described, unless they have changed since."""
    documents = load(record["corpus"], record["max_documents"], record["seed"])
    if fingerprint(documents) != record["fingerprint"]:
        raise InputError(f"{record['corpus']} has changed. Run notebook 08 again.")
    return documents


def summaries(documents: list[Document]) -> list[Document]:
    """Return the summaries as documents of their own, under the same ids."""
    return [Document(document.id, document.summary) for document in documents if document.summary]


def fingerprint(documents: list[Document]) -> str:
    return digest(sorted((document.id, document.text, document.summary) for document in documents))


def read_documents(path: Path, columns: Columns = COLUMNS) -> list[Document]:
    return from_records(read_records(path, columns))


def from_records(records: Iterable[Record]) -> list[Document]:
    """A title becomes the first paragraph. Without an id column, a row is known by its number."""
    documents, places = [], []
    for number, (place, row) in enumerate(records, start=1):
        if nested := [role for role, value in row.items() if isinstance(value, list | dict)]:
            raise InputError(f"{place}: the {nested[0]} must be text.")
        cells = {role: as_cell(value) for role, value in row.items()}
        if not (id_ := cells.get("id", str(number)).strip()):
            raise InputError(f"{place}: the id is empty. Give each row its own id.")
        title = f"{cells['title']}\n\n" if cells.get("title") else ""
        documents.append(Document(id_, title + cells["text"], cells.get("summary", "")))
        places.append(place)
    require_unique((document.id for document in documents), places)
    return documents


def files_in(folder: Path) -> list[Path]:
    """The paths below a folder, but for hidden files and a tool's results."""
    names, seen = [], set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        here = Path(parent)
        skip = here.resolve() in seen or (LEDGER in files and here != folder)
        seen.add(here.resolve())
        folders[:] = [] if skip else sorted(name for name in folders if not name.startswith("."))
        names += [
            here.relative_to(folder) / f for f in sorted(files) if not (skip or f.startswith("."))
        ]
    return names


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_folder(folder: Path) -> list[Document]:
    """Each .txt and .md file is a document. Saved queries are offsets into exactly these texts.

    The tool saves no offsets, and reads more formats more thoroughly with `folders.read`.
    """
    names = files_in(folder)
    kinds = {name: suffix(name) for name in names}
    if others := [name for name in names if kinds[name] not in TEXT_FILES]:
        tell(
            f"{folder}: {len(others)} files, first {others[0]}, are not .txt or .md, and are left "
            "out."
        )
    documents = []
    for name in (name for name in names if kinds[name] in TEXT_FILES):
        text = read_text(folder / name).replace("\r\n", "\n")
        documents.append(Document(name.as_posix(), text if kinds[name] == ".txt" else _prose(text)))
    return documents


def _prose(markdown: str) -> str:
    """Drop front matter and link targets, and make each heading a paragraph of its own."""
    if front := re.match(r"---\n(.*?)\n---\n", markdown, re.S):
        title = re.search(r"^title:(.*)", front[1], re.M)
        markdown = (f"{title[1].strip()}\n\n" if title else "") + markdown[front.end() :]
    markdown = re.sub(r"\[([^\[\]\n]*)\]\([^()\s]*\)", r"\1", markdown)
    return re.sub(r"^#{1,6} (.*)", r"\n\1\n", markdown, flags=re.M)


def _rulings() -> list[Document]:
    """The rulings of the project's list, picked out of the collection that they come from."""
    path = local_copy("stj/rulings.jsonl")
    rulings = read_documents(path) if path else _download_rulings()
    found = {ruling.id: ruling for ruling in rulings if ruling.text}
    ids = RULING_IDS.read_text().split()
    if absent := [id_ for id_ in ids if id_ not in found]:
        where = path or RULINGS_URL
        raise InputError(f"{where} lacks {len(absent)} of the study's rulings, first {absent[0]}.")
    return [found[id_] for id_ in ids]


def _download_rulings() -> Iterator[Document]:
    for name in RULING_FILES:
        file = public(f"stj/{name}", f"{RULINGS_URL}/datasets/jstj/{name}")
        for row in read_json(fetch(file)):
            id_ = urlsplit(row.get("url") or "").path.rpartition("/")[2]
            yield Document(id_, row.get("DecisaoTextoIntegral") or "", row.get("Sumario") or "")
