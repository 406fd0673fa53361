"""Collections with real queries and judgments, against which cheaper evidence is tested."""

import re
from dataclasses import replace
from pathlib import Path

from goldless.errors import InputError
from goldless.io.storage import digest
from goldless.paths import SAMPLE
from goldless.runtime.provenance import used
from goldless.search.data import benchmarks, corpora
from goldless.search.data.benchmarks import BEIR_FILES, Collection
from goldless.search.data.corpora import Document
from goldless.search.data.trec import Topics
from goldless.search.querying.holdout import without
from goldless.search.text.sentences import split

DEVELOPED_ON = ("Cranfield", "CISI")  # the collections on which the hard queries were chosen
PUBLIC = (*benchmarks.NAMED, "stj")


def load(source: str, max_rulings: int | None = None, seed: int = 0) -> Collection:
    """Return a named collection, or the one in a folder with BEIR's layout."""
    named = benchmarks.NAMED | {
        "stj": lambda: _by_summary("rulings", "the court", corpora.load("stj", max_rulings, seed)),
        "sample:documents": lambda: _in_folder("sample documents", "a model", SAMPLE / "documents"),
        "sample:rulings": lambda: _by_summary("sample rulings", "a model", corpora.load(source)),
    }
    folder = Path(source).expanduser()
    if source in named:
        found = named[source]()
    elif folder.is_dir():
        found = _in_folder(folder.resolve().name, "its makers", folder)
    else:
        raise InputError(f"{source!r} is not a BEIR folder, nor one of {', '.join(named)}.")
    real = found.real
    used.data[source] = digest(corpora.fingerprint(found.documents), real.queries, real.qrels)
    return found


def smaller(
    collection: Collection, documents: int | None, queries: int | None, seed: int = 0
) -> Collection:
    """Draw the queries, and then the documents, those that are relevant to a query first.

    Judgments of other documents go, and so does a query that is left with no relevant one.
    """
    real = collection.real
    drawn = set(sorted(real.qrels, key=lambda query: digest(seed, query))[:queries])
    relevant = {id_ for query in drawn for id_, grade in real.qrels[query].items() if grade > 0}
    in_turn = sorted(collection.documents, key=lambda d: (d.id not in relevant, digest(seed, d.id)))
    kept = {document.id for document in in_turn[:documents]}
    qrels = {
        query: {id_: grade for id_, grade in own.items() if id_ in kept}
        for query, own in real.qrels.items()
        if query in drawn and any(grade > 0 and id_ in kept for id_, grade in own.items())
    }
    return replace(
        collection,
        documents=[document for document in collection.documents if document.id in kept],
        real=Topics({query: real.queries[query] for query in qrels}, qrels),
    )


def stem(source: str) -> str:
    """The part of a file's name that tells whose scores it holds."""
    return re.sub(r"\W+", "_", Path(source).name.lower())


def stems(sources: list[str]) -> list[str]:
    found = list(map(stem, sources))
    if not found or len(set(found)) < len(found):
        raise InputError(f"collections needs one or more, each named differently, not {sources}.")
    return found


def _in_folder(name: str, judges: str, folder: Path) -> Collection:
    return benchmarks.beir(name, judges, *(folder / own for own in BEIR_FILES))


def _by_summary(name: str, judges: str, rulings: list[Document]) -> Collection:
    """Each summary is a query for its ruling, from which any copy of its sentences is removed."""
    queries = {r.id: " ".join(r.summary.split()) for r in rulings if r.summary}
    documents = [
        without(r, [r.summary[start:end] for start, end in split(r.summary, "pt")], "pt")
        for r in rulings
    ]
    return Collection(name, judges, documents, Topics(queries, {id_: {id_: 1} for id_ in queries}))
