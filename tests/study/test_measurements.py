"""A measurement is taken from an earlier run only while all that decides it is the same."""

import json
import runpy
import shutil
import sys
from itertools import count

import pandas as pd
import pytest

from goldless import InputError
from goldless.study import manifest
from goldless.study.notebook import Run

NOTEBOOK = '''
import pandas as pd

def scaled(numbers):
    """Multiply."""
    return [factor * n for n in numbers]

def compute(offset):
    print("computing")
    numbers = scaled(run.read("tables/in.csv")["n"] + offset)
    extra = int(open(file).read())
    run.save(f"tables/out_{offset}.csv", pd.DataFrame({"n": numbers}) + extra)
    run.save_bytes("arrays/large.bin", b"states")

run.measure(compute, each=offsets, needs="the numbers")
result = list(run.read(f"tables/out_{offsets[0]}.csv")["n"])
'''
ON_THE_ARRAY = """
def later():
    run.save_bytes("tables/later.txt", run.path("arrays/large.bin").read_bytes() * times)

result = run.measure(later, needs="the states", optional=optional)
"""


@pytest.fixture
def study(tmp_path, capsys):
    """Run a small notebook into a folder, from another. Return its result and what it said."""
    (tmp_path / "extra").write_text("0")
    names = count()

    def upstream(numbers):
        run = Run("01_in", {}, tmp_path / "in", {})
        run.save("tables/in.csv", pd.DataFrame({"n": numbers}))
        run.finish()

    def execute(out, source=None, code=NOTEBOOK, **changes):
        values = {"factor": 2, "alpha": 0.05, "offsets": [0], "file": str(tmp_path / "extra")}
        values |= changes
        inputs = {"01_in": tmp_path / "in"}
        run = Run("02_x", {}, tmp_path / out, inputs, source and tmp_path / source)
        (script := tmp_path / f"{next(names)}.py").write_text(code)
        capsys.readouterr()
        found = runpy.run_path(str(script), values | {"run": run})
        run.finish()
        said = capsys.readouterr()
        return found["result"], said.out.count("computing"), said.err

    upstream([1, 2])
    assert execute("a") == ([2, 4], 1, "")
    execute.upstream = upstream
    return execute


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"alpha": 0.01},
        {"code": NOTEBOOK.replace("Multiply.", "Scale.").replace("* n for", "* n  # so\n for")},
    ],
)
def test_it_is_taken_when_only_analysis_or_prose_changes(study, changes, tmp_path):
    assert study("b", "a", **changes) == ([2, 4], 0, "")
    assert study("c", "b") == ([2, 4], 0, "")
    first, last = (manifest.read(tmp_path / name)["notebooks"]["02_x"] for name in "ac")
    assert all(first[key] == last[key] for key in ("inputs", "outputs", "measurements"))


def test_a_value_that_only_a_helper_uses_decides_it(study):
    result, computed, said = study("b", "a", factor=3)
    assert (result, computed) == ([3, 6], 1)
    assert "(factor changed). Making it needs the numbers, and takes about 0 s.\n" in said


def test_a_helpers_code_decides_it(study):
    assert study("b", "a", NOTEBOOK.replace("factor * n", "factor + n"))[:2] == ([3, 4], 1)


def test_an_earlier_table_decides_it(study):
    study.upstream([5, 6])
    assert study("b", "a")[:2] == ([10, 12], 1)


def test_the_content_of_a_users_file_decides_it(study, tmp_path):
    (tmp_path / "extra").write_text("100")
    assert study("b", "a")[:2] == ([102, 104], 1)


@pytest.mark.parametrize("damage", [lambda path: path.write_text("n\n7\n"), lambda p: p.unlink()])
def test_an_edited_or_lost_table_is_never_taken(study, tmp_path, damage):
    damage(tmp_path / "a/tables/out_0.csv")
    assert study("b", "a")[:2] == ([2, 4], 1)


def test_one_of_a_later_format_is_never_taken(study, tmp_path):
    whole = manifest.read(tmp_path / "a")
    whole["notebooks"]["02_x"]["measurements"][0] |= {"format": 2, "more": 1}
    (tmp_path / "a/manifest.json").write_text(json.dumps(whole))
    assert study("b", "a")[:2] == ([2, 4], 1)


def test_only_a_new_item_is_computed(study):
    assert study("b", "a", offsets=[1, 0])[:2] == ([4, 6], 1)


def test_a_run_continues_in_its_own_folder(study):
    assert study("a", "a") == study("a", "a") == ([2, 4], 0, "")


def test_without_the_large_files_a_change_says_in_one_line_what_it_needs(study, tmp_path):
    code = NOTEBOOK + ON_THE_ARRAY
    study("a", None, code, times=1, optional=False)
    shutil.rmtree(tmp_path / "a/arrays")
    assert study("b", "a", code, times=1, optional=False)[:2] == (True, 0)
    with pytest.raises(InputError, match=r"times changed.* needs the states.* without --from"):
        study("c", "a", code, times=2, optional=False)
    assert study("d", "a", code, times=2, optional=True)[0] is False
    assert not (tmp_path / "d/tables/later.txt").exists()


def test_a_value_in_which_a_change_would_go_unseen_is_refused(study):
    with pytest.raises(InputError, match="uses factor, a DataFrame"):
        study("b", factor=pd.DataFrame())


@pytest.mark.parametrize("named", ["extra", "~/extra"])
def test_a_file_counts_however_its_path_is_written(study, tmp_path, monkeypatch, named):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    code = NOTEBOOK.replace("open(file)", "open(os.path.expanduser(file))")
    study("a", None, f"import os\n{code}", file=named)
    (tmp_path / "extra").write_text("100")
    assert study("b", "a", f"import os\n{code}", file=named)[:2] == ([102, 104], 1)


def test_a_folder_counts_with_what_its_links_lead_to(study, tmp_path):
    for name in ("corpus", "elsewhere"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "loop").symlink_to(tmp_path / "corpus")
    (tmp_path / "corpus/linked").symlink_to(tmp_path / "elsewhere")
    code = NOTEBOOK.replace("open(file)", "open(file + '/linked/n')")
    for out, source, extra in [("a", None, 0), ("b", "a", 100)]:
        (tmp_path / "elsewhere/n").write_text(str(extra))
        assert study(out, source, code, file=str(tmp_path / "corpus"))[0][0] == 2 + extra


def test_what_a_name_was_imported_from_decides_it(study, tmp_path, monkeypatch):
    code = NOTEBOOK.replace("factor * n", "change(n)")
    study("a", None, f"from operator import neg as change\n{code}")
    assert study("b", "a", f"from operator import pos as change\n{code}")[:2] == ([1, 2], 1)
    monkeypatch.syspath_prepend(tmp_path)
    for out, source, body in [("c", "b", "n + 10"), ("d", "c", "n + 200")]:
        (tmp_path / "mine.py").write_text(f"def change(n):\n    return {body}\n")
        monkeypatch.delitem(sys.modules, "mine", raising=False)
        assert study(out, source, f"from mine import change\n{code}")[1] == 1


def test_a_large_file_left_over_from_another_run_counts_as_absent(study, tmp_path):
    (tmp_path / "a/arrays/large.bin").write_bytes(b"older")
    assert study("b", "a")[:2] == ([2, 4], 0) and not (tmp_path / "b/arrays").exists()


def test_one_that_did_without_a_file_is_made_again_when_that_is_there(study, tmp_path):
    code = f"""{NOTEBOOK}
def later():
    run.save_bytes("tables/had.txt", str(run.has("arrays/large.bin")).encode())

run.measure(later)
result = run.path("tables/had.txt").read_text()
"""
    (tmp_path / "a/arrays").rename(tmp_path / "aside")
    assert study("b", "a", code)[0] == "False"
    (tmp_path / "aside").rename(tmp_path / "b/arrays")
    assert study("c", "b", code)[0] == "True"
