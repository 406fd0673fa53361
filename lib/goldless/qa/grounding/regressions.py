"""Plant false details in a batch of answers. Does the comparison with the last batch catch them?"""

import re

import numpy as np
import pandas as pd

from goldless.judges.scores import JUDGE
from goldless.qa.grounding import rivals
from goldless.qa.grounding.judge import GroundingJudge, as_evidence
from goldless.qa.grounding.statements import statements_of
from goldless.qa.trust import changes
from goldless.qa.trust.with_labels import labels_alone
from goldless.stats import paired_difference

NOTHING, SENTENCE, NUMBER = "nothing", "an invented sentence", "a changed number"
SAME_ANSWERS, SAME_QUESTIONS = "the same answers", "new answers to the same questions"
OTHER_QUESTIONS = "other questions"
MARKS = "marks on both"
JUDGES = [rivals.WORD_COUNTS, rivals.GROUNDING]
SPOILT_SHARE = 1 / 3
_NUMBER = re.compile(r"(?<![\w.,])\d{2,4}(?![\w,]|\.\d)")


def spoil(answers: pd.DataFrame) -> pd.DataFrame:
    """Copies of the answers that can be given a false detail. `planted` says which kind.

    The invented sentence is one that people marked as unsupported, in another system's answer to
    the same question. The number is one of the passages', changed to one that is not in them.
    `original` is the label of the row that was copied.
    """
    copies = []
    for _, rows in answers.groupby(["data_set", "id"], sort=False):
        invented = {label: _marked_sentence(row) for label, row in rows.iterrows()}
        for label, row in rows.iterrows():
            others = [text for owner, text in invented.items() if text and owner != label]
            texts = {SENTENCE: others and f"{row['answer'].rstrip()}\n{others[0]}"}
            texts[NUMBER] = _with_changed_number(row["answer"], row["context"])
            for planted, text in texts.items():
                if text:
                    copies.append({**row, "answer": text, "planted": planted, "original": label})
    return pd.DataFrame(copies).drop(columns="spans", errors="ignore")


def _marked_sentence(row: pd.Series) -> str:
    spans = row.get("spans")
    if not (isinstance(spans, list) and spans):
        return ""
    first, last = spans[0]
    statements = statements_of(row["answer"], "en")
    return next(
        (row["answer"][s.start : s.end] for s in statements if s.start < last and s.end > first), ""
    )


def _with_changed_number(answer: str, context: str) -> str:
    in_context = set(_NUMBER.findall(context))
    for match in _NUMBER.finditer(answer):
        if match[0] in in_context:
            changed = int(match[0]) + 3
            while str(changed) in in_context:
                changed += 1
            return f"{answer[: match.start()]}{changed}{answer[match.end() :]}"
    return ""


def with_scores(spoilt: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Score the signals of the `spoilt` copies as `rivals.with_scores` does those of `answers`."""
    spoilt = spoilt.copy()
    for is_training, is_left_out in rivals.left_out_splits(answers):
        judge = GroundingJudge.fit(
            answers[is_training], answers["good"].to_numpy(bool)[is_training]
        )
        is_theirs = spoilt["original"].isin(answers.index[is_left_out])
        for name, model in zip(JUDGES, (judge.by_words, judge.in_full), strict=True):
            spoilt.loc[is_theirs, JUDGE + name] = model.probability(as_evidence(spoilt[is_theirs]))
    return spoilt


def alarms(
    answers: pd.DataFrame, spoilt: pd.DataFrame, size: int, trials: int, seed: int = 0
) -> pd.DataFrame:
    """How often the rules of `goldless compare` call a new batch of `size` answers worse.

    There is a row per `data_set`, what is `planted` in a third of the new batch, what that batch
    `holds`, and the `evidence`: a judge, or people's marks on every answer. Both batches are drawn
    with replacement, from the answers that can take that detail. So with nothing planted and other
    questions, they are two halves of one batch, and each alarm is false.
    """
    rng, table = np.random.default_rng(seed), []
    columns = [*(JUDGE + name for name in JUDGES), "good"]
    for name, rows in answers.groupby("data_set", sort=False):
        cases = {NOTHING: (rows, rows)}
        for planted, copies in spoilt[spoilt["original"].isin(rows.index)].groupby("planted"):
            cases[str(planted)] = rows.loc[copies["original"]], copies.assign(good=False)
        for planted, (originals, copies) in cases.items():
            before, after = originals[columns].to_numpy(float), copies[columns].to_numpy(float)
            questions = pd.factorize(originals["id"])[0]
            for holds in (SAME_ANSWERS, SAME_QUESTIONS, OTHER_QUESTIONS):
                if (planted, holds) == (NOTHING, SAME_ANSWERS):
                    continue
                raised = [_trial(before, after, questions, holds, size, rng) for _ in range(trials)]
                for evidence, rate in zip([*JUDGES, MARKS], np.mean(raised, axis=0), strict=True):
                    table.append((name, planted, holds, evidence, trials, rate))
    return pd.DataFrame(
        table, columns=["data_set", "planted", "holds", "evidence", "trials", "alarms"]
    )


def _trial(
    before: np.ndarray,
    after: np.ndarray,
    questions: np.ndarray,
    holds: str,
    size: int,
    rng: np.random.Generator,
) -> list[bool]:
    """`before` and `after` have a row per answer: its judges' scores, then people's verdict."""
    old_rows = new_rows = rng.integers(len(before), size=size)
    if holds == OTHER_QUESTIONS:
        new_rows = rng.integers(len(before), size=size)
    elif holds == SAME_QUESTIONS:  # any system's answer, for the old batch and the new alike
        is_same_question = questions[old_rows, None] == questions
        new_rows = (is_same_question * rng.random(is_same_question.shape)).argmax(axis=1)
    is_spoilt = np.arange(size) < round(SPOILT_SHARE * size)
    old, new = before[old_rows], np.where(is_spoilt[:, None], after[new_rows], before[new_rows])
    is_paired = holds != OTHER_QUESTIONS
    raised = []
    for judge in range(len(JUDGES)):
        change = changes.in_scores(old[:, judge], new[:, judge], is_paired)
        raised.append(changes.is_clear(change) and change.difference < 0)
    if is_paired:
        high = paired_difference(new[:, -1], old[:, -1])[2]
    else:
        estimates = [
            changes.beyond_the_batch(labels_alone(b[:, -1], size), size) for b in (old, new)
        ]
        high = changes.in_estimates(*estimates).high
    return [*raised, high < 0]
