"""The `goldless` command's options. Nothing slow is imported here, so --help is quick."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from goldless.errors import InputError

BENCHMARKS = (
    "reader",
    "answers",
    "long",
    "host",
    "prose",
    "encoder",
    "search",
    "first",
    "bm25",
    "faiss",
    "scaling",
    "memory",
    "gpu",
)


class _StoreOnce(argparse.Action):
    """Refuse a second value for an option, which argparse would take in place of the first."""

    is_given = False

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        if self.is_given and getattr(namespace, self.dest) != values:
            parser.error(f"{option_string} is given twice, and takes one value")
        self.is_given = True
        setattr(namespace, self.dest, values)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.register("action", None, _StoreOnce)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def _pair(text: str) -> tuple[str, str]:
    key, sign, value = text.partition("=")
    if not (key and sign and value):
        raise argparse.ArgumentTypeError(f"{text!r} needs an = with text on both sides")
    return key, value


def parser() -> argparse.ArgumentParser:
    about = "Evaluate question answering and search without gold labels."
    top = _Parser(prog="goldless", description=about)
    commands = top.add_subparsers(dest="command", required=True)
    for name, text, describe in [
        ("run", "run the study's notebooks", _run),
        ("experiment", "repeat a paper's experiment on your own file and models", _experiment),
        (
            "publish",
            "update outputs/published, and what the library ships of it",
            _publish,
        ),
        ("qa", "answer your questions or judge any system's answers, and say which to trust", _qa),
        ("calibrate", "fit a calibrator for another reader, or to your labelled files", _calibrate),
        ("search", "choose a search system for your documents", _search),
        ("label", "mark answers or search results, one key each, and update the results", _label),
        ("compare", "say if a tool's new results are worse, or if two study runs agree", _compare),
        ("site", "render a run as HTML pages that read offline", _site),
        ("fetch", "gather a profile's models and data for use offline", _fetch),
        ("cache", "show the cache's size, or prune it", _cache),
        ("benchmark", "time the fast paths beside the plain ones", _benchmark),
    ]:
        describe(
            commands.add_parser(name, help=text, description=text, allow_abbrev=False).add_argument
        )
    return top


def _profile(add: Any) -> None:
    add("--profile", metavar="NAME|FILE", help="sample (the default), study, paper or a YAML file")


def _run(add: Any) -> None:
    _profile(add)
    add(
        "--from",
        dest="source",
        type=Path,
        metavar="RUN_DIR",
        help="take tables, unchanged measurements and, by default, the profile from this run",
    )
    add("--out", type=Path, metavar="DIR", help="by default outputs/PROFILE")
    _notebooks(add)
    add("--solutions", action="store_true", help="also run the exercises' solutions")


def _experiment(add: Any) -> None:
    add("kind", choices=["questions", "corpus"], help="what FILE holds")
    add("file", metavar="FILE", help="questions with gold answers, or documents")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for this run")
    add(
        "--model",
        dest="models",
        action="append",
        default=[],
        metavar="MODEL",
        help="your reader; or, for a corpus, an encoder, which may be repeated",
    )
    _parameters(add)


def _publish(add: Any) -> None:
    add("--afresh", action="store_true", help="measure anew, with the study profile")
    _notebooks(add)


def _notebooks(add: Any) -> None:
    add("--only", metavar="03,04", help="run these notebooks alone")
    add(
        "--carry",
        action="append",
        default=[],
        metavar="[OLD=]FUNCTION",
        help="take this saved measurement although names in its code changed; may be repeated",
    )
    _parameters(add)


def _parameters(add: Any) -> None:
    add(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a notebook parameter; may be repeated",
    )


def _columns(add: Any, roles: str) -> None:
    add(
        "--column",
        dest="columns",
        type=_pair,
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help=f"name the column that holds the {roles}",
    )


def _tool(add: Any, roles: str, fast: str) -> None:
    add("--out", required=True, type=Path, metavar="DIR", help="the folder for the results")
    _columns(add, roles)
    add("--seed", type=int, default=0, metavar="N", help="for every random draw (default: 0)")
    add("--no-report", dest="report", action="store_false", help="write no report.ipynb or .html")
    add("--fast", action="store_true", help=f"{fast}, at a small cost in quality")


def _marks(add: Any, option: str, sheet: str) -> None:
    add(
        option,
        action="append",
        metavar="FILE",
        help=f"a marked {sheet}, what mark.html saved, or a folder of those; may be repeated",
    )
    add(
        "--rubric",
        type=Path,
        metavar="FILE",
        help="text that tells people and judges what counts as a yes",
    )
    add("--share", type=int, metavar="N", help="also deal the sheet out to N people, in shares/")
    add("--min-grade", type=float, metavar="G", help="the lowest grade that is a yes (default: 2)")


def _qa(add: Any) -> None:
    add("questions", metavar="FILE", help="SQuAD JSON, JSON Lines, CSV, TSV, xlsx or Parquet")
    _tool(
        add,
        "id, question, context or answers, or a corpus's document_text, document_title or "
        "document_id",
        "read in 8 bits, and skim long contexts",
    )
    add("--model", metavar="M", help="an extractive reader's name or folder")
    _checker(add)
    add(
        "--answers",
        action="append",
        metavar="[NAME=]SOURCE",
        help="judge these answers: a column of FILE, a table of id and answer, TABLE#COLUMN, or a "
        "RAG tool's export; repeat it to compare systems",
    )
    add(
        "--judge",
        dest="judges",
        action="append",
        metavar="[NAME=]SOURCE",
        help="add a judge: a column of FILE, a table of id and score, or a chat endpoint as "
        "URL#MODEL; may be repeated",
    )
    add(
        "--grounding",
        choices=["full", "words", "none"],
        default="full",
        help="what judges prose: word counts and an entailment model (the default), word counts "
        "alone, which then judge every answer, or the readers",
    )
    add(
        "--fail-under",
        type=float,
        metavar="P",
        help="exit with status 3 unless the interval's low end reaches P",
    )
    add("--corpus", metavar="PATH", help="documents to search, for questions that have no context")
    add("--by", action="append", metavar="COLUMN", help="break the result down by this column")
    add("--calibrator", metavar="C", help="a file made by goldless calibrate")
    _marks(add, "--labels", "to_label.csv")
    add("--to-label", type=int, metavar="N", help="rows in to_label.csv (default: 100)")
    add(
        "--criterion",
        choices=["overlap", "exact"],
        default="overlap",
        help="what counts as right: F1 of 0.5 or more (the default), or exact match",
    )
    add("--precision", type=float, default=0.9, help="asked of accepted answers (default: 0.9)")
    add("--threshold", type=float, metavar="P", help="accept from this score, as marks set it")


def _checker(add: Any) -> None:
    add("--checker", metavar="M|none", help="a second reader, which can say 'no answer'")


def _calibrate(add: Any) -> None:
    add("files", nargs="*", metavar="LABELLED_FILE", help="by default, the public data sets")
    add("--out", required=True, type=Path, metavar="C", help="the JSON file to write")
    add("--model", metavar="M", help="an extractive reader's name or folder")
    _checker(add)
    _columns(add, "id, question, context or answers")


def _search(add: Any) -> None:
    add(
        "corpus",
        nargs="?",
        metavar="CORPUS",
        help="a folder of documents, JSON Lines, or a table; runs or engines with a log need none",
    )
    _tool(add, "id, title, text, query, query_id or count", "run the models in 8 bits")
    add("--language", metavar="CODE", help="such as en, pt or de; by default it is detected")
    add(
        "--encoder",
        dest="encoders",
        action="append",
        metavar="M",
        help="compare this encoder in place of the defaults; may be repeated",
    )
    add(
        "--prefixes",
        nargs=3,
        action="append",
        default=[],
        metavar=("M", "QUERY", "DOCUMENT"),
        help="what the encoder M reads before a query and before a document; may be repeated",
    )
    add("--paraphraser", metavar="MODEL|URL|FILE", help="also search with reworded queries")
    add("--queries", metavar="LOG", help="real queries: plain lines, a table, or TREC's topics")
    _marks(add, "--judgments", "to_judge.csv")
    add("--to-judge", type=int, metavar="N", help="new rows in to_judge.csv (default: 25)")
    add(
        "--judge",
        dest="judges",
        action="append",
        metavar="[NAME=]SOURCE",
        help="add a judge of the log's results: TREC qrels, a table of query, document and grade, "
        "or a chat endpoint as URL#MODEL; may be repeated",
    )
    add("--by-frequency", action="store_true", help="count each query as often as it was asked")
    add("--top", type=int, default=10, metavar="K", help="score the first K results (default: 10)")
    add(
        "--passages",
        action="store_true",
        help="score and mark passages of each --chunk size, and not whole documents",
    )
    add(
        "--exclude",
        action="append",
        metavar="GLOB",
        help="leave out the documents whose ids or paths match; may be repeated",
    )
    add("--qrels", metavar="FILE", help="full judgments of the queries, in place of the sheet")
    add(
        "--reranker",
        dest="rerankers",
        action="append",
        metavar="M",
        help="also rerank with this cross-encoder; may be repeated",
    )
    add(
        "--chunk",
        dest="chunks",
        type=int,
        action="append",
        metavar="TOKENS",
        help="also cut documents into passages of this size; may be repeated",
    )
    add(
        "--engine",
        dest="engines",
        type=_pair,
        action="append",
        default=[],
        metavar="NAME=URL/INDEX",
        help="also search this OpenSearch or Elasticsearch index; may be repeated",
    )
    add(
        "--query-template",
        action="append",
        metavar="[NAME=]FILE",
        help="the engines' search request, as JSON with {{query}} in it",
    )
    add(
        "--run",
        dest="runs",
        type=_pair,
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="another system's results for the --queries, or with NAME:hard for the generated "
        "ones; may be repeated",
    )
    add("--max-documents", type=int, metavar="N", help="search a seeded sample of the corpus")
    add(
        "--max-queries",
        type=int,
        default=argparse.SUPPRESS,
        metavar="N",
        help="to hold out, and to take from a log (default: 1500)",
    )
    add("--approximate", action="store_true", help="use FAISS's clustered index on large corpora")


def _label(add: Any) -> None:
    add("folder", type=Path, metavar="DIR", help="the --out of goldless qa or search")
    add("--marker", default=argparse.SUPPRESS, metavar="NAME", help="who marks (default: me)")


def _compare(add: Any) -> None:
    add("first", type=Path, metavar="OLD", help="a run of the study, or the --out of qa or search")
    add("second", type=Path, metavar="NEW", help="another of the same kind")
    add("--figure", type=Path, metavar="FILE.png", help="draw two study runs' gaps by layer")


def _site(add: Any) -> None:
    add("run", type=Path, metavar="RUN")
    add("--out", type=Path, metavar="DIR", help="by default RUN/site")


def _fetch(add: Any) -> None:
    _profile(add)
    add("--to", required=True, type=Path, metavar="DIR", help="the folder to fill")


def _cache(add: Any) -> None:
    add("--prune", action="store_true", help="delete what has not been used lately")
    add("--days", type=int, metavar="N", help="prune what is unused for N days (default: 30)")
    add("--only", action="append", metavar="KIND", help="prune this kind alone; may be repeated")


def _benchmark(add: Any) -> None:
    add("--only", action="append", choices=BENCHMARKS, help="run this part; may be repeated")
    add("--sample", action="store_true", help="use the bundled sample, at a small size")
