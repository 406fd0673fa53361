"""report.ipynb and report.html: a your_… notebook, executed on the results in a folder."""

import tempfile
from pathlib import Path

from goldless.io.output_folder import REPORT, Folder
from goldless.paths import NOTEBOOKS
from goldless.progress import tell


def write_report(folder: Folder, notebook: str) -> None:
    """The notebook is told only to open the folder that it runs in, so no text becomes code."""
    import nbformat  # here, so that --no-report does not wait for Jupyter's imports

    from goldless.study.execution import execute
    from goldless.study.pages import page

    tell("Writing the report.")
    target = Path(tempfile.mkdtemp(prefix="goldless-")) / REPORT[0]  # it stays if the report fails
    execute(NOTEBOOKS / f"{notebook}.ipynb", target, {"saved": "."}, {}, folder.path)
    executed = target.read_bytes()
    target.unlink()
    target.parent.rmdir()
    html = page(nbformat.reads(executed.decode(), 4), f"goldless {folder.tool}", show_code=False)
    folder.write(dict(zip(REPORT, [executed, html.encode()], strict=True)), add=True)
