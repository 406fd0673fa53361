"""Find every model and file that the parameters name, before anything is computed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from goldless.errors import InputError
from goldless.qa.data import datasets
from goldless.runtime import models
from goldless.search.data import corpora
from goldless.search.evaluation import judged_collections
from goldless.search.querying import thesaurus
from goldless.study.parameters import Parameter


def _paraphraser(source: str) -> None:
    from goldless.search.querying.paraphrase import paraphraser

    paraphraser(source)


def _pairs(source: str) -> None:
    from goldless.search.tuning.sts import load

    load(source)


def _file(name: str) -> None:
    if not Path(name).expanduser().is_file():
        raise InputError(f"{name} is not a file.")


FINDERS: dict[str, Callable[[str], object]] = {
    "Model": models.locate,
    "Questions": datasets.load,
    "Corpus": corpora.load,
    "Collection": partial(judged_collections.load, max_rulings=1),
    "Pairs": _pairs,
    "File": _file,
    "Paraphraser": _paraphraser,
    "Thesaurus": thesaurus.load,
}


def found(parameter: Parameter, value: Any) -> Any:
    """Return the value, with paths made absolute so that later runs find them from anywhere."""
    if isinstance(value, list):
        return [found(parameter, item) for item in value]
    kind = parameter.kind.removeprefix("list[").removesuffix("]").removesuffix("OrNone")
    if kind not in FINDERS or not value:
        return value
    try:
        FINDERS[kind](value)
    except InputError as error:
        raise InputError(f"{parameter.name}: {error}") from error
    path = Path(value).expanduser()
    own_folder = (
        kind in ("Corpus", "Collection")
        and path.is_dir()
        and value not in judged_collections.PUBLIC
    )
    is_local = path.is_file() or (path / "config.json").is_file() or own_folder
    return str(path.resolve()) if is_local else value
