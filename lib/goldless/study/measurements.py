"""What decides a measurement, and whether a saved one still applies.

A measurement is a notebook's function that runs a model or reads the data, and saves numbers. It is
decided by its code, the notebook's values that it uses, the run's tables that it reads, and the
user's own files. The libraries' code is not among these: tests/published ties that to the results.
"""

import ast
import dis
import inspect
import os
import site
import sys
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from goldless.errors import InputError
from goldless.io.storage import digest, path_digest
from goldless.paths import PACKAGE

FORMAT = 1
UNPUBLISHED = ("models/", "arrays/", "exports/")  # too large, or with text: a run may lack them


@dataclass
class Measurement:
    name: str  # the call, as in "train('source')"
    code: str  # a hash of the function and of the notebook's functions that it calls
    values: dict[str, Any]  # the notebook's globals that these use
    files: dict[str, str] = field(default_factory=dict)  # the user's own, by path
    inputs: dict[str, str] = field(default_factory=dict)  # the run's files that it read
    absent: list[str] = field(default_factory=list)  # those that it had to do without
    outputs: dict[str, str] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)
    data: dict[str, str] = field(default_factory=dict)
    seconds: float = 0  # with an empty cache
    format: int = FORMAT

    def changes(self, now: "Measurement", tables: dict[str, str], folder: Path) -> list[str]:
        """Name all that differs between this one, saved in `folder`, and the one wanted `now`."""
        names = sorted(self.values.keys() & now.values.keys())
        found = [name for name in names if self.values[name] != now.values[name]]
        found += ["its code"] * (self.code != now.code)
        found += [name for name, was in self.inputs.items() if tables.get(name) != was]
        found += [path for path, was in self.files.items() if now.files.get(path, was) != was]
        for name, was in self.outputs.items():
            if not (name.startswith(UNPUBLISHED) or is_intact(folder / name, was)):
                found.append(f"the saved {name}")
        return found


def is_intact(path: Path, hash_: str) -> bool:
    return path.exists() and path_digest(path) == hash_


def saved_in(record: dict[str, Any]) -> dict[str, Measurement]:
    """The measurements of a notebook's record. One of another format is never used."""
    found = (own for own in record.get("measurements", []) if own["format"] == FORMAT)
    return {own["name"]: Measurement(**own) for own in found}


def of_call(function: Callable[..., Any], arguments: tuple[Any, ...], run: object) -> Measurement:
    """Describe a call before it is made. What it reads through `run` is traced as it runs."""
    code: dict[str, Any] = {}
    values: dict[str, Any] = {}
    waiting = [function]
    while waiting:
        own = waiting.pop()
        code[own.__name__] = _canonical(ast.parse(textwrap.dedent(inspect.getsource(own))))
        for name, value in _outside_values(own).items():
            if inspect.isfunction(value) and value.__globals__ is function.__globals__:
                waiting += [value] * (value.__name__ not in code)
            elif _is_imported(value, function):
                code[name] = _identity(value)
            elif value is not run:
                values[name] = _plain(value, name, function)
    listed = ", ".join(repr(_plain(value, "an argument", function)) for value in arguments)
    return Measurement(f"{function.__name__}({listed})", digest(code), values)


def own_files(values: Any) -> Iterator[str]:
    """The files and folders that parameters name."""
    if isinstance(values, dict | list):
        for value in values.values() if isinstance(values, dict) else values:
            yield from own_files(value)
    elif isinstance(values, str) and os.path.exists(os.path.expanduser(values)):  # noqa: PTH110, PTH111
        yield values  # unlike pathlib, those take any text


def _outside_values(function: Callable[..., Any]) -> dict[str, Any]:
    space, parameters = function.__globals__, inspect.signature(function).parameters
    found = {name: space[name] for name in _global_names(function.__code__) if name in space}
    defaults = {name: p.default for name, p in parameters.items() if p.default is not p.empty}
    found |= {f"{function.__name__}'s {name}": value for name, value in defaults.items()}
    return found | dict(inspect.getclosurevars(function).nonlocals)


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)


def _is_imported(value: object, function: Callable[..., Any]) -> bool:
    is_code = inspect.isclass(value) or inspect.isroutine(value)
    return isinstance(value, ModuleType) or (
        is_code and value.__module__ not in (None, function.__module__)
    )


def _identity(imported: Any) -> list[str]:
    """A library's function or module is known by its name, and the user's own by its file too."""
    module = imported if isinstance(imported, ModuleType) else sys.modules[imported.__module__]
    file = Path(getattr(module, "__file__", None) or sys.prefix).resolve()
    libraries = [str(PACKAGE), sys.prefix, sys.base_prefix, site.getusersitepackages()]
    is_own = not any(file.is_relative_to(Path(place).resolve()) for place in libraries)
    names = [module.__name__.partition(".")[0], imported.__name__.rpartition(".")[2]]
    return [*names, path_digest(file)] if is_own else names


def _plain(value: object, name: str, function: Callable[..., Any]) -> Any:
    try:
        return to_jsonable_python(value)
    except PydanticSerializationError:
        raise InputError(
            f"The measurement {function.__name__} uses {name}, a {type(value).__name__}, in which "
            "a change would go unseen. Make it inside the function, or read it with run.read."
        ) from None


def _canonical(node: Any) -> Any:
    """A syntax tree without its layout, comments and docstrings, alike in every Python."""
    if isinstance(node, list):
        return [_canonical(item) for item in node]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = dict(ast.iter_fields(node))
    if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
        fields["body"] = node.body[1:]
    if isinstance(node, ast.JoinedStr):  # some versions end a format with an empty piece
        fields["values"] = [piece for piece in node.values if getattr(piece, "value", 1) != ""]
    return [
        type(node).__name__,
        {k: _canonical(v) for k, v in fields.items() if v not in (None, [])},
    ]
