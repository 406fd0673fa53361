"""Answer any number of questions in bounded memory, with the calibrator that fits the reader."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.io.files import as_path
from goldless.qa.data.question_files import Asked
from goldless.qa.reading import promising
from goldless.qa.reading.measurement import answer_all, read_ahead
from goldless.qa.reading.reader import Reader
from goldless.qa.reading.windows import Windowing, counts
from goldless.qa.trust.calibrator import SHIPPED, Calibrator
from goldless.qa.trust.evidence import COSINE, Evidence
from goldless.qa.trust.logistic import Linear

CHUNK = 2048  # questions whose hidden states are held at once


@dataclass(frozen=True)
class Answers:
    table: pd.DataFrame  # a row per question, with its `context` and `note`
    mean_state: np.ndarray
    skimmed: int = 0  # contexts of which only the promising windows were read


def reader_and_calibrator(
    model: str | Path | None, path: str | Path | None, fast: bool = False
) -> tuple[Reader, Calibrator | None]:
    """A calibrator that was asked for must fit the reader. The shipped one is used if it does."""
    calibrator = Calibrator.load(as_path(path, "calibrator") if path else SHIPPED)
    about = calibrator.reader
    model = model or about["name"]
    reader = Reader(model, fast=fast)
    if calibrator.fits(reader):
        windowing = Windowing(about["length"], about["overlap"])
        return Reader(model, windowing, about["max_answer_tokens"], fast=fast), calibrator
    if path:
        raise InputError(
            f"{path} was made for the reader {about['name']} at revision "
            f"{about['revision'][:12]}, and {model} "
            "has other weights. Name that reader with --model, or run goldless calibrate for "
            "this one."
        )
    return reader, None


def answer(reader: Reader, model: Linear | None, asked: list[Asked]) -> Answers:
    """Without a `model`, `p_correct` is MaxProb."""
    columns = ["id", "question", "context", "note"]
    table = pd.DataFrame(
        [(a.id, a.question.text, a.question.context, a.note) for a in asked],
        columns=columns,
        dtype=object,
    )
    usable = table.index[table["note"] == ""]
    parts, total = (
        [pd.DataFrame(columns=["answer", "start", "end", "max_prob", "p_correct"])],
        np.zeros(1),
    )
    variance = 0.95 if model and any(map(COSINE.match, model.columns)) else None
    everything = [asked[row].question for row in usable]
    read_ahead(reader, everything, variance)
    for first in range(0, len(usable), CHUNK):
        index, questions = usable[first : first + CHUNK], everything[first : first + CHUNK]
        rows = answer_all(reader, questions, variance)
        evidence = Evidence.of(rows, questions)
        rows["p_correct"] = model.probability(evidence) if model else rows["max_prob"]
        parts.append(rows[parts[0].columns].set_axis(index))
        total = total + evidence.answer_states.sum(axis=0)
    types = {"start": "Int64", "end": "Int64", "max_prob": float, "p_correct": float}
    table = table.join(pd.concat(parts)).astype(types).fillna({"answer": ""}).round(6)
    whole = counts(everything, reader.tokenizer, reader.windowing) if reader.fast else []
    skimmed = sum(promising.how_many(windows) < windows for windows in whole)
    return Answers(table, total / max(len(usable), 1), skimmed)
