"""The packages' seams."""

import ast
import re
import subprocess
import sys
from importlib.util import resolve_name

import pytest

from goldless.paths import NOTEBOOKS, PACKAGE, outputs_folder
from goldless.study import manifest

PUBLISHED = str(outputs_folder() / "published")


def imported_by(path):
    """All that a module takes from the library, even inside a function, as "qa.data.splits"."""
    package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
    names = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names |= {f"{module}.{alias.name}" for alias in node.names}
    return {name.removeprefix("goldless.") for name in names if name.startswith("goldless.")}


@pytest.mark.parametrize(
    ("package", "others"),
    [
        ("qa", "search reporting study tools"),
        ("search", "qa reporting study tools"),
        ("io", "qa search reporting study tools"),
        ("runtime", "qa search reporting study tools"),
        ("marks", "qa search study tools"),
        ("text", "qa search reporting study tools"),
        ("judges", "qa search marks reporting study tools"),
        ("study", "tools"),
    ],
)
def test_a_package_does_not_import_these(package, others):
    forbidden = {*others.split(), "assess_answers", "compare_search"}
    paths = list((PACKAGE / package).rglob("*.py"))
    assert paths
    for path in paths:
        assert not {name.partition(".")[0] for name in imported_by(path)} & forbidden, path


def test_compat_is_used_only_to_install_the_old_names_and_to_look_one_up():
    uses = set()
    for path in PACKAGE.rglob("*.py"):
        imported = {name for name in imported_by(path) if name.startswith("compat")}
        if imported and not path.is_relative_to(PACKAGE / "compat"):
            assert imported == {"compat.old_names"}, path
            for name in re.findall(r"\bold_names\.(\w+)", path.read_text("utf-8")):
                uses.add((path.relative_to(PACKAGE).as_posix(), name))
    assert uses == {("__init__.py", "install"), ("study/tracing.py", "name_in_release_0_2")}


def test_no_notebook_uses_compat():
    for path in NOTEBOOKS.glob("*.ipynb"):
        assert not re.search(r"goldless(\.| import [^\n]*\b)compat\b", path.read_text("utf-8")), (
            path
        )


@pytest.mark.parametrize("command", ["compare", "run"])
def test_reporting_loads_neither_torch_nor_faiss(command, tmp_path, monkeypatch):
    """Both are replaced by modules that fail, in the notebook's process too."""
    for name in ("torch", "faiss"):
        (tmp_path / f"{name}.py").write_text(f"raise RuntimeError('{name} was imported')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    out = tmp_path / "out"
    arguments = {
        "compare": [PUBLISHED, PUBLISHED],
        "run": ["--only", "04", "--from", PUBLISHED, "--out", str(out)],
    }
    subprocess.run([sys.executable, "-m", "goldless", command, *arguments[command]], check=True)
    assert command == "compare" or list(manifest.read(out)["notebooks"]) == ["04_significance"]
