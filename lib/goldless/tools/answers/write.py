"""What `goldless qa` writes once the answers are judged."""

import json
from typing import Any

import numpy as np
import pandas as pd

from goldless.io.output_folder import as_csv, as_json
from goldless.judges.scores import JUDGE, PASS_MARK
from goldless.qa.data import squad_metrics
from goldless.qa.data.formats import as_squad
from goldless.qa.data.golds import Golds
from goldless.qa.reading.reader import Reader
from goldless.qa.trust.prose_gold import states_gold
from goldless.runtime.forward import ForwardPass
from goldless.tools.answers.judge import Panel
from goldless.tools.answers.names import READERS
from goldless.tools.outcomes import AnswerAssessment

EXAMPLES = 5  # of the least trusted answers, and of the most
AROUND = 300  # characters on each side of an example
DOUBTED_FORMAT = 1
DOUBTED_CONTEXT = 6000  # characters of the passages beside each


def against_gold(table: pd.DataFrame, golds: list[Golds], criterion: str) -> dict[str, Any]:
    """Score one system's `table` against `golds`, as {"measured": …}, or {} if there are none.

    Gold answers are used only here, when everything else is settled. A question's gold is () if it
    has no answer, and None if its cell is blank: then it is counted, but not scored.
    """
    abstains = table.get("abstains", table["answer"] == "")
    answers = table.get("stated", table["answer"]).mask(abstains, "")
    is_usable = table["note"] == ""
    has_gold = np.array([gold is not None for gold in golds], dtype=bool)
    scored = [
        (text, gold)
        for text, gold, usable in zip(answers, golds, is_usable, strict=True)
        if usable and gold is not None
    ]
    if not scored:
        return {}
    exact = np.array([squad_metrics.exact_match(text, gold) for text, gold in scored])
    f1 = np.array([squad_metrics.f1(text, gold) for text, gold in scored])
    correct = exact if criterion == "exact" else f1 >= squad_metrics.OVERLAP
    is_blank = is_usable & ~has_gold
    measured: dict[str, Any] = {
        "questions": len(scored),
        "unanswerable": sum(gold == () for _, gold in scored),
        "blank": int(is_blank.sum()),
        "accuracy": float(correct.mean()),
        "exact_match": float(exact.mean()),
        "f1": float(f1.mean()),
    }
    if (table["start"].isna() & answers.ne("")).any():  # sentences, which F1 underrates
        rows = table[is_usable & has_gold]
        states = [
            states_gold(*pair, asked) for pair, asked in zip(scored, rows["question"], strict=True)
        ]
        lenient = correct | (states & rows["start"].isna().to_numpy())
        measured["right_or_contains_gold"] = float(lenient.mean())
        if rows["start"].isna().mean() > 0.5:
            correct, measured["is_prose"] = lenient, True
    if declined := int(answers[is_blank].eq("").sum()):
        measured["blank_and_declined"] = declined
    accepted = np.array(table["accept"][is_usable & has_gold].tolist())
    measured["precision"] = float(correct[accepted].mean()) if accepted.any() else None
    return {"measured": measured}


def models(panel: Panel | None, entailment: ForwardPass | None = None) -> dict[str, Any]:
    """The summary's record of which models ran, and how. `model` is the reader, if one did."""

    def version(model: ForwardPass) -> dict[str, str]:
        return {"name": model.version.name, "revision": model.version.revision}

    record: dict[str, Any] = {"model": {"name": "", "revision": ""}, "checker": None}
    record |= {"fast": False, "route": ""}
    if entailment:
        record |= {"entailment": version(entailment), "route": entailment.route.name}
    if panel:
        record["model"] = version(panel.reader)
        record["checker"] = version(panel.checker) if panel.checker else None
        record |= {"fast": panel.reader.fast, "route": panel.reader.route.name}
    return record


def fast_notes(reader: Reader, skimmed: int) -> list[str]:
    """Say what `--fast` changed. `skimmed` counts the contexts that were read only in part."""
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
    """A row for each of the least and the most trusted answers. No answer is among both.

    The columns are `trusted` ("least" or "most"), `id`, `question`, `p_correct`, and the `answer`
    between the context `before` and `after` it.
    """
    ordered = answered.sort_values("p_correct", kind="stable")
    count = min(EXAMPLES, (len(ordered) + 1) // 2)
    least, rest = ordered.iloc[:count], ordered.iloc[count:]
    most = rest.iloc[::-1].head(count)
    return pd.DataFrame(
        {"trusted": trusted, "id": row.id, "question": row.question, "p_correct": row.p_correct}
        | _in_context(row)
        for trusted, rows in {"least": least, "most": most}.items()
        for row in rows.itertuples()
    )


def _in_context(row: Any) -> dict[str, str]:
    """The answer and the text around it. One that is not in the context is put before its start."""
    is_inside = pd.notna(row.start)
    start, end = (row.start, row.end) if is_inside else (0, 0)
    before, after = row.context[:start], row.context[end:]
    if len(before) > AROUND:
        before = "…" + before[start - AROUND :]
    if len(after) > AROUND:
        after = after[:AROUND] + "…"
    if is_inside:
        return {"before": before, "answer": row.answer, "after": after}
    return {"before": "", "answer": row.answer or "(no answer)", "after": f" The context: {after}"}


def doubted(table: pd.DataFrame) -> pd.DataFrame:
    """The doubted answers that the readers did not judge, least trusted first, with their passages.

    One is doubted if it is marked wrong, or if it has no mark and a `p_correct` below a half.
    """
    rows = table[table["note"].eq("") & table["judged_by"].ne(READERS)]
    is_doubted = rows["p_correct"] < PASS_MARK
    if "mark" in rows:
        is_doubted = ~rows["mark"].fillna(~is_doubted).astype(bool)
    rows = rows[is_doubted].sort_values("p_correct", kind="stable")
    if rows.empty:
        return pd.DataFrame()
    is_long = rows["context"].str.len() > DOUBTED_CONTEXT
    contexts = rows["context"].mask(is_long, rows["context"].str[:DOUBTED_CONTEXT] + " …")
    columns = ["id", "system", "question", "answer", "unsupported", "p_correct"]
    return rows[columns].assign(context=contexts).reset_index(drop=True)


def shown(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """The rows of answers.jsonl: `columns`, `p_answerable`, and those that only some runs have.

    With a corpus, `start` and `end` count from the start of the document, not of the passage.
    """
    columns = [*columns, "p_answerable"]
    if table["system"].any():
        columns.append("system")
    judges = [column for column in table if column.startswith(JUDGE)]
    if judges not in ([], [JUDGE + READERS]):
        columns += ["score", *judges, *table.columns.intersection(["judged_by", "unsupported"])]
    if "mark" in table:
        columns.append("mark")
    if "document" in table:
        columns.append("document")
        offset = table["offset"]
        table = table.assign(start=table["start"] + offset, end=table["end"] + offset)
    return table[columns]


def _accepted(table: pd.DataFrame) -> pd.DataFrame:
    """Each question's most trusted accepted answer, among those that are spans."""
    spans = table[table["accept"] & table["start"].notna()]
    best = spans.sort_values("p_correct", ascending=False, kind="stable").drop_duplicates("id")
    return best.sort_index()


def files(result: AnswerAssessment, table: pd.DataFrame) -> dict[str, bytes]:
    """The result's files by name. `table` is `Answers.table`, with a column `accept`."""
    rows = result.table.astype(object).where(result.table.notna(), None).to_dict("records")
    return {
        "answers.jsonl": "".join(json.dumps(row) + "\n" for row in rows).encode(),
        "answers.csv": as_csv(_for_a_spreadsheet(result.table), for_excel=True),
        "accepted.json": json.dumps(as_squad(_accepted(table))).encode(),
        "examples.json": as_json(result.examples.to_dict("records")),
        "doubted.json": as_json(
            {"format": DOUBTED_FORMAT, "answers": result.doubted.to_dict("records")}
        ),
        "summary.json": as_json(result.summary),
    }


def _for_a_spreadsheet(table: pd.DataFrame) -> pd.DataFrame:
    """There, `unsupported` holds the sentences themselves, a line for each."""
    if "unsupported" not in table:
        return table
    sentences = [
        "\n".join(answer[start:end] for start, end in spans)
        for answer, spans in zip(table["answer"], table["unsupported"], strict=True)
    ]
    return table.assign(unsupported=sentences)
