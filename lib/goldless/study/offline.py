"""Gather a profile's models and data in one plain folder, which GOLDLESS_DATA can name."""

import shlex
from pathlib import Path

from huggingface_hub import snapshot_download

from goldless.errors import InputError
from goldless.io.storage import copy_folder, write_files
from goldless.progress import tell
from goldless.qa.data import published_answers
from goldless.qa.trust.calibrator import SHIPPED, Calibrator
from goldless.runtime import models
from goldless.runtime.provenance import used
from goldless.search.text.language import ENCODERS
from goldless.study import preflight, profiles, steps
from goldless.study.parameters import checked, declared_by

SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
OTHER_FORMATS = ["onnx/*", "openvino/*", "coreml/*"]


def gather(profile: str | None, to: Path) -> str:
    """The two tools' default models come too. What is already there is left as it is."""
    declared = declared_by(*steps.NEEDS)
    given = checked(profiles.load(profile or "sample").parameters, declared)
    used.clear()
    for name, parameter in declared.items():
        preflight.found(parameter, given.get(name, parameter.default))
    shipped = Calibrator.load(SHIPPED)
    for model in [
        shipped.reader["name"],
        shipped.checker["name"],
        *ENCODERS["en"],
        *ENCODERS["pt"],
    ]:
        models.locate(model)
    if given.get("system_questions"):
        published_answers.financebench()
        for source in used.data.copy():
            published_answers.load(source)
    for model in given.get("optional_encoders", []):
        try:
            models.locate(model)
        except InputError:
            tell(f"{model} cannot be had, and is left out.")
    for name, path in used.files.items():
        if not (to / name).exists():
            write_files({to / name: path.read_bytes()})
    names = [name for name in used.models if "@" not in name]  # a user's folders stay theirs
    for name in names:
        _copy_model(name, to / "models" / name)
    return (
        f"{to} holds {len(names)} models and {len(used.files)} data files. Copy it anywhere, and "
        "set:\n\n"
        f"  export GOLDLESS_DATA={shlex.quote(str(to.resolve()))} HF_HUB_OFFLINE=1"
    )


def _copy_model(name: str, target: Path) -> None:
    if (target / models.REVISION).is_file():
        return
    if target.exists():
        raise InputError(f"goldless did not write {target}. Move it, or choose another --to.")
    tell(f"Fetching {name}.")
    version = models.locate(name)
    source = Path(version.location)
    for weights in ["*.safetensors", "pytorch_model*.bin"] if version.commit else []:
        try:
            found = snapshot_download(
                name,
                revision=version.commit,
                allow_patterns=[*SMALL_FILES, weights],
                ignore_patterns=OTHER_FORMATS,
            )
        except Exception as error:  # the hub client raises its own, httpx's and the system's
            raise InputError(
                f"Cannot download {name} ({type(error).__name__}). Check the network and the disk."
            ) from error
        if any((source := Path(found)).glob(weights)):
            break
    copy_folder(source, target, {models.REVISION: version.revision.encode()})
