"""The documents that `goldless search` was given, their language, and what was left out."""

from os import PathLike
from pathlib import Path

from goldless.errors import InputError
from goldless.io.columns import Columns
from goldless.io.tables import given_records
from goldless.progress import tell
from goldless.search.data import corpora
from goldless.search.data.corpora import Document
from goldless.search.text.language import OTHER, detect


def documents(
    corpus: object, columns: Columns, limit: int | None, seed: int, notes: list[str]
) -> tuple[list[Document], dict[str, str]]:
    """Return the documents to search, and the reason for each file of a folder that is left out."""
    skipped: dict[str, str] = {}
    if not isinstance(corpus, str | PathLike):
        records = given_records(corpus, "corpus", columns)
        everything = corpora.checked(corpora.from_records(records), "The table")
    elif _is_folder_of_files(path := Path(corpus).expanduser()) and corpus:
        everything, skipped = _folder(path, notes)
    else:
        is_own = str(corpus) == "stj" and Path("stj").exists()  # and not the study's rulings
        everything = corpora.load("./stj" if is_own else str(corpus), columns=columns)
    drawn = corpora.sample(everything, limit, seed)
    if len(drawn) < len(everything):
        notes.append(
            f"A seeded sample of {len(drawn):,} of the {len(everything):,} documents was searched."
        )
    if empty := [document.id for document in drawn if not document.text.strip()]:
        notes.append(
            f"{len(empty):,} documents, such as {empty[0]!r}, are empty and cannot be found."
        )
    return drawn, skipped


def _is_folder_of_files(path: Path) -> bool:
    return path.is_dir() and not any((path / name).is_file() for name in corpora.BEIR_CORPUS)


def _folder(path: Path, notes: list[str]) -> tuple[list[Document], dict[str, str]]:
    from goldless.search.data import folders  # here, so that a table does not wait for its imports

    found, skipped = folders.read(path)
    if skipped:
        name = min(skipped, key=lambda name: skipped[name] == folders.UNKNOWN)
        note = f"Files left out: {len(skipped):,}, such as {name!r}: {skipped[name].rstrip('.')}."
        if not found:
            raise InputError(f"{path} has no text. {note}")
        tell(note)
        notes.append(f"{note} summary.json lists them.")
    return corpora.checked(found, str(path)), skipped


def language_of(documents: list[Document], notes: list[str]) -> str:
    found = detect(document.text for document in documents[:: 1 + len(documents) // 500])
    if found == OTHER:
        notes.append(
            "BM25 has no stemmer for the corpus's language, which may put it at a disadvantage. "
            "Bring your engine's run with --run."
        )
    return found
