"""The public collections that have real queries and judgments, each read from its own layout.

`NAMED` maps a collection's name to the function that downloads and reads it.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from goldless.io.files import read_json, read_text
from goldless.io.storage import digest
from goldless.runtime.downloads import (
    GITHUB,
    PublicFile,
    fetch,
    fetch_member,
    local_copy,
    public_file,
)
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
CRANFIELD = public_file("cranfield/cran.tar.gz", f"{GLASGOW}/cran/cran.tar.gz")
CISI = public_file("cisi/cisi.tar.gz", f"{GLASGOW}/cisi/cisi.tar.gz")
SCIFACT = public_file("scifact/scifact.zip", f"{BEIR}/scifact.zip")
NFCORPUS = public_file("nfcorpus/nfcorpus.zip", f"{BEIR}/nfcorpus.zip")
BEIR_FILES = ["corpus.jsonl", "queries.jsonl", "qrels/test.tsv"]


@dataclass(frozen=True)
class Collection:
    """A corpus with real queries, and judgments of which documents are relevant to them."""

    name: str
    judges: str  # who says what is relevant: "people", "links" or "a model"
    documents: list[Document]
    real: Topics  # the collection's queries and judgments, as opposed to those that we generate
    by_document: bool = False  # its queries were written from documents, and several share one
    family: str = ""  # names the collections that hold the same texts, and are left out together


def beir(name: str, judges: str, corpus: Path, queries: Path, qrels: Path) -> Collection:
    """Read a collection from the three files of BEIR's layout."""
    return Collection(name, judges, _read_corpus(corpus), trec.read_topics(queries, qrels))


def _beir_archive(name: str, judges: str, archive: PublicFile) -> Collection:
    folder = Path(archive.name).parent
    corpus, queries, qrels = (fetch_member(archive, f"{folder}/{file}") for file in BEIR_FILES)
    return beir(name, judges, corpus, queries, qrels)


def _download(folder: str, name: str) -> Path:
    return fetch(public_file(f"{folder}/{name}", f"{FOLDERS[folder]}/{name}"))


def _read_corpus(path: Path) -> list[Document]:
    """Read documents, sorted by id.

    Unlike `corpora.load`, this leaves no path in the manifest: the collection is noted whole.
    """
    documents = corpora.checked(corpora.read_documents(path), str(path))
    return corpora.sample(documents, None)


def _read_xml(folder: str, name: str) -> ElementTree.Element:
    return ElementTree.parse(_download(folder, name)).getroot()


def _read_cells(path: Path) -> list[list[str]]:
    """Split each line that is not blank at its spaces."""
    return [line.split() for line in read_text(path).splitlines() if line.strip()]


def _read_smart(path: Path) -> dict[str, str]:
    """Read the SMART layout: each record's title (.T) and abstract (.W), by its id (.I)."""
    records = {}
    for record in re.split(r"^\.I ", read_text(path), flags=re.M)[1:]:
        id_, *parts = re.split(r"^\.([A-Z])[ \r]*$", record, flags=re.M)
        fields = zip(parts[::2], parts[1::2], strict=True)
        records[id_.strip()] = _as_paragraphs(text for tag, text in fields if tag in ("T", "W"))
    return records


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def _as_paragraphs(texts: Iterable[str | None]) -> str:
    return "\n\n".join(map(_one_line, texts)).strip()


def _from_judgments(
    name: str,
    texts: dict[str, str],
    queries: dict[str, str],
    judgments: Iterable[tuple[str, str, int]],
) -> Collection:
    """Build a collection that people judged, leaving out the queries with no judgment.

    `texts` and `queries` are by id. A judgment is a query's id, a document's id and a grade.
    """
    qrels: trec.Qrels = {}
    for query, document, grade in judgments:
        qrels.setdefault(query, {})[document] = grade
    documents = [Document(id_, text) for id_, text in sorted(texts.items())]
    topics = Topics({query: _one_line(queries[query]) for query in qrels}, qrels)
    return Collection(name, "people", documents, topics)


def _from_answers(name: str, rows: Iterable[tuple[str, list[str]]], family: str = "") -> Collection:
    """Build a collection from questions, each with the texts that answer it.

    Those texts are the corpus. Every id is a hash of its text, so repeats are merged.
    """
    texts: dict[str, str] = {}
    queries: dict[str, str] = {}
    judgments = []
    for question, answers in rows:
        query = f"q{digest(_one_line(question))[:10]}"
        queries[query] = question
        for answer in map(str.strip, answers):
            document = f"d{digest(answer)[:10]}"
            texts[document] = answer
            judgments.append((query, document, 1))
    collection = _from_judgments(name, texts, queries, judgments)
    return replace(collection, by_document=True, family=family)


def _from_smart(name: str, texts: Path, queries: Path, qrels: Path) -> Collection:
    """Read SMART files whose judgments list only the relevant pairs, with zeros before the ids."""
    judgments = [
        (query.lstrip("0"), document.lstrip("0"), 1) for query, document, *_ in _read_cells(qrels)
    ]
    return _from_judgments(name, _read_smart(texts), _read_smart(queries), judgments)


def _cranfield() -> Collection:
    """Its judgments number the queries by position, and a grade of -1 means not relevant."""
    names = "cran.all.1400", "cran.qry", "cranqrel"
    texts, queries, qrels = (fetch_member(CRANFIELD, f"cranfield/{name}") for name in names)
    numbered = enumerate(_read_smart(queries).values(), start=1)
    by_position = {str(position): text for position, text in numbered}
    judgments = [
        (query, document, 1) for query, document, grade in _read_cells(qrels) if int(grade) > 0
    ]
    return _from_judgments("Cranfield", _read_smart(texts), by_position, judgments)


def _cisi() -> Collection:
    names = "CISI.ALL", "CISI.QRY", "CISI.REL"
    return _from_smart("CISI", *(fetch_member(CISI, f"cisi/{name}") for name in names))


def _cacm() -> Collection:
    names = "cacm.all", "query.text", "qrels.text"
    return _from_smart("CACM", *(_download("cacm", name) for name in names))


def _cystic_fibrosis() -> Collection:
    """A score is four judges' digits, from 0 to 2, and the grade is their sum."""
    texts = {}
    for year in range(74, 80):
        for record in _read_xml("cf", f"cf{year}.xml"):
            id_ = _one_line(record.findtext("RECORDNUM")).lstrip("0")
            abstract = record.findtext("ABSTRACT") or record.findtext("EXTRACT")
            texts[id_] = _as_paragraphs([record.findtext("TITLE"), abstract])
    queries, items = _cystic_fibrosis_queries()
    judgments = [(query, document, sum(grades)) for query, document, grades in items]
    return _from_judgments("Cystic Fibrosis", texts, queries, judgments)


def cystic_fibrosis_panel() -> list[trec.Qrels]:
    """The grades of each of that collection's four judges."""
    panel: list[trec.Qrels] = [{}, {}, {}, {}]
    for query, document, grades in _cystic_fibrosis_queries()[1]:
        for qrels, grade in zip(panel, grades, strict=True):
            qrels.setdefault(query, {})[document] = grade
    return panel


def _cystic_fibrosis_queries() -> tuple[dict[str, str], list[tuple[str, str, list[int]]]]:
    """The queries by id, and each judged query and document with the four grades."""
    queries, items = {}, []
    for query in _read_xml("cf", "cfquery.xml"):
        id_ = _one_line(query.findtext("QueryNumber")).lstrip("0")
        queries[id_] = _one_line(query.findtext("QueryText"))
        for item in query.iter("Item"):
            items.append((id_, _one_line(item.text), [*map(int, item.attrib["score"][:4])]))
    return queries, items


def _stack_faq() -> Collection:
    """A reworded question is answered by all of its thread's answers."""
    rows = []
    for thread in _read_xml("stackfaq", "stackExchange-FAQ.xml"):
        answers = [answer.text or "" for answer in thread.iter("answer")]
        for rewording in thread.iter("rephr"):
            question = _one_line(rewording.text)
            if question not in ("*", ""):  # a star stands for a missing rewording
                rows.append((question, answers))
    return _from_answers("StackFAQ", rows)


def _cosqa() -> Collection:
    """The documents are Python functions, and each query has one that is relevant."""
    ids_by_code = read_json(_download("cosqa", "code_idx_map.txt"))
    texts = {str(id_): code for code, id_ in ids_by_code.items()}
    rows = read_json(_download("cosqa", "cosqa-retrieval-test-500.json"))
    queries = {row["idx"]: row["doc"] for row in rows}
    judgments = [(row["idx"], str(row["retrieval_idx"]), 1) for row in rows]
    return _from_judgments("CoSQA", texts, queries, judgments)


def _tech_qa() -> Collection:
    rows = [
        (f"{row['QUESTION_TITLE']} {row['QUESTION_TEXT']}", [row["ANSWER"]])
        for split in ("training", "dev")
        for row in read_json(_download("techqa", f"{split}_Q_A.json"))
        if row["ANSWERABLE"] == "Y"
    ]
    return _from_answers("TechQA", rows)


def _pira(name: str, question_column: str, abstract_column: str) -> Collection:
    """The two columns choose the language."""
    splits = (pd.read_csv(_download("pira", f"{split}.csv")) for split in ("validation", "test"))
    pairs = pd.concat(splits)[[question_column, abstract_column]].dropna().to_numpy()
    rows = [(question, [abstract]) for question, abstract in pairs]
    return _from_answers(name, rows, family="Pirá")


def _xquad() -> Collection:
    rows = [
        (item["question"], [paragraph["context"]])
        for article in read_json(_download("xquad", "xquad.de.json"))["data"]
        for paragraph in article["paragraphs"]
        for item in paragraph["qas"]
    ]
    return _from_answers("XQuAD (German)", rows)


def _juris_tcu() -> Collection:
    """Only the judged documents are searched."""
    topics = trec.read_topics(_download("juristcu", "query.csv"), _download("juristcu", "qrel.csv"))
    judged = {document for grades in topics.qrels.values() for document in grades}
    path = local_copy("juristcu/judged_docs.jsonl") or _download("juristcu", "doc.csv")
    documents = [document for document in _read_corpus(path) if document.id in judged]
    return Collection("JurisTCU", "a model", documents, topics)


NAMED: dict[str, Callable[[], Collection]] = {
    "cranfield": _cranfield,
    "cisi": _cisi,
    "cacm": _cacm,
    "cf": _cystic_fibrosis,
    "scifact": lambda: _beir_archive("SciFact", "people", SCIFACT),
    "nfcorpus": lambda: _beir_archive("NFCorpus", "links", NFCORPUS),
    "stackfaq": _stack_faq,
    "cosqa": _cosqa,
    "techqa": _tech_qa,
    "pira": partial(_pira, "Pirá", "question_en_origin", "abstract"),
    "pira-pt": partial(_pira, "Pirá (Portuguese)", "question_pt_origin", "abstract_translated_pt"),
    "xquad": _xquad,
    "juristcu": _juris_tcu,
}
