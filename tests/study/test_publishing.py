"""`goldless publish`, with a stand-in for running the notebooks."""

import json
from dataclasses import asdict

import pytest

from goldless.cli import main
from goldless.study import manifest, measurements, origin, publishing, runner
from goldless.study.measurements import Measurement


@pytest.fixture
def passes(tmp_path, monkeypatch):
    """Each pass's --only and --from, and the calibrator that shipped while it ran."""
    published, shipped, seen = tmp_path / "published", tmp_path / "calibrator.json", []
    shipped.write_text("old")
    (tmp_path / "same_code.json").write_text(json.dumps({"groups": [["a", "b"], ["x", "y"]]}))
    made_by = origin.Origin("0.3.0", None, None, "hash")
    carried = Measurement("f()", "c", {}, earlier_code=["b"], made_by=made_by)

    def run(plan):
        seen.append((*plan, shipped.read_text()))
        records = {"06_confidence": {"measurements": [asdict(carried)]}}
        manifest.update(published, None, records, **{"tables/calibrator.json": b"new"})

    monkeypatch.setattr(publishing, "outputs_folder", lambda: tmp_path)
    monkeypatch.setattr(origin, "is_modified", lambda: False)
    monkeypatch.setattr(origin, "SHIPPED_COPIES", {"tables/calibrator.json": shipped})
    for module in (origin, measurements):
        monkeypatch.setattr(module, "SAME_CODE", tmp_path / "same_code.json")
    monkeypatch.setattr(runner, "plan", lambda _, only, source, *more: (only, source == published))
    monkeypatch.setattr(runner, "run", run)
    monkeypatch.setattr(runner, "summary", lambda plan: "")
    return seen


def test_every_notebook_is_reported_again_only_if_what_ships_has_changed(passes):
    assert main(["publish", "--afresh", "--only", "06"]) == 0
    assert passes == [("06", False, "old"), (None, True, "new")]
    assert main(["publish"]) == 0
    assert passes[2:] == [(None, True, "new")]


def test_a_carried_rename_joins_the_earlier_ones_of_its_function(passes):
    assert main(["publish"]) == 0
    assert measurements.same_code() == [{"a", "b", "c"}, {"x", "y"}]


def test_uncommitted_code_is_not_published(passes, monkeypatch, capsys):
    monkeypatch.setattr(origin, "is_modified", lambda: True)
    assert main(["publish"]) == 2
    assert "Commit lib/" in capsys.readouterr().err and not passes
