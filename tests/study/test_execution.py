import json
import threading
import time

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from goldless.study.execution import NotebookError, execute


def run(tmp_path, *cells, stop=None):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    notebook = new_notebook(cells=[new_code_cell(cell) for cell in cells], metadata=kernel)
    nbformat.write(notebook, tmp_path / "tiny.ipynb")
    execute(tmp_path / "tiny.ipynb", tmp_path / "out.ipynb", {}, {}, stop=stop)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("import os; os._exit(1)", "DeadKernel"),
    ],
)
def test_a_failure_names_notebook_cell_and_cause_and_keeps_the_last_result(tmp_path, cell, cause):
    (tmp_path / "out.ipynb").write_text("earlier")
    with pytest.raises(NotebookError, match=f"tiny, cell 2: {cause}"):
        run(tmp_path, "1", cell, "3")
    assert (tmp_path / "out.ipynb").read_text() == "earlier"
    assert (tmp_path / "out.failed.ipynb").exists()


def test_a_stopped_notebook_ends_its_kernel_and_writes_nothing(tmp_path):
    stop = threading.Event()
    pid_file = tmp_path / "pid"

    def when_it_runs():
        while not (pid_file.exists() and pid_file.read_text()):
            time.sleep(0.05)
        stop.set()

    threading.Thread(target=when_it_runs, daemon=True).start()
    write = (
        f"import os, pathlib, time; pathlib.Path({str(pid_file)!r}).write_text(str(os.getpid()))"
    )
    run(tmp_path, f"{write}; time.sleep(60); os.remove({str(pid_file)!r})", stop=stop)
    assert not psutil.pid_exists(int(pid_file.read_text())) and not list(tmp_path.glob("out*"))


def test_another_python3_kernel_is_ignored_and_the_copy_is_clean(tmp_path, monkeypatch):
    (tmp_path / "kernels/python3").mkdir(parents=True)
    other = {"argv": ["false"], "display_name": "Other", "language": "python"}
    (tmp_path / "kernels/python3/kernel.json").write_text(json.dumps(other))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    run(tmp_path, "import warnings; warnings.warn('litter'); print('result')")
    (cell,) = nbformat.read(tmp_path / "out.ipynb", 4).cells
    assert [output.text for output in cell.outputs] == ["result\n"]
    assert str(tmp_path) not in (tmp_path / "out.ipynb").read_text()
