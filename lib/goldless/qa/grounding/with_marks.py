"""How far a judge is off, what a few marks make of it, and how far people agree with each other.

`answers` has `data_set`, `system`, people's verdict `good`, and each judge's scores from 0 to 1.
"""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from goldless.judges.scores import JUDGE, PASS_MARK
from goldless.qa.data.generated_answers import PERSON
from goldless.qa.grounding import rivals
from goldless.qa.trust import combining, with_labels
from goldless.qa.trust.method_scores import FILE_SIZE

ALL_SYSTEMS = "all systems"
RECORDED, EVERY_JUDGE = "the recorded judges together", "those and the grounding judge"


def _probability_judges(rows: pd.DataFrame) -> list[str]:
    """The judges whose scores have a pass mark: the two that are shipped, and the recorded ones."""
    shipped = (rivals.WORD_COUNTS, rivals.GROUNDING)
    return [name for name in rivals.judges_of(rows) if name in shipped or name not in rivals.OURS]


def biases(answers: pd.DataFrame) -> pd.DataFrame:
    """A row per data set, system and judge: its `pass_rate`, the people's, and the `bias`."""
    table = []
    for (name, system), rows in answers.groupby(["data_set", "system"], sort=False):
        for judge in _probability_judges(rows):
            scored = rows.dropna(subset=JUDGE + judge)
            pass_rate = scored[JUDGE + judge].ge(PASS_MARK).mean()
            table.append((name, system, judge, pass_rate, scored["good"].mean()))
    biased = pd.DataFrame(table, columns=["data_set", "system", "judge", "pass_rate", "people"])
    return biased.assign(bias=biased["pass_rate"] - biased["people"])


def simulate(answers: pd.DataFrame, marks: int, draws: int, seed: int = 0) -> pd.DataFrame:
    """Simulate `draws` users, each of whom marks a random sample of one large file.

    The file is made of copies of one system's answers, or of a whole data set's. There is a row for
    each of those and each judge, alone or `combining.combined`. `coverage` is how often the 95%
    interval held the truth. `worth` is marks * (mean width alone / mean width)^2: the marks that
    would do as well with no judge. `worth_by_error` is the same for the estimate's squared error.
    """
    table = []
    for name, system, rows in _files(answers):
        copies = math.ceil(max(FILE_SIZE, 2 * marks) / len(rows))
        good = np.tile(rows["good"].to_numpy(bool), copies)
        rng = np.random.default_rng(seed)
        samples = [rng.choice(len(good), marks, replace=False) for _ in range(draws)]
        alone = [with_labels.labels_alone(good[sample], len(good)) for sample in samples]
        for judge, members in _line_ups(rows).items():
            columns = [JUDGE + member for member in members]
            scores = np.tile(rows[columns].to_numpy(float), (copies, 1))
            estimates = [
                with_labels.prediction_powered(
                    combining.combined(scores, sample, good[sample]), sample, good[sample]
                )
                for sample in samples
            ]
            coverage = np.mean([one.low <= good.mean() <= one.high for one in estimates])
            worth = marks * (_mean_width(alone) / _mean_width(estimates)) ** 2
            errors = [_squared_error(some, good.mean()) for some in (alone, estimates)]
            by_error = marks * errors[0] / errors[1] if errors[1] else math.nan
            table.append(
                (name, system, judge, good.mean(), marks, draws, coverage, worth, by_error)
            )
    columns = ["data_set", "system", "judge", "truth", "marks", "draws", "coverage", "worth"]
    return pd.DataFrame(table, columns=[*columns, "worth_by_error"])


def _files(answers: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for name, rows in answers.groupby("data_set", sort=False):
        yield str(name), ALL_SYSTEMS, rows
        if rows["system"].nunique() > 1:
            for system, its_rows in rows.groupby("system", sort=False):
                yield str(name), str(system), its_rows


def _line_ups(rows: pd.DataFrame) -> dict[str, list[str]]:
    judges = _probability_judges(rows)
    line_ups = {judge: [judge] for judge in judges}
    recorded = [judge for judge in judges if judge not in rivals.OURS]
    if len(recorded) > 1:
        line_ups[RECORDED] = recorded
    if recorded and rivals.GROUNDING in judges:
        line_ups[EVERY_JUDGE] = [*recorded, rivals.GROUNDING]
    return line_ups


def _mean_width(estimates: list[with_labels.AccuracyEstimate]) -> float:
    return float(np.mean([estimate.high - estimate.low for estimate in estimates]))


def _squared_error(estimates: list[with_labels.AccuracyEstimate], truth: float) -> float:
    return float(np.mean([(estimate.accuracy - truth) ** 2 for estimate in estimates]))


def agreement(answers: pd.DataFrame) -> pd.DataFrame:
    """How often one person's verdict is matched by another person's, and by each judge's.

    There is a row per `data_set` that has several people's verdicts, and per `rater`. `kappa` is
    Cohen's: (agreement - chance) / (1 - chance), where chance is that of raters who guess.
    """
    table = []
    for name, rows in answers.groupby("data_set", sort=False):
        people = [rows[column] for column in rows.filter(like=PERSON).dropna(axis=1, how="all")]
        if len(people) < 2:
            continue
        pairs = {"another person": list(combinations(people, 2))}
        for judge in _probability_judges(rows):
            scores = rows[JUDGE + judge].dropna()
            pairs[judge] = [(person, scores.ge(PASS_MARK).astype(float)) for person in people]
        for rater, its_pairs in pairs.items():
            both = pd.concat(pd.DataFrame({"a": a, "b": b}) for a, b in its_pairs).dropna()
            agreed, (a, b) = both["a"].eq(both["b"]).mean(), both.mean()
            chance = a * b + (1 - a) * (1 - b)
            table.append((name, rater, agreed, (agreed - chance) / (1 - chance)))
    return pd.DataFrame(table, columns=["data_set", "rater", "agreement", "kappa"])
