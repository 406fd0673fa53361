"""What `goldless search` writes: its tables, its summary, and files for other programs."""

import json
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from goldless.io.output_folder import as_csv, as_json
from goldless.io.storage import digest
from goldless.marks.sheets import WORDS
from goldless.search.data import trec
from goldless.search.data.trec import Rankings, Topics
from goldless.search.evaluation.leaderboard import CUT
from goldless.search.evaluation.pooling import Pair
from goldless.search.querying.recipe import HeldOut
from goldless.text.excerpts import Excerpts
from goldless.tools.corpus.estimate import Runs
from goldless.tools.corpus.query_log import QueryLog
from goldless.tools.outcomes import SearchComparison

if TYPE_CHECKING:  # marking does not wait for torch
    from goldless.runtime.forward import ForwardPass
    from goldless.search.engines.encoders import Encoder

# How much differences.csv shows.
QUERIES, SYSTEMS, RESULTS, CHARACTERS = 20, 3, 3, 200
COLUMNS = ["query_id", "query", "system", "rank", "document_id", "document", "relevant"]


def rivals(summary: dict[str, Any], searched: list[str]) -> list[str]:
    """The leader, then the best of each other kind, then the next best."""
    ranked = dict.fromkeys(summary["final_ranking"] + searched)
    order = [name for name in ranked if name in searched]
    kinds = pd.Series([summary["systems"][name]["kind"] for name in order], order)
    return list(kinds.duplicated().sort_values(kind="stable").index[:SYSTEMS])


def differences(
    log: QueryLog, summary: dict[str, Any], mark: Callable[[Pair], bool | None]
) -> pd.DataFrame:
    """differences.csv: the `rivals`' first results, for the queries on which they differ most.

    `mark` says whether a pair is relevant, if that is known.
    """
    pool, systems = log.pool, rivals(summary, list(log.runs))
    discounts = pool.discounts[:, [pool.systems.index(name) for name in systems]]
    spread = pool.by_query(discounts.var(axis=1)).round(9)
    widest = np.argsort(-spread, kind="stable")[: min(QUERIES, np.count_nonzero(spread))]
    excerpt, rows = Excerpts(log.language, CHARACTERS), []
    for query_id in (pool.queries[position] for position in widest):
        query = log.queries[query_id]
        for system in systems:
            for rank, id_ in enumerate(
                log.runs[system].get(query_id, [])[: min(RESULTS, log.top)], start=1
            ):
                shown = excerpt(query, log.texts.get(id_, ""))
                rows.append(
                    (query_id, query, system, rank, id_, shown, WORDS[mark((query_id, id_))])
                )
    return pd.DataFrame(rows, columns=COLUMNS)


def disagreements(
    topics: Topics, runs: dict[str, Rankings], systems: list[str], top: int = CUT
) -> pd.DataFrame:
    """disagreements.csv: the queries whose document is in one system's `top`, and not in all.

    Each system's column is the document's rank, missing if it was not retrieved. Widest gap first.
    """
    sources = {query: next(iter(grades)) for query, grades in topics.qrels.items()}

    def rank(system: str, query: str) -> float:
        ranking = runs[system].get(query, [])
        return ranking.index(sources[query]) + 1 if sources[query] in ranking else np.inf

    ranks = pd.DataFrame(
        {name: {query: rank(name, query) for query in sources} for name in systems}
    )
    best, worst = ranks.min(axis=1), ranks.max(axis=1)
    ratio = (best / worst.clip(upper=1e3))[(best <= top) & (worst > top)]
    columns = {"query": topics.queries, "document": sources, "best": ranks.idxmin(axis=1)}
    table = pd.DataFrame(columns).join(ranks.replace(np.inf, np.nan).astype("Int64"))
    return table.loc[ratio.sort_values(kind="stable").index].reset_index(drop=True)


def about_encoders(encoders: Mapping[str, "Encoder"]) -> dict[str, Any]:
    """The summary's record of each encoder's revision, and of how it was run."""
    roles = ("query", "document")
    return {
        "encoders": {name: encoder.version.revision for name, encoder in encoders.items()},
        "prefixes": {
            name: dict(zip(roles, encoder.prefixes, strict=True))
            for name, encoder in encoders.items()
        },
        "similarity": {name: encoder.similarity for name, encoder in encoders.items()},
        "routes": {name: encoder.route.name for name, encoder in encoders.items()},
    }


def fast_notes(encoders: Mapping[str, "ForwardPass"]) -> list[str]:
    """Say what `--fast` changed."""
    notes = [encoder.route.note for encoder in encoders.values() if encoder.route.note]
    if converted := [name for name, encoder in encoders.items() if encoder.route.converted]:
        notes.append(
            f"With --fast, {' and '.join(converted)} ran in 8 bits. The scores and the times are "
            "those of that version."
        )
    return notes


def results(result: SearchComparison) -> dict[str, bytes]:
    """The results that new marks change, by their files' names."""
    return {
        "summary.json": as_json(result.summary),
        "systems.csv": as_csv(result.table),
        "differences.csv": as_csv(result.differences, for_excel=True),
    }


def files(
    result: SearchComparison, held_out: HeldOut | None, styles: dict[str, Topics], runs: Runs
) -> dict[str, bytes]:
    """All of a comparison's files, by name. The queries, judgments and runs are in TREC's form."""
    files = results(result) | {"disagreements.csv": as_csv(result.disagreements, for_excel=True)}
    if held_out:
        files["held_out/corpus.jsonl"] = _beir_corpus(held_out)
    for style, topics in styles.items():
        files[f"queries/{style}.tsv"] = trec.queries_file(topics.queries)
        if topics.qrels:
            files[f"qrels/{style}.txt"] = trec.qrels_file(topics.qrels)
        for system, run in runs[style].items():
            files[f"runs/{style}/{_file_stem(system)}.trec"] = trec.run_file(run, system)
    return files


def _beir_corpus(held_out: HeldOut) -> bytes:
    """The held-out corpus in BEIR's format, with the blanks that the queries left closed up."""
    lines = []
    for document in held_out.documents:
        text = re.sub(" +", " ", document.text).strip()
        record = {"_id": trec.escape_id(document.id), "title": "", "text": text}
        lines.append(json.dumps(record) + "\n")
    return "".join(lines).encode()


def _file_stem(system: str) -> str:
    """The system's name if a file can have it, or else a safe form that a hash keeps distinct."""
    if re.fullmatch(r"\w[\w.+ -]{0,150}", system):
        return system
    safe = re.sub(r"[^a-zA-Z0-9]+", "_", system)
    return f"{safe[-100:]}-{digest(system)[:6]}"
