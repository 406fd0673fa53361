import json
from dataclasses import dataclass, field

import numpy as np
import pytest

from goldless.errors import InputError
from goldless.qa.trust import calibrator, two_readers
from goldless.qa.trust.calibrator import SHIPPED, Calibrator
from goldless.qa.trust.logistic import LogisticModel


@pytest.fixture
def record():
    return json.loads(SHIPPED.read_bytes())


def load(record, folder):
    path = folder / "calibrator.json"
    path.write_text(json.dumps(record))
    return Calibrator.load(path)


def test_a_stored_calibrator_loads_after_the_library_gains_a_mode(record, monkeypatch):
    monkeypatch.setitem(two_readers.COLUMNS, "three readers", ["max_prob"])
    assert list(Calibrator.load(SHIPPED).judges) == list(record["judges"])


@pytest.mark.parametrize(
    ("constant", "grown"),
    [
        ("CRITERIA", (*calibrator.CRITERIA, "contains")),
        ("IDENTITY", (*calibrator.IDENTITY, "tokenizer")),
        ("FORMAT", calibrator.FORMAT + 1),
    ],
)
def test_it_loads_whole_after_another_constant_grows(record, monkeypatch, constant, grown):
    with monkeypatch.context() as later:
        later.setattr(calibrator, constant, grown)
        loaded = Calibrator.load(SHIPPED)
    assert json.loads(loaded.to_json()) == record


def test_it_loads_after_a_model_gains_an_optional_array(monkeypatch):
    @dataclass(frozen=True)
    class LaterModel(LogisticModel):
        offsets: np.ndarray = field(default_factory=lambda: np.zeros(1))

    monkeypatch.setattr(calibrator, "LogisticModel", LaterModel)
    assert list(Calibrator.load(SHIPPED).models["exact"].offsets) == [0]


def test_modes_and_criteria_beyond_the_promised_ones_are_kept(record, tmp_path):
    record["judges"]["three readers"] = record["judges"]["two readers"]
    for part in ("models", "trends", "errors"):
        record[part]["contains"] = record[part]["exact"]
    assert json.loads(load(record, tmp_path).to_json()) == record


@pytest.mark.parametrize(
    "path",
    [
        "judges",
        "judges/two readers",
        "judges/given answers, one reader",
        "judges/given answers, two readers",
        "judges/two readers/models/exact",
        "judges/two readers/errors/overlap",
        "judges/two readers/answerable",
        "models/overlap",
        "models/exact/centre",
        "trends",
        "trends/exact",
        "errors/exact",
        "reader/overlap",
        "checker/weights",
        "drift/spread",
    ],
)
def test_a_file_that_lacks_a_promised_part_is_damaged(record, tmp_path, path):
    *parents, part = path.split("/")
    holder = record
    for parent in parents:
        holder = holder[parent]
    del holder[part]
    with pytest.raises(InputError, match="damaged calibrator"):
        load(record, tmp_path)


def test_a_later_format_asks_for_an_upgrade(record, tmp_path):
    record["goldless_calibrator"] = calibrator.FORMAT + 1
    with pytest.raises(InputError, match="Upgrade goldless"):
        load(record, tmp_path)
