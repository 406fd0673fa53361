"""A result of `goldless search` in words and small tables: the verdict, then the report."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from goldless.reporting.display import listing, plain
from goldless.search.evaluation import track_record
from goldless.search.evaluation.few_marks import MIN_MARKS, NEGLIGIBLE
from goldless.search.evaluation.leaderboard import CUT
from goldless.tools.outcomes import SearchComparison

MIN_DOCUMENTS, MIN_QUERIES = 100, 50
CEILING = 0.97  # of nDCG: above it, the queries are too easy to part the systems
USEFUL_MARKS = 100
TOO_FEW = f" About {USEFUL_MARKS} marks usually find a system that is close to the best."
WITHOUT_QUERIES = (
    "Real queries often rank systems otherwise. Give a log of them as --queries, and mark about a "
    "hundred of its results."
)
LITTLE_TAUGHT = " The corpus is too small for generated queries to teach much, so this is a guess."
_HOW_TO_MARK = (
    "Run goldless label on the results' folder. Or open its mark.html, and repeat the command with "
    "the saved sheet as --judgments."
)
SCORES = {
    "generated": "nDCG@10 on the hard queries",
    "log": "estimated nDCG@10 on the real queries",
    "judgments": "estimated nDCG@10 on the real queries",
    "qrels": "nDCG@10 on the real queries",
}
QUERIES_SHOWN = 3


# The verdict


def too_small(board: pd.DataFrame, documents: int, queries: int) -> bool:
    return bool(
        documents < MIN_DOCUMENTS or queries < MIN_QUERIES or board["ndcg"].median() > CEILING
    )


def verdict(board: pd.DataFrame, documents: int, queries: int, listed: Sequence[str] = ()) -> str:
    """`board` is a leaderboard of the generated queries, and `listed` is their shortlist."""
    leader, record = board["system"].iloc[0], track_record.shipped()
    if too_small(board, documents, queries):
        cause = "most systems find nearly every document"
        if documents < MIN_DOCUMENTS:
            cause = f"{documents:,} documents, where a ranking takes {MIN_DOCUMENTS}"
        elif queries < MIN_QUERIES:
            cause = f"{queries} hard queries of the {MIN_QUERIES} needed (is --max-queries low?)"
        return f"The corpus is too small to say: {cause}. For what it is worth, {leader} leads."
    said = (
        f"Use {leader} for now. It leads on generated queries. Such a leader was the best "
        f"system on {record.leader_was_best} of {record.collections} collections with real "
        "judgments."
    )
    if len(listed) < 2:
        return said
    return (
        f"{said} The first {len(listed)} systems of the table are the shortlist. Such a list held "
        f"the best on {record.shortlist_held_best} of them."
    )


def evidence_on_log(marks: int, judges: Sequence[str], is_taught: bool) -> str:
    """What an estimate on a log rests on, to open a sentence with. It is "" for nothing at all."""
    sources = [f"the judge {name}" for name in judges]
    if marks:
        return f"By {listing(['1 mark' if marks == 1 else f'{marks:,} marks', *sources])}"
    if is_taught:
        sources.append("what the generated queries taught")
    return f"With no marks, by {listing(sources)}" if sources else ""


def on_real_queries(board: pd.DataFrame, evidence: str) -> str:
    """Name the leader of `board`, a leaderboard of the real queries, and say how sure that is."""
    leader, *rivals = board.loc[board["tied"], "system"]
    if len(board) == 1:
        return f"{leader} is the only system, so there is nothing to choose."
    if not evidence:
        return (
            f"{leader} leads, but that is only a guess. With no marks, no judge and no generated "
            "queries, the leader is the system that agrees most with the others."
        )
    if not rivals:
        return f"Use {leader}. {evidence}, it is ahead of every other system by more than chance."
    chance = ""
    if "chance_best" in board:
        chance = f", and its chance of being the best is {board['chance_best'].iloc[0]:.0%}"
    doubt = f"{len(rivals)} of the other {len(board) - 1} systems cannot be ruled out"
    if len(rivals) == 1:
        doubt = f"the best may also be {rivals[0]}"
    elif len(rivals) == len(board) - 1:
        doubt = "no system can be ruled out"
    said = f"Use {leader}. {evidence}, it leads{chance}. But {doubt}."
    if chance and board["chance_best"].argmax():
        likeliest = board.iloc[board["chance_best"].argmax()]
        said += (
            f" {likeliest['system']} scores lower, but is so unsure that its chance is "
            f"{likeliest['chance_best']:.0%}."
        )
    return said


def no_verdict(added: Sequence[str], is_new_log: bool) -> str:
    """Say why the marks do not decide: systems were `added`, or queries were."""
    causes = []
    if added:
        causes.append(f"the systems did not include {' or '.join(added)}")
    if is_new_log:
        causes.append("the log lacked many of these queries")
    return f"There is no verdict yet. When the marked results were drawn, {', and '.join(causes)}."


def next_step(state: dict[str, Any], systems: int, top: int = CUT) -> str:
    """`state` is summary.json's `judgments`."""
    if systems == 1:
        return "Add another --run or --engine, or name the corpus, to compare it with something."
    if not state["marks"]:
        return (
            "No person has checked this yet. To firm it up, mark about a hundred of the log's "
            f"results. {_HOW_TO_MARK}"
        )
    if state.get("missing"):
        return f"It takes {state['missing']} more marks, from the new sheet. {_HOW_TO_MARK}"
    if not state["unmarked"]:
        return "Every result is marked. Only more queries can tell more."
    if state["settled"]:
        return "More marks are unlikely to change the choice for a much better one."
    if not state["relevant"]:
        return "No result has been marked relevant yet, so this order is a guess. Mark more."
    if state["to_gain"] < NEGLIGIBLE:
        return f"It takes {MIN_MARKS} marks, with a yes and a no among them, to settle the choice."
    advice = (
        "More marks may change the choice. Marking everything is expected to gain "
        f"{state['to_gain']:.3f} in nDCG@{top}."
    )
    return advice + TOO_FEW if state["marks"] < USEFUL_MARKS else advice


# The report


def searched(summary: dict[str, Any]) -> str:
    real = summary["queries"].get("given")
    asked = f" There were {real:,} real queries." if real else ""
    if not summary["documents"]:
        return f"Each system searched its own index, and no corpus was loaded.{asked}"
    source = f" from {plain(summary['corpus'])}" if summary.get("corpus") else ""
    return (
        f"The corpus is {summary['documents']:,} documents{source}, read as the language "
        f"`{summary['language']}`.{asked}"
    )


def evidence(summary: dict[str, Any]) -> str:
    if summary["basis"] == "qrels":
        return (
            "**The real queries and their judgments decided.** A result with no judgment counts "
            "as not relevant. Systems are named beside the leader unless a paired test parts them."
        )
    if summary.get("judgments", {}).get("missing"):
        return (
            "**Nothing has decided yet**, since the marks were drawn for other systems or other "
            "queries. Any order shown is that of the generated queries."
        )
    if summary["basis"] in ("log", "judgments"):
        state = summary["judgments"]
        opening = "**The real queries decided, with no marks yet.**"
        if state["marks"]:
            opening = (
                f"**The real queries and your marks decided.** Marks: {state['marks']:,}, with "
                f"{state['relevant']:,} yes. Results not marked: {state['unmarked']:,}."
            )
        return (
            f"{opening} Each result counts by its chance of being relevant. That is first guessed "
            "from its ranks, with the help of any generated queries and judges. Marks correct the "
            "guess, and until all are given, one in ten is assumed to be a mistake. So the scores "
            "are estimates. They ignore relevant documents that no system found, and serve only to "
            "compare the systems. `P(best)` is a system's chance of being the best, if that model "
            "is right."
        )
    if summary["basis"] == "generated":
        return (
            f"**{summary['queries']['hard']:,} generated queries decided.** Titles and central "
            "sentences were taken out of the documents and used as queries. The ranking rests on "
            "the **hard** ones, which share as little wording with their documents as people's "
            "queries do. This narrows the choice, but often misses the system that is best on real "
            "queries."
        )
    return "**Nothing has decided yet**, since no result is marked."


def score_label(result: SearchComparison) -> str:
    """What the deciding score is."""
    return SCORES[result.summary["basis"]].replace("@10", f"@{result.top}")


def by_style(result: SearchComparison) -> pd.DataFrame:
    """nDCG@10 on each kind of query, if there are several."""
    scores = result.table.set_index("system").filter(regex="^ndcg").dropna(axis=1, how="all")
    scores = scores.rename(columns={"ndcg": "hard", "ndcg_given": "real"})
    scores = scores.rename(columns=lambda name: name.removeprefix("ndcg_"))
    ordered = scores.loc[result.deciding["system"]].reset_index()
    return ordered if scores.shape[1] > 1 else ordered[:0]


def widest_differences(result: SearchComparison) -> Iterator[tuple[str, pd.DataFrame]]:
    columns = ["system", "rank", "document_id", "document", "relevant"]
    for _, rows in list(result.differences.groupby("query_id", sort=False))[:QUERIES_SHOWN]:
        yield rows["query"].iloc[0], rows[columns]


def skipped(summary: dict[str, Any]) -> pd.DataFrame:
    """The files that were left out or read in part, with a row for each reason."""
    in_part = {name: f"in part: {loss}" for name, loss in summary.get("incomplete", {}).items()}
    rows = pd.DataFrame((summary.get("skipped", {}) | in_part).items(), columns=["file", "reason"])
    files = rows.groupby("reason")["file"]
    return files.agg(files="size", such_as=lambda names: ", ".join(names[:10])).reset_index()


def settings(result: SearchComparison) -> pd.DataFrame:
    rows = []
    for name in result.deciding["system"]:
        values = dict(result.summary["systems"][name])
        kind = values.pop("kind")
        listed = (f"{key} = {json.dumps(values[key], ensure_ascii=False)}" for key in values)
        rows.append((name, kind, "; ".join(listed)))
    return pd.DataFrame(rows, columns=["system", "kind", "settings"])
