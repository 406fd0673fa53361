"""Choose the models that read and check, and have them give each answer a chance of being right."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from goldless.errors import InputError
from goldless.io.files import as_path
from goldless.progress import tell
from goldless.qa.data.examples import Question
from goldless.qa.data.question_files import AskedQuestion
from goldless.qa.reading import window_selection
from goldless.qa.reading.question_numbers import can_abstain, read_ahead
from goldless.qa.reading.reader import Reader, Rounding
from goldless.qa.reading.windows import Windowing, count_windows
from goldless.qa.trust import prose
from goldless.qa.trust.calibrator import SHIPPED, Calibrator
from goldless.qa.trust.evidence import COSINE
from goldless.qa.trust.logistic import LogisticModel
from goldless.qa.trust.two_readers import (
    CHECKED,
    NULL_ODDS,
    Readings,
    TwoReaderJudge,
    file_inputs,
    mode_of,
)

# By system, its answer to each question in order. None stands where it has no row.
OtherAnswers = dict[str, list[str | None]]

NO_CHECKER = "none"  # as the value of --checker
BLIND = (
    "With no checker, this run cannot see questions that have no answer. If there are many, the "
    "estimate is too high."
)
CHUNK = 2048  # questions whose hidden states are in memory at once
UNPAIRED = "a system has no row for it"  # the note on a question that is therefore left out
TYPES = {  # of the numeric columns of `Answers.table`
    "start": "Int64",
    "end": "Int64",
    "focus": "Int64",
    "max_prob": float,
    "p_correct": float,
    "p_answerable": float,
    "null_odds": float,
    "reader_max_prob": float,
}
BLANK = {"answer": "", "abstains": False, "checkable": True}  # the cells of a row that is left out


@dataclass(frozen=True)
class Panel:
    """The models of a run: a reader, perhaps a second that checks it, and what weighs their scores.

    Without a `calibrator`, `p_correct` is MaxProb. `judge` is the calibrator's judge for this mode
    of judging, and None when the reader's answers are judged by it alone. `answerable` gives
    `p_answerable`, which otherwise comes straight from a reader that can abstain.
    """

    reader: Reader
    checker: Reader | None = None
    calibrator: Calibrator | None = None
    judge: TwoReaderJudge | None = None
    answerable: LogisticModel | None = None
    calibrated: bool = False  # whether the calibrator was made for these very models
    notes: list[str] = field(default_factory=list)

    def model(self, criterion: str) -> LogisticModel | None:
        """The regression that predicts whether an answer is right by `criterion`."""
        source = self.judge or self.calibrator
        return source.models[criterion] if source else None


@dataclass(frozen=True)
class Answers:
    """Judged answers. `table` has a row for each question and system:

    row                      the question's position
    id, question, context    as they were read
    note                     why the question is left out, or ""
    system                   whose answer it is, or "" for the reader's
    answer, start, end       the answer, and its place in the context if it is there
    focus                    where in the context a person who marks it should look
    abstains                 whether the answer says that there is none
    checkable                false if the readers can know nothing of the answer
    max_prob                 the reader's probability for its span, if the answer is the reader's
    p_correct, p_answerable  the chances that the answer is right, and that the question has one
    null_odds, reader_max_prob  what an estimate of accuracy also needs: see `whole_file`
    """

    table: pd.DataFrame
    mean_state: np.ndarray  # the mean hidden state of the reader's answers
    skimmed: int = 0  # contexts of which --fast read only some windows
    max_prob: np.ndarray | None = None  # of the reader's answers, even when others' are judged


def choose_panel(
    model: str | Path | None,
    path: str | Path | None,
    checker: str | Path | None,
    is_given: bool,
    fast: bool,
    may_round: bool = False,
) -> Panel:
    """Load the reader `model`, the `checker` and the calibrator at `path`, or their defaults.

    `is_given` says that other systems' answers are to be judged. What the reader's calibrator lacks
    comes from the shipped one. With `may_round`, both read in bfloat16 if that is faster here.
    """
    rounding: Rounding = "unless close" if may_round else "never"
    reader, for_reader = reader_and_calibrator(model, path, fast, rounding)
    shipped = Calibrator.load(SHIPPED)
    with_checker = for_reader if for_reader and for_reader.checker else shipped
    second_reader = named_checker(checker, with_checker.checker["name"], fast, may_round)
    checker_fits = bool(second_reader and with_checker.fits_checker(second_reader))
    if second_reader and not checker_fits and path and with_checker is for_reader:
        raise _misfit(path, "checker", with_checker.checker, checker, "--checker")

    calibrator = with_checker if is_given else for_reader
    judge, calibrated = None, False
    if calibrator:
        judge = calibrator.judges.get(mode_of(is_given, bool(second_reader)))
        judges_by_other_checker = second_reader and judge and not checker_fits
        calibrated = calibrator.fits(reader) and not judges_by_other_checker
        if judge and not calibrated:  # the correction was learnt from other models' numbers
            judge = replace(judge, correction=None)
    answerable = judge.answerable if judge and checker_fits else None
    for fallback in (with_checker, shipped):
        if not answerable and second_reader and fallback.fits_checker(second_reader):
            answerable = fallback.judges[CHECKED].answerable

    notes = []
    if not second_reader and not reader.may_abstain:
        notes.append(BLIND)
    if second_reader and not checker_fits and not can_abstain(second_reader):
        notes.append(
            f"The checker {checker} never says that there is no answer, so this run cannot see "
            "such questions. Name one that was trained on them."
        )
    if path and calibrator is not for_reader:
        notes.append(
            f"{path} was made without a checker and cannot judge other systems' answers, so the "
            "shipped calibrator does. Run goldless calibrate again to use your own."
        )
    if second_reader and calibrator and not judge:
        notes.append(
            "This calibrator was made without a checker, which therefore gives only p_answerable "
            "and widens the interval. Run goldless calibrate again to use it in full."
        )
    return Panel(reader, second_reader, calibrator, judge, answerable, calibrated, notes)


def reader_and_calibrator(
    model: str | Path | None,
    path: str | Path | None,
    fast: bool = False,
    rounding: Rounding = "never",
) -> tuple[Reader, Calibrator | None]:
    """Load the reader, with the settings that its calibrator was made with.

    A calibrator at `path` must fit the reader. Without one, the shipped one is used if it fits.
    """
    calibrator = Calibrator.load(as_path(path, "calibrator") if path else SHIPPED)
    settings = calibrator.reader
    model = model or settings["name"]
    reader = Reader(model, fast=fast, rounding=rounding)
    if calibrator.fits(reader):
        windowing = Windowing(settings["length"], settings["overlap"])
        max_tokens, may_abstain = settings["max_answer_tokens"], settings["may_abstain"]
        return Reader(
            model, windowing, max_tokens, may_abstain, fast=fast, rounding=rounding
        ), calibrator
    if path:
        raise _misfit(path, "reader", settings, model, "--model")
    return as_trained(reader), None


def as_trained(reader: Reader) -> Reader:
    """Let the reader abstain, if it was trained to."""
    if can_abstain(reader):
        reader.may_abstain = True
    return reader


def named_checker(
    checker: str | Path | None, default: str, fast: bool = False, may_round: bool = False
) -> Reader | None:
    """Load the checker. There is none if the user says so, or if the `default` cannot be had."""
    if not isinstance(checker, str | Path | None):
        raise InputError(f'checker must be a model\'s name or folder, or "{NO_CHECKER}".')
    if isinstance(checker, str) and checker.lower() == NO_CHECKER:
        return None
    try:
        # Its answers are never shown, so a close call need not be read again.
        return Reader(checker or default, fast=fast, rounding="always" if may_round else "never")
    except InputError as error:
        if checker:
            raise
        tell(f"Going on without a checker. {error}")  # as on a machine that is offline
        return None


def _misfit(
    path: object, role: str, expected: dict[str, str], model: object, flag: str
) -> InputError:
    return InputError(
        f"{path} was made for the {role} {expected['name']} at revision "
        f"{expected['revision'][:12]}, and {model} has other weights. Name that {role} with "
        f"{flag}, or run goldless calibrate for this one."
    )


def answer(
    reader: Reader,
    model: LogisticModel | None,
    asked: list[AskedQuestion],
    panel: Panel | None = None,
    other_answers: OtherAnswers | None = None,
) -> Answers:
    """Judge the reader's answers, or else `other_answers`, `CHUNK` questions at a time.

    `model` predicts whether an answer is right. Without one, `p_correct` is MaxProb.
    """
    panel = panel or Panel(reader)
    question_table = _question_table(asked, other_answers or {})
    usable = question_table.index[question_table["note"] == ""]
    questions = [asked[row].question for row in usable]
    uses_cosines = model and any(COSINE.match(column) for column in model.columns)
    variance = 0.95 if uses_cosines else None  # the share that the cosines' PCA keeps
    read_ahead(reader, questions, variance)
    if panel.checker:
        read_ahead(panel.checker, questions, None, "checking")

    # Each starts with an empty part, in case no question is usable.
    judged = {system: [pd.DataFrame(columns=[*BLANK, *TYPES])] for system in other_answers or [""]}
    state_sum, max_probs = np.zeros(1), [np.zeros(0)]
    for first in range(0, len(usable), CHUNK):
        rows = usable[first : first + CHUNK]
        readings = Readings.of(reader, panel.checker, questions[first : first + CHUNK], variance)
        p_answerable = _p_answerable(panel, readings)
        for system, parts in judged.items():
            texts = [other_answers[system][row] or "" for row in rows] if other_answers else None
            parts.append(_judge_chunk(readings, model, p_answerable, texts, panel).set_axis(rows))
        state_sum = state_sum + readings.evidence.answer_states.sum(axis=0)
        max_probs.append(readings.rows["max_prob"].to_numpy())

    table = pd.concat(
        question_table.join(pd.concat(parts)).assign(system=system)
        for system, parts in judged.items()
    )
    table = table.sort_index(kind="stable").reset_index(names="row")
    table = table.fillna(BLANK).astype(TYPES | {"abstains": bool, "checkable": bool}).round(6)
    mean_state = state_sum / max(len(usable), 1)
    return Answers(table, mean_state, _count_skimmed(reader, questions), np.concatenate(max_probs))


def _question_table(asked: list[AskedQuestion], other_answers: OtherAnswers) -> pd.DataFrame:
    """A row per question. One that any system has no row for gets a note, and so is left out."""
    table = pd.DataFrame(
        [(row.id, row.question.text, row.question.context, row.note) for row in asked],
        columns=["id", "question", "context", "note"],
        dtype=object,
    )
    for texts in other_answers.values():
        table.loc[pd.isna(texts) & table["note"].eq(""), "note"] = UNPAIRED
    return table


def _count_skimmed(reader: Reader, questions: list[Question]) -> int:
    if not reader.fast:
        return 0
    window_counts = count_windows(questions, reader.tokenizer, reader.windowing)
    return sum(window_selection.selected_count(count) < count for count in window_counts)


def _p_answerable(panel: Panel, readings: Readings) -> np.ndarray:
    """Each question's chance of having an answer, by the best source. NaN if nothing can tell."""
    numbers = readings.evidence.numbers
    if panel.answerable:
        return panel.answerable.probability(readings.evidence)
    if panel.checker and can_abstain(panel.checker):
        return expit(-numbers[NULL_ODDS].to_numpy())
    if panel.reader.may_abstain:
        return expit(-numbers["null_odds"].to_numpy())
    return np.full(len(numbers), np.nan)


def _first_spans(texts: list[str], readings: Readings) -> tuple[pd.Series, pd.Series]:
    """The starts and the ends of where each text first occurs in its context, if it does."""
    first_spans = []
    for text, question in zip(texts, readings.questions, strict=True):
        spans = prose.located(text, question.context)
        first_spans.append(spans[0] if spans else (None, None))
    table = pd.DataFrame(first_spans, columns=["start", "end"], dtype="Int64")
    return table["start"], table["end"]


def _judge_chunk(
    readings: Readings,
    model: LogisticModel | None,
    p_answerable: np.ndarray,
    texts: list[str] | None,
    panel: Panel,
) -> pd.DataFrame:
    """One system's rows of `Answers.table`, for its answers `texts` or else the reader's.

    To abstain is right if the question has no answer, so its `p_correct` is 1 - `p_answerable`.
    Where nothing can tell, it is a half.
    """
    if texts is None:
        evidence, rows = readings.evidence, readings.rows[["answer", "start", "end", "max_prob"]]
        rows = rows.assign(abstains=rows["answer"] == "", checkable=True, focus=rows["start"])
    else:
        evidence, rows = readings.evidence_on(texts)
        judged_texts = rows.pop("judged")  # the part of each answer that the readers weighed
        starts, ends = _first_spans(texts, readings)
        focus, _ = _first_spans(list(judged_texts), readings)
        rows = rows.assign(abstains=judged_texts == "", answer=texts, max_prob=np.nan)
        rows = rows.assign(start=starts, end=ends, focus=focus.fillna(readings.rows["start"]))
    p_correct = model.probability(evidence) if model else rows["max_prob"]
    if panel.judge and panel.judge.answerable:  # then `model` gave P(right | answerable)
        p_correct = p_correct * np.nan_to_num(p_answerable, nan=1)
    abstains, cannot_tell = rows["abstains"], np.isnan(p_answerable)
    p_right_to_abstain = np.where(cannot_tell, 0.5, 1 - p_answerable)
    rows[["start", "end"]] = rows[["start", "end"]].astype("Int64").mask(abstains)
    return rows.assign(
        p_correct=np.where(abstains, p_right_to_abstain, p_correct),
        p_answerable=p_answerable,
        checkable=rows["checkable"] & ~(abstains & cannot_tell),
        **file_inputs(readings.evidence),
    )
