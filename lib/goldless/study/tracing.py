"""Find what decides a measurement before it is made, by reading its code.

That is the notebook's functions that it calls, the notebook's values that those use, the user's own
modules and files, and any constant of the library that the notebook has set. The run's tables are
noted while it runs. The library's code is recorded by `origin`, but does not decide.
"""

import ast
import dis
import inspect
import os
import re
import site
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from goldless.compat import old_names
from goldless.errors import InputError
from goldless.io.storage import digest, path_digest
from goldless.paths import PACKAGE
from goldless.study.measurements import Measurement

_Function = Callable[..., Any]
_LAMBDA = "<lambda>"


def describe(function: _Function, arguments: tuple[Any, ...], run: object) -> Measurement:
    """Describe the call `function(*arguments)`. The paths in its `files` have no hashes yet."""
    code: dict[str, Any] = {}
    values: dict[str, Any] = {}
    modules: list[str] = []
    texts: list[str] = []
    waiting, seen = [function], {function}
    seen_globals: set[str] = set()
    while waiting:
        current = waiting.pop()
        code[_unused(current.__name__, code)] = _code_of(current)
        modules += _imports_in(current.__code__, current.__globals__.get("__package__"))
        texts += _texts_in(current.__code__)
        new_globals = {k: v for k, v in _globals_of(current).items() if k not in seen_globals}
        seen_globals.update(new_globals)
        for name, value in [*new_globals.items(), *_defaults_and_enclosed(current).items()]:
            if inspect.isfunction(value) and value.__globals__ is function.__globals__:
                if value not in seen:
                    seen.add(value)
                    waiting.append(value)
            elif _is_imported(value, function):
                code[_unused(name, code)] = _identity(value)
                modules += _modules_behind(value)
            elif value is not run:
                values[_unused(name, values)] = _as_json(value, name, function)

    sources = _users_modules(modules)
    for path in sources.values():
        texts += _texts_in(_compiled(path))
    paths = users_files([values, list(arguments), texts])
    listed = ", ".join(repr(_as_json(value, "an argument", function)) for value in arguments)
    name = f"lambda_{digest(code)[:6]}" if function.__name__ == _LAMBDA else function.__name__
    return Measurement(
        name=f"{name}({listed})",
        code=digest(code),
        values=values,
        files=dict.fromkeys(paths, ""),
        modules={name: path_digest(path) for name, path in sorted(sources.items())},
        constants=_constants_set_anew(),
    )


def _unused(name: str, taken: dict[str, Any]) -> str:
    """Two lambdas have one name, and so have two closures of one function and their variables."""
    while name in taken:
        name += "'"
    return name


# The notebook's functions and values


def _code_of(function: _Function) -> Any:
    """A lambda is known by its instructions, because its source line may hold another one."""
    if function.__name__ != _LAMBDA:
        return _canonical(ast.parse(textwrap.dedent(inspect.getsource(function))))
    return [
        (step.opname, step.arg if inspect.iscode(step.argval) else repr(step.argval))
        for step in _instructions(function.__code__)
    ]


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
    filled = {name: _canonical(value) for name, value in fields.items() if value not in (None, [])}
    return [type(node).__name__, filled]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Those of the code itself, then those of the functions and comprehensions inside it."""
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _globals_of(function: _Function) -> dict[str, Any]:
    return {
        step.argval: function.__globals__[step.argval]
        for step in _instructions(function.__code__)
        if step.opname == "LOAD_GLOBAL" and step.argval in function.__globals__
    }


def _defaults_and_enclosed(function: _Function) -> dict[str, Any]:
    """The values that the function holds itself. Another function may use the same names."""
    values = dict(inspect.getclosurevars(function).nonlocals)
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.default is not parameter.empty:
            values[f"{function.__name__}'s {name}"] = parameter.default
    return values


def _as_json(value: object, name: str, function: _Function) -> Any:
    if not _holds_iterator(value):  # to look at one would use it up
        with suppress(PydanticSerializationError):
            return to_jsonable_python(value)
    raise InputError(
        f"The measurement {function.__name__} uses {name}, a {type(value).__name__}, in which "
        "a change would go unseen. Make it inside the function, or read it with run.read."
    )


def _holds_iterator(value: object) -> bool:
    if is_dataclass(value):
        value = getattr(value, "__dict__", {})
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | set | frozenset):
        return any(map(_holds_iterator, value))
    return isinstance(value, Iterator)


# What it imports


def _is_imported(value: object, function: _Function) -> bool:
    if isinstance(value, ModuleType):
        return True
    is_code = inspect.isclass(value) or inspect.isroutine(value)
    return is_code and value.__module__ not in (None, function.__module__)


def _module_of(imported: Any) -> ModuleType:
    return imported if isinstance(imported, ModuleType) else sys.modules[imported.__module__]


def _modules_behind(imported: Any) -> list[str]:
    """A package stands for its loaded submodules too: `import a.b` binds only the name `a`."""
    if not isinstance(imported, ModuleType):
        return [imported.__module__]
    if not _may_be_users(imported.__name__):
        return []
    prefix = f"{imported.__name__}."
    return [imported.__name__, *(name for name in list(sys.modules) if name.startswith(prefix))]


def _is_users(file: str | None) -> bool:
    """Whether a module's file lies outside Python, the installed packages and this library."""
    libraries = [str(PACKAGE), sys.prefix, sys.base_prefix, site.getusersitepackages()]
    if not file or not Path(file).is_file():
        return False
    return not any(Path(file).resolve().is_relative_to(Path(at).resolve()) for at in libraries)


def _identity(imported: Any) -> list[str]:
    """A library's function or module is known by its name, and the user's own by its file too."""
    module = _module_of(imported)
    package, name = module.__name__.partition(".")[0], imported.__name__.rpartition(".")[2]
    file = getattr(module, "__file__", None)
    if file and _is_users(file):
        return [package, name, path_digest(Path(file))]
    if package == "goldless" and imported is not module:
        return [package, old_names.name_in_release_0_2(module.__name__, name)]
    return [package, name]


def _imports_in(code: CodeType, package: str | None) -> Iterator[str]:
    """Name what the code's import statements may load. `from a import b` gives a and a.b."""
    for step in _instructions(code):
        if step.opname == "IMPORT_NAME":
            candidates = [step.argval]
            for dots in range(1, len(package.split(".")) + 1) if package else []:
                candidates.append(resolve_name("." * dots + step.argval, package))
            yield from filter(None, candidates)
        elif step.opname == "IMPORT_FROM":
            yield from (f"{module}.{step.argval}" for module in candidates if module)


def _users_modules(names: list[str]) -> dict[str, Path]:
    """The files of the user's own modules among these, their packages, and all that they import."""
    files: dict[str, Path] = {}
    waiting = list(names)
    while waiting:
        name = waiting.pop()
        if name in files or not _may_be_users(name):
            continue
        if "." in name:
            waiting.append(name.rpartition(".")[0])
        with suppress(ImportError, ValueError):  # what is imported from a module may be a function
            spec = find_spec(name)
            if spec and spec.origin and _is_users(spec.origin):
                files[name] = Path(spec.origin)
                waiting += _imports_in(_compiled(files[name]), spec.parent)
    return files


def _may_be_users(name: str) -> bool:
    """Look at the top package alone, since finding a module inside one imports the package."""
    with suppress(ImportError, ValueError):
        top = find_spec(name.partition(".")[0])
        return bool(top and (top.origin is None or _is_users(top.origin)))
    return False


def _compiled(path: Path) -> CodeType:
    """A module that is not Python source counts as empty."""
    return compile(path.read_bytes() if path.suffix == ".py" else b"", path, "exec")


def _constants_set_anew() -> dict[str, str]:
    """The library's constants that no longer have the value in their source, as after `m.X = 1`."""
    changed = {}
    for name, module in list(sys.modules.items()):
        if name.startswith("goldless.") and not name.startswith("goldless.reporting"):
            for constant, written in _literals(getattr(module, "__file__", None)).items():
                if getattr(module, constant, written) != written:
                    changed[f"{name.rpartition('.')[2]}.{constant}"] = repr(vars(module)[constant])
    return changed


@cache
def _literals(file: str | None) -> dict[str, Any]:
    """A module's constants that are assigned once, as plain numbers, texts or tuples."""
    statements = ast.parse(Path(file).read_bytes()).body if file else []
    literals: dict[str, Any] = {}
    assignments: Counter[str] = Counter()
    for statement in statements:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                pairs = [(name, value)]
            case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)):
                pairs = list(zip(map(ast.unparse, names), values, strict=False))
            case ast.AugAssign(target=ast.Name(id=name), value=value):
                pairs = [(name, value)]
            case _:
                pairs = []
        for name, value in pairs:
            assignments[name] += 1
            with suppress(ValueError):
                literals[name] = ast.literal_eval(value)
    return {
        name: value
        for name, value in literals.items()
        if name.isupper()
        and assignments[name] == 1
        and isinstance(value, int | float | str | tuple)
    }


# The user's files


def _texts_in(code: CodeType) -> Iterator[str]:
    """The texts written in the code. A bare "/" or "." joins other texts, and is not a path."""
    waiting = list(code.co_consts)
    while waiting:
        constant = waiting.pop()
        if isinstance(constant, CodeType):
            waiting += constant.co_consts
        elif isinstance(constant, tuple | frozenset):
            waiting += constant
        elif isinstance(constant, str) and re.search(r"\w", constant):
            yield constant


def users_files(values: Any) -> Iterator[str]:
    """The texts among these values, at any depth, that name a file or a folder."""
    if isinstance(values, dict):
        values = list(values.values())
    if isinstance(values, list):
        for value in values:
            yield from users_files(value)
    elif isinstance(values, str) and os.path.exists(os.path.expanduser(values)):  # noqa: PTH110, PTH111
        yield values  # unlike pathlib, those take any text
