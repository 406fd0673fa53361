"""The final ranking, from the best evidence given: qrels, marks, or only generated queries."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from goldless.search.data.trec import Rankings, Topics
from goldless.search.evaluation import leaderboard
from goldless.search.evaluation.few_marks import NdcgEstimate
from goldless.search.evaluation.pooling import Pair
from goldless.tools.corpus import differences, recommendation, sheet
from goldless.tools.corpus.given import GIVEN
from goldless.tools.corpus.logged import Logged
from goldless.tools.outcomes import SearchComparison

GENERATED, JUDGMENTS, QRELS = "generated", "judgments", "qrels"
MIN_JUDGED = 10  # queries. With fewer, the bootstrap takes luck for a lead
ON_REAL = {  # a board's columns, and their names in systems.csv
    "ndcg": "ndcg_given",
    "low": "given_low",
    "high": "given_high",
    "recall": "recall_given",
    "mrr": "mrr_given",
    "chance_best": "chance_best",
}


def by_generated(result: SearchComparison) -> SearchComparison:
    """No real query has been judged, so the label-free ranking stands."""
    summary = result.summary
    table = result.table.drop(columns=list(ON_REAL.values()), errors="ignore")
    final = {
        "basis": GENERATED if summary["ranking"] else None,
        "final_ranking": summary["ranking"],
    }
    summary = summary | summary["label_free"] | final
    return replace(result, table=table.assign(final_rank=table["rank"]), summary=summary)


def by_qrels(
    result: SearchComparison, topics: Topics, runs: Mapping[str, Rankings], seed: int
) -> SearchComparison:
    scores = leaderboard.ndcg_table(GIVEN, runs, topics.qrels, by_document=False)
    board = leaderboard.leaderboard(scores, seed=seed)
    board = board.join(leaderboard.recall_and_mrr(runs, topics.qrels), on="system")
    board["tied"] |= len(scores) < MIN_JUDGED
    asked = "1 judged query" if len(scores) == 1 else f"{len(scores):,} judged queries"
    return _decided(result, board, QRELS, f"On {asked}")


def by_marks(
    result: SearchComparison, logged: Logged, rows: list[sheet.Row], count: int
) -> SearchComparison:
    """Rank the systems by the marked `rows`. The new sheet has those, and `count` pairs more."""
    found, strays = sheet.matched(sheet.marked(rows), logged)
    marks: dict[Pair, bool] = {pair: bool(mark) for pair, mark in found.items()}
    estimate = NdcgEstimate(logged.pool, marks, result.summary["seed"])
    result, left = by_generated(result), len(logged.pool.pairs) - len(marks)
    if marks:
        evidence = "By 1 mark" if len(marks) == 1 else f"By {len(marks):,} marks"
        result = _decided(result, estimate.board(), JUDGMENTS, evidence)
    state: dict[str, Any] = {"marks": len(marks), "relevant": sum(marks.values())}
    state |= {"unused": len(strays), "unmarked": left, "to_gain": round(estimate.to_gain, 5)}
    state["settled"] = estimate.is_settled
    summary = result.summary | {JUDGMENTS: state, "sheet_format": sheet.FORMAT}
    summary.pop("marks_not_given", None)
    summary["next_step"] = recommendation.next_step(state, len(logged.runs))
    kept = [sheet.row_of(pair, logged, mark) for pair, mark in marks.items()]
    new = [sheet.row_of(pair, logged) for pair in estimate.to_mark(count)]
    return replace(
        result,
        summary=summary,
        to_judge=sheet.as_table([*strays, *kept, *new]),
        differences=differences.table(logged, summary, marks.get),
    )


def _decided(
    result: SearchComparison, board: pd.DataFrame, basis: str, evidence: str
) -> SearchComparison:
    """`board` has the systems on the real queries, best first."""
    columns = board.set_index("system").filter(list(ON_REAL)).rename(columns=ON_REAL)
    columns["final_rank"] = pd.array(range(1, len(board) + 1), "Int64")
    table = result.table.assign(**{c: result.table["system"].map(columns[c]) for c in columns})
    ranking = list(board["system"])
    verdict = recommendation.on_real_queries(
        board.join(table.set_index("system")["query_ms"], on="system"), evidence
    )
    summary = result.summary | {"basis": basis, "final_ranking": ranking, "verdict": verdict}
    summary |= {"recommended": ranking[0], "tied": list(board.loc[board["tied"], "system"])[1:]}
    summary["shortlist"] = [ranking[0], *summary["tied"]]
    return replace(result, table=table.astype({"final_rank": "Int64"}), summary=summary)
