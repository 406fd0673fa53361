"""Execute one notebook with papermill, in this Python's environment, and save a clean copy."""

import logging
import os
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import Any, cast

import nbformat
import papermill
import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from goldless.errors import InputError, NotebookError
from goldless.io.storage import write_files

# Importing torch and transformers makes millions of objects, which need no collecting.
KERNEL = (
    "import atexit, gc, runpy; gc.set_threshold(100_000); atexit.register(gc.freeze); "
    "runpy.run_module('ipykernel_launcher', run_name='__main__')"
)
QUIET = "--log-level=CRITICAL"  # a kernel may log the interrupt that comes before its shutdown
SOLUTION = re.compile(r"Solution</summary>\s*```python\n(.*?)\n```", re.S)


def execute(
    source: Path,
    target: Path,
    values: dict[str, Any],
    environment: dict[str, str],
    folder: Path | None = None,
    solutions: bool = False,
    stop: Event | None = None,
) -> None:
    """Write `target` if every cell completes; otherwise leave it, and write NAME.failed.ipynb.

    Setting `stop` from another thread ends it, with nothing written.
    """
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch) / source.name
        died = False
        try:
            papermill.execute_notebook(
                _with_solutions(source, Path(scratch)) if solutions else source,
                draft,
                values,
                kernel_name="python3",
                kernel_manager_class=_own_kernel(environment, stop),
                progress_bar={"desc": source.stem, "unit": "cell", "position": 0},
                stderr_file=sys.stderr,
                start_timeout=300,
                cwd=folder,
            )
        except (papermill.PapermillExecutionError, DeadKernelError) as error:
            died = isinstance(error, DeadKernelError)  # any other cause is in the notebook
        if stop and stop.is_set():
            return
        notebook = nbformat.read(draft, as_version=4)
    failed = target.with_suffix(".failed.ipynb")
    if failure := _first_failure(notebook, died):
        write_files({failed: nbformat.writes(notebook).encode()})
        cell, kind, cause = failure
        if kind == InputError.__name__:
            raise InputError(f"{source.stem}, cell {cell}: {cause}")
        raise NotebookError(f"{source.stem}, cell {cell}: {kind}: {cause}\nSee {failed}")
    write_files({target: nbformat.writes(_clean(notebook)).encode() + b"\n"})
    failed.unlink(missing_ok=True)


def _with_solutions(source: Path, scratch: Path) -> Path:
    """Add a last cell for the code of each folded solution."""
    notebook = nbformat.read(source, as_version=4)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    for number, code in enumerate(SOLUTION.findall(prose), start=1):
        cell = nbformat.v4.new_code_cell(
            f"# Solution {number}\n{code}", metadata={"tags": ["solution"]}
        )
        notebook.cells.append(cell)
    nbformat.write(notebook, scratch / "with_solutions.ipynb")
    return scratch / "with_solutions.ipynb"


def _own_kernel(environment: dict[str, str], stop: Event | None) -> type[AsyncKernelManager]:
    """A kernel of this interpreter, whatever the user has registered. `stop` ends it."""

    class Own(AsyncKernelManager):
        @property
        def kernel_spec(self) -> KernelSpec:
            return KernelSpec(
                argv=[sys.executable, "-c", KERNEL, "-f", "{connection_file}", QUIET],
                language="python",
                env={name: value.replace("$", "$$") for name, value in environment.items()},
            )

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**options)
            if stop:
                process = psutil.Process(cast(Any, self.provisioner).pid)
                Thread(target=_end, args=[process, stop], daemon=True).start()

    return Own


def _end(process: psutil.Process, stop: Event) -> None:
    stop.wait()
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            each.terminate()


def _first_failure(notebook: Any, died: bool) -> tuple[int, str, str] | None:
    """Return the code cell's number, and the cause. papermill takes `sys.exit(0)` for success."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for number, cell in enumerate(cells, start=1):
        for output in cell.outputs:
            if output.output_type == "error":
                return number, output.ename, re.sub(r"\x1b\[[\d;]*m", "", output.evalue)
    if died:
        started = sum(cell.metadata.papermill.start_time is not None for cell in cells)
        return started, "DeadKernel", "Python stopped, perhaps for lack of memory"
    return None


def _clean(notebook: Any) -> Any:
    """Drop paths and timestamps, and stderr: its bars and warnings went to the terminal."""
    notebook.metadata.pop("papermill", None)
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.source = cell.source.replace(f'"{Path.cwd()}{os.sep}', '"')
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook
