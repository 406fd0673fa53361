"""`goldless experiment`: one paper's experiment on a user's own file, with nothing trained."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from goldless.errors import InputError
from goldless.search.data import corpora
from goldless.study import manifest, model_kinds, preflight, runner
from goldless.study.parameters import Profile, checked, declared_by
from goldless.text import language

_READER_NOTEBOOK = "your_reader"


def experiment(
    kind: str, file: str, out: Path, models: Sequence[str], overrides: dict[str, Any]
) -> str:
    """Run the experiment for a file of "questions" or for a "corpus", and return its summary.

    `models` holds a reader or some encoders, or is empty for the study's own.
    """
    make_plan = _questions_plan if kind == "questions" else _corpus_plan
    plan = make_plan(file, out, models, overrides)
    if manifest.read(plan.out)["notebooks"].keys() - plan.values.keys():
        raise InputError(f"{out} holds a run of other notebooks. Choose another --out.")
    runner.run(plan)
    return (
        f"{runner.summary(plan)}\n`goldless site {out}` makes web pages of them, and "
        f"in a checkout `goldless compare outputs/published {out}` sets them beside ours."
    )


def _questions_plan(
    file: str, out: Path, readers: Sequence[str], overrides: dict[str, Any]
) -> runner.Plan:
    if len(readers) > 1:
        raise InputError("Give one reader. Run each into its own --out, and compare the two.")
    given: dict[str, Any] = {"own_questions": file}
    if readers:
        given["reader"] = readers[0]
    declared = declared_by(_READER_NOTEBOOK)
    given = checked(given | overrides, declared)
    values = {
        name: preflight.resolve(parameter, given.get(name, parameter.default))
        for name, parameter in declared.items()
    }
    out = runner.checked_output(out)
    return runner.Plan(Profile("experiment", values), out, {_READER_NOTEBOOK: values}, {}, None, {})


def _corpus_plan(
    file: str, out: Path, encoders: Sequence[str], overrides: dict[str, Any]
) -> runner.Plan:
    """Notebooks 08 and 10. The bundled paraphrases and synonyms fit no other corpus."""
    for encoder in encoders:
        model_kinds.check_encoder(encoder)
    given: dict[str, Any] = {"corpus": file, "paraphraser": "", "thesaurus": ""}
    code = overrides.get("language") or _language_of(file)
    given["language"] = code
    given["encoders"] = list(encoders) or language.ENCODERS.get(code, [])[:1]
    return runner.plan("sample", "08,10", None, out, given | overrides)


def _language_of(corpus: str) -> str:
    code = language.detect(document.text for document in corpora.load(corpus))
    if code not in ("en", "pt"):
        raise InputError(
            f"{corpus} seems to be in neither English nor Portuguese, which notebook 10 needs. Set "
            "-p language en or pt if it is. `goldless search` takes any language."
        )
    return code
