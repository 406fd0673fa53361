"""Collections with real queries and judgments, against which generated queries are tested."""

import re
from dataclasses import dataclass
from pathlib import Path

from goldless.errors import InputError
from goldless.io.files import read_text
from goldless.io.storage import digest
from goldless.paths import SAMPLE
from goldless.runtime.downloads import GITHUB, PublicFile, fetch, fetch_member, local_copy, public
from goldless.runtime.provenance import used
from goldless.search.data import corpora, trec
from goldless.search.data.corpora import Document
from goldless.search.data.trec import Topics
from goldless.search.querying.holdout import without
from goldless.search.text.sentences import split

GLASGOW = "http://ir.dcs.gla.ac.uk/resources/test_collections"
BEIR = "https://public.ukp.informatik.tu-darmstadt.de/thakur/BEIR/datasets"
JURIS_TCU = f"{GITHUB}/marcusborela/ind-ir/332313761c2cda17f75a7dba2c78809515a15c77/data/juris_tcu"
CRANFIELD = public("cranfield/cran.tar.gz", f"{GLASGOW}/cran/cran.tar.gz")
CISI = public("cisi/cisi.tar.gz", f"{GLASGOW}/cisi/cisi.tar.gz")
SCIFACT = public("scifact/scifact.zip", f"{BEIR}/scifact.zip")
DEVELOPED_ON = ("Cranfield", "CISI")  # the collections on which the recipe was chosen
PUBLIC = ("cranfield", "cisi", "scifact", "juristcu", "stj")
BEIR_FILES = ["corpus.jsonl", "queries.jsonl", "qrels/test.tsv"]


@dataclass(frozen=True)
class Collection:
    name: str
    judges: str  # who says what is relevant
    documents: list[Document]
    real: Topics


def load(source: str, max_rulings: int | None = None, seed: int = 0) -> Collection:
    """Return a named collection, or the one in a folder with BEIR's layout."""
    named = {
        "cranfield": _cranfield,
        "cisi": _cisi,
        "scifact": lambda: _beir(
            "SciFact", "people", *(fetch_member(SCIFACT, f"scifact/{name}") for name in BEIR_FILES)
        ),
        "juristcu": _juris_tcu,
        "stj": lambda: _by_summary("rulings", "the court", corpora.load("stj", max_rulings, seed)),
        "sample:documents": lambda: _beir(
            "sample documents", "a model", *(SAMPLE / "documents" / name for name in BEIR_FILES)
        ),
        "sample:rulings": lambda: _by_summary("sample rulings", "a model", corpora.load(source)),
    }
    folder = Path(source).expanduser()
    if source in named:
        found = named[source]()
    elif folder.is_dir():
        found = _beir(folder.resolve().name, "its makers", *(folder / name for name in BEIR_FILES))
    else:
        raise InputError(f"{source!r} is not a BEIR folder, nor one of {', '.join(named)}.")
    real = found.real
    used.data[source] = digest(corpora.fingerprint(found.documents), real.queries, real.qrels)
    return found


def stem(source: str) -> str:
    """The part of a file's name that tells whose scores it holds."""
    return re.sub(r"\W+", "_", Path(source).name.lower())


def stems(sources: list[str]) -> list[str]:
    found = list(map(stem, sources))
    if not found or len(set(found)) < len(found):
        raise InputError(f"collections needs one or more, each named differently, not {sources}.")
    return found


def _documents(path: Path) -> list[Document]:
    """Unlike `corpora.load`, this leaves no path in the manifest: the collection is noted whole."""
    return corpora.sample(corpora.checked(corpora.read_documents(path), str(path)), None)


def _beir(name: str, judges: str, corpus: Path, queries: Path, qrels: Path) -> Collection:
    return Collection(name, judges, _documents(corpus), trec.read_topics(queries, qrels))


def _smart(archive: PublicFile, name: str) -> dict[str, str]:
    """Read the SMART layout: each record's title and abstract, by its id."""
    records = {}
    for record in re.split(r"^\.I ", read_text(fetch_member(archive, name)), flags=re.M)[1:]:
        id_, *fields = re.split(r"^\.([A-Z])[ \r]*$", record, flags=re.M)
        texts = (text for mark, text in zip(fields[::2], fields[1::2], strict=True) if mark in "TW")
        records[id_.strip()] = "\n\n".join(" ".join(text.split()) for text in texts).strip()
    return records


def _classic(
    name: str, texts: dict[str, str], queries: dict[str, str], pairs: list[list[str]]
) -> Collection:
    qrels: trec.Qrels = {}
    for query, document, *_ in pairs:
        qrels.setdefault(query, {})[document] = 1
    documents = [Document(*record) for record in sorted(texts.items())]
    return Collection(
        name, "people", documents, Topics({q: " ".join(queries[q].split()) for q in qrels}, qrels)
    )


def _lines(archive: PublicFile, name: str) -> list[list[str]]:
    lines = read_text(fetch_member(archive, name)).splitlines()
    return [line.split() for line in lines if line.strip()]


def _cranfield() -> Collection:
    """Its judgments number the queries by position, and a grade of -1 means not relevant."""
    texts = _smart(CRANFIELD, "cranfield/cran.qry").values()
    queries = {str(position): text for position, text in enumerate(texts, start=1)}
    pairs = [row for row in _lines(CRANFIELD, "cranfield/cranqrel") if int(row[2]) > 0]
    return _classic("Cranfield", _smart(CRANFIELD, "cranfield/cran.all.1400"), queries, pairs)


def _cisi() -> Collection:
    texts, queries = (_smart(CISI, f"cisi/CISI.{part}") for part in ("ALL", "QRY"))
    return _classic("CISI", texts, queries, _lines(CISI, "cisi/CISI.REL"))


def _juris_tcu() -> Collection:
    """Only the judged documents are searched."""

    def file(name: str) -> Path:
        return fetch(public(f"juristcu/{name}", f"{JURIS_TCU}/{name}"))

    real = trec.read_topics(file("query.csv"), file("qrel.csv"))
    judged = {document for grades in real.qrels.values() for document in grades}
    path = local_copy("juristcu/judged_docs.jsonl") or file("doc.csv")
    documents = [document for document in _documents(path) if document.id in judged]
    return Collection("JurisTCU", "a model", documents, real)


def _by_summary(name: str, judges: str, rulings: list[Document]) -> Collection:
    """Each summary is a query for its ruling, from which any copy of its sentences is removed."""
    queries = {r.id: " ".join(r.summary.split()) for r in rulings if r.summary}
    documents = [
        without(r, [r.summary[start:end] for start, end in split(r.summary, "pt")], "pt")
        for r in rulings
    ]
    return Collection(name, judges, documents, Topics(queries, {id_: {id_: 1} for id_ in queries}))
