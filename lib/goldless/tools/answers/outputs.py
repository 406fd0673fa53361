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
from goldless.tools.outcomes import AnswerAssessment

EXAMPLES = 5


def against_gold(table: pd.DataFrame, golds: list[Golds], criterion: str) -> dict[str, Any]:
    """Gold answers come in only here, when everything else is settled."""
    rows = [
        (squad_metrics.exact_match(text, gold), squad_metrics.f1(text, gold), accept)
        for text, gold, accept, note in zip(
            table["answer"], golds, table["accept"], table["note"], strict=True
        )
        if gold is not None and not note
    ]
    if not rows:
        return {}
    exact, f1, accepted = map(np.array, zip(*rows, strict=True))
    correct = exact if criterion == "exact" else f1 >= squad_metrics.OVERLAP
    precision = float(correct[accepted].mean()) if accepted.any() else None
    measured = {
        "accuracy": float(correct.mean()),
        "exact_match": float(exact.mean()),
        "f1": float(f1.mean()),
    }
    blank = int((table["note"] == "").sum()) - len(rows)
    none = sum(gold == () and not note for gold, note in zip(golds, table["note"], strict=True))
    counts = {"questions": len(rows), "unanswerable": none, "blank": blank}
    return {"measured": counts | measured | {"precision": precision}}


def fast_notes(reader: Reader, skimmed: int) -> list[str]:
    """Say what `--fast` changed."""
    notes = [reader.route.note] if reader.route.note else []
    if reader.route.converted:
        notes.append("With --fast the reader ran in 8 bits, which changes a few of its answers.")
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
        | {
            "before": "…" * int(row.start > 300) + row.context[max(row.start - 300, 0) : row.start],
            "answer": row.answer,
        }
        | {
            "after": row.context[row.end : row.end + 300]
            + "…" * int(len(row.context) > row.end + 300)
        }
        for kind, rows in kinds.items()
        for row in rows.itertuples()
    )


def files(result: AnswerAssessment, table: pd.DataFrame) -> dict[str, bytes]:
    rows = result.table.astype(object).where(result.table.notna(), None).to_dict("records")
    return {
        "answers.jsonl": "".join(json.dumps(row) + "\n" for row in rows).encode(),
        "answers.csv": as_csv(result.table, for_excel=True),
        "accepted.json": json.dumps(as_squad(table[table["accept"]])).encode(),
        "examples.json": as_json(result.examples.to_dict("records")),
        "summary.json": as_json(result.summary),
    }
