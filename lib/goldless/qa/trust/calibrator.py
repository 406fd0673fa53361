"""A calibrator: all that is learnt about one reader, kept as versioned JSON."""

import json
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from goldless.errors import InputError
from goldless.io.files import read_json
from goldless.qa.data.squad_metrics import CRITERIA
from goldless.qa.reading.reader import Reader
from goldless.qa.trust.drift import Drift
from goldless.qa.trust.graded_answers import GradedAnswers, families
from goldless.qa.trust.judges import CHECKED, COLUMNS, MIN_DATA_SETS, Judge
from goldless.qa.trust.logistic import Linear
from goldless.qa.trust.methods import same_data_set
from goldless.qa.trust.with_labels import Estimate
from goldless.qa.trust.without_labels import Trend, left_out_errors, rule_of_thumb

FORMAT = 2  # 1 had no checker and no judges, and its reader never abstained
SHIPPED = Path(__file__).with_name("calibrator.json")
IDENTITY = ("name", "revision", "weights")
MIN_SPAN = 0.15  # of their mean MaxProb: files of one domain would give a slope of noise


@dataclass(frozen=True)
class Calibrator:
    reader: dict[str, Any]  # name, revision, hash of the weights, and how it cuts and decodes
    trained_on: dict[str, Any]
    models: dict[str, Linear]  # per criterion, as are the next two
    trends: dict[str, Trend]  # empty if there were too few data sets, or too alike
    errors: dict[str, dict[str, float]]  # of the estimate, on what was left out
    drift: Drift
    checker: dict[str, Any] = field(default_factory=dict)  # the second reader, if it had one
    judges: dict[str, Judge] = field(default_factory=dict)  # those of `COLUMNS`, with a checker

    @classmethod
    def fit(cls, reader: Reader, data: GradedAnswers) -> Self:
        truth, weights = data.truth, data.weights
        models = {c: Linear.fit(data.evidence, truth[c].to_numpy(), weights) for c in CRITERIA}
        means = truth.groupby(families(truth))["max_prob"].mean()
        if len(means) >= MIN_DATA_SETS and means.max() - means.min() >= MIN_SPAN:
            trends = {c: Trend.fit(truth, c) for c in CRITERIA}
            errors = {c: left_out_errors(truth, c) for c in CRITERIA}
        else:
            trends, errors = {}, {c: _fold_errors(data, c) for c in CRITERIA}
        trained_on = {
            "questions": truth.groupby("data_set", sort=False).size().to_dict(),
            "unanswerable": int((~truth["answerable"]).sum()),
            "unanswerable_weight": float(np.average(~truth["answerable"], weights=weights)),
        }
        about = _identity(reader) | asdict(reader.windowing)
        about |= {"max_answer_tokens": reader.max_answer_tokens, "may_abstain": reader.may_abstain}
        return cls(about, trained_on, models, trends, errors, Drift.fit(data))

    def with_checker(self, checker: Reader, own: GradedAnswers, given: GradedAnswers) -> Self:
        """Add the judges that need a second reader. `checking.graded` gives the data."""
        judges = {m: Judge.fit(own if m == CHECKED else given, c) for m, c in COLUMNS.items()}
        return replace(self, checker=_identity(checker), judges=judges)

    def fits(self, reader: Reader) -> bool:
        return _is_same(self.reader, reader)

    def fits_checker(self, checker: Reader) -> bool:
        return bool(self.checker) and _is_same(self.checker, checker)

    def estimate(self, max_prob: np.ndarray, p_correct: np.ndarray, criterion: str) -> Estimate:
        accuracy = self.trends[criterion](max_prob) if self.trends else float(p_correct.mean())
        return rule_of_thumb(accuracy, self.errors[criterion], len(max_prob))

    def to_json(self) -> bytes:
        def rounded(array: np.ndarray) -> Any:
            return np.vectorize(lambda x: float(f"{x:.5g}"))(array).tolist()

        record = {"goldless_calibrator": FORMAT, **asdict(self)}
        return json.dumps(record, default=rounded, separators=(",", ":")).encode() + b"\n"

    @classmethod
    def load(cls, path: Path) -> Self:
        record = read_json(path)
        if not isinstance(record, dict) or "goldless_calibrator" not in record:
            raise InputError(f"{path} is not a calibrator. Make one with goldless calibrate.")
        if record["goldless_calibrator"] not in (1, FORMAT):
            raise InputError(
                f"{path} has format {record['goldless_calibrator']}. Upgrade goldless."
            )
        try:
            models = {c: _linear(record["models"][c]) for c in CRITERIA}
            trends = {c: Trend(**trend) for c, trend in record["trends"].items()}
            errors = {c: dict(record["errors"][c]) for c in CRITERIA}
            reader = {
                key: record["reader"][key]
                for key in (*IDENTITY, "length", "overlap", "max_answer_tokens")
            }
            reader["may_abstain"] = record["reader"].get("may_abstain", False)
            checker = {key: record["checker"][key] for key in IDENTITY if record.get("checker")}
            judges = {mode: _judge(record["judges"][mode]) for mode in COLUMNS if checker}
            drift = _built(Drift, record["drift"])
            return cls(reader, record["trained_on"], models, trends, errors, drift, checker, judges)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{path} is a damaged calibrator. Make it again with goldless calibrate."
            ) from error


def _built(kind: Any, record: dict[str, Any]) -> Any:
    arrays = {f.name: np.array(record[f.name], float) for f in fields(kind) if f.type is np.ndarray}
    return kind(**record | arrays)


def _linear(record: dict[str, Any]) -> Linear:
    model = _built(Linear, record)
    if not len(model.centre) == len(model.spread) == len(model.weights):
        raise ValueError("lengths")
    return model


def _judge(record: dict[str, Any]) -> Judge:
    return Judge(
        {c: _linear(record["models"][c]) for c in CRITERIA},
        record["answerable"] and _linear(record["answerable"]),
        float(record["prior"]),
        {c: dict(record["errors"][c]) for c in CRITERIA},
    )


def _identity(reader: Reader) -> dict[str, Any]:
    own = reader.version.name, reader.version.revision, reader.weights
    return dict(zip(IDENTITY, own, strict=True))


def _is_same(about: dict[str, Any], reader: Reader) -> bool:
    return about["revision"] == reader.version.revision or about["weights"] == reader.weights


def _fold_errors(data: GradedAnswers, criterion: str) -> dict[str, float]:
    """With few data sets, only articles can be left out. That says nothing of other domains."""
    errors, pooled = {}, data.truth.assign(data_set="", answerable=True)
    for fold, (train, test) in enumerate(same_data_set(pooled, ""), start=1):
        seen, unseen = data[train], data[test]
        model = Linear.fit(seen.evidence, seen.truth[criterion].to_numpy(), seen.weights)
        errors[f"fold {fold}"] = float(
            model.probability(unseen.evidence).mean() - unseen.truth[criterion].mean()
        )
    return errors
