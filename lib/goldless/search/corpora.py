"""Load a collection of documents by name or by path."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from goldless.downloads import GITHUB, PublicFile, fetch, local_copy
from goldless.errors import InputError, require_unique
from goldless.files import read_json, read_json_lines
from goldless.paths import SAMPLE
from goldless.provenance import used
from goldless.storage import digest

BUNDLED = {"sample:rulings": "rulings.jsonl", "sample:documents": "documents/corpus.jsonl"}
RULINGS_URL = f"{GITHUB}/duarteparente/ENGWEB2023-Projeto/c6ad573187bc3218669ee294f94bdd32f3ae2c2d"
RULING_FILES = [f"jstj_acordaos{number}.json" for number in range(34, 55)]
RULING_IDS = Path(__file__).with_name("ruling_ids.txt")


@dataclass(frozen=True)
class Document:
    id: str
    text: str
    summary: str = ""  # written apart from the text, and not indexed


def load(source: str, max_documents: int | None = None, seed: int = 0) -> list[Document]:
    """Return a named corpus, or a JSON Lines file's, or a seeded sample of either."""
    if source == "stj":
        documents = _rulings()
    elif source in BUNDLED:
        documents = read_documents(SAMPLE / BUNDLED[source])
    elif Path(source).expanduser().is_file():
        documents = read_documents(Path(source).expanduser())
    else:
        raise InputError(f"{source!r} is not a file, nor one of stj, {', '.join(BUNDLED)}.")
    if not any(map(str.isalnum, chain.from_iterable(document.text for document in documents))):
        raise InputError(f"{source} has no text.")
    require_unique((document.id for document in documents), source)
    documents = sorted(documents, key=lambda document: digest(seed, document.id))[:max_documents]
    used.data[source] = fingerprint(documents)
    return sorted(documents, key=lambda document: document.id)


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
    return digest(sorted(astuple(document) for document in documents))


def read_documents(path: Path) -> list[Document]:
    """Each line holds `id` (or BEIR's `_id`) and `text`. A `title` becomes the first paragraph."""
    documents = []
    for line, row in read_json_lines(path):
        id_ = row.get("id", row.get("_id")) if isinstance(row, dict) else None
        if id_ in (None, "") or not isinstance(row.get("text"), str):
            raise InputError(f"{path}, line {line}: a document needs an 'id' and a 'text'.")
        title = f"{row['title']}\n\n" if row.get("title") else ""
        documents.append(Document(str(id_), title + row["text"], str(row.get("summary") or "")))
    return documents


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
        file = PublicFile(f"stj/{name}", f"{RULINGS_URL}/datasets/jstj/{name}", None)
        for row in read_json(fetch(file)):
            id_ = urlsplit(row.get("url", "")).path.rpartition("/")[2]
            yield Document(id_, row.get("DecisaoTextoIntegral", ""), row.get("Sumario", ""))
