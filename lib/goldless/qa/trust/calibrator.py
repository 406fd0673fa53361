"""A calibrator: all the models that were fitted for one reader, stored as versioned JSON."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from goldless.errors import InputError
from goldless.io.files import read_json
from goldless.qa.data.squad_metrics import CRITERIA
from goldless.qa.reading.reader import Reader
from goldless.qa.trust.graded_answers import GradedAnswers, families, folds_within_data_set
from goldless.qa.trust.logistic import LogisticModel
from goldless.qa.trust.two_readers import CHECKED, COLUMNS, MIN_DATA_SETS, TwoReaderJudge
from goldless.qa.trust.whole_file import FileCorrection
from goldless.qa.trust.with_labels import AccuracyEstimate
from goldless.qa.trust.without_labels import Drift, Trend, left_out_errors, rule_of_thumb

# Format 2's judges had no correction. Format 1 had no checker or judges, and never abstained.
FORMAT = 3
SHIPPED = Path(__file__).with_name("calibrator.json")
IDENTITY = ("name", "revision", "weights")  # of a model; `weights` is a hash
# A trend needs families whose mean MaxProb differs by this much. Otherwise its slope is noise.
MIN_SPAN = 0.15

# What a file of any format must hold. These are spelt out, and not taken from CRITERIA, COLUMNS
# or IDENTITY, because a stored file does not grow when those do.
_PROMISED_CRITERIA = ("overlap", "exact")
_PROMISED_MODES = ("two readers", "given answers, two readers", "given answers, one reader")
_PROMISED_OF_CHECKER = ("name", "revision", "weights")
_PROMISED_OF_READER = ("name", "revision", "weights", "length", "overlap", "max_answer_tokens")


@dataclass(frozen=True)
class Calibrator:
    """What `goldless qa` needs to give confidences, and to estimate an accuracy with no labels.

    `models`, `trends` and `errors` are for the reader alone, and are keyed by criterion.
    """

    reader: dict[str, Any]  # its IDENTITY, and how it cuts contexts and decodes answers
    trained_on: dict[str, Any]  # how many questions of each data set, and how many unanswerable
    models: dict[str, LogisticModel]
    trends: dict[str, Trend]  # empty if there were too few data sets, or too alike
    errors: dict[str, dict[str, float]]  # on each left-out part: the estimate less the truth
    drift: Drift
    checker: dict[str, Any] = field(default_factory=dict)  # the second reader's IDENTITY, if any
    judges: dict[str, TwoReaderJudge] = field(default_factory=dict)  # by mode, with a checker

    @classmethod
    def fit(cls, reader: Reader, data: GradedAnswers) -> Self:
        """Fit all that needs no second reader. `data` holds this reader's answers."""
        truth, weights = data.truth, data.weights
        models = {
            criterion: LogisticModel.fit(data.evidence, truth[criterion].to_numpy(), weights)
            for criterion in CRITERIA
        }
        family_means = truth.groupby(families(truth))["max_prob"].mean()
        span = family_means.max() - family_means.min()
        if len(family_means) >= MIN_DATA_SETS and span >= MIN_SPAN:
            trends = {criterion: Trend.fit(truth, criterion) for criterion in CRITERIA}
            errors = {criterion: left_out_errors(truth, criterion) for criterion in CRITERIA}
        else:
            trends = {}
            errors = {criterion: _fold_errors(data, criterion) for criterion in CRITERIA}
        trained_on = {
            "questions": truth.groupby("data_set", sort=False).size().to_dict(),
            "unanswerable": int((~truth["answerable"]).sum()),
            "unanswerable_weight": float(np.average(~truth["answerable"], weights=weights)),
        }
        reader_settings = {
            **_identity(reader),
            **asdict(reader.windowing),
            "max_answer_tokens": reader.max_answer_tokens,
            "may_abstain": reader.may_abstain,
        }
        return cls(reader_settings, trained_on, models, trends, errors, Drift.fit(data))

    def with_checker(
        self, checker: Reader, reader_answers: GradedAnswers, given: GradedAnswers
    ) -> Self:
        """Add a judge for each mode of `COLUMNS`, from the two results of `grade_readings`."""
        judges = {
            mode: TwoReaderJudge.fit(reader_answers if mode == CHECKED else given, columns)
            for mode, columns in COLUMNS.items()
        }
        return replace(self, checker=_identity(checker), judges=judges)

    def fits(self, reader: Reader) -> bool:
        """Whether it was made for a reader with this revision, or with these weights."""
        return _is_same_model(self.reader, reader)

    def fits_checker(self, checker: Reader) -> bool:
        """The same for the second reader."""
        return bool(self.checker) and _is_same_model(self.checker, checker)

    def estimate(
        self, max_prob: np.ndarray, p_correct: np.ndarray, criterion: str
    ) -> AccuracyEstimate:
        """Estimate the accuracy from one reader alone. Both arrays have the shape (answers,).

        It is the trend's value or, with no trend, the mean `p_correct`. The interval is a
        `rule_of_thumb`.
        """
        accuracy = self.trends[criterion](max_prob) if self.trends else float(p_correct.mean())
        return rule_of_thumb(accuracy, self.errors[criterion], len(max_prob))

    def to_json(self) -> bytes:
        """The file's content. Arrays keep five significant digits."""

        def rounded(array: np.ndarray) -> Any:
            return np.vectorize(lambda value: float(f"{value:.5g}"))(array).tolist()

        record = {"goldless_calibrator": FORMAT, **asdict(self)}
        return json.dumps(record, default=rounded, separators=(",", ":")).encode() + b"\n"

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a file of this format or an earlier one, with the criteria and modes that it has."""
        record = read_json(path)
        if not isinstance(record, dict) or "goldless_calibrator" not in record:
            raise InputError(f"{path} is not a calibrator. Make one with goldless calibrate.")
        stored_format = record["goldless_calibrator"]
        if stored_format not in range(1, FORMAT + 1):
            raise InputError(f"{path} has format {stored_format}. Upgrade goldless.")
        try:
            return cls._from_record(record)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{path} is a damaged calibrator. Make it again with goldless calibrate."
            ) from error

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        reader = _read_parts(record["reader"], _PROMISED_OF_READER)
        reader.setdefault("may_abstain", False)
        models = _read_parts(record["models"], _PROMISED_CRITERIA, _read_model)
        errors = _read_parts(record["errors"], models, dict)
        trends = {}
        if record["trends"] != {}:
            trends = _read_parts(record["trends"], models, lambda trend: Trend(**trend))
        checker, judges = {}, {}
        if record.get("checker"):
            checker = _read_parts(record["checker"], _PROMISED_OF_CHECKER)
            judges = _read_parts(record["judges"], _PROMISED_MODES, _read_judge)
        drift = _read_dataclass(Drift, record["drift"])
        return cls(reader, record["trained_on"], models, trends, errors, drift, checker, judges)


def _read_parts(
    stored: dict[str, Any], promised: Iterable[str], read: Callable[[Any], Any] = lambda part: part
) -> dict[str, Any]:
    """Read every part that is stored. It is a KeyError if a promised one is not among them."""
    missing = set(promised) - stored.keys()
    if missing:
        raise KeyError(sorted(missing))
    return {name: read(part) for name, part in stored.items()}


def _read_dataclass(class_: Any, record: dict[str, Any]) -> Any:
    """Build a dataclass from its stored fields, turning lists back into arrays."""
    array_names = {entry.name for entry in fields(class_) if entry.type is np.ndarray}
    arrays = {name: np.array(record[name], float) for name in array_names & record.keys()}
    return class_(**(record | arrays))


def _read_model(record: dict[str, Any]) -> LogisticModel:
    model = _read_dataclass(LogisticModel, record)
    if not len(model.centre) == len(model.spread) == len(model.weights):
        raise ValueError("a model's arrays differ in length")
    return model


def _read_judge(record: dict[str, Any]) -> TwoReaderJudge:
    models = _read_parts(record["models"], _PROMISED_CRITERIA, _read_model)
    answerable = _read_model(record["answerable"]) if record["answerable"] else None
    errors = _read_parts(record["errors"], models, dict)
    correction = None
    if stored := record.get("correction"):
        lowest, highest = map(float, stored["sureness_range"])
        its_models = _read_parts(stored["models"], models, _read_model)
        correction = FileCorrection(
            _read_model(stored["answerable"]), its_models, [lowest, highest]
        )
    return TwoReaderJudge(models, answerable, float(record["prior"]), errors, correction)


def _identity(reader: Reader) -> dict[str, Any]:
    values = reader.version.name, reader.version.revision, reader.weights_hash
    return dict(zip(IDENTITY, values, strict=True))


def _is_same_model(identity: dict[str, Any], reader: Reader) -> bool:
    return (
        identity["revision"] == reader.version.revision
        or identity["weights"] == reader.weights_hash
    )


def _fold_errors(data: GradedAnswers, criterion: str) -> dict[str, float]:
    """The mean confidence less the true accuracy, on each left-out fold of articles.

    This stands in where there is no trend. It says nothing of the error on other domains.
    """
    pooled = data.truth.assign(data_set="", answerable=True)  # so that the folds take every row
    errors = {}
    for fold, (train_rows, test_rows) in enumerate(folds_within_data_set(pooled, ""), start=1):
        train, test = data[train_rows], data[test_rows]
        model = LogisticModel.fit(train.evidence, train.truth[criterion].to_numpy(), train.weights)
        estimate = model.probability(test.evidence).mean()
        errors[f"fold {fold}"] = float(estimate - test.truth[criterion].mean())
    return errors
