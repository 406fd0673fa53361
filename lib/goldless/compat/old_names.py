"""Serve the names that earlier releases had, from the tables `names_RELEASE.csv`.

A table's row gives an old name and what replaced it, both without the leading `goldless.`:

    qa.metrics,qa.data.squad_metrics                            a module
    study.measuring:Measuring,study.reuse:MeasuringRun          a function, class or constant
    search.engines.systems:Systems.scores,ndcg_table            a method or attribute
    study.notebook:Run.read_previous,compat.runs:read_previous  a method that now lives in compat
    qa.data.golds:read_golds(doubts),problems                   an argument

The first two kinds may lead to another old name. The other three name their class or function as it
is called today. A name with no row of its own follows its module's row.
"""

import csv
import functools
import re
import sys
from collections import defaultdict
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from inspect import getattr_static
from pathlib import Path
from types import ModuleType
from typing import Any

MODULES: dict[str, str] = {}  # old module -> the module that took its place
NAMES: dict[str, dict[str, str]] = defaultdict(dict)  # module -> old name -> "module:name"
ATTRIBUTES: dict[str, list[tuple[str, str, str]]] = defaultdict(list)  # module -> class, old, new
ARGUMENTS: dict[str, list[tuple[str, str, str]]] = defaultdict(list)  # module -> function, old, new
_REPLACED: dict[tuple[str, str], list[Any]] = defaultdict(list)  # module, old name -> former values
_ABSENT = object()


def _rows(pattern: str) -> list[tuple[str, str]]:
    tables = sorted(Path(__file__).parent.glob(pattern))
    rows = (row for table in tables for row in csv.DictReader(table.read_text().splitlines()))
    return [(row["old"], row["new"]) for row in rows]


def install() -> None:
    """Read the tables, and have Python's imports consult them."""
    for old, new in _rows("names_*.csv"):
        module, _, name = f"goldless.{old}".partition(":")
        if not name:
            MODULES[module] = f"goldless.{new}"
        elif argument := re.fullmatch(r"(.+)\((.+)\)", name):
            ARGUMENTS[module].append((argument[1], argument[2], new))
        elif "." in name:
            class_name, attribute = name.split(".")
            ATTRIBUTES[module].append((class_name, attribute, new))
        else:
            NAMES[module][name] = f"goldless.{new}"
    sys.meta_path.insert(0, _Finder())


def name_in_release_0_2(module: str, name: str) -> str:
    """What a function or class of today was called when measurements were first saved."""
    wanted = f"{module.removeprefix('goldless.')}:{name}"
    for old, new in _rows("names_0.2.csv"):
        if new == wanted:
            return old.partition(":")[2]
    return name


class _Module(ModuleType):
    """A module that passes its old names on, both to be read and to be set."""

    def _heir(self, name: str) -> tuple[ModuleType, str] | None:
        """The module that holds `name` now, and what it is called there."""
        if target := NAMES.get(self.__name__, {}).get(name):
            module, new_name = target.split(":")
            return import_module(module), new_name
        if self.__name__ in MODULES and (name == "__path__" or not name.startswith("__")):
            return import_module(MODULES[self.__name__]), name
        return None

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [public for public in dir(self) if not public.startswith("_")]
        if heir := self._heir(name):
            return getattr(*heir)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        is_old_submodule = isinstance(value, ModuleType) and value.__name__ in MODULES
        if not is_old_submodule and (heir := self._heir(name)):
            _REPLACED[self.__name__, name].append(getattr(*heir, _ABSENT))
            setattr(*heir, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        """Undo the last setting of an old name. That is how `mock.patch` puts one back."""
        if not (heir := self._heir(name)):
            return super().__delattr__(name)
        earlier = _REPLACED[self.__name__, name]
        value = earlier.pop() if earlier else _ABSENT
        if value is _ABSENT:
            delattr(*heir)
        else:
            setattr(*heir, value)

    def __dir__(self) -> list[str]:
        names = {*vars(self), *NAMES.get(self.__name__, {})}
        if self.__name__ in MODULES:
            names.update(dir(import_module(MODULES[self.__name__])))
        return sorted(names)


class _Attribute:
    """Stands in a class for a renamed attribute, or for a method that has moved to `compat`."""

    def __init__(self, new: str) -> None:
        self.module, _, self.name = new.rpartition(":")

    def __get__(self, instance: Any, owner: type) -> Any:
        if self.module:
            method = getattr(import_module(f"goldless.{self.module}"), self.name)
            return method.__get__(instance, owner)
        return getattr(owner if instance is None else instance, self.name)

    def __set__(self, instance: Any, value: Any) -> None:
        setattr(instance, self.name, value)


def _accept_old_argument(module: ModuleType, path: str, old: str, new: str) -> None:
    """Let the function, method or class at `path` take its argument `new` as `old` too."""
    class_name, _, name = path.rpartition(".")
    owner = getattr(module, class_name) if class_name else module
    if isinstance(getattr(owner, name), type):
        owner, name = getattr(owner, name), "__init__"
    original = getattr_static(owner, name)
    function = getattr(original, "__func__", original)

    @functools.wraps(function)
    def accepting(*arguments: Any, **options: Any) -> Any:
        if old in options:
            options[new] = options.pop(old)
        return function(*arguments, **options)

    if isinstance(original, classmethod | staticmethod):
        setattr(owner, name, type(original)(accepting))
    else:
        setattr(owner, name, accepting)


class _ModuleOfToday(SourceFileLoader):
    """Load a module as usual, then add its old names."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        for class_name, old, new in ATTRIBUTES.get(module.__name__, []):
            setattr(getattr(module, class_name), old, _Attribute(new))
        for path, old, new in ARGUMENTS.get(module.__name__, []):
            _accept_old_argument(module, path, old, new)
        module.__class__ = _Module


class _Finder(MetaPathFinder, Loader):
    """An old module's heir is imported only when it is used, since many of them load torch."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, self)
        if name in NAMES or name in ATTRIBUTES or name in ARGUMENTS:
            spec = PathFinder.find_spec(name, path)
            if spec and spec.origin:
                spec.loader = _ModuleOfToday(name, spec.origin)
            return spec
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, placeholder: ModuleType) -> None:
        """An old module has no code of its own."""
