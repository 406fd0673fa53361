"""What `goldless qa` writes once the answers are judged."""

import json
from typing import Any

import numpy as np
import pandas as pd

from goldless.io.output_folder import as_csv, as_json
from goldless.qa.data import squad_metrics
from goldless.qa.data.formats import as_squad
from goldless.qa.data.golds import Golds
from goldless.qa.reading.reader import Reader
from goldless.qa.trust import prose
from goldless.tools.answers.panel import Panel
from goldless.tools.outcomes import AnswerAssessment

EXAMPLES = 5
AROUND = 300  # characters on each side of an example


def against_gold(table: pd.DataFrame, golds: list[Golds], criterion: str) -> dict[str, Any]:
    """Gold answers come in only here, when everything else is settled. `table` is one system's."""
    answers = table["answer"].mask(table.get("abstains", table["answer"] == ""), "")
    rows = [
        (squad_metrics.exact_match(text, gold), squad_metrics.f1(text, gold), accept, text, gold)
        for text, gold, accept, note in zip(
            answers, golds, table["accept"], table["note"], strict=True
        )
        if gold is not None and not note
    ]
    if not rows:
        return {}
    exact, f1, accepted = (np.array([row[at] for row in rows]) for at in range(3))
    correct = exact if criterion == "exact" else f1 >= squad_metrics.OVERLAP
    precision = float(correct[accepted].mean()) if accepted.any() else None
    measured = {
        "accuracy": float(correct.mean()),
        "exact_match": float(exact.mean()),
        "f1": float(f1.mean()),
    }
    if (table["start"].isna() & answers.ne("")).any():  # sentences, which F1 underrates
        holds = [any(prose.contains(text, own) for own in gold) for *_, text, gold in rows]
        measured["right_or_contains_gold"] = float((correct | holds).mean())
    blank = int((table["note"] == "").sum()) - len(rows)
    none = sum(gold == () for *_, gold in rows)
    is_blank = np.array([gold is None for gold in golds]) & (table["note"] == "")
    if declined := int(answers[is_blank].eq("").sum()):
        measured["blank_and_declined"] = declined
    counts = {"questions": len(rows), "unanswerable": none, "blank": blank}
    return {"measured": counts | measured | {"precision": precision}}


def models(panel: Panel) -> dict[str, Any]:
    def named(own: Reader | None) -> dict[str, str] | None:
        return {"name": own.version.name, "revision": own.version.revision} if own else None

    found = {"model": named(panel.reader), "checker": named(panel.checker)}
    return found | {"fast": panel.reader.fast, "route": panel.reader.route.name}


def fast_notes(reader: Reader, skimmed: int) -> list[str]:
    """Say what `--fast` changed."""
    notes = [reader.route.note] if reader.route.note else []
    if reader.route.converted:
        notes.append("With --fast the reading ran in 8 bits, which changes a few answers.")
    if skimmed:
        notes.append(
            f"With --fast, {skimmed:,} of the contexts were long, and read only where their words "
            "match the question's. An answer elsewhere is missed."
        )
    return notes


def examples(answered: pd.DataFrame) -> pd.DataFrame:
    """The least and the most trusted answers, with the text on each side."""
    ordered = answered.sort_values("p_correct", kind="stable")
    count = min(EXAMPLES, (len(ordered) + 1) // 2)
    kinds = {"least": ordered.head(count), "most": ordered.iloc[count:].iloc[::-1].head(count)}
    return pd.DataFrame(
        {"trusted": kind, "id": row.id, "question": row.question, "p_correct": row.p_correct}
        | _in_context(row)
        for kind, rows in kinds.items()
        for row in rows.itertuples()
    )


def _in_context(row: Any) -> dict[str, str]:
    """An answer that is not in its context comes first, and the context's opening after it."""
    is_inside = pd.notna(row.start)
    start, end = (row.start, row.end) if is_inside else (0, 0)
    after = row.context[end : end + AROUND] + "…" * int(len(row.context) > end + AROUND)
    return {
        "before": "…" * int(start > AROUND) + row.context[max(start - AROUND, 0) : start],
        "answer": row.answer if is_inside else row.answer or "(no answer)",
        "after": after if is_inside else f" The context: {after}",
    }


def shown(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """The rows of answers.jsonl. With a corpus, the offsets count from the document's start."""
    if "document" in table:
        table = table.assign(**{name: table[name] + table["offset"] for name in ("start", "end")})
    more = ["system"] * bool(table["system"].any()) + ["document"] * ("document" in table)
    return table[[*columns, "p_answerable", *more]]


def _accepted(table: pd.DataFrame) -> pd.DataFrame:
    """Each question's most trusted accepted answer, among those that are spans."""
    spans = table[table["accept"] & table["start"].notna()]
    best = spans.sort_values("p_correct", ascending=False, kind="stable").drop_duplicates("id")
    return best.sort_index()


def files(result: AnswerAssessment, table: pd.DataFrame) -> dict[str, bytes]:
    rows = result.table.astype(object).where(result.table.notna(), None).to_dict("records")
    return {
        "answers.jsonl": "".join(json.dumps(row) + "\n" for row in rows).encode(),
        "answers.csv": as_csv(result.table, for_excel=True),
        "accepted.json": json.dumps(as_squad(_accepted(table))).encode(),
        "examples.json": as_json(result.examples.to_dict("records")),
        "summary.json": as_json(result.summary),
    }
