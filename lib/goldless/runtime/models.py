"""Find a model, on the Hugging Face hub or in a folder, and pin down its version."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError, RemoteEntryNotFoundError
from safetensors import SafetensorError

from goldless.errors import InputError
from goldless.io.files import as_path
from goldless.io.storage import folder_digest
from goldless.paths import data_folder
from goldless.runtime.provenance import used

REVISION_FILE = "goldless_revision.txt"  # `goldless fetch` writes this beside its copy of a model
NO_CONFIG = (
    "has no config.json, so it is no transformer. Static and Router encoders are unsupported"
)


@dataclass(frozen=True)
class ModelVersion:
    """One exact version of a model, from which its weights and small files are loaded."""

    name: str  # on the hub, or of the folder
    location: str  # what `from_pretrained` takes
    commit: str | None  # None for a folder
    revision: str  # the commit, or the hash of the folder's files

    def load(self, kind: Any, **options: Any) -> Any:
        """Load this very version with one of transformers' Auto classes. No remote code is run."""
        with self.loading():
            return kind.from_pretrained(
                self.location, revision=self.commit or "main", trust_remote_code=False, **options
            )

    def text(self, file: str) -> str:
        """The text of one of the model's small files, or "" if it has none of that name."""
        with self.loading():
            try:
                if self.commit:
                    path = Path(hf_hub_download(self.location, file, revision=self.commit))
                else:
                    path = Path(self.location, file)
                return path.read_text("utf-8", "replace")
            except (EntryNotFoundError, FileNotFoundError):
                return ""

    def config(self, file: str = "config.json") -> Any:
        """The content of one of the model's JSON files, or {} if it has none of that name."""
        with self.loading():
            return json.loads(self.text(file) or "{}")

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Turn a failure to load, inside the block, into an `InputError` that names the model."""
        try:
            yield
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"Cannot load the model {self.location}: {cause}") from error


def locate(model: str | Path) -> ModelVersion:
    """Check that `model` exists, without fetching its weights, and note it for the manifest.

    It is looked for as a folder, then below GOLDLESS_DATA, and then on the hub.
    """
    folder = as_path(model, "A model", "a name or a folder")
    if folder.is_dir():
        version = _in_folder(folder)
        used.models[f"{version.name}@{version.revision[:8]}"] = version.revision
    else:
        version = _in_data_folder(str(model)) or _on_hub(str(model))
        used.models[version.name] = version.revision
    return version


def _in_folder(folder: Path) -> ModelVersion:
    if not (folder / "config.json").is_file():
        raise InputError(f"{folder} {NO_CONFIG}.")
    return ModelVersion(folder.resolve().name, str(folder), None, folder_digest(folder))


def _in_data_folder(name: str) -> ModelVersion | None:
    """The copy that `goldless fetch` put below GOLDLESS_DATA, if there is one."""
    root = data_folder()
    if root is None:
        return None
    folder = root / "models" / name
    if not (folder / REVISION_FILE).is_file():
        return None
    return ModelVersion(name, str(folder), None, (folder / REVISION_FILE).read_text().strip())


def _on_hub(name: str) -> ModelVersion:
    try:
        commit = Path(hf_hub_download(name, "config.json")).parent.name
    except RemoteEntryNotFoundError as error:
        raise InputError(f"{name} {NO_CONFIG}.") from error
    except Exception as error:  # the hub client raises its own, httpx's and the system's
        raise InputError(
            f"The model {name!r} is not a folder, and the Hugging Face hub did not supply it "
            f"({type(error).__name__}). Check its name and the network."
        ) from error
    return ModelVersion(name, name, commit, commit)


def silence_transformers() -> None:
    """Turn off the loading bars and reports that transformers prints for every model."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
