"""Refuse a model of the wrong kind, from its small files, before any notebook starts."""

from goldless.errors import InputError
from goldless.runtime import models
from goldless.runtime.models import ModelVersion


def check_reader(model: str) -> None:
    """A reader needs a trained layer that points at an answer."""
    version = models.locate(model)
    if _is_built_as(version, "ForQuestionAnswering"):
        return
    if _writes_text(version):
        raise InputError(
            f"{model} writes its answers, and a reader marks them in the passage. Notebook 06b "
            f"studies a chat model: goldless run --only 06b -p chat_model {model}"
        )
    from goldless.qa.reading.reader import Reader  # only now: it loads torch

    Reader(model).load_model()  # some readers' files name another kind, so the weights decide


def check_encoder(model: str) -> None:
    """A model that writes text is an encoder only if its files say how to pool its states."""
    version = models.locate(model)
    if _is_built_as(version, "ForCausalLM", "LMHeadModel") and not version.config("modules.json"):
        raise InputError(
            f"{model} writes text, and an encoder turns a text into one vector. Notebook 06b "
            f"studies a chat model: goldless run --only 06b -p chat_model {model}"
        )


def check_chat_model(model: str) -> None:
    """A chat model has a template that turns messages into a prompt."""
    version = models.locate(model)
    in_settings = version.config("tokenizer_config.json").get("chat_template")
    if not in_settings and not version.text("chat_template.jinja"):
        raise InputError(f"{model} is no chat model: its tokenizer has no chat template.")


def check_entailment_model(model: str) -> None:
    """An entailment model is a classifier that has a label of that name."""
    labels = models.locate(model).config().get("id2label", {}).values()
    if "entailment" not in map(str.lower, labels):
        raise InputError(f"{model} is no entailment model: none of its labels is 'entailment'.")


def _is_built_as(version: ModelVersion, *endings: str) -> bool:
    return any(name.endswith(endings) for name in version.config().get("architectures") or [])


def _writes_text(version: ModelVersion) -> bool:
    return _is_built_as(version, "ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
