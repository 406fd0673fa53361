"""Gather a profile's models and data in one plain folder, which GOLDLESS_DATA can name."""

import shlex
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download

from goldless.errors import InputError
from goldless.io.storage import copy_folder, write_files
from goldless.progress import tell
from goldless.qa.data import generated_answers, published_answers
from goldless.qa.grounding.judge import GroundingJudge
from goldless.qa.trust.calibrator import SHIPPED, Calibrator
from goldless.runtime import models
from goldless.runtime.provenance import used
from goldless.study import preflight, steps
from goldless.study.parameters import checked, declared_by, load_profile
from goldless.text.language import ENCODERS

SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
_WEIGHT_FILES = ["*.safetensors", "pytorch_model*.bin"]  # in order of preference
OTHER_FORMATS = ["onnx/*", "openvino/*", "coreml/*"]


def gather(profile: str | None, to: Path) -> str:
    """Copy all that the profile needs into the folder `to`, and return a message for the user.

    The two tools' default models come too. What is already there is left as it is.
    """
    declared = declared_by(*steps.NEEDS)
    values = checked(load_profile(profile or "sample").parameters, declared)
    used.clear()  # whatever is located from here on is recorded in `used`, and copied below
    for name, parameter in declared.items():
        preflight.resolve(parameter, values.get(name, parameter.default))
    _locate_default_models()
    _locate_optional_inputs(values)
    for name, path in used.files.items():
        if not (to / name).exists():
            write_files({to / name: path.read_bytes()})
    hub_models = [name for name in used.models if "@" not in name]  # NAME@HASH is a user's folder
    for name in hub_models:
        _copy_model(name, to / "models" / name)
    return (
        f"{to} holds {len(hub_models)} models and {len(used.files)} data files. Copy it anywhere, "
        "and set:\n\n"
        f"  export GOLDLESS_DATA={shlex.quote(str(to.resolve()))} HF_HUB_OFFLINE=1"
    )


def _locate_default_models() -> None:
    calibrator = Calibrator.load(SHIPPED)
    readers = [calibrator.reader["name"], calibrator.checker["name"]]
    for model in [
        *readers,
        GroundingJudge.load().entailment_model,
        *ENCODERS["en"],
        *ENCODERS["pt"],
    ]:
        models.locate(model)


def _locate_optional_inputs(values: dict[str, Any]) -> None:
    """Other systems' published answers and the optional encoders, which `preflight` passes over."""
    if values.get("system_questions"):
        published_answers.financebench()
        for source in list(used.data):
            published_answers.load(source)
    if values.get("check_gold_scoring"):
        generated_answers.evouna()
    for model in values.get("optional_encoders", []):
        try:
            models.locate(model)
        except InputError:
            tell(f"{model} cannot be had, and is left out.")


def _copy_model(name: str, target: Path) -> None:
    if (target / models.REVISION_FILE).is_file():
        return
    if target.exists():
        raise InputError(f"goldless did not write {target}. Move it, or choose another --to.")
    tell(f"Fetching {name}.")
    version = models.locate(name)
    source = _download_model(name, version.commit) if version.commit else Path(version.location)
    copy_folder(source, target, {models.REVISION_FILE: version.revision.encode()})


def _download_model(name: str, commit: str) -> Path:
    """Return a folder with the model's small files, and its weights in one format."""
    for weights in _WEIGHT_FILES:
        try:
            snapshot = snapshot_download(
                name,
                revision=commit,
                allow_patterns=[*SMALL_FILES, weights],
                ignore_patterns=OTHER_FORMATS,
            )
        except Exception as error:  # the hub client raises its own, httpx's and the system's
            raise InputError(
                f"Cannot download {name} ({type(error).__name__}). Check the network and the disk."
            ) from error
        if any(Path(snapshot).glob(weights)):
            break
    return Path(snapshot)
