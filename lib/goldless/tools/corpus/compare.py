"""`goldless search`: read a corpus and queries, search, rank the systems, write the folder."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from goldless.errors import InputError, require_count
from goldless.io.files import has_value
from goldless.io.output_folder import REPORT, Folder
from goldless.marks import sheets, store
from goldless.marks.people import Tally
from goldless.marks.sheets import Row
from goldless.marks.store import Store
from goldless.progress import tell
from goldless.search.data import trec
from goldless.search.data.corpora import Document
from goldless.search.data.trec import Topics
from goldless.search.engines.base import HYBRID
from goldless.search.engines.passages import source_of
from goldless.search.engines.systems import PLAIN_BM25
from goldless.search.evaluation.leaderboard import CUT
from goldless.search.evaluation.pooling import Pair
from goldless.search.querying import paraphrase, recipe
from goldless.search.querying.recipe import HARD, HeldOut, hold_out
from goldless.text.language import LANGUAGES
from goldless.tools.corpus import (
    candidates,
    estimate,
    marking,
    options,
    outside_judges,
    query_log,
    read,
    write,
)
from goldless.tools.corpus.candidates import Candidates, expected_time
from goldless.tools.corpus.exclusion import Exclusion, on_frequent_documents
from goldless.tools.corpus.marking import LAYOUT, ResultItems
from goldless.tools.corpus.query_log import QueryLog
from goldless.tools.corpus.read import GIVEN, Run, SearchInputs
from goldless.tools.corpus.searching import Searches, leaking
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
    runs: Mapping[str, Run] | None = None,
    max_documents: int | None = None,
    max_queries: int = recipe.MAX_QUERIES,
    columns: Mapping[str, str] | None = None,
    approximate: bool = False,
    seed: int = 0,
    report: bool = True,
    prefixes: Mapping[str, Sequence[str]] | None = None,
    fast: bool = False,
    judgments: Corpus | Sequence[Corpus] | None = None,
    to_judge: int | None = None,
    rerankers: Sequence[str | Path] | None = None,
    chunks: Sequence[int] | None = None,
    engines: Mapping[str, str] | None = None,
    query_template: str | Path | Sequence[str] | Mapping[str, Any] | None = None,
    systems: Mapping[str, Callable[..., Any]] | None = None,
    rubric: str | Path | None = None,
    share: int | None = None,
    min_grade: float | None = None,
    judges: Any = None,
    top: int = CUT,
    exclude: str | Sequence[str] | None = None,
    passages: bool = False,
    by_frequency: bool = False,
) -> SearchComparison:
    """Rank search systems on queries held out of `corpus`, and on real ones as far as judged.

    The arguments are the options of `goldless search`. Files, the report among them, are written
    only with `out`. These take more than the command does:

        runs       a name -> a file, a table, or for each query its documents or their scores
        systems    a name -> a function `search(queries, depth)`, with a list of ids for each query
        judges     a source, a list of them, or a name -> a source. One may be a function that gets
                   a list of results, and returns a score for each. A result is a dictionary of
                   query_id, query, document_id and document
        judgments  a marked sheet, a folder of them, or a list of those
        rubric     a file, or the text itself
        columns    a role -> a column's name
        prefixes   an encoder -> what it reads before a query, and before a document
    """
    # Read.
    store.require_shares(share, has_folder=out is not None)
    require_count(max_documents=max_documents, max_queries=max_queries, to_judge=to_judge)
    options.require_top(top)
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
    judge_sources = options.judges_by_name(judges)
    on_corpus = [encoders, rerankers, chunks, systems, paraphraser, prefixes, passages]
    runs = candidates.named(runs, "runs", "run")
    has_own_systems = bool(chosen.engines or runs)
    options.require_fitting(corpus, queries, qrels, judgments, has_own_systems, on_corpus)
    for_a_log = {"--judge": judge_sources, "--passages": passages, "--by-frequency": by_frequency}
    options.require_log(for_a_log, queries, qrels)
    if passages and (has_own_systems or systems or paraphraser):
        raise InputError(
            "--passages compares the tool's own systems on the log alone. To compare yours on "
            "passages, give those passages as the corpus, and leave it out."
        )
    exclusion = Exclusion(candidates.several(exclude))
    if chosen.engines and max_documents:
        raise InputError("An engine searches its whole index, so leave out --max-documents.")
    notes: list[str] = []
    inputs = SearchInputs(
        corpus,
        columns,
        has_value(qrels),
        bool(chosen.engines),
        max_documents,
        seed,
        notes,
        exclusion,
        by_frequency,
    )
    documents = inputs.documents
    for engine in chosen.engines.values():
        engine.corpus_ids = inputs.ids
    folder = None if out is None else _folder(out, corpus)
    folders_sheet = folder.path / LAYOUT.file if folder else None
    given_marks = sheets.read_given(judgments, LAYOUT, folders_sheet, min_grade, notes)
    rubric_text = sheets.read_rubric(rubric, marking.DEFAULT_RUBRIC)
    real = inputs.real_queries(queries, qrels, max_queries, _marked_queries(given_marks))
    has_log = bool(real and not real.qrels)
    if share and not has_log:
        raise InputError("Only a log's results are shared out: give --queries, and no --qrels.")
    if given_marks and not has_log:
        notes.append(f"The qrels decide, so the {sum(map(len, given_marks)):,} marks are not used.")
    outside = {
        name: outside_judges.read_judge(name, source, real.queries if real else {}, notes)
        for name, source in judge_sources.items()
    }

    with folder.held(_file_names(report, has_log)) if folder else nullcontext():
        # Search.
        language = language or inputs.language(real)
        if documents:
            models = LANGUAGES[language].encoders if encoders is None else encoders
            chosen.encoders = candidates.encoders(models, prefixes or {}, fast)
            notes += candidates.prefix_notes(chosen.encoders)
            chosen.chunks = candidates.chunks(None if passages else chunks, chosen.encoders, notes)
            chosen.rerankers = candidates.rerankers(rerankers, fast)
        names = [name for name in chosen.names() if documents or name in chosen.engines]
        held, passages_by_size = None, {}
        generated: dict[str, Topics] = {}
        if passages:
            passages_by_size = candidates.passages_by_size(chunks, chosen.encoders, documents)
            all_passages = [passage for some in passages_by_size.values() for passage in some]
            expected = _expected(chosen, all_passages, None, real)
            tell(f"{len(all_passages):,} passages ({language}). {expected}")
        elif documents:
            held = _held_out(documents, language, max_queries, seed, real, notes)
            if held:
                generated = recipe.topics_by_style(held, language)
            if held and has_log:
                held, generated = recipe.thin_out(held, generated, documents)
            expected = _expected(chosen, documents, held, real)
            tell(f"{len(documents):,} documents ({language}), {len(names)} systems. {expected}")
        if held and has_value(paraphraser):
            source = candidates.as_typed(paraphraser, "paraphraser")
            generated |= _paraphrased(held, generated[HARD], source, language, notes)
        styles = generated | ({GIVEN: real} if real else {})
        others = read.other_runs(runs, styles, inputs.ids, names, notes, exclusion)
        searches = Searches(chosen, language, approximate, notes, top=top, exclusion=exclusion)
        if held:
            searches.held_out(held, documents, generated)
        if real and passages:
            searches.real_on_passages(passages_by_size, real)
        elif real:
            searches.real(documents, real)
        searches.add(others)
        notes += write.fast_notes({**chosen.encoders, **chosen.rerankers})
        if real and not documents:
            searches.without_corpus(real.qrels)

        # Estimate.
        about = {"language": language, "fast": fast, **inputs.summary()}
        about |= {"top": int(top), "exclude": exclusion.patterns}
        about |= {"passages": passages, "by_frequency": by_frequency}
        about |= write.about_encoders(chosen.encoders)
        result = _label_free(searches, styles, len(documents), about)
        log = searches.pooled(styles, documents)
        if real:
            sources = {passage.id: source_of(passage.id) for passage in searches.passages}
            notes += on_frequent_documents(log.runs, top, len(documents), sources)
        marking_files: dict[str, bytes] = {}
        are_marks_reversed = False
        if has_log:
            scores = outside_judges.scored_by(outside, log, rubric_text, notes)
            unranked = set(result.table["system"]) - set(result.summary["ranking"])
            log = replace(log, taught=searches.taught(styles, unranked), judges=scores)
            all_marks = Store(folder, ResultItems(log), given_marks, seed)
            result, asked = _with_marks(result, log, all_marks, given_marks, to_judge)
            result.summary["rubric"] = rubric_text
            are_marks_reversed = bool(all_marks.reversed_marks)
            if folder:
                marking_files = marking.files(all_marks, asked, share, rubric_text)
                marking_files[query_log.FILE] = log.as_file()
        else:
            result = _with_qrels(result, log, styles, searches.runs)

        # Write.
        if folder:
            if not has_log and (not_given := store.count_marks(folder, LAYOUT)):
                result.summary["marks_not_given"] = not_given
            files = write.files(result, held, styles, searches.runs) | marking_files
            store.write(folder, files, LAYOUT, copy_sheet=are_marks_reversed)
            if report:
                write_report(folder, "your_corpus")
    return result


def _label_free(
    searches: Searches, styles: dict[str, Topics], documents: int, about: dict[str, Any]
) -> SearchComparison:
    """The result on the generated queries alone. `about` says in the summary what was searched."""
    suspects, disagreements = [], pd.DataFrame(columns=["query", "document", "best"])
    if hard := searches.runs.get(HARD):
        local = {name: run for name, run in hard.items() if name not in searches.blind}
        others = {name: run for name, run in hard.items() if name in searches.blind}
        suspects = leaking(styles[HARD], local, others, searches.notes)
        singles = [name for name in hard if searches.settings[name]["kind"] != HYBRID]
        singles = [name for name in singles if name != PLAIN_BM25]
        disagreements = write.disagreements(styles[HARD], hard, singles, searches.top)
    table = estimate.systems_table(
        styles, searches.runs, searches.costs, about["seed"], suspects, searches.top
    )
    summary = estimate.summarise(table, documents, styles, searches.notes)
    summary |= about | {"systems": searches.settings}
    return estimate.by_generated(SearchComparison(table, summary, disagreements))


def _with_qrels(
    result: SearchComparison, log: QueryLog, styles: dict[str, Topics], runs: estimate.Runs
) -> SearchComparison:
    """Let the real queries' judgments decide, if there are any, and show the differences."""
    qrels = styles[GIVEN if GIVEN in styles else HARD].qrels
    if GIVEN in styles:
        result = estimate.by_qrels(result, styles[GIVEN], runs[GIVEN], result.summary["seed"])

    def is_relevant(pair: Pair) -> bool | None:
        grade = qrels[pair[0]].get(pair[1])
        return None if grade is None else grade > 0

    return replace(result, differences=write.differences(log, result.summary, is_relevant))


def _with_marks(
    result: SearchComparison,
    log: QueryLog,
    all_marks: Store[Pair],
    given_marks: list[list[Row]],
    count: int | None,
) -> tuple[SearchComparison, dict[Pair, str]]:
    """Let the given marks decide. Returns the result, and a sheet's rows with `count` new ones."""
    tally = Tally(given_marks, all_marks.items, result.summary["seed"])
    result = estimate.by_marks(result, log, tally)
    result.summary["judgments"]["notes"] += all_marks.notes(tally)
    if not_given := all_marks.not_given(tally):
        result.summary["marks_not_given"] = not_given
    asked = marking.to_ask(log, all_marks, count, bool(given_marks))
    result = replace(
        result,
        differences=write.differences(log, result.summary, tally.verdicts.get),
        to_judge=sheets.as_table(all_marks.rows(asked), LAYOUT),
    )
    return result, asked


def _marked_queries(given_marks: list[list[Row]]) -> set[str]:
    """Each marked query's casefolded text, or its id where a table has no text."""
    return {
        " ".join(row.cells["query"].split()).casefold() or row.cells["query_id"]
        for marks in given_marks
        for row in marks
    }


def _file_names(has_report: bool, has_log: bool) -> list[str]:
    names = list(FILES)
    if has_report:
        names += REPORT
    if has_log:
        names += [LAYOUT.file, sheets.KEPT, store.PAGE]
    return names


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
    if chosen.rerankers or chosen.engines or chosen.functions:
        return f"{time} Rerankers, engines and your own systems take longer besides."
    return time


def _paraphrased(
    held: HeldOut, hard: Topics, source: str, language: str, notes: list[str]
) -> dict[str, Topics]:
    """Reword the queries, by a model, an endpoint, or a file of their ids and new texts."""
    rows = held.queries
    if Path(source).expanduser().is_file():
        written = trec.read_queries(Path(source).expanduser())
        texts = [written.get(id_, "") for id_ in rows["id"]]
    else:
        rows = rows[rows["id"].isin(hard.queries)]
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
