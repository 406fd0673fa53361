"""Every name, argument, option and parameter of release 0.1, as surface.json lists them."""

import inspect
import json
import re
import subprocess
import sys
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

from goldless import released
from goldless.cli import main
from goldless.paths import NOTEBOOKS, PACKAGE
from goldless.study.parameters import declared_by

SURFACE = json.loads(Path(__file__).with_name("surface.json").read_text())
# Constants of detection that a library now does. No function took or returned them.
RETIRED = {"goldless.files": "UTF8_LETTER", "goldless.search.language": "STOP_WORDS"}


@pytest.mark.parametrize("path", SURFACE["modules"])
def test_every_name_is_there_and_takes_the_same_arguments(path):
    module = import_module(path)
    for name, arguments in SURFACE["modules"][path].items():
        if RETIRED.get(path) == name:
            continue
        found = attrgetter(name)(module)
        if arguments is not None:
            today = inspect.signature(found).parameters.values()
            today = [p.name + "=" * (p.default is not p.empty) for p in today]
            old = arguments.split()
            assert all(now in (was, f"{was}=") for was, now in zip(old, today, strict=False)), name
            assert len(today) >= len(old) and all("=" in new for new in today[len(old) :]), name


@pytest.mark.parametrize("command", SURFACE["commands"])
def test_every_option_is_there(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    offered = set(re.findall(r"(?<![\w-])-[\w-]+", capsys.readouterr().out))
    assert {name for name in SURFACE["commands"][command] if name.startswith("-")} <= offered


@pytest.mark.parametrize("notebook", SURFACE["parameters"])
def test_every_parameter_is_there(notebook):
    assert set(SURFACE["parameters"][notebook]) <= set(declared_by(notebook))


def test_an_old_path_gives_the_same_module_in_every_form_of_import():
    code = """
import goldless.qa.metrics
from goldless import cache
from goldless.qa.labelled import Labelled
from goldless.qa.trust.graded_answers import GradedAnswers
assert Labelled is GradedAnswers and cache.__name__ == "goldless.runtime.cache"
assert goldless.qa.metrics is goldless.qa.data.squad_metrics
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_project_uses_no_old_path_and_no_module_takes_one():
    sources = [*PACKAGE.rglob("*.py"), *NOTEBOOKS.glob("*.ipynb")]
    text = "\n".join(path.read_text("utf-8") for path in sources if path.name != "released.py")
    imported = {
        f"{module}.{name}"
        for module, names in re.findall(r"from (goldless[\w.]*) import ([\w, ]*)", text)
        for name in names.split(", ")
    }
    for old in released.MOVED:
        assert not any(name == old or name.startswith(f"{old}.") for name in imported), old
        place = PACKAGE.parent.joinpath(*old.split("."))
        assert not place.is_dir() and not place.with_suffix(".py").exists()
