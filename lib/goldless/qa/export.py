"""Write accepted answers as a data set in SQuAD's layout."""

from typing import Any

import pandas as pd


def as_squad(accepted: pd.DataFrame) -> dict[str, Any]:
    """`accepted` has `id`, `question`, `context`, `start` and `end`."""
    articles = []
    for number, (context, rows) in enumerate(accepted.groupby("context", sort=False), start=1):
        qas = [
            {
                "id": id_,
                "question": text,
                "answers": [{"text": context[start:end], "answer_start": int(start)}],
            }
            for id_, text, start, end in rows[["id", "question", "start", "end"]].itertuples(
                index=False
            )
        ]
        articles.append(
            {"title": f"context {number}", "paragraphs": [{"context": context, "qas": qas}]}
        )
    return {"version": "1.1", "labelled_by": "a model", "data": articles}
