"""Execute one notebook with papermill, in this Python's environment, and save a clean copy."""

import json
import logging
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from goldless.errors import InputError, NotebookError
from goldless.io.storage import write_files

# Importing torch and transformers makes millions of objects, which need no collecting.
KERNEL = (
    "import gc, runpy; gc.set_threshold(100_000); "
    "runpy.run_module('ipykernel_launcher', run_name='__main__')"
)
QUIET = "--log-level=ERROR"
SOLUTION = re.compile(r"Solution</summary>\s*```python\n(.*?)\n```", re.S)


def execute(
    source: Path,
    target: Path,
    values: dict[str, Any],
    environment: dict[str, str],
    folder: Path | None = None,
    solutions: bool = False,
) -> None:
    """Write `target` if every cell completes; otherwise leave it, and write NAME.failed.ipynb."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch, _own_kernel(Path(scratch), environment):
        draft = Path(scratch) / source.name
        died = False
        try:
            papermill.execute_notebook(
                _with_solutions(source, Path(scratch)) if solutions else source,
                draft,
                values,
                kernel_name="python3",
                progress_bar={"desc": source.stem, "unit": "cell"},
                stderr_file=sys.stderr,
                start_timeout=300,
                cwd=folder,
            )
        except (papermill.PapermillExecutionError, DeadKernelError) as error:
            died = isinstance(error, DeadKernelError)  # any other cause is in the notebook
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


@contextmanager
def _own_kernel(folder: Path, environment: dict[str, str]) -> Iterator[None]:
    """Put a "python3" kernel for this interpreter ahead of any that the user has registered."""
    spec = {
        "argv": [sys.executable, "-c", KERNEL, "-f", "{connection_file}", QUIET],
        "display_name": "Python 3",
        "language": "python",
        "env": {name: value.replace("$", "$$") for name, value in environment.items()},
    }
    write_files({folder / "kernels" / "python3" / "kernel.json": json.dumps(spec).encode()})
    before = os.environ.get("JUPYTER_PATH")
    os.environ["JUPYTER_PATH"] = str(folder)
    try:
        yield
    finally:
        del os.environ["JUPYTER_PATH"]
        if before is not None:
            os.environ["JUPYTER_PATH"] = before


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
