"""The package as pip installs it: outside the checkout, offline, and in paths with spaces."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from goldless.cli import main
from goldless.paths import CHECKOUT


@pytest.mark.whole
@pytest.mark.skipif(not (CHECKOUT / ".git").exists(), reason="git lists the files to install")
def test_run_qa_and_search_work_from_a_wheel_and_a_fetched_folder(tmp_path):
    site, work = tmp_path / "site packages", tmp_path / "my work"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site]
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file() and not name.startswith(("outputs/", "tests/")):
            (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, tmp_path / "tree" / name)
    subprocess.run([*pip, tmp_path / "tree"], check=True)
    small = "sentence-transformers/all-MiniLM-L6-v2"
    (tmp_path / "small.yaml").write_text(f"untuned_encoder: {small}\nbase_model: {small}\n")
    assert (
        main(["fetch", "--profile", str(tmp_path / "small.yaml"), "--to", str(tmp_path / "a")]) == 0
    )
    assert not any(path.is_symlink() for path in (tmp_path / "a").rglob("*"))
    shutil.move(tmp_path / "a", work)
    offline = {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "none"),
        "HF_HUB_CACHE": str(tmp_path / "none"),
    }
    environment = os.environ | offline | {"PYTHONPATH": str(site), "GOLDLESS_DATA": str(work)}

    def python(*arguments):
        return subprocess.check_output(
            [sys.executable, *arguments], cwd=work, env=environment, text=True
        )

    (work / "q.csv").write_text("question,context\nWhere does Rui live?,Rui lives in Porto.\n")
    assert str(site) in python("-c", "import goldless; print(goldless.__file__)")
    assert "MaxProb is 0.99 against" in python("-m", "goldless", "run", "--only", "00")
    python("-m", "goldless", "qa", "q.csv", "--out", "qa results")
    assert json.loads((work / "qa results/answers.jsonl").read_text())["answer"] == "Porto"
    assert json.loads((work / "qa results/summary.json").read_text())["calibrated"]
    search = ["search", "sample:documents", "--out", "s", "--max-documents", "9", "--no-report"]
    assert "too small" in python("-m", "goldless", *search)
    shutil.rmtree(work)


def test_help_imports_nothing_slow():
    code = "import sys, goldless.cli; print({'torch', 'pandas', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_run_all_from_another_folder_takes_up_an_interrupted_set_up(tmp_path):
    """A stand-in for Python records its arguments, and fails its first installation."""
    root = tmp_path / "a checkout"
    (root / ".venv/bin").mkdir(parents=True)
    for name in ("run_all.sh", "pyproject.toml", "constraints.txt"):
        shutil.copy(CHECKOUT / name, root)
    python = root / ".venv/bin/python"
    python.write_text(
        '#!/bin/sh\necho "$*" >> "$LOG"\n'
        'case "$*" in *show*) exit 1;; '
        '*.\\[dev\\]*) [ -e "$LOG.tried" ] || { touch "$LOG.tried"; exit 1; };; esac\n'
    )
    python.chmod(0o755)
    command, log = [root / "run_all.sh", "--out", "my run"], tmp_path / "log"
    options = {"cwd": tmp_path, "env": os.environ | {"LOG": str(log)}, "capture_output": True}
    assert [subprocess.run(command, **options).returncode for _ in range(3)] == [1, 0, 0]
    assert (
        log.read_text().count(".[dev]") == log.read_text().count("goldless run --out my run") == 2
    )
