"""Answer or judge any number of questions in bounded memory."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from goldless.qa.data.question_files import AskedQuestion
from goldless.qa.reading import window_selection
from goldless.qa.reading.question_numbers import can_abstain, read_ahead
from goldless.qa.reading.reader import Reader
from goldless.qa.reading.windows import count_windows
from goldless.qa.trust import prose
from goldless.qa.trust.evidence import COSINE
from goldless.qa.trust.logistic import LogisticModel
from goldless.qa.trust.two_readers import NULL_ODDS, Readings
from goldless.tools.answers.given import Given
from goldless.tools.answers.panel import Panel
from goldless.tools.answers.panel import reader_and_calibrator as reader_and_calibrator

CHUNK = 2048  # questions whose hidden states are held at once
UNPAIRED = "a system has no row for it"
TYPES = {
    "start": "Int64",
    "end": "Int64",
    "focus": "Int64",
    "max_prob": float,
    "p_correct": float,
    "p_answerable": float,
}
BLANK = {"answer": "", "abstains": False, "checkable": True}  # of a row that has a note


@dataclass(frozen=True)
class Answers:
    """`table` has a row per question and `system`, with its `context` and `note`.

    `row` is the question's position. An answer `abstains` if it says that there is none, and is
    `checkable` unless the readers can know nothing of it. `focus` is where a marker should look.
    """

    table: pd.DataFrame
    mean_state: np.ndarray
    skimmed: int = 0  # contexts of which only the promising windows were read
    max_prob: np.ndarray | None = None  # of the reader's own answers, whosever are judged


def answer(
    reader: Reader,
    model: LogisticModel | None,
    asked: list[AskedQuestion],
    panel: Panel | None = None,
    given: Given | None = None,
) -> Answers:
    """Without a `model`, `p_correct` is MaxProb. `given` answers replace the reader's."""
    panel = panel or Panel(reader)
    table = pd.DataFrame(
        [(a.id, a.question.text, a.question.context, a.note) for a in asked],
        columns=["id", "question", "context", "note"],
        dtype=object,
    )
    for own in (given or {}).values():
        table.loc[pd.isna(own) & table["note"].eq(""), "note"] = UNPAIRED
    usable = table.index[table["note"] == ""]
    variance = 0.95 if model and any(map(COSINE.match, model.columns)) else None
    everything = [asked[row].question for row in usable]
    read_ahead(reader, everything, variance)
    if panel.checker:
        read_ahead(panel.checker, everything, None, "checking")
    parts = {name: [pd.DataFrame(columns=[*BLANK, *TYPES])] for name in given or [""]}
    total, max_prob = np.zeros(1), [np.zeros(0)]
    for first in range(0, len(usable), CHUNK):
        index, questions = usable[first : first + CHUNK], everything[first : first + CHUNK]
        readings = Readings.of(reader, panel.checker, questions, variance)
        answerable = _answerable(panel, readings)
        for name, found in parts.items():
            texts = [given[name][row] or "" for row in index] if given else None
            found.append(_judged(readings, model, answerable, texts, panel).set_axis(index))
        total = total + readings.evidence.answer_states.sum(axis=0)
        max_prob.append(readings.rows["max_prob"].to_numpy())
    each = (table.join(pd.concat(found)).assign(system=name) for name, found in parts.items())
    table = pd.concat(each).sort_index(kind="stable").reset_index(names="row")
    table = table.fillna(BLANK).astype(TYPES | {"abstains": bool, "checkable": bool}).round(6)
    whole = count_windows(everything, reader.tokenizer, reader.windowing) if reader.fast else []
    skimmed = sum(window_selection.selected_count(windows) < windows for windows in whole)
    return Answers(table, total / max(len(usable), 1), skimmed, np.concatenate(max_prob))


def _answerable(panel: Panel, readings: Readings) -> np.ndarray:
    numbers = readings.evidence.numbers
    if panel.answerable:
        return panel.answerable.probability(readings.evidence)
    if panel.checker and can_abstain(panel.checker):
        return expit(-numbers[NULL_ODDS].to_numpy())
    own = expit(-numbers["null_odds"].to_numpy())
    return own if panel.reader.may_abstain else np.full(len(own), np.nan)


def _located(texts: list[str], readings: Readings) -> tuple[pd.Series, pd.Series]:
    found = (prose.located(t, q.context) for t, q in zip(texts, readings.questions, strict=True))
    spans = pd.DataFrame([own[0] if own else (None, None) for own in found], dtype="Int64")
    return spans[0], spans[1]


def _judged(
    readings: Readings,
    model: LogisticModel | None,
    answerable: np.ndarray,
    texts: list[str] | None,
    panel: Panel,
) -> pd.DataFrame:
    """To abstain is right if the question has no answer. If nothing can tell, that is a toss-up."""
    if texts is None:
        evidence, rows = readings.evidence, readings.rows[["answer", "start", "end", "max_prob"]]
        rows = rows.assign(abstains=rows["answer"] == "", checkable=True, focus=rows["start"])
    else:
        evidence, rows = readings.evidence_on(texts)
        starts, ends = _located(texts, readings)
        focus = _located(list(rows["judged"]), readings)[0].fillna(readings.rows["start"])
        abstains = rows.pop("judged") == ""
        rows = rows.assign(abstains=abstains, answer=texts, max_prob=np.nan)
        rows = rows.assign(start=starts, end=ends, focus=focus)
    p = model.probability(evidence) if model else rows["max_prob"]
    if panel.judge and panel.judge.answerable:
        p = p * np.nan_to_num(answerable, nan=1)
    none, is_blind = rows["abstains"], np.isnan(answerable)
    rows[["start", "end"]] = rows[["start", "end"]].astype("Int64").mask(none)
    return rows.assign(
        p_correct=np.where(none, np.where(is_blind, 0.5, 1 - answerable), p),
        p_answerable=answerable,
        checkable=rows["checkable"] & ~(none & is_blind),
    )
