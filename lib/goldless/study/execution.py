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
    """Execute the notebook `source`, with `values` as its parameters, and write it to `target`.

    If a cell fails, `target` is left as it was, NAME.failed.ipynb is written beside it, and an
    error names the cell. The kernel runs in `folder`, with the variables of `environment` added.
    `solutions` also runs the exercises' solutions. Setting `stop` from another thread ends the
    kernel, and nothing is written.
    """
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch) / source.name
        kernel_died = False
        try:
            papermill.execute_notebook(
                _with_solutions(source, Path(scratch)) if solutions else source,
                draft,
                values,
                kernel_name="python3",
                kernel_manager_class=_kernel_manager(environment, stop),
                progress_bar={"desc": source.stem, "unit": "cell", "position": 0},
                stderr_file=sys.stderr,
                start_timeout=300,
                cwd=folder,
            )
        except (papermill.PapermillExecutionError, DeadKernelError) as error:
            kernel_died = isinstance(error, DeadKernelError)  # any other cause is in the notebook
        if stop and stop.is_set():
            return
        notebook = nbformat.read(draft, as_version=4)
    failed = target.with_suffix(".failed.ipynb")
    if failure := _first_failure(notebook, kernel_died):
        write_files({failed: nbformat.writes(notebook).encode()})
        cell_number, error_name, message = failure
        place = f"{source.stem}, cell {cell_number}"
        if error_name == InputError.__name__:
            raise InputError(f"{place}: {message}")
        raise NotebookError(f"{place}: {error_name}: {message}\nSee {failed}")
    write_files({target: nbformat.writes(_clean(notebook)).encode() + b"\n"})
    failed.unlink(missing_ok=True)


def _with_solutions(source: Path, scratch: Path) -> Path:
    """Return a copy of the notebook, in `scratch`, that ends with a cell for each solution."""
    notebook = nbformat.read(source, as_version=4)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    for number, code in enumerate(SOLUTION.findall(prose), start=1):
        cell = nbformat.v4.new_code_cell(
            f"# Solution {number}\n{code}", metadata={"tags": ["solution"]}
        )
        notebook.cells.append(cell)
    nbformat.write(notebook, scratch / "with_solutions.ipynb")
    return scratch / "with_solutions.ipynb"


def _kernel_manager(environment: dict[str, str], stop: Event | None) -> type[AsyncKernelManager]:
    """A manager that starts this interpreter, whatever kernels the user has registered."""

    class ThisPython(AsyncKernelManager):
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
                Thread(target=_terminate_when_stopped, args=[process, stop], daemon=True).start()

    return ThisPython


def _terminate_when_stopped(kernel: psutil.Process, stop: Event) -> None:
    stop.wait()
    with suppress(psutil.NoSuchProcess):
        for process in [kernel, *kernel.children(recursive=True)]:
            process.terminate()


def _first_failure(notebook: Any, kernel_died: bool) -> tuple[int, str, str] | None:
    """Return the number of the code cell that failed, the error's name and its message.

    The outputs are searched because papermill takes `sys.exit(0)` for success.
    """
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for number, cell in enumerate(cells, start=1):
        for output in cell.outputs:
            if output.output_type == "error":
                without_colours = re.sub(r"\x1b\[[\d;]*m", "", output.evalue)
                return number, output.ename, without_colours
    if kernel_died:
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
