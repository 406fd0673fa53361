"""Notebook parameters: the types that declare them, and checking values against those.

A notebook declares a parameter as `name: Type = default` in its cell tagged "parameters".
"""

import ast
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field, TypeAdapter, ValidationError

from goldless.errors import InputError, suggest
from goldless.paths import NOTEBOOKS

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
# The runner finds what these name before any notebook starts.
Model = Annotated[str, Field(min_length=1)]
ModelOrNone = str
Questions = Annotated[str, Field(min_length=1)]
QuestionsOrNone = str
Corpus = Annotated[str, Field(min_length=1)]
Collection = Annotated[str, Field(min_length=1)]
Pairs = Annotated[str, Field(min_length=1)]
FileOrNone = str
ParaphraserOrNone = str
ThesaurusOrNone = str


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str  # the annotation, as written
    default: Any

    def check(self, value: Any, types: dict[str, Any] | None = None) -> Any:
        """Return `value` in the declared type. Text is parsed: "false", "[1,5]", "1e-3", "null"."""
        adapter: TypeAdapter[Any] = TypeAdapter(eval(self.kind, globals(), types))
        is_text, parsed = isinstance(self.default, str), value
        try:
            if isinstance(value, str) and not is_text:
                parsed = None if value in ("null", "None") else _unpacked(value)
            if isinstance(parsed, bool) and not isinstance(self.default, bool):
                parsed = str(parsed)  # or it would pass for 0 or 1
            return adapter.validate_python(parsed)
        except ValidationError as error:
            cause = error.errors()[0]["msg"]
        except yaml.YAMLError:
            cause = f"Input should be like {json.dumps(self.default)}"
        raise InputError(f"The parameter {self.name} cannot be {value!r}. {cause}.")


def _unpacked(text: str) -> Any:
    """Open up a list, leaving its items as text for the declared type to interpret."""
    return yaml.load(text, yaml.BaseLoader) if text.lstrip().startswith("[") else text


def _default(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except ValueError:  # such as Path("mine.csv"), in a notebook of the user's own
        return ast.unparse(node)


def declared_in(source: str) -> dict[str, Parameter]:
    found = [
        Parameter(node.target.id, ast.unparse(node.annotation), _default(node.value))
        for node in ast.parse(source).body
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name) and node.value
    ]
    return {parameter.name: parameter for parameter in found}


def declared_by(*notebooks: str, folder: Path = NOTEBOOKS) -> dict[str, Parameter]:
    found: dict[str, Parameter] = {}
    for notebook in notebooks:
        for cell in json.loads((folder / f"{notebook}.ipynb").read_bytes())["cells"]:
            if "parameters" in cell["metadata"].get("tags", []):
                found |= declared_in("".join(cell["source"]))
    return found


def checked(
    values: dict[str, Any], declared: dict[str, Parameter], types: dict[str, Any] | None = None
) -> dict[str, Any]:
    for name in values:
        if name not in declared:
            raise InputError(f"There is no parameter {name!r}. {suggest(str(name), declared)}")
    return {name: declared[name].check(value, types) for name, value in values.items()}


def of_running_notebook(namespace: dict[str, Any]) -> dict[str, Any]:
    """Check the parameters of the notebook whose globals these are.

    papermill itself only warns of a misspelt name, and passes most values as text.
    """
    declared: dict[str, Parameter] = {}
    injected: list[str] = []
    for cell in namespace["In"]:
        if cell.startswith("# Parameters\n"):
            names = (node for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Name))
            injected += [name.id for name in names if isinstance(name.ctx, ast.Store)]
        elif cell.startswith("# Defaults"):
            declared |= declared_in(cell)
    return checked({name: namespace[name] for name in [*declared, *injected]}, declared, namespace)
