"""A notebook opened on a fresh clone, with no runner."""

from pathlib import Path

import pytest

from goldless.paths import outputs_folder
from goldless.study import by_hand, manifest, runner
from goldless.study.notebook import start
from goldless.study.parameters import declared_by

PUBLISHED = manifest.read(outputs_folder() / "published")["notebooks"]


@pytest.fixture
def outputs(tmp_path, monkeypatch):
    """A fresh clone's outputs."""
    folder = tmp_path / "outputs"
    folder.mkdir()
    (folder / "published").symlink_to(outputs_folder() / "published")
    for module in (by_hand, runner):
        monkeypatch.setattr(module, "outputs_folder", lambda: folder)
    return folder


def defaults(name):
    return {key: parameter.default for key, parameter in declared_by(name).items()}


def test_a_notebook_that_needs_only_tables_reads_the_published_ones(outputs):
    out, upstream, source = by_hand.choose_folders("05_classifiers", defaults("05_classifiers"))
    assert out == outputs / "interactive"
    assert {*upstream.values(), source} == {outputs / "published"}


@pytest.mark.parametrize("name", ["01_qa_data", "06_confidence", "08_queries"])
def test_with_the_published_parameters_it_takes_the_published_measurements(outputs, name):
    values = PUBLISHED[name]["parameters"]
    assert by_hand.choose_folders(name, values | {"alpha": 0.01})[2] == outputs / "published"


def test_an_executed_copy_follows_the_one_that_was_run_before_it(outputs):
    manifest.update(outputs / "interactive", None, {"01_qa_data": PUBLISHED["01_qa_data"]})
    _, upstream, source = by_hand.choose_folders(
        "02_finetuning", PUBLISHED["02_finetuning"]["parameters"]
    )
    assert (upstream["01_qa_data"].name, source.name) == ("interactive", "published")


def test_with_its_defaults_it_first_makes_its_inputs_on_the_sample(outputs):
    _, upstream, source = by_hand.choose_folders("02_finetuning", defaults("02_finetuning"))
    assert (upstream, source) == ({"01_qa_data": outputs / "sample"}, None)
    made = manifest.read(outputs / "sample")["notebooks"]["01_qa_data"]
    assert by_hand.choose_folders("02_finetuning", defaults("02_finetuning"))[1] == upstream
    assert manifest.read(outputs / "sample")["notebooks"]["01_qa_data"] == made  # and only once


def test_a_notebook_of_ones_own_reads_a_run_and_may_take_a_path(outputs):
    cells = ['# Defaults\nfile: Path = Path("a.csv")', '# Parameters\nfile = "b.csv"\n']
    namespace = {"In": cells, "Path": Path, "file": "b.csv"}
    run = start("13_mine", namespace)
    run.save("tables/mine.csv", run.read("claims.csv").head(2))
    run.finish()
    assert namespace["file"] == Path("b.csv")
    record = manifest.read(outputs / "interactive")["notebooks"]["13_mine"]
    assert (record["parameters"], list(record["inputs"])) == ({"file": "b.csv"}, ["claims.csv"])
