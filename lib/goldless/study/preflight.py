"""Find every model and file that the parameters name, before anything is computed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from goldless.errors import InputError
from goldless.qa.data import datasets, generated_answers
from goldless.runtime import models
from goldless.search.data import corpora, judged_runs
from goldless.search.evaluation import judged_collections
from goldless.search.querying import styles
from goldless.study import model_kinds
from goldless.study.parameters import Parameter


def _find_paraphraser(source: str) -> None:
    from goldless.search.querying.paraphrase import paraphraser

    paraphraser(source)


def _find_pairs(source: str) -> None:
    from goldless.search.tuning.sts import load

    load(source)


def _find_file(name: str) -> None:
    if not Path(name).expanduser().is_file():
        raise InputError(f"{name} is not a file.")


# For each type of parameter, a function that raises an InputError if it cannot find what is named.
# Two import their modules only when they are called, since those are slow to load.
FINDERS: dict[str, Callable[[str], object]] = {
    "Model": models.locate,
    "Questions": datasets.load,
    "JudgedAnswers": generated_answers.load,
    "Corpus": corpora.load,
    "Collection": partial(judged_collections.load, max_rulings=1),
    "RunSet": judged_runs.load,
    "Pairs": _find_pairs,
    "File": _find_file,
    "Paraphraser": _find_paraphraser,
    "Thesaurus": styles.load_thesaurus,
}

# These parameters take one kind of model, so they have a stricter check than their type's.
_MODEL_CHECKS: dict[str, Callable[[str], object]] = {
    "demo_reader": model_kinds.check_reader,
    "reader": model_kinds.check_reader,
    "checker": model_kinds.check_reader,
    "chat_model": model_kinds.check_chat_model,
    "language_model": model_kinds.check_chat_model,
    "entailment_model": model_kinds.check_entailment_model,
}


def resolve(parameter: Parameter, value: Any) -> Any:
    """Check that the model or data which a value names can be had, and return the value.

    A path is made absolute, so that later runs find it from anywhere. The value of any other type
    of parameter is returned as it is.
    """
    if isinstance(value, list):
        return [resolve(parameter, item) for item in value]
    kind = parameter.kind.removeprefix("list[").removesuffix("]").removesuffix("OrNone")
    if kind not in FINDERS or not value:
        return value
    try:
        _MODEL_CHECKS.get(parameter.name, FINDERS[kind])(value)
    except InputError as error:
        raise InputError(f"{parameter.name}: {error}") from error
    path = Path(value).expanduser()
    is_model_folder = (path / "config.json").is_file()
    is_document_folder = (
        kind in ("Corpus", "Collection")
        and path.is_dir()
        and value not in judged_collections.PUBLIC
    )
    if path.is_file() or is_model_folder or is_document_folder:
        return str(path.resolve())
    return value
