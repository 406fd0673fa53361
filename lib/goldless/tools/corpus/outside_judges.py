"""`--judge`: recorded judgments, a function or a chat endpoint, and how each met the marks."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from goldless.errors import InputError
from goldless.io.named_sources import FileColumn, is_address
from goldless.judges import endpoint
from goldless.judges.scores import PASS_MARK, ask_function, read_score, rescaled, scale_of
from goldless.runtime.chat import Endpoint
from goldless.search.data import trec
from goldless.search.evaluation.expected_ndcg import mean_ndcg
from goldless.search.evaluation.few_marks import NdcgEstimate
from goldless.search.evaluation.pooling import Pair
from goldless.stats import proportion
from goldless.tools.corpus.query_log import JudgeScores, QueryLog

_GRADE_SCALES = [(0, 1), (0, 2), (0, 3), (1, 4), (0, 4), (1, 5), (0, 5), (0, 10), (0, 100)]
_RELEVANT_GRADES = {1, 2, 3}  # qrels that have no other grade may list only the relevant documents

Scale = tuple[float, float]


@dataclass(frozen=True)
class OutsideJudge:
    """`score` takes the log and the rubric, and gives each pooled pair's score, or NaN."""

    kind: str  # "table", "function" or "endpoint"
    score: Callable[[QueryLog, str], Iterable[float]]
    scale: Scale | None = None  # if it is known before the pool is


def read_judge(name: str, source: Any, queries: dict[str, str], notes: list[str]) -> OutsideJudge:
    """Recorded judgments are read now, so that a mistake in them shows before any slow work."""
    if is_address(source):
        return OutsideJudge("endpoint", partial(_ask, name, Endpoint(source)))
    if callable(source):
        return OutsideJudge("function", partial(_call, name, source))
    recorded = _recorded(f"--judge {name}", source, queries)
    missing = np.nan
    if set(recorded.values()) <= _RELEVANT_GRADES:
        missing = 0
        notes.append(
            f"The judge {name} has no grade of 0, so it may list only relevant documents. For the "
            "queries that it has, any document that it leaves out counts as its no."
        )
    return OutsideJudge("table", partial(_look_up, recorded, missing), _scale(recorded.values()))


def scored_by(
    judges: Mapping[str, OutsideJudge], log: QueryLog, rubric: str, notes: list[str]
) -> dict[str, JudgeScores]:
    """Each judge's scores of the log's pooled pairs, from 0 to 1."""
    scored = {}
    for name, judge in judges.items():
        scores = np.array(list(judge.score(log, rubric)), dtype=float)
        if np.isnan(scores).all():
            example = "/".join(log.pool.pairs[0]) if log.pool.pairs else "none"
            raise InputError(
                f"The judge {name} gave no verdict on any result. A recorded one needs the same "
                f"ids, as in this query and document: {example}. An endpoint must reply yes or no."
            )
        if missing := int(np.isnan(scores).sum()):
            notes.append(
                f"The judge {name} has no verdict on {missing:,} of {len(scores):,} results. Those "
                "are guessed from their ranks and its other verdicts."
            )
        scale = judge.scale or _scale(scores)
        scored[name] = JudgeScores.of(judge.kind, scale, rescaled(scores, scale))
        if not scored[name].is_useful:
            notes.append(f"The judge {name} says the same of every result, so it is not used.")
    return scored


def quality(log: QueryLog, estimate: NdcgEstimate, marks: Mapping[Pair, bool]) -> list[dict]:
    """summary.json's `judges`. docs/judging.md describes an entry."""
    entries, labels = [], np.array(list(marks.values()), dtype=bool)
    for name, judge in log.judges.items():
        scores = judge.array
        given = scores[~np.isnan(scores)]
        entry: dict[str, Any] = {"name": name, "kind": judge.kind, "results": len(given)}
        entry |= {"pass_rate": float((given >= PASS_MARK).mean()), "scale": list(judge.scale)}
        if name in log.useful_judges:
            position = log.useful_judges.index(name)
            alone = mean_ndcg(log.pool, estimate.guess.judged_p[:, position])
            entry["leader"] = log.pool.systems[alone.argmax()]
            if marks:
                entry["trust"] = round(float(estimate.judge_trust[position]), 3)
        has_both = ~np.isnan(scores[estimate.marked])
        if has_both.any():
            entry |= _against_marks(scores[estimate.marked][has_both], labels[has_both])
        entries.append(entry)
    return entries


def _against_marks(scores: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    passes = scores >= PASS_MARK
    agreement = proportion(passes == labels)
    has_yes_and_no = 0 < labels.sum() < len(labels)
    return {
        "marks": len(labels),
        "agreement": float(agreement["rate"]),
        "agreement_interval": [float(agreement["low"]), float(agreement["high"])],
        "agreement_by_chance": float((passes[:, None] == labels).mean()),
        "auroc": float(roc_auc_score(labels, scores)) if has_yes_and_no else None,
        "bias": float(passes.mean() - labels.mean()),
    }


def _scale(scores: Iterable[float]) -> Scale:
    return scale_of(np.array(list(scores), dtype=float), _GRADE_SCALES)


def _recorded(option: str, source: Any, queries: dict[str, str]) -> dict[Pair, float]:
    """The scores of the log's queries, by the ids of the query and the document."""
    columns = trec.QRELS_COLUMNS
    if isinstance(source, FileColumn):
        columns = replace(columns.choosing({"score": source.column}), can_choose=False)
        source = source.path
    try:
        rows = trec.judgment_rows(source, columns)
    except InputError as error:
        raise InputError(
            f"{error} --judge takes TREC's qrels, a table of query, document and grade, or "
            "URL#MODEL."
        ) from error
    find_query = trec.query_finder(queries)
    scores: dict[Pair, float] = {}
    for place, query, document, cell in rows:
        score = read_score(cell, f"{option}: {place}")
        pair = find_query(query), document
        if pair[0] in queries and not np.isnan(score) and scores.setdefault(pair, score) != score:
            raise InputError(f"{place}: {document!r} already has another grade here. Keep one.")
    if not scores:
        raise InputError(
            f"{option} has no grade for any of the log's queries. Name a query by its text, or by "
            f"its id, such as {next(iter(queries))!r}."
        )
    if all(score.is_integer() for score in scores.values()):  # TREC's grades below 0 mean junk
        scores = {pair: max(score, 0) for pair, score in scores.items()}
    return scores


def _look_up(
    recorded: dict[Pair, float], missing: float, log: QueryLog, rubric: str
) -> list[float]:
    """`missing` is the score of a document that is not listed, for a query that is."""
    scores = {
        (query, trec.resolve_judged(id_, log.texts)): s for (query, id_), s in recorded.items()
    }
    if not scores.keys() & log.pool.position.keys():
        return [np.nan] * len(log.pool.pairs)
    judged = {query for query, _ in recorded}
    return [scores.get(pair, missing if pair[0] in judged else np.nan) for pair in log.pool.pairs]


def _call(name: str, function: Callable[..., Any], log: QueryLog, rubric: str) -> list[float]:
    items = [
        {"query_id": query, "query": log.queries[query], "document_id": id_}
        | {"document": log.texts[id_] if log.has_text(id_) else ""}
        for query, id_ in log.pool.pairs
    ]
    places = [f"query {query} and document {id_}" for query, id_ in log.pool.pairs]
    return ask_function(name, function, items, places, "results")


def _ask(name: str, server: Endpoint, log: QueryLog, rubric: str) -> np.ndarray:
    """Like a person who marks, the model sees an excerpt, and is not told which system found it."""
    has_text = np.array([log.has_text(id_) for _, id_ in log.pool.pairs], dtype=bool)
    if not has_text.any():
        raise InputError(f"The judge {name} needs the documents' texts. Name the corpus.")
    items = [
        {"query": log.queries[pair[0]], "document": log.shown(pair)}
        for pair in log.pool.pairs
        if log.has_text(pair[1])
    ]
    scores = np.full(len(has_text), np.nan)
    scores[has_text] = endpoint.ask(name, server, rubric, items)
    return scores
