"""report.ipynb and report.html: a your_… notebook, executed on the results in a folder."""

import tempfile
from pathlib import Path

from goldless.io.output_folder import REPORT, Folder
from goldless.paths import NOTEBOOKS
from goldless.progress import tell


def write_report(folder: Folder, notebook: str) -> None:
    """Execute `notebook` in `folder`, and add it there as report.ipynb and, without code, as HTML.

    Its one parameter tells it to open the folder that it runs in, so no user's text becomes code.
    """
    import nbformat  # here, so that --no-report does not wait for Jupyter's imports

    from goldless.study.execution import execute
    from goldless.study.pages import page

    tell("Writing the report.")
    notebook_name, html_name = REPORT
    scratch = Path(tempfile.mkdtemp(prefix="goldless-"))  # it stays if the report fails
    target = scratch / notebook_name
    execute(NOTEBOOKS / f"{notebook}.ipynb", target, {"saved": "."}, {}, folder.path)
    executed = target.read_bytes()
    target.unlink()
    scratch.rmdir()
    html = page(nbformat.reads(executed.decode(), 4), f"goldless {folder.tool}", show_code=False)
    folder.write({notebook_name: executed, html_name: html.encode()}, add=True)
