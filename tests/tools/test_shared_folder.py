"""Two runs into one folder."""

import threading
from types import SimpleNamespace

import pytest
from filelock import FileLock

import goldless
from goldless.io.output_folder import Folder
from goldless.study import runner


@pytest.mark.parametrize(
    ("tool", "function", "source"),
    [
        ("qa", "assess_answers", "sample:reviews-test"),
        ("search", "compare_search", "sample:documents"),
    ],
)
def test_a_tool_refuses_a_folder_that_another_run_holds(tmp_path, tool, function, source):
    with Folder(tmp_path, tool).held([]), pytest.raises(goldless.InputError, match="Another run"):
        getattr(goldless, function)(source, out=tmp_path)


def test_the_study_waits_for_it(tmp_path, monkeypatch):
    waits, ran = threading.Event(), threading.Event()
    monkeypatch.setattr(runner, "tell", lambda _: waits.set())
    monkeypatch.setattr(runner, "_execute_all", lambda *_: ran.set())
    with FileLock(tmp_path / ".run.lock"):
        threading.Thread(target=runner.run, args=[SimpleNamespace(out=tmp_path)]).start()
        assert waits.wait(30) and not ran.is_set()
    assert ran.wait(30)
