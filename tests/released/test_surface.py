"""Every name, argument, option and parameter of each release, as its surface.json lists them.

A signature there lists the arguments in order, with = after one that has a default.
"""

import ast
import inspect
import json
import re
import subprocess
import sys
import zipfile
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

from goldless.cli import main
from goldless.compat import old_names
from goldless.paths import NOTEBOOKS, PACKAGE
from goldless.study.parameters import declared_by

HERE = Path(__file__).parent
SURFACES = {path.parent.name: json.loads(path.read_text()) for path in HERE.glob("*/surface.json")}
# Constants of detection that a library now does. No function took or returned them.
RETIRED = {"goldless.files": "UTF8_LETTER", "goldless.search.language": "STOP_WORDS"}


def each(section):
    return [
        pytest.param(key, listed, id=f"{release}-{key}")
        for release, surface in sorted(SURFACES.items())
        for key, listed in surface.get(section, {}).items()
    ]


def arguments_by_old_names(function):
    """Today's arguments, each with the names by which it can be passed."""
    inner = getattr(function, "__func__", function)
    rows = old_names.ARGUMENTS.get(inner.__module__, [])
    renamed = [(old, new) for path, old, new in rows if path == inner.__qualname__]
    return [
        (parameter, {parameter.name, *(old for old, new in renamed if new == parameter.name)})
        for parameter in inspect.signature(function).parameters.values()
    ]


@pytest.mark.parametrize(("path", "names"), each("modules"))
def test_every_name_is_there_and_takes_the_same_arguments(path, names):
    module = import_module(path)
    for name, signature in names.items():
        if RETIRED.get(path) == name:
            continue
        found = attrgetter(name)(module)
        if signature is None:
            continue
        today, released = arguments_by_old_names(found), signature.split()
        assert len(today) >= len(released), name
        for old, (parameter, accepted) in zip(released, today, strict=False):
            if not old.startswith("*"):
                assert old.removesuffix("=") in accepted, name
            assert parameter.default is not parameter.empty or not old.endswith("="), name
        assert all(added.default is not added.empty for added, _ in today[len(released) :]), name


@pytest.mark.parametrize(("path", "attributes"), each("attributes"))
def test_every_field_and_attribute_is_there(path, attributes):
    module, name = path.split(":")
    classes = getattr(import_module(module), name).__mro__
    ours = [class_ for class_ in classes if class_.__module__.startswith("goldless")]
    code = "".join(inspect.getsource(class_) for class_ in ours)
    for attribute in attributes.split():
        declared = any(
            attribute in vars(class_) or attribute in inspect.get_annotations(class_)
            for class_ in ours
        )
        assert declared or re.search(rf"self\.{attribute}\b", code), attribute


@pytest.mark.parametrize(("command", "options"), each("commands"))
def test_every_option_is_there(command, options, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    offered = set(re.findall(r"(?<![\w-])-[\w-]+", capsys.readouterr().out))
    assert {name for name in options if name.startswith("-")} <= offered


@pytest.mark.parametrize(("notebook", "parameters"), each("parameters"))
def test_every_parameter_is_there(notebook, parameters):
    assert set(parameters) <= set(declared_by(notebook))


def code_of(notebook):
    cells = json.loads(notebook)["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


def names_used(code):
    """Yield each module of ours that the code imports from, with the dotted name that it uses."""
    nodes = list(ast.walk(ast.parse(code)))
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("goldless"):
            for alias in node.names:
                yield node.module, alias.name
                for use in nodes:
                    owner = getattr(use.value, "id", "") if isinstance(use, ast.Attribute) else ""
                    if owner == (alias.asname or alias.name):
                        yield f"{node.module}.{alias.name}", use.attr


@pytest.mark.parametrize("release", SURFACES)
def test_what_the_notebooks_take_from_a_module_is_there(release):
    """That includes names which a module only imported. tests/study runs the notebooks."""
    with zipfile.ZipFile(HERE / release / "notebooks.zip") as notebooks:
        used = {
            pair
            for name in notebooks.namelist()
            for pair in names_used(code_of(notebooks.read(name)))
        }
    modules = SURFACES[release]["modules"]
    assert len(used) > 200
    for module, name in used:
        if module in modules and f"{module}.{name}" not in modules:
            assert hasattr(import_module(module), name), (module, name)


def test_an_old_name_can_be_imported_in_every_way_and_set():
    code = """
import goldless.qa.metrics
from goldless import cache
from goldless.qa.labelled import *
from goldless.qa.trust.graded_answers import GradedAnswers
from goldless.runtime import cache as cache_of_today
assert Labelled is GradedAnswers and DEVELOPMENT == "development"
assert goldless.qa.metrics.f1 is goldless.qa.data.squad_metrics.f1
cache.FORMAT = 99
assert cache_of_today.FORMAT == 99
from unittest import mock
with mock.patch("goldless.cache.FORMAT", 100):
    assert cache_of_today.FORMAT == 100
assert cache_of_today.FORMAT == cache.FORMAT == 99
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_no_module_takes_an_old_ones_place():
    for old in old_names.MODULES:
        place = PACKAGE.parent.joinpath(*old.split("."))
        assert not any(place.glob("*.py")) and not place.with_suffix(".py").exists(), old


def test_the_project_itself_uses_no_old_name():
    sources = {path: path.read_text("utf-8") for path in PACKAGE.rglob("*.py")}
    sources |= {path: code_of(path.read_bytes()) for path in NOTEBOOKS.glob("*.ipynb")}
    for path, code in sources.items():
        for module, name in names_used(code):
            assert not {module, f"{module}.{name}"} & old_names.MODULES.keys(), (path, name)
            assert name not in old_names.NAMES.get(module, {}), (path, name)
