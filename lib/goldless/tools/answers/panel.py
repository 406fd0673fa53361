"""Choose who reads and who checks, and the calibrator that fits them."""

from dataclasses import dataclass, field
from pathlib import Path

from goldless.errors import InputError
from goldless.io.files import as_path
from goldless.progress import tell
from goldless.qa.reading.question_numbers import can_abstain
from goldless.qa.reading.reader import Reader
from goldless.qa.reading.windows import Windowing
from goldless.qa.trust.calibrator import SHIPPED, Calibrator
from goldless.qa.trust.logistic import LogisticModel
from goldless.qa.trust.two_readers import CHECKED, TwoReaderJudge, mode_of

NO_CHECKER = "none"
BLIND = (
    "With no checker, this run cannot see questions that have no answer. If there are many, the "
    "estimate is too high."
)


@dataclass(frozen=True)
class Panel:
    reader: Reader
    checker: Reader | None = None
    calibrator: Calibrator | None = None  # without one, p_correct is MaxProb
    judge: TwoReaderJudge | None = (
        None  # one of the calibrator's, unless it judges by one reader alone
    )
    answerable: LogisticModel | None = (
        None  # without it, p_answerable is a reader's own, if it has one
    )
    calibrated: bool = False  # whether the calibrator was made for these very models
    notes: list[str] = field(default_factory=list)

    def model(self, criterion: str) -> LogisticModel | None:
        source = self.judge or self.calibrator
        return source.models[criterion] if source else None


def reader_and_calibrator(
    model: str | Path | None, path: str | Path | None, fast: bool = False
) -> tuple[Reader, Calibrator | None]:
    """A calibrator that was asked for must fit the reader. The shipped one is used if it does."""
    calibrator = Calibrator.load(as_path(path, "calibrator") if path else SHIPPED)
    about = calibrator.reader
    model = model or about["name"]
    reader = Reader(model, fast=fast)
    if calibrator.fits(reader):
        windowing, longest = (
            Windowing(about["length"], about["overlap"]),
            about["max_answer_tokens"],
        )
        return Reader(model, windowing, longest, about["may_abstain"], fast=fast), calibrator
    if path:
        raise _misfit(path, "reader", about, model, "--model")
    return as_trained(reader), None


def as_trained(reader: Reader) -> Reader:
    """A reader that was trained to abstain may do so."""
    if can_abstain(reader):
        reader.may_abstain = True
    return reader


def named_checker(checker: str | Path | None, default: str, fast: bool = False) -> Reader | None:
    if not isinstance(checker, str | Path | None):
        raise InputError(f'checker must be a model\'s name or folder, or "{NO_CHECKER}".')
    if isinstance(checker, str) and checker.lower() == NO_CHECKER:
        return None
    try:
        return Reader(checker or default, fast=fast)
    except InputError as error:
        if checker:
            raise
        tell(f"Going on without a checker. {error}")  # as on a machine that is offline
        return None


def choose(
    model: str | Path | None,
    path: str | Path | None,
    checker: str | Path | None,
    is_given: bool,
    fast: bool,
) -> Panel:
    """What the reader's own calibrator lacks comes from the shipped one."""
    reader, own = reader_and_calibrator(model, path, fast)
    shipped = Calibrator.load(SHIPPED)
    knowing = own if own and own.checker else shipped  # of a checker
    second = named_checker(checker, knowing.checker["name"], fast)
    is_known = bool(second and knowing.fits_checker(second))
    if second and not is_known and path and knowing is own:
        raise _misfit(path, "checker", knowing.checker, checker, "--checker")
    notes = [] if second or reader.may_abstain else [BLIND]
    if second and not is_known and not can_abstain(second):
        notes.append(
            f"The checker {checker} never says that there is no answer, so this run cannot see "
            "such questions. Name one that was trained on them."
        )
    calibrator = knowing if is_given else own
    if path and calibrator is not own:
        notes.append(
            f"{path} was made without a checker and cannot judge other systems' answers, so the "
            "shipped calibrator does. Run goldless calibrate again to use your own."
        )
    judge = calibrator.judges.get(mode_of(is_given, bool(second))) if calibrator else None
    calibrated = bool(
        calibrator and calibrator.fits(reader) and (is_known or not (second and judge))
    )
    if second and calibrator and not judge:
        notes.append(
            "This calibrator was made without a checker, which therefore gives only p_answerable "
            "and widens the interval. Run goldless calibrate again to use it in full."
        )
    learnt = (
        c.judges[CHECKED].answerable
        for c in (knowing, shipped)
        if second and c.fits_checker(second)
    )
    answerable = next(filter(None, [judge and is_known and judge.answerable, *learnt]), None)
    return Panel(reader, second, calibrator, judge, answerable or None, calibrated, notes)


def _misfit(path: object, role: str, about: dict[str, str], model: object, flag: str) -> InputError:
    return InputError(
        f"{path} was made for the {role} {about['name']} at revision {about['revision'][:12]}, "
        f"and {model} has other weights. Name that {role} with {flag}, or run goldless calibrate "
        "for this one."
    )
