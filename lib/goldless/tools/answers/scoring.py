"""Give each answer its judges' scores: the readers' for a span, the grounding judge's for prose.

To the columns of `judge.Answers.table`, this adds:

    stated       the answer without any reasoning, echo or disclaimer round it
    judged_by    READERS, GROUNDING or WORD_COUNTS; or "" if it has no passages to be judged by
    unsupported  the start and end, in `answer`, of each sentence that its passages do not support
    judge:NAME   each judge's score, from 0 to 1, or NaN. Those that are built in come first
    score        the mean of the judges' scores, or 0 if none gave one. No mark ever changes it
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.judges.scores import JUDGE, rescaled, scale_of
from goldless.progress import tell
from goldless.qa.data.examples import Question
from goldless.qa.data.question_files import AskedQuestion
from goldless.qa.grounding import signals
from goldless.qa.grounding.entailment import EntailmentModel
from goldless.qa.grounding.judge import GroundingJudge
from goldless.qa.grounding.statements import Exchange
from goldless.qa.trust import combining
from goldless.text.language import detect
from goldless.tools.answers.judge import BLANK, TYPES, Answers, Panel, answer
from goldless.tools.answers.names import ANSWERING, BUILT_IN, GROUNDING, MARKS, READERS, WORD_COUNTS
from goldless.tools.answers.read import QuestionInputs
from goldless.tools.answers.routing import declines, given_answers
from goldless.writing_systems import has_letter_or_digit

MODES = ("full", "words", "none")  # of --grounding
MIN_LETTERS = 100  # from which a system's language is told. Fewer are taken for English


@dataclass
class Scored:
    """The judged answers, and what judged them."""

    answers: Answers
    panel: Panel | None  # the readers, if any answer went to them
    entailment: EntailmentModel | None = None  # the grounding judge's model, if it ran
    kinds: dict[str, str] = field(default_factory=dict)  # by judge: "built in", "column", …
    scales: dict[str, tuple[float, float]] = field(default_factory=dict)  # by outside judge
    notes: list[str] = field(default_factory=list)


def score_answers(
    inputs: QuestionInputs,
    load_panel: Callable[[], Panel],
    criterion: str,
    grounding: str,
    rubric: str,
) -> Scored:
    """Run the judges. The user's own go first if they can, since they are likelier to fail."""
    if clash := inputs.judges.keys() & {*BUILT_IN, MARKS, ANSWERING}:
        raise InputError(f"The name {min(clash)!r} is taken. Name your judge as NAME=SOURCE.")
    if inputs.systems:
        table = given_answers(inputs, grounding)
        scored = Scored(Answers(table, np.zeros(1)), panel=None)
        _by_outside_judges(scored, inputs, rubric)
        _by_readers(scored, inputs, load_panel, criterion)
        _by_grounding(scored, inputs)
    else:
        panel = load_panel()
        scored = Scored(inputs.answered(panel, criterion), panel)
        table = scored.answers.table
        table["stated"] = table["answer"]
        table["judged_by"] = np.where(table["note"] == "", READERS, "")
        _by_outside_judges(scored, inputs, rubric)

    built_in = [name for name in BUILT_IN if table["judged_by"].eq(name).any()]
    for name in built_in:
        table[JUDGE + name] = table["p_correct"].where(table["judged_by"] == name)
    scored.kinds = dict.fromkeys(built_in, "built in") | scored.kinds
    answered = table[table["note"] == ""]
    if len(answered) and not scored.kinds:
        raise InputError(" ".join(["No judge gave any verdict.", *scored.notes]))
    table["score"] = table["p_correct"]
    if len(answered):
        scores = scores_of(answered)
        means = combining.plain_mean(scores).round(6)
        table.loc[answered.index, "p_correct"] = means
        table.loc[answered.index, "score"] = np.where(np.isnan(scores).all(axis=1), 0, means)
    return scored


def scores_of(rows: pd.DataFrame) -> np.ndarray:
    """(answers, judges) scores. The built-in judges share a column: each answer has one of them."""
    scores = rows[[column for column in rows if column.startswith(JUDGE)]]
    built_in = scores.columns.intersection([JUDGE + name for name in BUILT_IN])
    merged = scores.drop(columns=built_in).assign(built_in=scores[built_in].max(axis=1))
    return merged.dropna(axis=1, how="all").to_numpy(float)


def _by_outside_judges(scored: Scored, inputs: QuestionInputs, rubric: str) -> None:
    table = scored.answers.table
    if inputs.judges and inputs.systems:
        _find_passages(table, table["note"] == "", inputs)
    rows = table[table["note"] == ""]
    for name, judge in inputs.judges.items():
        scores = np.array(list(judge.score(rows, rubric)), float)
        missing = int(np.isnan(scores).sum())
        if missing:
            remedy = " Its replies must say yes or no." if judge.kind == "endpoint" else ""
            scored.notes.append(
                f"The judge {name} gave no verdict on {missing:,} of {len(rows):,} answers.{remedy}"
            )
        if missing == len(rows):
            continue
        if len(rows) - missing > 1 and np.nanmin(scores) == np.nanmax(scores):
            scored.notes.append(f"The judge {name} gave every answer {np.nanmin(scores):g}.")
        low, high = scored.scales[name] = scale_of(scores)
        if (low, high) != (0, 1):
            scored.notes.append(
                f"The judge {name} is taken to score from {low:g} to {high:g}, and to pass an "
                f"answer from {(low + high) / 2:g} on."
            )
        table[JUDGE + name] = pd.Series(rescaled(scores, (low, high)), rows.index).round(6)
        scored.kinds[name] = judge.kind


def _by_readers(
    scored: Scored, inputs: QuestionInputs, load_panel: Callable[[], Panel], criterion: str
) -> None:
    """The systems that share their passages are read for at once, and each of the others alone."""
    table = scored.answers.table
    theirs = table[table["judged_by"] == READERS]
    if theirs.empty:
        return
    panel = scored.panel = load_panel()
    for owner, rows in theirs.groupby(theirs["system"].where(theirs["own_passages"], "")):
        texts = rows.pivot(index="row", columns="system", values="stated").fillna("")
        texts = texts.reindex(range(len(inputs.entries))).astype(object)
        answers = texts.where(texts.notna(), None).to_dict("list")  # None spares that question
        if owner:
            asked = [
                AskedQuestion(row.id, Question(row.question, row.context), "")
                for row in table[table["system"] == owner].itertuples()
            ]
            read = answer(panel.reader, panel.model(criterion), asked, panel, answers)
        else:
            read = inputs.answered(panel, criterion, answers)
        scored.answers = replace(read, table=table)
        results = rows[["row", "system"]].merge(read.table).set_axis(rows.index)
        columns = [*BLANK.keys() - {"answer"}, *TYPES, "context", "document", "offset"]
        for column in results.columns.intersection(columns):
            table.loc[rows.index, column] = results[column]


def _by_grounding(scored: Scored, inputs: QuestionInputs) -> None:
    table = scored.answers.table
    is_prose = table["judged_by"].isin([GROUNDING, WORD_COUNTS])
    if not is_prose.any():
        return
    judge = GroundingJudge.load()
    if not inputs.judges:
        _find_passages(table, is_prose, inputs)
    if bare := (is_prose & ~table["context"].map(has_letter_or_digit)).sum():
        scored.notes.append(f"{bare:,} answers have no passages, so nothing supports them.")
    languages = pd.Series("en", table.index)
    for system, rows in table[is_prose].groupby("system", sort=False):
        language, passages_language = _language(rows["stated"]), _language(rows["context"])
        languages[rows.index] = language
        if language != "en":
            table.loc[rows.index, "judged_by"] = WORD_COUNTS
            scored.notes.append(
                f"{system} does not write English, so word counts alone judge its prose. They were "
                "tested only in English: mark a sample, or add a --judge that reads its language."
            )
        if language != passages_language and rows["context"].str.len().sum() >= MIN_LETTERS:
            scored.notes.append(
                f"{system}'s answers and passages seem to be in different languages, in which case "
                "no built-in judge can see what they share. Add a --judge."
            )
    if table["judged_by"].eq(GROUNDING).any():
        try:
            scored.entailment = EntailmentModel(judge.entailment_model)
        except InputError as error:  # as on a machine that is offline
            tell(f"Going on with word counts alone. {error}")
            scored.notes.append("The grounding judge's model could not be loaded.")
            table["judged_by"] = table["judged_by"].replace(GROUNDING, WORD_COUNTS)

    for (name, language), rows in table[is_prose].groupby(["judged_by", languages]):
        exchanges = [Exchange(row.question, row.context, row.stated) for row in rows.itertuples()]
        model = scored.entailment if name == GROUNDING else None
        statements = signals.statement_table(exchanges, str(language), model)
        chances = judge.probability(signals.answer_signals(statements, len(rows)))
        says_anything = rows["stated"].map(has_letter_or_digit)
        table.loc[rows.index, "p_correct"] = np.where(says_anything, chances, 0).round(6)
        table.loc[rows.index, "abstains"] = [declines(row.answer, row.context) for row in exchanges]
        for row in statements[signals.is_unsupported(statements)].itertuples():
            label = rows.index[row.answer]
            shift = table.at[label, "stated_start"]
            table.at[label, "unsupported"].append([row.start + shift, row.end + shift])


def _language(texts: pd.Series) -> str:
    if sum(map(str.isalpha, "".join(texts.head(100)))) < MIN_LETTERS:
        return "en"
    return detect(texts)


def _find_passages(table: pd.DataFrame, is_wanted: pd.Series, inputs: QuestionInputs) -> None:
    """With a corpus, give these answers the passages that match them and their questions."""
    rows = table[is_wanted & ~table["own_passages"]]
    if inputs.retrieved and len(rows):
        found = inputs.retrieved.passages_for(list(rows["question"] + " " + rows["stated"]))
        table.loc[rows.index, ["document", "context"]] = found
