"""Compare search systems on generated queries, and on real ones where there are any."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from goldless.errors import InputError, require_count
from goldless.io.files import has_value
from goldless.io.output_folder import REPORT, Folder
from goldless.progress import tell
from goldless.search.data import trec
from goldless.search.data.corpora import Document
from goldless.search.data.trec import Topics
from goldless.search.evaluation.few_marks import ROUND
from goldless.search.querying import paraphrase, recipe
from goldless.search.querying.recipe import HeldOut, hold_out
from goldless.search.text.language import LANGUAGES
from goldless.tools.corpus import candidates, conclusion, given, outputs, sheet, sources
from goldless.tools.corpus.candidates import Candidates
from goldless.tools.corpus.forecast import expected_time
from goldless.tools.corpus.given import GIVEN
from goldless.tools.corpus.searching import Searches
from goldless.tools.outcomes import SearchComparison
from goldless.tools.report import write_report

Corpus: TypeAlias = str | Path | pd.DataFrame | Sequence[Mapping[str, Any]]
FILES = ["summary.json", "systems.csv", "disagreements.csv", "held_out/corpus.jsonl"]
FILES += ["differences.csv"]


def compare_search(
    corpus: Corpus | None = None,
    out: str | Path | None = None,
    *,
    language: str | None = None,
    encoders: Sequence[str | Path] | None = None,
    paraphraser: str | Path | None = None,
    queries: Corpus | Sequence[str] | Mapping[str, str] | None = None,
    qrels: str | Path | None = None,
    runs: Mapping[str, given.Run] | None = None,
    max_documents: int | None = None,
    max_queries: int = recipe.MAX_QUERIES,
    columns: Mapping[str, str] | None = None,
    approximate: bool = False,
    seed: int = 0,
    report: bool = True,
    prefixes: Mapping[str, Sequence[str]] | None = None,
    fast: bool = False,
    judgments: Corpus | None = None,
    to_judge: int | None = None,
    rerankers: Sequence[str | Path] | None = None,
    chunks: Sequence[int] | None = None,
    engines: Mapping[str, str] | None = None,
    query_template: str | Path | Sequence[str] | Mapping[str, Any] | None = None,
    systems: Mapping[str, Callable[..., Any]] | None = None,
) -> SearchComparison:
    """Rank search systems on queries held out of `corpus`, and on real ones as far as judged.

    The arguments are the options of `goldless search`. `runs` maps "NAME:STYLE" to a run,
    `columns` a role to a column's name, and `prefixes` an encoder to what it reads before a query
    and before a document. `systems` maps a name to a function `search(queries, depth)`, which gives
    each query a list of ids. Files, the report among them, are written only with `out`.
    """
    require_count(max_documents=max_documents, max_queries=max_queries, to_judge=to_judge)
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"The seed must be a whole number of 0 or more, not {seed!r}.")
    if language not in (None, *LANGUAGES):
        raise InputError(
            f"The language must be one of {', '.join(sorted(LANGUAGES))}, not {language!r}."
        )
    chosen = Candidates(
        functions=candidates.named(systems, "systems", "search"),
        engines=candidates.engines(engines, query_template),
    )
    on_corpus = [encoders, rerankers, chunks, runs, systems, paraphraser, prefixes]
    _require_fitting(corpus, queries, qrels, judgments, bool(chosen.engines), on_corpus)
    if chosen.engines and max_documents:
        raise InputError("An engine searches its whole index, so leave out --max-documents.")
    notes: list[str] = []
    inputs = sources.Inputs(
        corpus, columns, has_value(qrels), bool(chosen.engines), max_documents, seed, notes
    )
    documents, marks = inputs.documents, inputs.marks(judgments)
    real = inputs.real(queries, qrels, max_queries, marks)
    for engine in chosen.engines.values():
        engine.corpus_ids = inputs.ids

    folder = None if out is None else _folder(out, corpus)
    wanted = FILES + REPORT * report + [sheet.SHEET] * bool(real and not real.qrels)
    with folder.held(wanted) if folder else nullcontext():
        language = language or inputs.language(real)
        if documents:
            models = LANGUAGES[language].encoders if encoders is None else encoders
            chosen.encoders = candidates.encoders(models, prefixes or {}, fast)
            chosen.chunks = candidates.chunks(chunks, chosen.encoders, notes)
            chosen.rerankers = candidates.rerankers(rerankers, fast)
        names = chosen.names()
        held = _held_out(documents, language, max_queries, seed, real, notes)
        if documents:
            expected = _expected(chosen, documents, held, real)
            tell(f"{len(documents):,} documents ({language}), {len(names)} systems. {expected}")
        generated = recipe.topics_by_style(held, language) if held else {}
        if held and has_value(paraphraser):
            source = candidates.as_typed(paraphraser, "paraphraser")
            generated |= _paraphrased(held, source, language, notes)
        styles = generated | ({GIVEN: real} if real else {})
        others = given.other_runs({} if runs is None else runs, styles, inputs.ids, names, notes)

        searches = Searches(chosen, language, approximate, notes)
        if held:
            searches.held_out(held, documents, generated)
        if real:
            searches.real(documents, real)
        searches.add(others)
        notes += outputs.fast_notes({**chosen.encoders, **chosen.rerankers})

        about = {"language": language, "fast": fast, **inputs.summary()}
        about |= outputs.about_encoders(chosen.encoders)
        ending = conclusion.Conclusion(searches, styles, documents, about)
        result = ending.result(marks, to_judge or ROUND)
        if folder:
            ending.write(folder, result, held, marks)
            if report:
                write_report(folder, "your_corpus")
    return result


def _require_fitting(
    corpus: object,
    queries: object,
    qrels: object,
    judgments: object,
    has_engines: bool,
    on_corpus: list[Any],
) -> None:
    """`on_corpus` are the options that mean nothing without one."""
    if not has_value(queries) and (has_value(qrels) or has_value(judgments)):
        raise InputError("Give --queries together with --qrels or --judgments.")
    if corpus is None and not (has_engines and has_value(queries)):
        raise InputError(
            "Name a corpus. Or, to compare engines alone, give --engine and --queries."
        )
    if corpus is None and any(on_corpus):
        raise InputError(
            "Only engines are compared without a corpus. Name one for the other systems."
        )


def _folder(out: str | Path, corpus: object) -> Folder:
    folder = Folder(out, "search")
    if isinstance(corpus, str | Path) and Path(corpus).resolve() == folder.path.resolve():
        raise InputError(f"{out} is the corpus itself. Choose another --out.")
    return folder


def _held_out(
    documents: list[Document],
    language: str,
    limit: int,
    seed: int,
    real: Topics | None,
    notes: list[str],
) -> HeldOut | None:
    """Titles and other short items give no query, but real queries can still compare systems."""
    try:
        return hold_out(documents, language, limit, seed) if documents else None
    except InputError as error:
        if not real:
            raise InputError(f"{error} For short items, give real queries as --queries.") from None
        notes.append("The documents are too short to give queries, so only the real ones count.")
        return None


def _expected(
    chosen: Candidates, documents: list[Document], held: HeldOut | None, real: Topics | None
) -> str:
    searched = held or HeldOut(pd.DataFrame({"text": []}), documents)
    asked, encoders = {GIVEN: real} if real else {}, list(chosen.encoders.values())
    twice = bool(held and real)
    time = expected_time(searched, encoders, twice, documents, asked, chosen.chunks.values())
    is_more = chosen.rerankers or chosen.engines or chosen.functions
    return time + " Rerankers, engines and your own systems take longer besides." * bool(is_more)


def _paraphrased(held: HeldOut, source: str, language: str, notes: list[str]) -> dict[str, Topics]:
    """Reword the queries, by a model, an endpoint, or a file of their ids and new texts."""
    rows = held.queries
    if Path(source).expanduser().is_file():
        written = trec.read_queries(Path(source).expanduser())
        texts = [written.get(id_, "") for id_ in rows["id"]]
    else:
        rows = recipe.hard_queries(held, language)
        texts = paraphrase.paraphraser(source)(list(rows["text"]), language)
    reworded = rows.assign(
        text=texts, copied=rows["text"].str.lower() == [t.lower() for t in texts]
    )
    reworded = reworded[reworded["text"] != ""]
    if reworded.empty:
        raise InputError(
            f"{source} gave no paraphrase. A file is queries/hard.tsv with its texts reworded."
        )
    notes.append(
        f"{len(reworded):,} queries were paraphrased, of which {reworded['copied'].sum():,} only "
        "copy."
    )
    return {"paraphrase": recipe.topics(reworded)}
