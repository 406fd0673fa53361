"""Profiles: named sets of parameter values."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from goldless.errors import InputError
from goldless.io.files import read_text
from goldless.paths import NOTEBOOKS

BUILT_IN = ("sample", "study", "paper")


@dataclass(frozen=True)
class Profile:
    name: str
    parameters: dict[str, Any]


def load(profile: str) -> Profile:
    """Read a built-in profile or a YAML file, whose `extends` may name a built-in one."""
    path = NOTEBOOKS / "profiles" / f"{profile}.yaml" if profile in BUILT_IN else Path(profile)
    if not path.is_file():
        raise InputError(
            f"The profile {profile!r} is not a file, nor one of {', '.join(BUILT_IN)}."
        )
    try:
        values = yaml.safe_load(read_text(path)) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold lines of the form `parameter: value`.")
    if (base := values.pop("extends", None)) is None:
        return Profile(path.stem, values)
    if base not in BUILT_IN:
        raise InputError(f"{path}: `extends` must be one of {', '.join(BUILT_IN)}, not {base!r}.")
    return Profile(path.stem, load(base).parameters | values)
