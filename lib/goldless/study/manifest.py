"""manifest.json: how each notebook of a run was made, and which files it read and wrote."""

import json
import os
import platform
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
from filelock import FileLock

from goldless.errors import InputError
from goldless.io.files import read_json
from goldless.io.storage import write_files
from goldless.study import origin

FORMAT = 1
PACKAGES = """goldless torch transformers tokenizers sentence-transformers faiss-cpu faiss-gpu bm25s
    PyStemmer sentence-splitter rapidfuzz sacrebleu numpy pandas scipy scikit-learn statsmodels
    seaborn papermill ir_measures"""
Record = dict[str, Any]


def read(folder: Path) -> Record:
    """Return the folder's manifest, or an empty one if it has none."""
    path = folder / "manifest.json"
    if not path.is_file():
        return {"goldless_run": FORMAT, "profile": None, "notebooks": {}}
    manifest = read_json(path)
    if not isinstance(manifest, dict) or "goldless_run" not in manifest:
        raise InputError(f"{path} was not written by goldless.")
    if manifest["goldless_run"] != FORMAT:
        raise InputError(f"{path} has format {manifest['goldless_run']}. Upgrade goldless.")
    return manifest


def require(folder: Path) -> Record:
    if not (folder / "manifest.json").is_file():
        raise InputError(f"{folder} is not a run: it has no manifest.json.")
    return read(folder)


def read_table(path: Path) -> pd.DataFrame:
    if path.suffix == ".csv":
        return pd.read_csv(path, keep_default_na=False, na_values=[""])
    return pd.read_parquet(path)


def update(
    folder: Path, profile: Record | None = None, notebooks: Record | None = None, **files: bytes
) -> None:
    """Change the manifest, and write `files` below the folder, together."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    with FileLock(folder / ".manifest.lock"):
        manifest = read(folder)
        manifest["profile"] = profile or manifest["profile"]
        manifest["notebooks"] = dict(sorted((manifest["notebooks"] | (notebooks or {})).items()))
        files["manifest.json"] = json.dumps(manifest, indent=1).encode() + b"\n"
        write_files({folder / name: data for name, data in files.items()})


def outdated(records: dict[str, Record]) -> list[str]:
    """Name the notebooks made, directly or not, from other files than these records describe."""
    current: dict[str, str | None] = {}
    stale = []
    for notebook, record in sorted(records.items()):
        if any(current.get(name, hash_) != hash_ for name, hash_ in record["inputs"].items()):
            stale.append(notebook)
        current |= dict.fromkeys(record["outputs"]) if notebook in stale else record["outputs"]
    return stale


def environment() -> Record:
    """Describe the code and the machine that report a notebook. Measurements name their own."""
    installed = {dist.name.lower(): dist.version for dist in metadata.distributions()}
    models_ran = sys.modules.get("goldless.runtime.hardware")  # importing it would load torch
    on_gpu = models_ran and models_ran.device() == "cuda"
    hardware = {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": _processor(),
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
        "gpu": sys.modules["torch"].cuda.get_device_name() if on_gpu else None,
    }
    return {
        "commit": origin.commit(),
        "uncommitted_changes": origin.is_modified(),
        "python": platform.python_version(),
        "packages": {n: installed[n] for n in PACKAGES.lower().split() if n in installed},
        "hardware": hardware,
    }


def peak_memory_gb() -> float:
    """The most memory that this process has held."""
    if sys.platform == "win32":
        return round(psutil.Process().memory_info().peak_wset / 1e9, 2)
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9, 2)


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.is_file() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.processor()
