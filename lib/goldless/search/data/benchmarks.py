"""The public collections that have real queries and judgments, each read from its own layout."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from goldless.io.files import read_json, read_text
from goldless.io.storage import digest
from goldless.runtime.downloads import GITHUB, PublicFile, fetch, fetch_member, local_copy, public
from goldless.search.data import corpora, trec
from goldless.search.data.corpora import Document
from goldless.search.data.trec import Topics

GLASGOW = "http://ir.dcs.gla.ac.uk/resources/test_collections"
BEIR = "https://public.ukp.informatik.tu-darmstadt.de/thakur/BEIR/datasets"
JURIS_TCU = f"{GITHUB}/marcusborela/ind-ir/332313761c2cda17f75a7dba2c78809515a15c77/data/juris_tcu"
FOLDERS = {
    "juristcu": JURIS_TCU,
    "cacm": f"{GITHUB}/fbergh/IR_Project/5fba42ddeb3de68c55f90074f747c32aa8d547fb/data/cacm",
    "cf": f"{GITHUB}/yamachita/bmt_modelo_vetorial/f5acc592d52fe6f77756231ee7470fa7f6bb2b61/data",
    "stackfaq": (
        f"{GITHUB}/ML-Recipes/BERT-FAQ/3c184030c1819b462e29f665465ab4968657440e/data/StackFAQ"
    ),
    "cosqa": f"{GITHUB}/Jun-jie-Huang/CoCLR/14ebcacf9e9bc3e7109102632bc63047876f27d2/data/search",
    "techqa": f"{GITHUB}/DM2-ND/TransTQA/4f850328e96afffebd1cecce9ea5563739cd9d0e/data/techqa",
    "pira": f"{GITHUB}/C4AI/Pira/4666d88f1ecec8c3662de3ffaa0d313d924529c2/Data",
    "xquad": f"{GITHUB}/google-deepmind/xquad/7d30520c717524000f0d9d2f9c10a069acd9d285",
}
CRANFIELD = public("cranfield/cran.tar.gz", f"{GLASGOW}/cran/cran.tar.gz")
CISI = public("cisi/cisi.tar.gz", f"{GLASGOW}/cisi/cisi.tar.gz")
SCIFACT = public("scifact/scifact.zip", f"{BEIR}/scifact.zip")
NFCORPUS = public("nfcorpus/nfcorpus.zip", f"{BEIR}/nfcorpus.zip")
BEIR_FILES = ["corpus.jsonl", "queries.jsonl", "qrels/test.tsv"]


@dataclass(frozen=True)
class Collection:
    name: str
    judges: str  # who says what is relevant
    documents: list[Document]
    real: Topics
    by_document: bool = False  # its queries were written from documents, and several share one
    family: str = ""  # of collections that hold the same texts, and are left out together


def beir(name: str, judges: str, corpus: Path, queries: Path, qrels: Path) -> Collection:
    return Collection(name, judges, _documents(corpus), trec.read_topics(queries, qrels))


def _file(folder: str, name: str) -> Path:
    return fetch(public(f"{folder}/{name}", f"{FOLDERS[folder]}/{name}"))


def _documents(path: Path) -> list[Document]:
    """Unlike `corpora.load`, this leaves no path in the manifest: the collection is noted whole."""
    return corpora.sample(corpora.checked(corpora.read_documents(path), str(path)), None)


def _zipped(name: str, judges: str, archive: PublicFile) -> Collection:
    folder = Path(archive.name).parent
    return beir(name, judges, *(fetch_member(archive, f"{folder}/{own}") for own in BEIR_FILES))


def _line(text: str | None) -> str:
    return " ".join((text or "").split())


def _judged(
    name: str, texts: dict[str, str], queries: dict[str, str], rows: Iterable[tuple[str, str, int]]
) -> Collection:
    """Each of `rows` is a query, a document and its grade."""
    qrels: trec.Qrels = {}
    for query, document, grade in rows:
        qrels.setdefault(query, {})[document] = grade
    documents = [Document(*record) for record in sorted(texts.items())]
    real = Topics({query: _line(queries[query]) for query in qrels}, qrels)
    return Collection(name, "people", documents, real)


def _answered(name: str, rows: Iterable[tuple[str, list[str]]], family: str = "") -> Collection:
    """Each row is a question, and the texts that answer it. A text's id is a hash of it."""
    texts: dict[str, str] = {}
    queries, pairs = {}, []
    for question, answers in rows:
        query = f"q{digest(_line(question))[:10]}"
        own = {f"d{digest(text)[:10]}": text for text in map(str.strip, answers)}
        queries[query] = question
        texts |= own
        pairs += [(query, document, 1) for document in own]
    found = _judged(name, texts, queries, pairs)
    return Collection(name, found.judges, found.documents, found.real, True, family)


def _smart(path: Path) -> dict[str, str]:
    """Read the SMART layout: each record's title and abstract, by its id."""
    records = {}
    for record in re.split(r"^\.I ", read_text(path), flags=re.M)[1:]:
        id_, *fields = re.split(r"^\.([A-Z])[ \r]*$", record, flags=re.M)
        texts = (text for mark, text in zip(fields[::2], fields[1::2], strict=True) if mark in "TW")
        records[id_.strip()] = "\n\n".join(map(_line, texts)).strip()
    return records


def _numbers(path: Path) -> list[list[str]]:
    return [line.split() for line in read_text(path).splitlines() if line.strip()]


def _cranfield() -> Collection:
    """Its judgments number the queries by position, and a grade of -1 means not relevant."""
    names = "cran.all.1400", "cran.qry", "cranqrel"
    texts, asked, judged = (fetch_member(CRANFIELD, f"cranfield/{name}") for name in names)
    queries = {str(at): text for at, text in enumerate(_smart(asked).values(), start=1)}
    rows = [(query, id_, 1) for query, id_, grade in _numbers(judged) if int(grade) > 0]
    return _judged("Cranfield", _smart(texts), queries, rows)


def _classic(name: str, texts: Path, queries: Path, judged: Path) -> Collection:
    rows = [(query.lstrip("0"), id_.lstrip("0"), 1) for query, id_, *_ in _numbers(judged)]
    return _judged(name, _smart(texts), _smart(queries), rows)


def _cisi() -> Collection:
    return _classic("CISI", *(fetch_member(CISI, f"cisi/CISI.{n}") for n in ("ALL", "QRY", "REL")))


def _cacm() -> Collection:
    return _classic("CACM", *(_file("cacm", n) for n in ("cacm.all", "query.text", "qrels.text")))


def _xml(folder: str, name: str) -> ElementTree.Element:
    return ElementTree.parse(_file(folder, name)).getroot()


def _cystic_fibrosis() -> Collection:
    """A score is four judges' digits, from 0 to 2, and the grade is their sum."""
    texts, queries, rows = {}, {}, []
    for record in (own for year in range(74, 80) for own in _xml("cf", f"cf{year}.xml")):
        parts = record.findtext("TITLE"), record.findtext("ABSTRACT") or record.findtext("EXTRACT")
        id_ = _line(record.findtext("RECORDNUM")).lstrip("0")
        texts[id_] = "\n\n".join(map(_line, parts)).strip()
    for query in _xml("cf", "cfquery.xml"):
        id_ = _line(query.findtext("QueryNumber")).lstrip("0")
        queries[id_] = _line(query.findtext("QueryText"))
        for item in query.iter("Item"):
            rows.append((id_, _line(item.text), sum(map(int, item.attrib["score"][:4]))))
    return _judged("Cystic Fibrosis", texts, queries, rows)


def _stack_faq() -> Collection:
    """A reworded question is answered by all of its thread's answers. A star stands for none."""
    rows = [
        (question, [answer.text or "" for answer in thread.iter("answer")])
        for thread in _xml("stackfaq", "stackExchange-FAQ.xml")
        for reworded in thread.iter("rephr")
        if (question := _line(reworded.text)) not in ("*", "")
    ]
    return _answered("StackFAQ", rows)


def _cosqa() -> Collection:
    texts = {str(at): code for code, at in read_json(_file("cosqa", "code_idx_map.txt")).items()}
    asked = read_json(_file("cosqa", "cosqa-retrieval-test-500.json"))
    rows = [(row["idx"], str(row["retrieval_idx"]), 1) for row in asked]
    return _judged("CoSQA", texts, {row["idx"]: row["doc"] for row in asked}, rows)


def _tech_qa() -> Collection:
    rows = [
        (f"{row['QUESTION_TITLE']} {row['QUESTION_TEXT']}", [row["ANSWER"]])
        for part in ("training", "dev")
        for row in read_json(_file("techqa", f"{part}_Q_A.json"))
        if row["ANSWERABLE"] == "Y"
    ]
    return _answered("TechQA", rows)


def _pira(name: str, question: str, abstract: str) -> Collection:
    table = pd.concat(pd.read_csv(_file("pira", f"{part}.csv")) for part in ("validation", "test"))
    rows = table[[question, abstract]].dropna().to_numpy()
    return _answered(name, [(asked, [text]) for asked, text in rows], "Pirá")


def _xquad() -> Collection:
    rows = [
        (asked["question"], [paragraph["context"]])
        for article in read_json(_file("xquad", "xquad.de.json"))["data"]
        for paragraph in article["paragraphs"]
        for asked in paragraph["qas"]
    ]
    return _answered("XQuAD (German)", rows)


def _juris_tcu() -> Collection:
    """Only the judged documents are searched."""
    real = trec.read_topics(_file("juristcu", "query.csv"), _file("juristcu", "qrel.csv"))
    judged = {document for grades in real.qrels.values() for document in grades}
    path = local_copy("juristcu/judged_docs.jsonl") or _file("juristcu", "doc.csv")
    documents = [document for document in _documents(path) if document.id in judged]
    return Collection("JurisTCU", "a model", documents, real)


NAMED: dict[str, Callable[[], Collection]] = {
    "cranfield": _cranfield,
    "cisi": _cisi,
    "cacm": _cacm,
    "cf": _cystic_fibrosis,
    "scifact": lambda: _zipped("SciFact", "people", SCIFACT),
    "nfcorpus": lambda: _zipped("NFCorpus", "links", NFCORPUS),
    "stackfaq": _stack_faq,
    "cosqa": _cosqa,
    "techqa": _tech_qa,
    "pira": partial(_pira, "Pirá", "question_en_origin", "abstract"),
    "pira-pt": partial(_pira, "Pirá (Portuguese)", "question_pt_origin", "abstract_translated_pt"),
    "xquad": _xquad,
    "juristcu": _juris_tcu,
}
