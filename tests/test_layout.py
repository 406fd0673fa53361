"""The packages' seams."""

import re
import subprocess
import sys

import pytest

from goldless.paths import PACKAGE, outputs_folder
from goldless.study import manifest

PUBLISHED = str(outputs_folder() / "published")


@pytest.mark.parametrize(
    ("package", "others"),
    [
        ("qa", "search|tools|study"),
        ("search", "qa|tools|study"),
        ("io", "qa|search|tools|study"),
        ("runtime", "qa|search|tools|study"),
    ],
)
def test_a_package_does_not_import_these(package, others):
    for path in (PACKAGE / package).rglob("*.py"):
        assert not re.search(rf"(from|import) goldless\.({others})\b", path.read_text()), path


@pytest.mark.parametrize("command", ["compare", "run"])
def test_reporting_loads_neither_torch_nor_faiss(command, tmp_path, monkeypatch):
    """Both are replaced by modules that fail, in the notebook's process too."""
    for name in ("torch", "faiss"):
        (tmp_path / f"{name}.py").write_text(f"raise RuntimeError('{name} was imported')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    out = tmp_path / "out"
    arguments = {
        "compare": [PUBLISHED, PUBLISHED],
        "run": ["--only", "04", "--from", PUBLISHED, "--out", str(out)],
    }
    subprocess.run([sys.executable, "-m", "goldless", command, *arguments[command]], check=True)
    assert command == "compare" or list(manifest.read(out)["notebooks"]) == ["04_significance"]
