import os
import time

import pytest
from filelock import FileLock

from goldless.cli import main
from goldless.runtime.cache import step_folder


def stored(step, settings, days):
    folder = step_folder(step, settings)
    folder.mkdir(parents=True)
    (folder / "piece").write_bytes(bytes(500_000))
    os.utime(folder, (time.time() - days * 86_400,) * 2)
    return folder


def test_the_size_is_shown_by_kind_and_nothing_is_deleted(capsys):
    folders = [stored("reading", 1, 40), stored("reading", 2, 3), stored("embedding", 1, 0)]
    assert main(["cache"]) == 0
    report = " ".join(capsys.readouterr().out.split())
    assert "holds 1.5 MB" in report and "reading 1.0 MB last used 3 days ago" in report
    assert all(folder.exists() for folder in folders)


def test_pruning_takes_only_our_own_results_that_lie_unused(cache):
    old = stored("reading", 0, days=40)
    recent = stored("reading", 1, days=29)
    revived = stored("reading", 2, days=40)
    step_folder("reading", 2)
    others = [cache / "data" / "corpus", cache / "v1" / "notes" / "mine", cache / "mine"]
    for folder in others:
        folder.mkdir(parents=True)
    assert main(["cache", "--prune"]) == 0
    assert [folder.exists() for folder in (old, recent, revived)] == [False, True, True]
    training, embedding = stored("finetune", 1, 0), stored("embedding", 1, 0)
    assert main(["cache", "--prune", "--days", "0", "--only", "reading"]) == 0
    assert embedding.exists() and not recent.exists()
    with FileLock(training / "lock"):
        assert main(["cache", "--prune", "--days", "0"]) == 0
    assert all(folder.exists() for folder in [training, *others]) and not embedding.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--days 3", "Add --prune"),
        ("--prune --days -1", "0 or more"),
        ("--prune --only readin", "Did you mean 'reading'"),
    ],
)
def test_a_mistake_deletes_nothing(options, message, capsys):
    folder = stored("reading", 1, 99)
    assert main(["cache", *options.split()]) == 2
    assert message in capsys.readouterr().err and folder.exists()
