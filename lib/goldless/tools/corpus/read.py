"""Read what `goldless search` is to use: documents, real queries, judgments and other runs.

The functions that take `notes` append to it a sentence on anything that they leave out.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from goldless.errors import InputError, suggest
from goldless.io.columns import Columns
from goldless.io.files import as_path, has_value, printable
from goldless.io.storage import digest
from goldless.io.tables import read_path_or_table
from goldless.progress import tell
from goldless.search.data import corpora, logs, run_files, trec
from goldless.search.data.corpora import Document
from goldless.search.data.trec import Rankings, Topics
from goldless.search.querying.recipe import HARD
from goldless.text.language import OTHER, detect
from goldless.tools.corpus.exclusion import Exclusion

GIVEN = "given"  # the style of the user's real queries, as against the generated ones
Run: TypeAlias = str | Path | pd.DataFrame | Mapping[Any, Any]  # a file, a table or a dictionary


class SearchInputs:
    """The documents to search, and the way to read the real queries that go with them.

    With no `corpus`, there are no `documents`. `skipped` has the reason for each file that was left
    out. `roles` are the corpus's columns, and `log_roles` the query log's. With `by_frequency`,
    a log's frequent queries count for more.
    """

    def __init__(
        self,
        corpus: object,
        columns: Mapping[str, str] | None,
        has_qrels: bool,
        has_engines: bool,
        limit: int | None,
        seed: int,
        notes: list[str],
        exclusion: Exclusion | None = None,
        by_frequency: bool = False,
    ) -> None:
        self.corpus, self.has_qrels, self.seed, self.notes = corpus, has_qrels, seed, notes
        self.by_frequency = by_frequency
        all_roles = Columns(corpora.COLUMNS.synonyms | logs.COUNTED_COLUMNS.synonyms, required=())
        headings = all_roles.choosing(columns).chosen  # --column serves both files
        self.roles = _choosing_known(corpora.COLUMNS, headings)
        if "count" in headings and not by_frequency:
            raise InputError("--column count is used only with --by-frequency. Add that.")
        log_columns = logs.COUNTED_COLUMNS if by_frequency else logs.COLUMNS
        self.log_roles = _choosing_known(log_columns, headings)
        if has_qrels or has_engines:  # row numbers would match the wrong judgments or hits
            self.roles = replace(self.roles, required=tuple({*self.roles.required, "id"}))
        self.documents: list[Document] = []
        self.skipped: dict[str, str] = {}
        if corpus is not None:
            self.documents, self.skipped = read_documents(
                corpus, self.roles, limit, seed, notes, exclusion
            )
        self.ids = {document.id for document in self.documents}

    def real_queries(
        self, queries: object, qrels: object, limit: int, marked: set[str]
    ) -> Topics | None:
        """Read the real queries with their judgments, or return None if there are no `queries`.

        Without qrels they are a log: `log_topics` says what `limit` and `marked` then do.
        """
        if self.log_roles.chosen and (self.has_qrels or not has_value(queries)):
            raise InputError(
                "--column query and query_id are for a log: --queries with no --qrels."
            )
        if not has_value(queries):
            return None
        if not self.has_qrels:
            return log_topics(
                queries, self.log_roles, limit, self.seed, marked, self.notes, self.by_frequency
            )
        queries_path, qrels_path = as_path(queries, "queries"), as_path(qrels, "qrels")
        if self.corpus is None:
            return trec.read_topics(queries_path, qrels_path, _judged_queries(queries_path))
        return judged_topics(queries_path, qrels_path, self.ids, self.notes)

    def language(self, real: Topics | None) -> str:
        """The language of the documents, or of the `real` queries if there are no documents."""
        if real and not self.documents:
            return detect(real.queries.values())
        return language_of(self.documents, self.notes)

    def summary(self) -> dict[str, Any]:
        """The summary's record of what was read."""
        corpus = None
        if isinstance(self.corpus, str | PathLike):
            corpus = printable(str(self.corpus))
        elif self.documents:
            corpus = "a table"
        return {
            "corpus": corpus,
            "seed": self.seed,
            "columns": self.roles.headings_by_role | self.log_roles.headings_by_role,
            "skipped": self.skipped,
            "incomplete": incomplete(self.documents),
        }


def incomplete(documents: list[Document]) -> dict[str, str]:
    """What is probably missing from each file that was read only in part, by its id."""
    return {document.id: document.loss for document in documents if document.loss}


def _choosing_known(roles: Columns, headings: Mapping[str, str]) -> Columns:
    return roles.choosing({role: name for role, name in headings.items() if role in roles.synonyms})


def read_documents(
    corpus: object,
    columns: Columns,
    limit: int | None,
    seed: int,
    notes: list[str],
    exclusion: Exclusion | None = None,
) -> tuple[list[Document], dict[str, str]]:
    """Return the documents, or a seeded sample of `limit`, and why each skipped file was skipped.

    `corpus` is a table, a file, a folder, or the name of a public collection.
    """
    skipped: dict[str, str] = {}
    if not isinstance(corpus, str | PathLike):
        records = read_path_or_table(corpus, "corpus", columns)
        documents = corpora.checked(corpora.from_records(records), "The table")
    elif _is_folder_of_files(path := Path(corpus).expanduser()) and corpus:
        documents, skipped = _read_folder(path, notes)
    elif str(corpus) == "stj" and Path("stj").exists():  # the user's, not the study's rulings
        documents = corpora.load("./stj", columns=columns)
    else:
        documents = corpora.load(str(corpus), columns=columns)
    if exclusion and exclusion.patterns:
        exclusion.match_against([*(document.id for document in documents), *skipped])
        kept = [document for document in documents if not exclusion.covers(document.id)]
        if not kept:
            raise InputError("--exclude leaves no document to search.")
        notes.append(f"--exclude left out {len(documents) - len(kept):,} of the documents.")
        documents = kept
    sample = corpora.sample(documents, limit, seed)
    if len(sample) < len(documents):
        notes.append(
            f"A seeded sample of {len(sample):,} of the {len(documents):,} documents was searched."
        )
    if empty := [document.id for document in sample if not document.text.strip()]:
        notes.append(
            f"{len(empty):,} documents, such as {empty[0]!r}, are empty and cannot be found."
        )
    return sample, skipped


def _is_folder_of_files(path: Path) -> bool:
    return path.is_dir() and not any((path / name).is_file() for name in corpora.BEIR_CORPUS)


def _read_folder(path: Path, notes: list[str]) -> tuple[list[Document], dict[str, str]]:
    from goldless.search.data import folders  # here, so that a table does not wait for its imports

    documents, skipped = folders.read(path)
    if skipped:
        # A file that could not be read is a more telling example than one of an unknown format.
        unreadable = [name for name, reason in skipped.items() if reason != folders.UNKNOWN_FORMAT]
        name = (unreadable or list(skipped))[0]
        note = f"Files left out: {len(skipped):,}, such as {name!r}: {skipped[name].rstrip('.')}."
        if not documents:
            raise InputError(f"{path} has no text. {note}")
        tell(note)
        notes.append(f"{note} summary.json lists them.")
    if partly_read := incomplete(documents):
        name = next(iter(partly_read))
        note = f"Files read in part: {len(partly_read):,}, such as {name!r}: {partly_read[name]}."
        tell(note)
        notes.append(f"{note} summary.json lists them.")
    return corpora.checked(documents, str(path)), skipped


def language_of(documents: list[Document], notes: list[str]) -> str:
    """Detect the language from at most 500 documents, evenly spread."""
    step = 1 + len(documents) // 500
    language = detect(document.text for document in documents[::step])
    if language == OTHER:
        notes.append(
            "BM25 has no stemmer for the corpus's language, which may put it at a disadvantage. "
            "Bring your engine's run with --run."
        )
    return language


def log_topics(
    source: object,
    columns: Columns,
    limit: int,
    seed: int,
    marked: set[str],
    notes: list[str],
    by_frequency: bool = False,
) -> Topics:
    """A log's distinct queries, or a seeded sample of `limit` of them. They have no judgments.

    A query whose id or case-folded text is in `marked` is always kept, so that no mark is wasted.
    """
    queries, counts = logs.read_counted(source, columns, notes)
    total = sum(counts.values())
    if total > len(queries):
        counting = "once. With --by-frequency, frequent ones count for more"
        if by_frequency:
            counting = f"as often as it was asked, the commonest {max(counts.values()):,} times"
        notes.append(
            f"The log has {total:,} queries, of which {len(queries):,} are distinct. "
            f"Each counts {counting}."
        )
    elif by_frequency:
        notes.append(
            "--by-frequency changes nothing, since no query repeats. If a column says how often "
            "each was asked, name it with --column count=NAME."
        )
    folded = {id_: text.casefold() for id_, text in queries.items()}
    lots = {id_: digest(seed, folded[id_]) for id_ in queries}
    weights = _sample_of_searches(counts if by_frequency else dict.fromkeys(counts, 1), lots, limit)
    kept = {
        id_: text for id_, text in queries.items() if id_ in weights or {id_, folded[id_]} & marked
    }
    if len(kept) < len(queries):
        notes.append(f"A seeded sample of {len(kept):,} of the log's queries was searched.")
    is_weighted = by_frequency and total > len(queries)
    return Topics(kept, {}, {id_: weights.get(id_, 1) for id_ in kept} if is_weighted else None)


def _sample_of_searches(
    counts: Mapping[str, int], lots: Mapping[str, str], limit: int
) -> dict[str, float]:
    """Replay the searches in random order, until `limit` distinct queries have come.

    Return those, each with the number of times that it is expected to have come by then. A query
    that was asked c times first comes after an exponential wait with rate c, which its hash in
    `lots` decides. So frequent queries are kept, and each rare one stands for many.
    """
    if len(counts) <= limit:
        return dict(counts)
    waits = {id_: -math.log1p(-int(lots[id_][:12], 16) / 16**12) / counts[id_] for id_ in counts}
    *first, following = sorted(waits, key=waits.__getitem__)[: limit + 1]
    return {id_: 1 + counts[id_] * (waits[following] - waits[id_]) for id_ in first}


def judged_topics(queries: Path, qrels: Path, ids: set[str], notes: list[str]) -> Topics:
    """Read the judgments of the documents `ids`, and the queries with a relevant one among them."""
    texts = _judged_queries(queries)
    topics = trec.read_topics(queries, qrels, texts)
    kept = {}
    for query, grades in topics.qrels.items():
        resolved = {trec.resolve_judged(document, ids): grade for document, grade in grades.items()}
        searched = {document: grade for document, grade in resolved.items() if document in ids}
        if any(searched.values()):
            kept[query] = searched
    if not kept:
        first_grades = next(iter(topics.qrels.values()))
        raise InputError(
            f"{qrels}: no relevant document, such as {next(iter(first_grades))!r}, is among those "
            "searched. Use the corpus's ids, or search more of it."
        )
    if unjudged := len(texts) - len(topics.queries):
        notes.append(f"{unjudged:,} given queries have no relevant judgment, and are not scored.")
    if lost := sum(map(len, topics.qrels.values())) - sum(map(len, kept.values())):
        notes.append(
            f"{lost:,} judgments are of documents that were not searched, or of queries left with "
            f"no relevant one. {len(kept):,} of {len(topics.qrels):,} given queries are scored."
        )
    return Topics({query: topics.queries[query] for query in kept}, kept)


def _judged_queries(path: Path) -> dict[str, str]:
    """Queries with ids, or else a log, whose judgments name each query by its text."""
    try:
        return trec.read_queries(path)
    except InputError as error:
        try:
            return logs.read(path)[0]
        except InputError:
            raise error from None


def other_runs(
    files: Mapping[str, Run],
    styles: dict[str, Topics],
    ids: set[str],
    taken_names: list[str],
    notes: list[str],
    exclusion: Exclusion | None = None,
) -> dict[str, dict[str, Rankings]]:
    """Read the runs made elsewhere, into style -> name -> rankings.

    A key of `files` is "NAME" for the real queries, or "NAME:STYLE". `styles` has each style's
    queries, `ids` the documents if there is a corpus, and `taken_names` the other systems.
    """
    if not isinstance(files, Mapping):
        raise InputError('runs must be a dictionary, as {"NAME": run}.')
    runs: dict[str, dict[str, Rankings]] = {style: {} for style in styles}
    for key, source in files.items():
        name, _, style = (str(key) if ":" in str(key) else f"{key}:{GIVEN}").rpartition(":")
        names_so_far = [*taken_names, *runs.get(style, {})]
        if not name.strip() or name.casefold() in map(str.casefold, names_so_far):
            raise InputError(f"--run {key}: write NAME=FILE, with a name that no other system has.")
        if style == GIVEN and GIVEN not in styles:
            raise InputError(
                f"--run {key}: give the queries that it answers as --queries. For a run of "
                f"queries/hard.tsv, write {name}:hard=FILE."
            )
        if style not in styles:
            raise InputError(
                f"--run {key}: there are no {style!r} queries. {suggest(style, styles)}"
            )
        queries = styles[style].queries
        run = _read_run(source, f"The run {key}", queries, ids, notes)
        origin = f"The run {key}" if isinstance(source, Mapping | pd.DataFrame) else str(source)
        if not run:
            remedy = f"Search those of queries/{style}.tsv, made with the same corpus and options."
            if style == GIVEN:
                remedy = "Give --queries the run's ids, as lines of id, tab and text."
            raise InputError(
                f"{origin} answers none of the {style} queries, whose ids are like "
                f"{next(iter(queries))!r}. {remedy}"
            )
        if ids:
            run = exclusion.applied_to(run) if exclusion else run
            require_known(origin, key, run.values(), ids, notes)
        if len(run) < len(queries):
            notes.append(
                f"{key}: {len(queries) - len(run):,} of {len(queries):,} queries have no result, "
                "and score 0."
            )
        runs[style][name] = run
    if HARD in runs:
        names = {name for by_name in runs.values() for name in by_name}
        for name in sorted(names - runs[HARD].keys()):
            notes.append(
                f"{name} has no run of the hard queries, so it has no label-free rank. Until there "
                "are marks or a judge, results that only it finds count for little."
            )
    return runs


def _read_run(
    source: Run, name: str, queries: dict[str, str], ids: set[str], notes: list[str]
) -> Rankings:
    """A run's rankings for `queries`, in their order, with every id spelt as any corpus has it."""
    if isinstance(source, Mapping):
        as_written = {
            str(query): trec.as_ranking(str(query), hits, name) for query, hits in source.items()
        }
    elif isinstance(source, pd.DataFrame):
        as_written = run_files.read_run(source, notes)
    else:
        as_written = run_files.read_run(as_path(source, name, "a path or a dictionary"), notes)
    find_query = trec.query_finder(queries)
    by_query = {
        find_query(trec.unescape_id(query, queries)): ranking
        for query, ranking in as_written.items()
    }
    return {
        query: [trec.unescape_id(id_, ids) if ids else id_ for id_ in by_query[query]]
        for query in queries
        if query in by_query
    }


def require_known(
    source: str, key: str, rankings: Collection[list[str]], ids: set[str], notes: list[str]
) -> None:
    """Refuse `rankings` if none of their documents is among `ids`, and note it if some are not.

    The error calls the system `source`, and a note calls it `key`.
    """
    returned = {document for ranking in rankings for document in ranking}
    if not returned:
        notes.append(f"{key} finds nothing for any query.")
    elif returned.isdisjoint(ids):
        raise InputError(
            f"{source}: none of its documents, such as {min(returned)!r}, is in the corpus. "
            "Use the corpus's ids."
        )
    elif unknown := returned - ids:
        notes.append(
            f"{key}: {len(unknown):,} documents, such as {min(unknown)!r}, are not among "
            "those searched. They count as not relevant."
        )
