"""Rank the systems by the best evidence: qrels, a log with any marks, or generated queries."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from goldless.marks.people import Tally
from goldless.search.data.trec import Rankings, Topics
from goldless.search.evaluation import leaderboard, track_record
from goldless.search.evaluation.few_marks import NdcgEstimate
from goldless.search.evaluation.leaderboard import CUT
from goldless.search.evaluation.pooling import Pair
from goldless.search.querying.recipe import HARD
from goldless.tools.corpus import outside_judges, wording
from goldless.tools.corpus.marking import LAYOUT, Shortfall
from goldless.tools.corpus.query_log import QueryLog
from goldless.tools.corpus.read import GIVEN
from goldless.tools.outcomes import SearchComparison

FORMAT = 1  # of summary.json
GENERATED, LOG, JUDGMENTS, QRELS = "generated", "log", "judgments", "qrels"  # its `basis`
MIN_JUDGED = 10  # queries. With fewer, the bootstrap takes luck for a lead
ON_REAL = {  # a board's columns, and their names in systems.csv
    "ndcg": "ndcg_given",
    "low": "given_low",
    "high": "given_high",
    "behind": "behind_given",
    "behind_low": "behind_low_given",
    "behind_high": "behind_high_given",
    "recall": "recall_given",
    "mrr": "mrr_given",
    "chance_best": "chance_best",
}
Runs = dict[str, dict[str, Rankings]]  # style -> system -> run


# On generated queries


def systems_table(
    styles: dict[str, Topics],
    runs: Runs,
    costs: pd.DataFrame,
    seed: int,
    leaking: Sequence[str] = (),
    top: int = CUT,
) -> pd.DataFrame:
    """systems.csv: a row per `system`, in the label-free order.

    rank, ndcg, low, high  its rank and nDCG on the hard queries, with an interval
    behind, tied           its gap to the leader, and whether chance could explain that
    behind_low, _high      the interval of that gap
    query_ms, index_mb     its `costs`
    ndcg_STYLE             its nDCG in each other style that has judgments
    given_low, given_high  the interval of that on the real queries

    Recall and MRR on the hard queries come last. A `leaking` system has an `ndcg` but no rank.
    All the scores are of the `top` results.
    """
    scores = {
        style: leaderboard.ndcg_table(style, runs[style], topics.qrels, style != GIVEN, top)
        for style, topics in styles.items()
        if topics.qrels
    }
    table = pd.DataFrame(columns=["ndcg", "low", "high", "behind", "tied", "rank"], dtype=float)
    if HARD in scores:
        hard_scores = scores.pop(HARD)
        board = _board(hard_scores.drop(columns=list(leaking)), seed)
        table = board.assign(rank=range(1, len(board) + 1)).set_index("system")
        table = table.reindex([*table.index, *leaking]).fillna({"ndcg": hard_scores.mean()})
    other_styles = {f"ndcg_{style}": by_query.mean() for style, by_query in scores.items()}
    if GIVEN in scores:
        real_board = leaderboard.leaderboard(scores[GIVEN], seed=seed).set_index("system")
        other_styles |= {"given_low": real_board["low"], "given_high": real_board["high"]}
    hard_qrels = styles[HARD].qrels if HARD in styles else {}
    recall_and_mrr = leaderboard.recall_and_mrr(runs.get(HARD, {}), hard_qrels, top)
    parts = [table, costs.set_index("system"), pd.DataFrame(other_styles), recall_and_mrr]
    table = pd.concat(parts, axis=1)
    table = table.astype({"rank": "Int64"}).rename_axis("system").reset_index()
    return table[["rank", *table.columns.drop("rank")]]


def _board(scores: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A `leaderboard`, with the interval of each gap."""
    gaps = leaderboard.gaps(scores.mean().to_numpy(), leaderboard.resampled(scores, seed))
    intervals = pd.DataFrame(gaps, scores.columns).drop(columns="behind")
    return leaderboard.leaderboard(scores, seed=seed).join(intervals, on="system")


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
        too_small = wording.too_small(board, documents, queries)
        choice = {
            "recommended": leader,
            "tied": tied,
            "shortlist": shortlist,
            "verdict": wording.verdict(board, documents, queries, shortlist),
        }
    summary = {
        "format": FORMAT,
        "ranking": list(board["system"]),
        **choice,
        "label_free": choice,
        "too_small": too_small,
        "next_step": "" if GIVEN in styles else wording.WITHOUT_QUERIES,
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


def by_generated(result: SearchComparison) -> SearchComparison:
    """No real query has been judged, so the label-free ranking stands."""
    summary = result.summary
    table = result.table.drop(columns=list(ON_REAL.values()), errors="ignore")
    final = {
        "basis": GENERATED if summary["ranking"] else None,
        "final_ranking": summary["ranking"],
    }
    summary = summary | summary["label_free"] | final
    table = table.assign(final_rank=table["rank"])
    return replace(result, table=table, summary=summary)


# On real queries


def by_qrels(
    result: SearchComparison, topics: Topics, runs: Mapping[str, Rankings], seed: int
) -> SearchComparison:
    scores = leaderboard.ndcg_table(GIVEN, runs, topics.qrels, False, result.top)
    board = _board(scores, seed)
    board = board.join(leaderboard.recall_and_mrr(runs, topics.qrels, result.top), on="system")
    board["tied"] |= len(scores) < MIN_JUDGED
    asked = "1 judged query" if len(scores) == 1 else f"{len(scores):,} judged queries"
    return _decided(result, board, QRELS, f"On {asked}")


def by_marks(result: SearchComparison, log: QueryLog, tally: Tally[Pair]) -> SearchComparison:
    """Rank the systems on the log, by its first guess and any marks.

    There is no verdict while the marks were drawn for other systems or another log.
    """
    marks, shortfall = tally.verdicts, Shortfall.of(log, tally)
    estimate = NdcgEstimate(log.first_guess, marks, tally.seed)
    state: dict[str, Any] = {
        "marks": len(marks),
        "relevant": sum(marks.values()),
        "unused": len(tally.set_aside),
        "unmarked": len(log.pool.pairs) - len(marks),
        "to_gain": round(estimate.to_gain, 5),
        "settled": estimate.is_settled and not shortfall.missing,
        "missing": shortfall.missing,
        "notes": tally.notes(),
    }
    result = by_generated(result)
    if shortfall.missing:
        verdict = wording.no_verdict(shortfall.systems, shortfall.is_new_log)
        result.summary.update(recommended=None, tied=[], shortlist=[], verdict=verdict)
    elif marks or log.taught or log.useful_judges or not result.summary["ranking"]:
        # The one case left is an earlier release's folder, which did not keep what was taught.
        evidence = wording.evidence_on_log(len(marks), log.useful_judges, bool(log.taught))
        result = _decided(result, estimate.board(), JUDGMENTS if marks else LOG, evidence)
        if result.summary["too_small"] and not (marks or log.useful_judges):
            result.summary["verdict"] += wording.LITTLE_TAUGHT
    summary = result.summary | {JUDGMENTS: state, "markers": tally.summary()}
    summary["judges"] = outside_judges.quality(log, estimate, marks)
    next_step = wording.next_step(state, len(log.runs), log.top)
    summary |= {"sheet_format": LAYOUT.format, "next_step": next_step}
    summary.pop("marks_not_given", None)
    return replace(result, summary=summary)


def _decided(
    result: SearchComparison, board: pd.DataFrame, basis: str, evidence: str
) -> SearchComparison:
    """Let `board` decide. It has the systems on the real queries, best first."""
    columns = board.set_index("system").filter(list(ON_REAL)).rename(columns=ON_REAL)
    columns["final_rank"] = pd.array(range(1, len(board) + 1), "Int64")
    systems = result.table["system"]
    table = result.table.assign(**{name: systems.map(columns[name]) for name in columns})
    ranking = list(board["system"])
    verdict = wording.on_real_queries(board, evidence)
    summary = result.summary | {"basis": basis, "final_ranking": ranking, "verdict": verdict}
    summary |= {"recommended": ranking[0], "tied": list(board.loc[board["tied"], "system"])[1:]}
    summary["shortlist"] = [ranking[0], *summary["tied"]]
    table = table.astype({"final_rank": "Int64"})
    return replace(result, table=table, summary=summary)
