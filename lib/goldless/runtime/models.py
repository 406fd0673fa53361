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

REVISION = "goldless_revision.txt"
NO_CONFIG = (
    "has no config.json, so it is no transformer. Static and Router encoders are unsupported"
)


@dataclass(frozen=True)
class ModelVersion:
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
        """One of the model's small files, or nothing if it has none of that name."""
        with self.loading():
            try:
                path = (
                    Path(hf_hub_download(self.location, file, revision=self.commit))
                    if self.commit
                    else Path(self.location, file)
                )
                return path.read_text("utf-8", "replace")
            except (EntryNotFoundError, FileNotFoundError):
                return ""

    def config(self, file: str = "config.json") -> Any:
        with self.loading():
            return json.loads(self.text(file) or "{}")

    @contextmanager
    def loading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"Cannot load the model {self.location}: {cause}") from error


def locate(model: str | Path) -> ModelVersion:
    """Check that `model` exists, without fetching its weights, and note it for the manifest."""
    folder = as_path(model, "A model", "a name or a folder")
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise InputError(f"{folder} {NO_CONFIG}.")
        found = ModelVersion(folder.resolve().name, str(folder), None, folder_digest(folder))
        name = f"{found.name}@{found.revision[:8]}"
    elif fetched := _fetched(str(model)):
        name = str(model)
        found = ModelVersion(name, str(fetched.parent), None, fetched.read_text().strip())
    else:
        name = str(model)
        try:
            commit = Path(hf_hub_download(name, "config.json")).parent.name
        except RemoteEntryNotFoundError as error:
            raise InputError(f"{name} {NO_CONFIG}.") from error
        except Exception as error:  # the hub client raises its own, httpx's and the system's
            raise InputError(
                f"The model {name!r} is not a folder, and the Hugging Face hub did not supply it "
                f"({type(error).__name__}). Check its name and the network."
            ) from error
        found = ModelVersion(name, name, commit, commit)
    used.models[name] = found.revision
    return found


def _fetched(name: str) -> Path | None:
    """Return the revision file of the copy that `goldless fetch` put below GOLDLESS_DATA."""
    folder = data_folder()
    return path if folder and (path := folder / "models" / name / REVISION).is_file() else None


def quieten() -> None:
    """Turn off the loading bars and reports that transformers prints for every model."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
