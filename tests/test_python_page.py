"""The examples of docs/python.md print what it shows, and its list of names is true and whole."""

import ast
import json
import re
from importlib import import_module
from types import ModuleType

import pytest

import goldless
from goldless.paths import CHECKOUT, NOTEBOOKS

PAGE = (CHECKOUT / "docs/python.md").read_text("utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", PAGE, re.S)
DECIMAL = re.compile(r"\d+\.\d+")
LISTED = {
    (f"goldless.{module}", name)
    for module, names in re.findall(r"^\| `([\w.]+)` \| (`.*) \|$", PAGE, re.M)
    for name in re.findall(r"`(\w+)`", names)
}
# The page covers these in a sentence, and not name by name.
UNLISTED = ("goldless.reporting.nb", "goldless.reporting.your_", "goldless.tools.")


@pytest.mark.parametrize(("code", "shown"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_each_example_prints_what_is_shown(code, shown, tmp_path, monkeypatch, capsys):
    """A last digit may round the other way on another machine."""
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    printed = capsys.readouterr().out
    assert shown and DECIMAL.sub("#", printed) == DECIMAL.sub("#", shown)
    numbers, shown_numbers = (list(map(float, DECIMAL.findall(text))) for text in (printed, shown))
    assert numbers == pytest.approx(shown_numbers, abs=0.011)


def test_it_names_all_that_the_package_exports():
    opening = PAGE.split("\n## ")[0]
    assert [name for name in goldless.__all__ if f"`{name}" not in opening] == []


def test_every_listed_name_is_there_under_todays_name():
    """An old name is not in its module's `vars`: `compat` serves it on demand."""
    assert len(LISTED) > 100
    assert [pair for pair in LISTED if pair[1] not in vars(import_module(pair[0]))] == []


def names_used(notebook):
    """Yield each module of ours that a notebook uses, with the name that it takes from there."""
    cells = json.loads(notebook.read_bytes())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    nodes = list(ast.walk(ast.parse(code)))
    modules = {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("goldless"):
            package = __import__(node.module, fromlist=[alias.name for alias in node.names])
            for alias in node.names:
                imported = getattr(package, alias.name)
                if isinstance(imported, ModuleType):
                    modules[alias.asname or alias.name] = imported.__name__
                elif node.module != "goldless":
                    yield node.module, alias.name
    for node in nodes:
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in modules:
            yield modules[node.value.id], node.attr


def test_every_name_that_a_notebook_uses_is_listed():
    used = {pair for notebook in NOTEBOOKS.glob("*.ipynb") for pair in names_used(notebook)}
    assert len(used) > 100
    assert sorted(pair for pair in used - LISTED if not pair[0].startswith(UNLISTED)) == []
