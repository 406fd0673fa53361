"""What `goldless search` writes: its table, its summary, and files for other programs."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from goldless.io.output_folder import as_csv, as_json
from goldless.io.storage import digest
from goldless.search.data import trec
from goldless.search.data.trec import Rankings, Topics
from goldless.search.evaluation import leaderboard, track_record
from goldless.search.querying.recipe import HARD, HeldOut
from goldless.tools.corpus import recommendation
from goldless.tools.corpus.read import GIVEN
from goldless.tools.corpus.sheet import SHEET
from goldless.tools.outcomes import SearchComparison

if TYPE_CHECKING:  # marking does not wait for torch
    from goldless.runtime.forward import ForwardPass
    from goldless.search.engines.encoders import Encoder

FORMAT = 1  # of summary.json
Runs = dict[str, dict[str, Rankings]]  # style -> system -> run


def systems_table(
    styles: dict[str, Topics],
    runs: Runs,
    costs: pd.DataFrame,
    seed: int,
    leaking: Sequence[str] = (),
) -> pd.DataFrame:
    """systems.csv: a row per `system`, in the label-free order.

    rank, ndcg, low, high  its rank and nDCG@10 on the hard queries, with an interval
    behind, tied           its gap to the leader, and whether chance could explain that
    query_ms, index_mb     its `costs`
    ndcg_STYLE             its nDCG@10 in each other style that has judgments
    given_low, given_high  the interval of that on the real queries

    Recall and MRR on the hard queries come last. A `leaking` system has an `ndcg` but no rank.
    """
    scores = {
        style: leaderboard.ndcg_table(style, runs[style], topics.qrels, by_document=style != GIVEN)
        for style, topics in styles.items()
        if topics.qrels
    }
    table = pd.DataFrame(columns=["ndcg", "low", "high", "behind", "tied", "rank"], dtype=float)
    if HARD in scores:
        hard_scores = scores.pop(HARD)
        board = leaderboard.leaderboard(hard_scores.drop(columns=list(leaking)), seed=seed)
        table = board.assign(rank=range(1, len(board) + 1)).set_index("system")
        table = table.reindex([*table.index, *leaking]).fillna({"ndcg": hard_scores.mean()})
    other_styles = {f"ndcg_{style}": by_query.mean() for style, by_query in scores.items()}
    if GIVEN in scores:
        real_board = leaderboard.leaderboard(scores[GIVEN], seed=seed).set_index("system")
        other_styles |= {"given_low": real_board["low"], "given_high": real_board["high"]}
    hard_qrels = styles[HARD].qrels if HARD in styles else {}
    recall_and_mrr = leaderboard.recall_and_mrr(runs.get(HARD, {}), hard_qrels)
    parts = [table, costs.set_index("system"), pd.DataFrame(other_styles), recall_and_mrr]
    table = pd.concat(parts, axis=1)
    table = table.astype({"rank": "Int64"}).rename_axis("system").reset_index()
    return table[["rank", *table.columns.drop("rank")]]


def summarise(
    table: pd.DataFrame, documents: int, styles: dict[str, Topics], notes: list[str]
) -> dict[str, Any]:
    """The summary's label-free result, from a `systems_table`. With no hard queries, it is empty.

    If the real queries have judgments, its part "given" says how well the two rankings agree.
    """
    board = table.dropna(subset="rank").astype({"tied": bool})
    choice: dict[str, Any] = {
        "recommended": None,
        "tied": [],
        "shortlist": [],
        "verdict": "No system is ranked yet.",
    }
    too_small = False
    if HARD in styles:
        queries = len(styles[HARD].queries)
        leader, *tied = board.loc[board["tied"], "system"]
        ndcg = board.set_index("system")["ndcg"]
        shortlist = track_record.shortlist(ndcg, track_record.shipped().share)
        too_small = recommendation.too_small(board, documents, queries)
        choice = {
            "recommended": leader,
            "tied": tied,
            "shortlist": shortlist,
            "verdict": recommendation.verdict(board, documents, queries, shortlist),
        }
    summary = {
        "format": FORMAT,
        "ranking": list(board["system"]),
        **choice,
        "label_free": choice,
        "too_small": too_small,
        "next_step": "" if GIVEN in styles else recommendation.WITHOUT_QUERIES,
        "notes": notes,
        "documents": documents,
        "queries": {style: len(topics.queries) for style, topics in styles.items()},
    }
    if "ndcg_given" in table and len(board):
        summary[GIVEN] = _against_real_queries(table, board)
    return summary


def _against_real_queries(table: pd.DataFrame, board: pd.DataFrame) -> dict[str, Any]:
    """The ranking on the real queries, and the label-free `board`'s tau and regret against it."""
    scored = table.dropna(subset="ndcg_given")
    ranking = scored.sort_values("ndcg_given", ascending=False, kind="stable")["system"]
    in_both = board.dropna(subset="ndcg_given")
    label_free, real = in_both["ndcg"].to_numpy(), in_both["ndcg_given"].to_numpy()
    return {
        "ranking": list(ranking),
        "tau": float(leaderboard.tau(label_free, real)),
        "regret": float(leaderboard.regret(label_free, real)),
    }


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
    """The files that new marks change, by name."""
    files = {
        "summary.json": as_json(result.summary),
        "systems.csv": as_csv(result.table),
        "differences.csv": as_csv(result.differences, for_excel=True),
    }
    if len(result.to_judge):
        files[SHEET] = as_csv(result.to_judge, for_excel=True)
    return files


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
