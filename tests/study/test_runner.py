"""Planning a run: every mistake is one message, before any notebook starts."""

import json
from dataclasses import asdict

import pytest

from goldless import InputError
from goldless.cli import main
from goldless.paths import outputs_folder
from goldless.study import by_hand, manifest, notebook, origin, runner, steps
from goldless.study.measurements import Measurement

PUBLISHED = outputs_folder() / "published"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-p alhpa 0.01", "no parameter 'alhpa'. Did you mean 'alpha'?"),
        ("-p alpha 5", "alpha cannot be '5'. Input should be less than 1"),
        ("--only 01 -p alpha 0.01", "alpha belongs to notebook 04, 05, 05b, 06, 06b, 07, 09"),
        ("--only 99", "no notebook '99'"),
        ("--only 04", "with --only 01,02,03,04"),
        ("--profile huge", "'huge' is not a file, nor one of sample, study, paper"),
        ("--from nowhere", "nowhere is not a run"),
        ("--only 01 -p target_test gone.json", "target_test: 'gone.json' is not a file"),
        ("--only 08 -p untuned_encoder ./no/such/model", "untuned_encoder: The model"),
        ("--only 01 --carry describe_data", "it needs a run that has some"),
    ],
)
def test_a_mistake_exits_with_2_and_writes_nothing(tmp_path, capsys, arguments, message):
    assert main(["run", "--out", str(tmp_path / "out"), *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json"])
def test_a_folder_with_other_files_is_refused(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="goldless"):
        runner.plan(only="01", out=tmp_path)


def test_from_takes_the_profile_and_p_overrides_it(tmp_path):
    plan = runner.plan(None, "5", PUBLISHED, tmp_path, {"delta": "2e-1"})
    values = plan.values["05_classifiers"]
    assert (plan.profile.name, values["seeds"], values["delta"]) == ("study", 10, 0.2)
    assert set(plan.upstream.values()) == {PUBLISHED}


def test_a_profile_file_extends_a_built_in_one(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: study\nalpha: 1e-3\n")
    plan = runner.plan(str(tmp_path / "mine.yaml"), "05", PUBLISHED, tmp_path / "out")
    assert [plan.values["05_classifiers"][name] for name in ("alpha", "seeds")] == [0.001, 10]


def record(inputs, outputs):
    return {"inputs": inputs, "outputs": outputs, "on_sample": False}


def test_results_of_replaced_tables_are_reported_down_the_line():
    records = {"b": record({"t": "1"}, {"u": "1"}), "c": record({"u": "1"}, {})}
    assert manifest.outdated(records | {"a": record({}, {"t": "1"})}) == []
    assert manifest.outdated(records | {"a": record({}, {"t": "2"})}) == ["b", "c"]


@pytest.mark.parametrize(
    ("made_from", "is_read"), [("now", True), ("earlier", False), (None, False)]
)
def test_10_runs_without_09_and_reads_it_only_if_it_fits(tmp_path, monkeypatch, made_from, is_read):
    records = {"08_queries": record({}, {"t": "now"})}
    records |= {"09_encoders": record({"t": made_from}, {})} if made_from else {}
    manifest.update(tmp_path, None, records)
    given = []
    monkeypatch.setattr(runner, "execute", lambda *arguments, **_: given.append(arguments[3]))
    runner.run(runner.plan(None, "10", None, tmp_path, {"encoders": []}))
    assert "08_queries" in str(given) and ("09_encoders" in str(given)) == is_read


def test_a_newer_notebook_is_left_out_after_one_of_release_0_1(tmp_path, monkeypatch, capsys):
    manifest.update(tmp_path, None, {"11_search_validity": record({}, {})})
    monkeypatch.setattr(runner, "execute", lambda *_, **__: pytest.fail("it was run"))
    assert main(["run", "--only", "11b", "--out", str(tmp_path)]) == 0
    assert "11b_search_marks is left out" in capsys.readouterr().err


def test_a_number_does_not_bring_its_lettered_notebook():
    assert steps.select("7,11b") == ["07_accuracy_estimation", "11b_search_marks"]
    assert steps.select("7b") == ["07b_other_systems"]


def test_a_reader_trained_on_other_splits_is_refused(tmp_path):
    manifest.update(tmp_path, None, {"01_x": record({}, {"tables/qa_sources.parquet": "new"})})
    with pytest.raises(InputError, match="Run notebook 02 again"):
        notebook.Run("03_x", {}, tmp_path, {"01_x": tmp_path, "02_finetuning": PUBLISHED})


def test_part_of_a_run_continues_with_its_profile_and_keeps_the_other_values(tmp_path):
    manifest.update(tmp_path, {"name": "mine", "parameters": {"max_questions": 9, "seeds": 7}})
    assert runner.plan(None, "01", None, tmp_path).values["01_qa_data"]["max_questions"] == 9
    assert runner.plan("sample", "01", None, tmp_path).profile.parameters == {"seeds": 7}


def test_from_does_not_write_into_an_unrelated_run(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "outputs_folder", lambda: tmp_path)
    manifest.update(tmp_path / "study", None, {"04_significance": record({}, {})})
    assert runner.plan(None, "04", PUBLISHED).out == tmp_path / "study"
    manifest.update(tmp_path / "study", None, {"01_qa_data": record({}, {})})
    with pytest.raises(InputError, match="a run of its own"):
        runner.plan(None, "04", PUBLISHED)


def test_a_run_does_not_replace_the_model_that_it_was_given(tmp_path):
    config = b'{"architectures": ["BertForQuestionAnswering"]}'
    manifest.update(tmp_path, **{"models/target_reader/config.json": config})
    model = str(tmp_path / "models/target_reader")
    with pytest.raises(InputError, match="would replace reader"):
        runner.plan(None, "01,02", None, tmp_path, {"reader": model, "base_model": model})


def test_an_edited_table_is_refused(tmp_path):
    manifest.update(tmp_path, None, {"03_x": record({}, {"t": "other hash"})}, t=b"edited")
    with pytest.raises(InputError, match=r"has changed .* Run notebook 03 again"):
        notebook.Run("04_x", {}, tmp_path, {"03_x": tmp_path}).path("t")


def test_plain_papermills_parameters_are_checked_too(tmp_path, monkeypatch):
    monkeypatch.setattr(by_hand, "outputs_folder", lambda: tmp_path)
    cells = ["# Defaults\nflag: bool = True", '# Parameters\nflag = "false"\n']
    namespace = {"In": cells, "flag": "false"}
    notebook.start("01_qa_data", namespace)
    assert namespace["flag"] is False
    cells[1] += "flga = 1"
    with pytest.raises(InputError, match="Did you mean 'flag'"):
        notebook.start("01_qa_data", namespace | {"flga": 1})


def test_from_looks_only_for_the_data_that_it_has_not_measured(tmp_path, monkeypatch):
    looked = []
    monkeypatch.setattr(
        runner.preflight, "resolve", lambda p, value: looked.append(p.name) or value
    )
    runner.plan(None, "01,08", PUBLISHED, tmp_path, {"target_test": "mine.json"})
    assert looked == ["target_test"]


def test_carry_reaches_the_notebook_with_each_functions_earlier_name(tmp_path, monkeypatch):
    given = []
    monkeypatch.setattr(runner, "execute", lambda *arguments, **_: given.append(arguments[3]))
    options = ["--carry", "describe_data", "--carry", "train=fine_tune"]
    options += ["--only", "01", "--from", str(PUBLISHED), "--out", str(tmp_path)]
    assert main(["run", *options]) == 0
    carry = json.loads(given[0][steps.FOLDERS_VARIABLE])["carry"]
    assert carry == {"describe_data": "describe_data", "fine_tune": "train"}


@pytest.mark.parametrize("option", ["describe_date", "describe_date=describe_data"])
def test_carry_of_a_measurement_that_the_run_lacks_is_refused(tmp_path, option):
    with pytest.raises(InputError, match=r"no such measurement\. Did you mean 'describe_data'"):
        runner.plan(None, "01", PUBLISHED, tmp_path, carry=[option])


def test_the_summary_counts_the_measurements_that_other_code_made(tmp_path):
    plan = runner.plan(None, "01", None, tmp_path)

    def summary(*origins):
        made = [asdict(Measurement(f"f({n})", "", {}, made_by=by)) for n, by in enumerate(origins)]
        records = {"01_qa_data": record({}, {}) | {"headlines": [], "measurements": made}}
        manifest.update(tmp_path, None, records)
        return runner.summary(plan)

    ours = origin.Origin.of_this_process()
    other = origin.Origin("0.2.5", "a" * 40, True, "another hash")
    assert "Other code" not in summary(ours)
    assert (
        "\nOther code made 2 of the measurements taken: "
        "goldless 0.2.5 at commit aaaaaaa with uncommitted changes. "
    ) in summary(other, ours, other)
