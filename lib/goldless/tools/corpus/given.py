"""What a user brings beside the corpus: real queries with judgments, and other engines' runs."""

from collections.abc import Mapping
from pathlib import Path

from goldless.errors import InputError, suggest
from goldless.search.data import trec
from goldless.search.data.trec import Rankings, Topics

GIVEN = "given"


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
    files: Mapping[str, str | Path],
    styles: dict[str, Topics],
    ids: set[str],
    own: list[str],
    notes: list[str],
) -> dict[str, dict[str, Rankings]]:
    """Read {"NAME:STYLE": file} into style -> name -> run."""
    found: dict[str, dict[str, Rankings]] = {style: {} for style in styles}
    for key, file in files.items():
        name, _, style = key.rpartition(":")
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
            trec.resolve_query(trec.resolve(q, asked), asked): found
            for q, found in trec.read_run(Path(file).expanduser()).items()
        }
        run = {
            query: [trec.resolve(d, ids) for d in read[query]] for query in asked if query in read
        }
        if not run:
            raise InputError(
                f"{file} answers none of the {style} queries. Search those of queries/{style}.tsv, "
                "made with the same corpus and options."
            )
        strangers = {document for ranking in run.values() for document in ranking} - ids
        if all(set(ranking) <= strangers for ranking in run.values()):
            raise InputError(
                f"{file}: none of its documents, such as {min(strangers)!r}, is in the corpus. "
                "Use the corpus's ids."
            )
        if strangers:
            notes.append(
                f"{key}: {len(strangers):,} documents, such as {min(strangers)!r}, are not among "
                "those searched. They count as not relevant."
            )
        if len(run) < len(asked):
            notes.append(
                f"{key}: {len(asked) - len(run):,} of {len(asked):,} queries have no result, and "
                "score 0."
            )
        found[style][name] = run
    return found
