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
from goldless.search.querying.recipe import blank_out
from goldless.text.sentences import split

DEVELOPED_ON = ("Cranfield", "CISI")  # the collections on which the hard queries were chosen
PUBLIC = (*benchmarks.NAMED, "stj")


def load(source: str, max_rulings: int | None = None, seed: int = 0) -> Collection:
    """Return a named collection, or the one in a folder with BEIR's layout.

    `max_rulings` and `seed` sample the court's rulings, "stj". They change no other collection.
    """
    loaders = benchmarks.NAMED | {
        "stj": lambda: _by_summary("rulings", "the court", corpora.load("stj", max_rulings, seed)),
        "sample:documents": lambda: _in_folder("sample documents", "a model", SAMPLE / "documents"),
        "sample:rulings": lambda: _by_summary("sample rulings", "a model", corpora.load(source)),
    }
    folder = Path(source).expanduser()
    if source in loaders:
        collection = loaders[source]()
    elif folder.is_dir():
        collection = _in_folder(folder.resolve().name, "its makers", folder)
    else:
        raise InputError(f"{source!r} is not a BEIR folder, nor one of {', '.join(loaders)}.")
    real = collection.real
    used.data[source] = digest(corpora.fingerprint(collection.documents), real.queries, real.qrels)
    return collection


def smaller(
    collection: Collection, documents: int | None, queries: int | None, seed: int = 0
) -> Collection:
    """A seeded sample with at most this many `documents` and `queries`. None sets no limit.

    The queries are drawn first, and then the documents, starting with those relevant to them.
    Judgments of other documents go, and so does a query that is left with no relevant one.
    """
    real = collection.real
    drawn_queries = set(sorted(real.qrels, key=lambda query: digest(seed, query))[:queries])
    relevant_ids = {
        id_ for query in drawn_queries for id_, grade in real.qrels[query].items() if grade > 0
    }
    relevant_first = sorted(
        collection.documents,
        key=lambda document: (document.id not in relevant_ids, digest(seed, document.id)),
    )
    kept_ids = {document.id for document in relevant_first[:documents]}
    qrels = {}
    for query, grades in real.qrels.items():
        kept_grades = {id_: grade for id_, grade in grades.items() if id_ in kept_ids}
        if query in drawn_queries and any(grade > 0 for grade in kept_grades.values()):
            qrels[query] = kept_grades
    return replace(
        collection,
        documents=[document for document in collection.documents if document.id in kept_ids],
        real=Topics({query: real.queries[query] for query in qrels}, qrels),
    )


def stem(source: str) -> str:
    """The collection's name as it appears in the names of a run's files."""
    return re.sub(r"\W+", "_", Path(source).name.lower())


def stems(sources: list[str]) -> list[str]:
    """Each collection's `stem`. Two alike are refused, as they would overwrite each other."""
    names = [stem(source) for source in sources]
    if not names or len(set(names)) < len(names):
        raise InputError(f"collections needs one or more, each named differently, not {sources}.")
    return names


def _in_folder(name: str, judges: str, folder: Path) -> Collection:
    return benchmarks.beir(name, judges, *(folder / file for file in BEIR_FILES))


def _by_summary(name: str, judges: str, rulings: list[Document]) -> Collection:
    """Each summary is a query for its ruling, from which any copy of its sentences is removed."""
    queries, documents = {}, []
    for ruling in rulings:
        if ruling.summary:
            queries[ruling.id] = " ".join(ruling.summary.split())
        sentences = [ruling.summary[start:end] for start, end in split(ruling.summary, "pt")]
        documents.append(blank_out(ruling, sentences, "pt"))
    qrels = {id_: {id_: 1} for id_ in queries}
    return Collection(name, judges, documents, Topics(queries, qrels))
