"""What `goldless search` writes: its table, its summary, and files for other programs."""

import json
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from goldless.io.output_folder import as_csv, as_json
from goldless.io.storage import digest
from goldless.search.data import trec
from goldless.search.data.trec import Rankings, Topics
from goldless.search.engines.encoders import Encoder
from goldless.search.evaluation import leaderboard, validity
from goldless.search.querying.holdout import HeldOut
from goldless.search.querying.recipe import HARD
from goldless.tools.corpus import recommendation
from goldless.tools.corpus.given import GIVEN
from goldless.tools.outcomes import SearchComparison

FORMAT = 1
Runs = dict[str, dict[str, Rankings]]  # style -> system -> run


def systems_table(
    styles: dict[str, Topics],
    found: Runs,
    costs: pd.DataFrame,
    seed: int,
    leaking: Sequence[str] = (),
) -> pd.DataFrame:
    """A row per system, best first. The columns after the costs are nDCG@10 in each other style."""
    scores = {
        s: leaderboard.ndcg_table(s, found[s], topics.qrels, s != GIVEN)
        for s, topics in styles.items()
    }
    hard = scores.pop(HARD)
    board = leaderboard.leaderboard(hard.drop(columns=list(leaking)), seed=seed)
    table = board.assign(rank=pd.array(range(1, len(board) + 1), "Int64")).set_index("system")
    table = table.reindex([*table.index, *leaking]).fillna({"ndcg": hard.mean()})
    extra = {f"ndcg_{style}": own.mean() for style, own in scores.items()}
    if GIVEN in scores:
        real = leaderboard.leaderboard(scores[GIVEN], seed=seed).set_index("system")
        extra |= {"given_low": real["low"], "given_high": real["high"]}
    table = pd.concat([table, costs.set_index("system"), pd.DataFrame(extra)], axis=1)
    return table.rename_axis("system").reset_index()[
        ["rank", "system", *table.columns.drop("rank")]
    ]


def summarise(
    table: pd.DataFrame, documents: int, styles: dict[str, Topics], notes: list[str]
) -> dict[str, Any]:
    board, count = table.dropna(subset="rank").astype({"tied": bool}), len(styles[HARD].queries)
    for name in table.loc[table["ndcg"].isna(), "system"]:
        notes.append(f"{name} has no run of the hard queries, so it is not in the ranking.")
    summary = {
        "format": FORMAT,
        "ranking": list(board["system"]),
        "recommended": board["system"].iloc[0],
        "tied": list(board.loc[board["tied"], "system"].iloc[1:]),
        "too_small": recommendation.too_small(board, documents, count),
        "verdict": recommendation.verdict(board, documents, count),
        "notes": notes,
        "documents": documents,
        "queries": {style: len(topics.queries) for style, topics in styles.items()},
    }
    if GIVEN in styles:
        real, both = table.dropna(subset="ndcg_given"), board.dropna(subset="ndcg_given")
        pair = both["ndcg"].to_numpy(), both["ndcg_given"].to_numpy()
        summary[GIVEN] = {
            "ranking": list(
                real.sort_values("ndcg_given", ascending=False, kind="stable")["system"]
            ),
            "tau": float(validity.tau(*pair)),
            "regret": float(validity.regret(*pair)),
        }
    return summary


def about_encoders(encoders: dict[str, Encoder]) -> dict[str, Any]:
    roles = ("query", "document")
    return {
        "encoders": {name: encoder.version.revision for name, encoder in encoders.items()},
        "prefixes": {n: dict(zip(roles, e.prefixes, strict=True)) for n, e in encoders.items()},
        "similarity": {name: encoder.similarity for name, encoder in encoders.items()},
        "routes": {name: encoder.route.name for name, encoder in encoders.items()},
    }


def fast_notes(encoders: dict[str, Encoder]) -> list[str]:
    """Say what `--fast` changed."""
    notes = [encoder.route.note for encoder in encoders.values() if encoder.route.note]
    if converted := [name for name, encoder in encoders.items() if encoder.route.converted]:
        notes.append(
            f"With --fast, {' and '.join(converted)} ran in 8 bits. The scores and the times are "
            "those of that version."
        )
    return notes


def files(
    result: SearchComparison, held: HeldOut, styles: dict[str, Topics], found: Runs
) -> dict[str, bytes]:
    """The held-out corpus is in BEIR's format, and queries, judgments and runs in TREC's."""
    rows = (
        {"_id": trec.token(d.id), "title": "", "text": re.sub(" +", " ", d.text).strip()}
        for d in held.documents
    )
    files = {
        "summary.json": as_json(result.summary),
        "systems.csv": as_csv(result.table),
        "disagreements.csv": as_csv(result.disagreements, for_excel=True),
        "held_out/corpus.jsonl": "".join(json.dumps(row) + "\n" for row in rows).encode(),
    }
    for style, topics in styles.items():
        files[f"queries/{style}.tsv"] = trec.queries_file(topics.queries)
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
