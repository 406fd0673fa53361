"""A measurement is taken from an earlier run only while all that decides it is the same."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from importlib import invalidate_caches, metadata
from itertools import count

import pandas as pd
import pytest

from goldless import InputError
from goldless.study import manifest, measurements, origin, reuse
from goldless.study.notebook import Run
from goldless.text import excerpts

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
def study(tmp_path, capsys, monkeypatch):
    """Run a small notebook into a folder, from another.

    Return its result, how many times it computed, and its notices. `study.shown` is its output.
    """
    (tmp_path / "extra").write_text("0")
    names, shown = count(), []
    monkeypatch.setattr(reuse, "say", shown.append)

    def upstream(numbers):
        run = Run("01_in", {}, tmp_path / "in", {})
        run.save("tables/in.csv", pd.DataFrame({"n": numbers}))
        run.finish()

    def execute(out, source=None, code=NOTEBOOK, carry=None, **changes):
        values = {"factor": 2, "alpha": 0.05, "offsets": [0], "file": str(tmp_path / "extra")}
        values |= changes
        inputs = {"01_in": tmp_path / "in"}
        run = Run("02_x", values, tmp_path / out, inputs, source and tmp_path / source, carry)
        (script := tmp_path / f"{next(names)}.py").write_text(code)
        capsys.readouterr()
        shown.clear()
        found = runpy.run_path(str(script), values | {"run": run})
        run.finish()
        said = capsys.readouterr()
        execute.shown = "\n".join(shown)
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
    whole["notebooks"]["02_x"]["measurements"][0] |= {"format": measurements.FORMAT + 1, "more": 1}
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


@pytest.mark.parametrize(
    ("value", "kind"), [(pd.DataFrame(), "DataFrame"), (b"\xff", "bytes"), ([b"\xff"], "list")]
)
def test_a_value_in_which_a_change_would_go_unseen_is_refused(study, value, kind):
    with pytest.raises(InputError, match=f"uses factor, a {kind}"):
        study("b", factor=value)


WITH_SETS = """
from dataclasses import make_dataclass
from goldless.study import tracing

words = set("abcdefgh")
nested = {"held": [make_dataclass("Held", ["words"])(words), {frozenset(words), frozenset("xyz")}]}
is_vowel = lambda letter: letter in {"a", "e", "i", "o", "u"}

def compute(argument):
    return words, nested, is_vowel

print(list(words))
print(tracing.describe(compute, (words,), None))
"""


def test_a_set_is_described_alike_in_every_process(tmp_path):
    (tmp_path / "script.py").write_text(WITH_SETS)

    def output(seed):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        command = [sys.executable, "script.py"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment).splitlines()

    (first_order, first), (second_order, second) = output("1"), output("2")
    assert first_order != second_order and first == second


def test_the_members_of_a_set_decide_it(study):
    code = NOTEBOOK.replace("factor * n", "sum(factor) * n")
    study("a", None, code, factor={1, 9})
    assert study("b", "a", code, factor={9, 1})[:2] == ([10, 20], 0)
    assert study("c", "a", code, factor={1, 2})[:2] == ([3, 6], 1)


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


# Where a measurement came from


def saved(folder):
    (measurement,) = manifest.read(folder)["notebooks"]["02_x"]["measurements"]
    return measurement


@pytest.fixture
def library(monkeypatch):
    """Return a function that gives the library another commit, and another hash of its files."""

    def become(commit, files, is_modified=False):
        monkeypatch.setattr(origin, "commit", lambda: commit * 40)
        monkeypatch.setattr(origin, "is_modified", lambda: is_modified)
        for module in (origin, measurements):
            monkeypatch.setattr(module, "library_digest", lambda: files)

    return become


def test_it_names_the_code_that_made_it_and_not_the_code_that_took_it(study, library, tmp_path):
    library("1", "first", is_modified=True)
    study("a")
    library("2", "second")
    study("b", "a")
    assert saved(tmp_path / "b")["made_by"] == {
        "version": metadata.version("goldless"),
        "commit": "1" * 40,
        "uncommitted_changes": True,
        "library": "first",
    }
    study("c", "b", factor=3)
    assert saved(tmp_path / "c")["made_by"]["commit"] == "2" * 40


def test_one_line_says_that_another_library_made_it(study, library):
    library("1", "first")
    study("a", offsets=[0, 1])
    library("2", "first")  # a commit that changed no file of the library
    assert study("b", "a", offsets=[0, 1])[1] == 0
    assert "Taken from" in study.shown and "Other code" not in study.shown
    library("3", "edited")
    assert study("c", "b", offsets=[0, 1])[1] == 0
    (line,) = study.shown.splitlines()
    version = metadata.version("goldless")
    assert line.endswith(f"`compute(1)`. Other code made it: goldless {version} at commit 1111111.")


def test_one_of_release_0_2_is_known_only_to_be_no_later_than_its_report(study, tmp_path):
    whole = manifest.read(tmp_path / "a")
    record = whole["notebooks"]["02_x"]
    record |= {"commit": "7" * 40, "packages": {"goldless": "0.2.0"}}
    for added in ("modules", "constants", "earlier_code", "made_by"):
        del record["measurements"][0][added]
    record["measurements"][0]["format"] = 1
    (tmp_path / "a/manifest.json").write_text(json.dumps(whole))
    for out, source in ["ba", "cb"]:
        assert study(out, source)[1] == 0
        assert study.shown.endswith("goldless 0.2.0 at or before commit 7777777.")


def test_the_librarys_hash_follows_its_code_and_data_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(origin, "PACKAGE", tmp_path)
    monkeypatch.setattr(origin, "SAME_CODE", tmp_path / "same_code.json")

    def changes_it(name):
        before = origin.library_digest.__wrapped__()
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("LIMIT = 2")
        return origin.library_digest.__wrapped__() != before

    assert changes_it("qa/reader.py") and changes_it("qa/calibrator.json")
    others = ["__pycache__/reader.pyc", "qa/.reader.py.swp", "notebooks/01.ipynb", "same_code.json"]
    assert not any(map(changes_it, others))


# What the notebook's own cells do not show


def test_a_constant_of_the_library_decides_it_once_it_is_set_anew(study, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(excerpts, "OPENING", excerpts.OPENING + 1)
        _, computed, said = study("b", "a")
        assert computed == 1 and "(excerpts.OPENING changed)" in said
        assert study("c", "b")[1] == 0
        patch.setattr(excerpts, "OPENING", excerpts.OPENING + 1)
        assert study("d", "c")[1] == 1
    assert study("e", "d")[1] == 1  # it is back at the value in its source


@pytest.fixture
def write_modules(tmp_path, monkeypatch):
    """Return a function that writes the user's modules, which are then imported afresh."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in list(sys.modules):
            if name.partition(".")[0] in ("mine", "helper", "pkg"):
                del sys.modules[name]

    def write(texts):
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        forget()
        invalidate_caches()

    yield write
    forget()


@pytest.mark.parametrize(
    ("statement", "call", "others", "edited"),
    [
        ("import mine", "mine.f", {"mine.py": "from helper import f"}, "helper.py"),
        (
            "from mine import g",
            "g",
            {"mine.py": "def g(n):\n    import helper\n    return helper.f(n)"},
            "helper.py",
        ),
        ("import pkg.sub", "pkg.sub.f", {"pkg/__init__.py": ""}, "pkg/sub.py"),
        ("import pkg.sub", "pkg.sub.f", {}, "pkg/sub.py"),
        ("import pkg", "pkg.f", {"pkg/__init__.py": "from .sub import f"}, "pkg/sub.py"),
        (
            "from pkg.front import g",
            "g",
            {"pkg/__init__.py": "", "pkg/front.py": "from . import sub\ng = lambda n: sub.f(n)"},
            "pkg/sub.py",
        ),
        (
            "from mine import g",
            "g",
            {"mine.py": "import pkg.sub\ng = lambda n: pkg.f(n)", "pkg/sub.py": ""},
            "pkg/__init__.py",
        ),
    ],
)
def test_a_module_that_it_reaches_through_another_decides_it(
    study, write_modules, statement, call, others, edited
):
    code = f"{statement}\n" + NOTEBOOK.replace("factor * n", f"{call}(n)")
    write_modules(others | {edited: "def f(n): return n + 10"})
    study("a", None, code)
    write_modules({"unrelated.py": "new = True"})
    assert study("b", "a", code)[:2] == ([11, 12], 0)
    write_modules({edited: "def f(n): return n + 20"})
    assert study("c", "b", code)[:2] == ([21, 22], 1)


@pytest.mark.parametrize("opened_by", ["the notebook", "the user's module"])
def test_a_file_opened_by_a_literal_path_decides_it(
    study, write_modules, tmp_path, monkeypatch, opened_by
):
    monkeypatch.chdir(tmp_path)
    write_modules({"mine.py": "def opened(): return open('extra')"})
    call = "open('extra')" if opened_by == "the notebook" else "mine.opened()"
    code = "import mine\n" + NOTEBOOK.replace("open(file)", call)
    study("a", None, code)
    assert study("b", "a", code)[1] == 0
    (tmp_path / "extra").write_text("100")
    result, computed, said = study("c", "b", code)
    assert (result, computed) == ([102, 104], 1) and "(extra changed)" in said


MAKERS = """
import operator

def times(by):
    def inner(n):
        return by * n
    return inner

def calling(function):
    return lambda n: function(n)
"""


@pytest.mark.parametrize(
    ("before", "after", "result"),
    [
        ("lambda n: n + 1, lambda n: n * 2", "lambda n: n + 2, lambda n: n * 2", [4, 6]),
        ("lambda n: n + 1, lambda n: n * 2", "lambda n: n + 1, lambda n: n * 3", [4, 7]),
        ("lambda n: n + 1, lambda n: n * 2", "lambda n: n * 2, lambda n: n + 1", [4, 6]),
        ("times(2), times(3)", "times(4), times(3)", [12, 24]),
        ("times(2), times(2)", "times(2), times(5)", [10, 20]),
        (
            "[lambda n, k=k: n + k for k in (1, 2)]",
            "[lambda n, k=k: n + k for k in (5, 2)]",
            [8, 9],
        ),
        (
            "[lambda n, k=k: n + k for k in (1, 2)]",
            "[lambda n, k=k: n + k for k in (1, 5)]",
            [7, 8],
        ),
        (
            "map(calling, [abs, operator.pos])",
            "map(calling, [operator.neg, operator.pos])",
            [-1, -2],
        ),
        (
            "map(calling, [operator.pos, abs])",
            "map(calling, [operator.pos, operator.neg])",
            [-1, -2],
        ),
    ],
)
def test_each_of_two_lambdas_or_closures_decides_it(study, before, after, result):
    def code(functions):
        return f"{MAKERS}\nf, g = {functions}\n" + NOTEBOOK.replace("factor * n", "f(g(n))")

    study("a", None, code(before))
    assert study("b", "a", code(before))[1] == 0
    assert study("c", "b", code(after))[:2] == (result, 1)


@pytest.mark.parametrize("call", ["f(g(n))", "g(f(n))"])
def test_a_global_and_an_enclosed_variable_of_one_name_both_decide_it(study, call):
    code = f"{MAKERS}\nf, g = times(factor), lambda n: by * n\n"
    code += NOTEBOOK.replace("factor * n", call)
    study("a", None, code, by=2)
    assert study("b", "a", code, by=2, factor=3)[:2] == ([6, 12], 1)
    assert study("c", "a", code, by=5)[:2] == ([10, 20], 1)


@pytest.mark.parametrize("holder", [lambda it: it, lambda it: [it], lambda it: {"a": (1, it)}])
def test_a_global_generator_is_refused_and_not_used_up(study, holder):
    generator = (n for n in [1, 2, 3])
    with pytest.raises(InputError, match=r"compute uses factor, a \w+, in which a change"):
        study("b", factor=holder(generator))
    assert list(generator) == [1, 2, 3]


# --carry

REWORDED = NOTEBOOK.replace("extra", "more")
RENAMED = REWORDED.replace("compute", "calculate")
CARRIES = pytest.mark.parametrize(
    ("code", "carry"),
    [(REWORDED, {"compute": "compute"}), (RENAMED, {"calculate": "compute"})],
    ids=["FUNCTION", "OLD=FUNCTION"],
)


def test_a_reworded_function_is_measured_again_and_carry_is_offered(study):
    _, computed, said = study("b", "a", REWORDED, carry={"other": "other"})
    assert computed == 1 and "--carry compute keeps the saved one" in said
    assert "--carry" not in study("c", "a", REWORDED, factor=3)[2]
    assert study("d", "a", RENAMED)[1] == 1


@CARRIES
def test_a_carried_one_is_taken_then_and_later_and_says_so(study, tmp_path, code, carry):
    assert study("b", "a", code, carry) == ([2, 4], 0, "")
    assert "Other code made it" in study.shown
    assert study("c", "b", code) == ([2, 4], 0, "")
    assert "Other code made it" in study.shown
    first, last = saved(tmp_path / "a"), saved(tmp_path / "c")
    assert last["name"] == f"{next(iter(carry))}(0)" and last["made_by"] == first["made_by"]
    assert study("d", "c", NOTEBOOK)[1] == 0  # the earlier notebook still finds it
    assert study("e", "c", code.replace("factor * n", "factor + n"))[:2] == ([3, 4], 1)


@CARRIES
def test_it_is_not_carried_over_a_changed_value_argument_or_input(study, tmp_path, code, carry):
    assert study("b", "a", code, carry, factor=3)[:2] == ([3, 6], 1)
    assert study("c", "a", code, carry, offsets=[1])[:2] == ([4, 6], 1)
    (tmp_path / "extra").write_text("100")
    assert study("d", "a", code, carry)[:2] == ([102, 104], 1)
    (tmp_path / "extra").write_text("0")
    study.upstream([5, 6])
    assert study("e", "a", code, carry)[:2] == ([10, 12], 1)


def test_it_is_not_carried_over_a_changed_parameter_that_it_now_uses_directly(study):
    study("a", None, "scale = factor\n" + NOTEBOOK.replace("factor * n", "scale * n"))
    assert study("b", "a", NOTEBOOK, {"compute": "compute"})[:2] == ([2, 4], 0)
    assert study("c", "a", NOTEBOOK, {"compute": "compute"}, factor=3)[:2] == ([3, 6], 1)


def test_it_is_not_carried_over_a_changed_module(study, write_modules):
    write_modules({"mine.py": "def f(n): return n + 10"})
    study("a", None, "import mine\n" + NOTEBOOK.replace("factor * n", "mine.f(n)"))
    write_modules({"mine.py": "def f(n): return n + 20"})
    code = "import mine\n" + REWORDED.replace("factor * n", "mine.f(n)")
    assert study("b", "a", code, {"compute": "compute"})[:2] == ([21, 22], 1)


def test_a_rename_that_ships_with_the_library_needs_no_carry(study, tmp_path, monkeypatch):
    study("b", None, RENAMED)
    group = [saved(tmp_path / name)["code"] for name in "ab"]
    (tmp_path / "same_code.json").write_text(json.dumps({"groups": [group]}))
    monkeypatch.setattr(measurements, "SAME_CODE", tmp_path / "same_code.json")
    assert study("c", "a", RENAMED) == ([2, 4], 0, "")
    assert study("d", "a", REWORDED)[1] == 1
