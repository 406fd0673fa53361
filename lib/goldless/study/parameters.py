"""Notebook parameters: the types that declare them, checks of their values, and profiles.

A notebook declares a parameter as `name: Type = default` in its cell tagged "parameters". A
profile is a named set of values for the parameters of all notebooks.
"""

import ast
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field, TypeAdapter, ValidationError

from goldless.errors import InputError, suggest
from goldless.io.files import read_text
from goldless.paths import NOTEBOOKS

BUILT_IN_PROFILES = ("sample", "study", "paper")

Count = Annotated[int, Field(ge=1)]
Whole = Annotated[int, Field(ge=0)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
TsneSteps = Annotated[int, Field(ge=300)]
Limit = Count | None  # None: no limit
Fraction = Annotated[float, Field(gt=0, lt=1)]
Rate = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Name = Annotated[str, Field(min_length=1)]
Language = Literal["en", "pt"]
Criterion = Literal["overlap", "exact"]
Vectors = Literal["embeddings", "tfidf"]
# These name a model or data, which `preflight` finds before any notebook starts. For the types
# that end in OrNone, empty text means none.
Model = Annotated[str, Field(min_length=1)]
ModelOrNone = str
Questions = Annotated[str, Field(min_length=1)]
QuestionsOrNone = str
JudgedAnswers = Annotated[str, Field(min_length=1)]
Corpus = Annotated[str, Field(min_length=1)]
Collection = Annotated[str, Field(min_length=1)]
RunSet = Annotated[str, Field(min_length=1)]
Pairs = Annotated[str, Field(min_length=1)]
FileOrNone = str
ParaphraserOrNone = str
ThesaurusOrNone = str


@dataclass(frozen=True)
class Parameter:
    """A parameter as a notebook declares it."""

    name: str
    kind: str  # the annotation, as written
    default: Any

    def check(self, value: Any, types: dict[str, Any] | None = None) -> Any:
        """Return `value` in the declared type, or raise an `InputError` that says why it is wrong.

        Text is parsed, as in "false", "[1,5]", "1e-3" or "null", unless the default is text too.
        `types` holds any names in the annotation that this module does not define.
        """
        adapter: TypeAdapter[Any] = TypeAdapter(eval(self.kind, globals(), types))
        parsed = value
        try:
            if isinstance(value, str) and not isinstance(self.default, str):
                parsed = _parse_null_or_list(value)
            if isinstance(parsed, bool) and not isinstance(self.default, bool):
                parsed = str(parsed)  # or it would pass for 0 or 1
            return adapter.validate_python(parsed)
        except ValidationError as error:
            cause = error.errors()[0]["msg"]
        except yaml.YAMLError:
            cause = f"Input should be like {json.dumps(self.default)}"
        raise InputError(f"The parameter {self.name} cannot be {value!r}. {cause}.")


def _parse_null_or_list(text: str) -> Any:
    """Any other text, and the items of a list, stay text for the declared type to interpret."""
    if text in ("null", "None"):
        return None
    if text.lstrip().startswith("["):
        return yaml.load(text, yaml.BaseLoader)
    return text


def _default_value(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except ValueError:  # such as Path("mine.csv"), in a notebook of the user's own
        return ast.unparse(node)


def declared_in(source: str) -> dict[str, Parameter]:
    """Return the parameters that a cell's code declares, by name."""
    parameters = [
        Parameter(node.target.id, ast.unparse(node.annotation), _default_value(node.value))
        for node in ast.parse(source).body
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name) and node.value
    ]
    return {parameter.name: parameter for parameter in parameters}


def declared_by(*notebooks: str, folder: Path = NOTEBOOKS) -> dict[str, Parameter]:
    """Return the parameters that these notebooks declare, by name."""
    declared: dict[str, Parameter] = {}
    for notebook in notebooks:
        for cell in json.loads((folder / f"{notebook}.ipynb").read_bytes())["cells"]:
            if "parameters" in cell["metadata"].get("tags", []):
                declared |= declared_in("".join(cell["source"]))
    return declared


def checked(
    values: dict[str, Any], declared: dict[str, Parameter], types: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Return the values in their declared types. An unknown name or a wrong value is an error."""
    for name in values:
        if name not in declared:
            raise InputError(f"There is no parameter {name!r}. {suggest(str(name), declared)}")
    return {name: declared[name].check(value, types) for name, value in values.items()}


def of_running_notebook(namespace: dict[str, Any]) -> dict[str, Any]:
    """Return the checked parameters of the running notebook, whose globals are `namespace`.

    papermill itself only warns of a misspelt name, and passes most values as text.
    """
    declared: dict[str, Parameter] = {}
    injected: list[str] = []
    for cell in namespace["In"]:  # the code of every cell that has run
        if cell.startswith("# Parameters\n"):  # the cell that papermill adds
            names = (node for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Name))
            injected += [name.id for name in names if isinstance(name.ctx, ast.Store)]
        elif cell.startswith("# Defaults"):
            declared |= declared_in(cell)
    return checked({name: namespace[name] for name in [*declared, *injected]}, declared, namespace)


@dataclass(frozen=True)
class Profile:
    """A named set of parameter values, not yet checked."""

    name: str
    parameters: dict[str, Any]


def load_profile(profile: str) -> Profile:
    """Read a built-in profile or a YAML file, whose `extends` may name a built-in one."""
    is_built_in = profile in BUILT_IN_PROFILES
    path = NOTEBOOKS / "profiles" / f"{profile}.yaml" if is_built_in else Path(profile)
    choices = ", ".join(BUILT_IN_PROFILES)
    if not path.is_file():
        raise InputError(f"The profile {profile!r} is not a file, nor one of {choices}.")
    try:
        values = yaml.safe_load(read_text(path)) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold lines of the form `parameter: value`.")
    base = values.pop("extends", None)
    if base is None:
        return Profile(path.stem, values)
    if base not in BUILT_IN_PROFILES:
        raise InputError(f"{path}: `extends` must be one of {choices}, not {base!r}.")
    return Profile(path.stem, load_profile(base).parameters | values)
