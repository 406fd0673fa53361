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
from goldless.tools.corpus.given import GIVEN
from goldless.tools.corpus.sheet import SHEET
from goldless.tools.outcomes import SearchComparison

if TYPE_CHECKING:  # marking does not wait for torch
    from goldless.runtime.forward import ForwardPass
    from goldless.search.engines.encoders import Encoder

FORMAT = 1
Runs = dict[str, dict[str, Rankings]]  # style -> system -> run


def systems_table(
    styles: dict[str, Topics],
    found: Runs,
    costs: pd.DataFrame,
    seed: int,
    leaking: Sequence[str] = (),
) -> pd.DataFrame:
    """A row per system, in the label-free order. nDCG@10 in each other style follows the costs."""
    scores = {
        style: leaderboard.ndcg_table(style, found[style], topics.qrels, style != GIVEN)
        for style, topics in styles.items()
        if topics.qrels
    }
    table = pd.DataFrame(columns=["ndcg", "low", "high", "behind", "tied", "rank"], dtype=float)
    if (hard := scores.pop(HARD, None)) is not None:
        board = leaderboard.leaderboard(hard.drop(columns=list(leaking)), seed=seed)
        table = board.assign(rank=range(1, len(board) + 1)).set_index("system")
        table = table.reindex([*table.index, *leaking]).fillna({"ndcg": hard.mean()})
    extra = {f"ndcg_{style}": own.mean() for style, own in scores.items()}
    if GIVEN in scores:
        real = leaderboard.leaderboard(scores[GIVEN], seed=seed).set_index("system")
        extra |= {"given_low": real["low"], "given_high": real["high"]}
    others = leaderboard.recall_and_mrr(found.get(HARD, {}), styles.get(HARD, Topics({}, {})).qrels)
    table = pd.concat([table, costs.set_index("system"), pd.DataFrame(extra), others], axis=1)
    table = table.astype({"rank": "Int64"}).rename_axis("system").reset_index()
    return table[["rank", *table.columns.drop("rank")]]


def summarise(
    table: pd.DataFrame, documents: int, styles: dict[str, Topics], notes: list[str]
) -> dict[str, Any]:
    """The label-free result. With no hard queries, it is empty."""
    board = table.dropna(subset="rank").astype({"tied": bool})
    choice: dict[str, Any] = {
        "recommended": None,
        "tied": [],
        "shortlist": [],
        "verdict": "No system is ranked yet.",
    }
    too_small = False
    if HARD in styles:
        size = documents, len(styles[HARD].queries)
        leader, *tied = board.loc[board["tied"], "system"]
        listed = track_record.shortlist(
            board.set_index("system")["ndcg"], track_record.shipped().share
        )
        too_small = recommendation.too_small(board, *size)
        choice = {"recommended": leader, "tied": tied, "shortlist": listed}
        choice["verdict"] = recommendation.verdict(board, *size, listed)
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
        real, both = table.dropna(subset="ndcg_given"), board.dropna(subset="ndcg_given")
        pair = both["ndcg"].to_numpy(), both["ndcg_given"].to_numpy()
        summary[GIVEN] = {
            "ranking": list(
                real.sort_values("ndcg_given", ascending=False, kind="stable")["system"]
            ),
            "tau": float(leaderboard.tau(*pair)),
            "regret": float(leaderboard.regret(*pair)),
        }
    return summary


def about_encoders(encoders: Mapping[str, "Encoder"]) -> dict[str, Any]:
    roles = ("query", "document")
    return {
        "encoders": {name: encoder.version.revision for name, encoder in encoders.items()},
        "prefixes": {n: dict(zip(roles, e.prefixes, strict=True)) for n, e in encoders.items()},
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
    """The files that marks change."""
    files = {
        "summary.json": as_json(result.summary),
        "systems.csv": as_csv(result.table),
        "differences.csv": as_csv(result.differences, for_excel=True),
    }
    return files | (
        {SHEET: as_csv(result.to_judge, for_excel=True)} if len(result.to_judge) else {}
    )


def files(
    result: SearchComparison, held: HeldOut | None, styles: dict[str, Topics], found: Runs
) -> dict[str, bytes]:
    """The held-out corpus is in BEIR's format, and queries, judgments and runs in TREC's."""
    files = results(result) | {"disagreements.csv": as_csv(result.disagreements, for_excel=True)}
    if held:
        rows = (
            {"_id": trec.escape_id(d.id), "title": "", "text": re.sub(" +", " ", d.text).strip()}
            for d in held.documents
        )
        files["held_out/corpus.jsonl"] = "".join(json.dumps(row) + "\n" for row in rows).encode()
    for style, topics in styles.items():
        files[f"queries/{style}.tsv"] = trec.queries_file(topics.queries)
        if topics.qrels:
            files[f"qrels/{style}.txt"] = trec.qrels_file(topics.qrels)
        for system, run in found[style].items():
            plain = re.fullmatch(r"\w[\w.+ -]{0,150}", system)
            stem = (
                system
                if plain
                else f"{re.sub(r'[^a-zA-Z0-9]+', '_', system)[-100:]}-{digest(system)[:6]}"
            )
            files[f"runs/{style}/{stem}.trec"] = trec.run_file(run, system)
    return files
