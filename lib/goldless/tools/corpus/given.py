"""What a user brings beside the corpus: real queries, their judgments, and other engines' runs."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from goldless.errors import InputError, suggest
from goldless.io.columns import Columns
from goldless.io.files import as_path
from goldless.io.storage import digest
from goldless.search.data import logs, trec
from goldless.search.data.trec import Rankings, Topics
from goldless.search.querying.recipe import HARD

GIVEN = "given"
RESCUED = 0.75  # an honest run seldom puts first this share of what the best system here misses
MIN_RESCUED = 3
Run = str | Path | Mapping[Any, Any]  # a TREC file, or per query its documents or their scores


def logged(
    source: object, columns: Columns, limit: int, seed: int, marked: set[str], notes: list[str]
) -> Topics:
    """A log's distinct queries, or a seeded sample. The `marked` texts or ids are always in it."""
    queries, count = logs.read(source, columns)
    if count > len(queries):
        notes.append(
            f"The log has {count:,} queries, of which {len(queries):,} are distinct. "
            "Each counts once."
        )
    folded = {id_: text.casefold() for id_, text in queries.items()}
    drawn = set(sorted(queries, key=lambda id_: digest(seed, folded[id_]))[:limit])
    drawn |= {id_ for id_ in queries if id_ in marked or folded[id_] in marked}
    if len(drawn) < len(queries):
        notes.append(f"A seeded sample of {len(drawn):,} of the log's queries was searched.")
    return Topics({id_: text for id_, text in queries.items() if id_ in drawn}, {})


def given_topics(queries: Path, qrels: Path, ids: set[str], notes: list[str]) -> Topics:
    """Keep the judgments of the searched documents, and the queries that still have one."""
    read, kept = trec.read_topics(queries, qrels), {}
    for query, grades in read.qrels.items():
        own = {id_: g for d, g in grades.items() if (id_ := trec.resolve_judged(d, ids)) in ids}
        if any(own.values()):
            kept[query] = own
    if not kept:
        example = next(iter(next(iter(read.qrels.values()))))
        raise InputError(
            f"{qrels}: no relevant document, such as {example!r}, is among those searched. "
            "Use the corpus's ids, or search more of it."
        )
    if unjudged := len(trec.read_queries(queries)) - len(read.queries):
        notes.append(f"{unjudged:,} given queries have no relevant judgment, and are not scored.")
    if lost := sum(map(len, read.qrels.values())) - sum(map(len, kept.values())):
        notes.append(
            f"{lost:,} judgments are of documents that were not searched, or of queries left with "
            f"no relevant one. {len(kept):,} of {len(read.qrels):,} given queries are scored."
        )
    return Topics({query: read.queries[query] for query in kept}, kept)


def other_runs(
    files: Mapping[str, Run],
    styles: dict[str, Topics],
    ids: set[str],
    own: list[str],
    notes: list[str],
) -> dict[str, dict[str, Rankings]]:
    """Read {"NAME:STYLE": run} into style -> name -> run."""
    found: dict[str, dict[str, Rankings]] = {style: {} for style in styles}
    if not isinstance(files, Mapping):
        raise InputError('runs must be a dictionary, as {"NAME:STYLE": run}.')
    for key, source in files.items():
        name, _, style = str(key).rpartition(":")
        file = f"The run {key}" if isinstance(source, Mapping) else source
        if not name.strip() or name in own:
            raise InputError(
                f"--run {key}: write NAME:STYLE=FILE, with a name that no other system has."
            )
        if style not in styles:
            raise InputError(
                f"--run {key}: there are no {style!r} queries. {suggest(style, styles)}"
            )
        asked = styles[style].queries
        read = {
            trec.resolve_query(trec.unescape_id(q, asked), asked): found
            for q, found in _rankings(source, f"The run {key}").items()
        }
        run = {
            query: [trec.unescape_id(d, ids) for d in read[query]]
            for query in asked
            if query in read
        }
        if not run:
            raise InputError(
                f"{file} answers none of the {style} queries. Search those of queries/{style}.tsv, "
                "made with the same corpus and options."
            )
        require_known(str(file), key, run.values(), ids, notes)
        if len(run) < len(asked):
            notes.append(
                f"{key}: {len(asked) - len(run):,} of {len(asked):,} queries have no result, and "
                "score 0."
            )
        found[style][name] = run
    for name in sorted(set().union(*found.values()) - set(found.get(HARD, ()))):
        notes += [f"{name} has no run of the hard queries, so it has no label-free rank."] * (
            HARD in found
        )
    return found


def require_known(
    source: str, key: str, rankings: Collection[list[str]], ids: set[str], notes: list[str]
) -> None:
    """A system from elsewhere must name documents as the corpus does."""
    found = {document for ranking in rankings for document in ranking}
    if not found:
        notes.append(f"{key} finds nothing for any query.")
    elif not found & ids:
        raise InputError(
            f"{source}: none of its documents, such as {min(found)!r}, is in the corpus. "
            "Use the corpus's ids."
        )
    elif strangers := found - ids:
        notes.append(
            f"{key}: {len(strangers):,} documents, such as {min(strangers)!r}, are not among "
            "those searched. They count as not relevant."
        )


def _rankings(source: Run, name: str) -> Rankings:
    if not isinstance(source, Mapping):
        return trec.read_run(as_path(source, name, "a path or a dictionary"))
    return {str(query): trec.as_ranking(str(query), found, name) for query, found in source.items()}


def leaking(
    topics: Topics, own: Mapping[str, Rankings], others: Mapping[str, Rankings], notes: list[str]
) -> list[str]:
    """Name the runs that seem to have searched documents which still hold the queries.

    Such a run finds even the queries that the best of our own systems misses.
    """

    def firsts(run: Rankings) -> set[str]:
        return {q for q, grades in topics.qrels.items() if set(run.get(q, [])[:1]) & set(grades)}

    best = max(own.values(), key=lambda run: len(firsts(run)))
    missed, found = topics.qrels.keys() - firsts(best), []
    for name, run in others.items():
        asked, first = missed & run.keys(), firsts(run)
        rescued, misses_none = len(asked & first), first == topics.qrels.keys()
        if rescued >= max(RESCUED * len(asked), 1 if misses_none else MIN_RESCUED):
            found.append(name)
            notes.append(
                f"{name} is suspiciously good, and is not ranked: it puts first {rescued:,} of "
                f"{len(asked):,} documents that the best other system misses. An index that still "
                "holds the queries' sentences does that. Index held_out/corpus.jsonl, or compare "
                "on real queries."
            )
    return found
