"""Every judge's score for every answer, with nothing learnt from that answer's own data set.

`answers` is a table of `generated_answers.load`, or several of them stacked. A judge's scores are
in the column `judge:NAME`, and higher is better.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.judges.scores import JUDGE
from goldless.qa.data.examples import Question
from goldless.qa.grounding import signals
from goldless.qa.grounding.judge import FULL_SIGNALS, GroundingJudge, as_evidence, regression
from goldless.qa.grounding.statements import Exchange
from goldless.qa.trust import prose
from goldless.qa.trust.evidence import Evidence
from goldless.qa.trust.logistic import LogisticModel
from goldless.qa.trust.method_scores import auroc
from goldless.qa.trust.replies import answer_within
from goldless.stats import bootstrap_weights

if TYPE_CHECKING:
    from goldless.qa.grounding.entailment import EntailmentModel
    from goldless.qa.grounding.shift import LanguageModel

TEXTS = ["question", "context", "answer", "spans"]  # the columns that no saved table may hold
LENGTH, NEW_TERMS, NEW_SHARE = "the shorter answer", "few new words", "a low share of new words"
WORD_COUNTS, READERS, ENTAILMENT = "word counts", "two readers", "entailment"
SHIFT, SHIFT_LESS_LENGTH = "shift of hidden states", "shift, at equal length"
GAIN, PROBE = "gain in log-probability", "probe on hidden states"
GROUNDING, WITH_SHIFT = "grounding judge", "grounding judge, with shift and gain"
OURS = [LENGTH, NEW_TERMS, NEW_SHARE, WORD_COUNTS, READERS, ENTAILMENT, SHIFT, SHIFT_LESS_LENGTH]
OURS += [GAIN, PROBE, GROUNDING, WITH_SHIFT]
_PROBE_SCALE = 0.2  # of the standardised states, which holds their many weights near zero


def by_statements(
    answers: pd.DataFrame, model: "EntailmentModel"
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each answer's signals, and the table of statements, as `goldless qa` makes them.

    Where people marked spans, a statement is `marked` if it overlaps one.
    """
    exchanges, starts = [], []
    for row in answers.itertuples():
        start, end = answer_within(row.answer, Question(row.question, row.context))
        exchanges.append(Exchange(row.question, row.context, row.answer[start:end]))
        starts.append(start)
    statements = signals.statement_table(exchanges, model=model)
    for edge in ("start", "end"):
        statements[edge] += np.array(starts, int)[statements["answer"]]
    all_spans = answers.reindex(columns=["spans"])["spans"].to_numpy()[statements["answer"]]
    statements["marked"] = [
        float(any(first < row.end and last > row.start for first, last in spans))
        if isinstance(spans, list)
        else np.nan
        for row, spans in zip(statements.itertuples(), all_spans, strict=True)
    ]
    by_answer = signals.answer_signals(statements, len(answers)).set_axis(answers.index)
    return by_answer.assign(words=answers["answer"].map(prose.word_count)), statements


def by_hidden_states(answers: pd.DataFrame, model: "LanguageModel") -> pd.DataFrame:
    """A row per answer: its `shift` and `gain`, `shift_N` for each layer N, and the probe's score.

    The probe is a logistic regression on how the answer's mean state moved, in one layer.
    """
    exchanges = [Exchange(*texts) for texts in answers[list(Exchange._fields)].to_numpy()]
    rows = model.shifts(exchanges).set_axis(answers.index)
    by_layer = pd.DataFrame(rows["shift"].tolist(), answers.index)
    table = by_layer.drop(columns=0).add_prefix("shift_")  # the embeddings cannot move
    table["shift"] = by_layer[model.layer]
    table["gain"] = (rows["log_p"] - rows["blind_log_p"]).map(np.mean)
    moves = np.stack(list(rows["state"] - rows["blind_state"]))
    good = answers["good"].to_numpy(bool)
    for is_training, is_left_out in left_out_splits(answers):
        training, test = (Evidence(table[mask], moves[mask]) for mask in (is_training, is_left_out))
        probe = LogisticModel.fit(training, good[is_training], columns=[], state_scale=_PROBE_SCALE)
        table.loc[is_left_out, JUDGE + PROBE] = probe.probability(test)
    return table


def left_out_splits(answers: pd.DataFrame) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each family of data sets, yield the rows to learn from and its own rows, as masks."""
    for family in answers["family"].unique():
        is_left_out = answers["family"].eq(family).to_numpy()
        is_training = answers["can_learn"].to_numpy(bool) & ~is_left_out
        if not is_training.any():
            raise InputError(f"To leave {family} out, another set is needed to learn from.")
        yield is_training, is_left_out


def with_scores(answers: pd.DataFrame) -> pd.DataFrame:
    """Add the judges that follow from the signals of `by_statements`."""
    scores = {
        LENGTH: -answers["words"],
        NEW_TERMS: -answers["new_terms"],
        NEW_SHARE: -answers["new_share"],
        ENTAILMENT: answers["entailed"].fillna(1),
    }
    table = answers.assign(**{JUDGE + name: values for name, values in scores.items()})
    good = table["good"].to_numpy(bool)
    for is_training, is_left_out in left_out_splits(table):
        judge = GroundingJudge.fit(table[is_training], good[is_training])
        test = as_evidence(table[is_left_out])
        for name, model in {WORD_COUNTS: judge.by_words, GROUNDING: judge.in_full}.items():
            table.loc[is_left_out, JUDGE + name] = model.probability(test)
    return table


def with_state_scores(answers: pd.DataFrame, states: pd.DataFrame) -> pd.DataFrame:
    """Add the table of `by_hidden_states`, and the judges that follow from it."""
    table = answers.join(states)
    table[JUDGE + SHIFT], table[JUDGE + GAIN] = table["shift"], table["gain"]
    table["log_shift"] = np.log(table["shift"].clip(1e-6))
    log_words, good = np.log1p(table["words"]), table["good"].to_numpy(bool)
    for _, rows in table.groupby("data_set"):  # this uses no label
        line = np.polyfit(log_words[rows.index], rows["log_shift"], 1)
        residuals = rows["log_shift"] - np.polyval(line, log_words[rows.index])
        table.loc[rows.index, JUDGE + SHIFT_LESS_LENGTH] = residuals
    columns = [*FULL_SIGNALS, "log_shift", "gain"]
    for is_training, is_left_out in left_out_splits(table):
        model = regression(table[is_training], good[is_training], columns)
        test = as_evidence(table[is_left_out])
        table.loc[is_left_out, JUDGE + WITH_SHIFT] = model.probability(test)
    return table


def judges_of(rows: pd.DataFrame) -> list[str]:
    """The judges that scored any of these rows: ours in their order, then the recorded ones."""
    columns = rows.dropna(axis=1, how="all").columns
    names = [column.removeprefix(JUDGE) for column in columns if column.startswith(JUDGE)]
    return [name for name in OURS if name in names] + [name for name in names if name not in OURS]


def aurocs(answers: pd.DataFrame, baseline: str, seed: int = 0) -> pd.DataFrame:
    """A row per `data_set`, `judge` and `scope`: the `AUROC`, and its `gain` over the `baseline`.

    The scope is "all systems", or "within a system": the mean of each system's own AUROC, weighted
    by its pairs of a good and a bad answer. That gives no credit for telling the systems apart.
    `low` and `high`, and `gain_low` and `gain_high`, are 95% percentile intervals from resamples of
    whole questions. All judges meet the same resamples. A missing score counts as the judge's mean.
    """
    table = []
    for name, rows in answers.groupby("data_set", sort=False):
        weights = np.vstack([np.ones(len(rows)), bootstrap_weights(list(rows["id"]), 1000, seed)])
        scopes = {"all systems": np.zeros(len(rows)), "within a system": rows["system"].to_numpy()}
        for scope, parts in scopes.items():
            areas = {judge: _area(rows, judge, parts, weights) for judge in judges_of(rows)}
            for judge, area in areas.items():
                figures = [*_with_interval(area), *_with_interval(area - areas[baseline])]
                table.append((name, len(rows), judge, scope, *figures))
    columns = ["AUROC", "low", "high", "gain", "gain_low", "gain_high"]
    return pd.DataFrame(table, columns=["data_set", "answers", "judge", "scope", *columns])


def _area(rows: pd.DataFrame, judge: str, parts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    good, scores = rows["good"].to_numpy(bool), rows[JUDGE + judge].astype(float)
    scores = scores.fillna(scores.mean()).to_numpy()
    in_order, all_pairs = np.zeros((2, len(weights)))
    for part in np.unique(parts):
        mask = parts == part
        pairs = (weights[:, mask] @ good[mask]) * (weights[:, mask] @ ~good[mask])
        in_order += np.nan_to_num(auroc(good[mask], scores[mask], weights[:, mask])) * pairs
        all_pairs += pairs
    return in_order / np.where(all_pairs > 0, all_pairs, np.nan)


def _with_interval(values: np.ndarray) -> tuple[float, float, float]:
    """The first value is the data's own, and the others are the resamples'."""
    low, high = pd.Series(values[1:]).quantile([0.025, 0.975])
    return values[0], low, high


def by_layer(answers: pd.DataFrame) -> pd.DataFrame:
    """A row per `data_set` and `layer`: the `AUROC` of that layer's shift."""
    table = []
    for name, rows in answers.groupby("data_set", sort=False):
        good, once = rows["good"].to_numpy(bool), np.ones((1, len(rows)))
        for column in rows.filter(regex=r"^shift_\d+$"):
            area = auroc(good, rows[column].to_numpy(), once)[0]
            table.append((name, int(column.removeprefix("shift_")), area))
    return pd.DataFrame(table, columns=["data_set", "layer", "AUROC"])
