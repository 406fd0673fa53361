"""Render a run as linked HTML pages."""

import html
import re
from pathlib import Path

import nbformat

from goldless.errors import InputError
from goldless.io.output_folder import Folder
from goldless.study import manifest
from goldless.study.pages import document, page


def build(run: Path, out: Path | None = None) -> Path:
    """Write a page per executed notebook and an index of their headlines. Return the index."""
    whole = manifest.require(run)
    paths = {name: run / "notebooks" / f"{name}.ipynb" for name in whole["notebooks"]}
    try:
        notebooks = {name: nbformat.read(path, 4) for name, path in paths.items() if path.is_file()}
    except ValueError as error:
        raise InputError(f"A notebook in {run / 'notebooks'} is damaged. Run it again.") from error
    if not notebooks:
        raise InputError(f"{run} has no executed notebooks. Make them with goldless run.")
    titles = {n: nb.cells[0].source.partition("\n")[0].lstrip("# ") for n, nb in notebooks.items()}
    names, files, entries = list(notebooks), {}, []

    def link(name: str, text: str) -> str:
        return f'<a href="{name}.html">{html.escape(text)}</a>'

    def to_page(found: re.Match[str]) -> str:
        return f'href="{found[1] if found[1] in notebooks else "index"}.html"'

    for index, name in enumerate(names):
        before = [link(n, f"← {titles[n]}") for n in names[max(index - 1, 0) : index]]
        after = [link(n, f"{titles[n]} →") for n in names[index + 1 : index + 2]]
        navigation = f"<nav>{''.join([link('index', 'Contents'), *before, *after])}</nav>"
        text = page(notebooks[name], titles[name], navigation=navigation)
        files[f"{name}.html"] = re.sub(r'href="(\w+)\.ipynb"', to_page, text).encode()
        headlines = "".join(
            f"<li>{html.escape(line)}</li>" for line in whole["notebooks"][name]["headlines"]
        )
        entries.append(f"<h3>{link(name, titles[name])}</h3><ul>{headlines}</ul>")
    on_sample = any(record["on_sample"] for record in whole["notebooks"].values())
    warning = " Its figures come from the bundled sample, and are <b>not findings</b>." * on_sample
    profile = html.escape((whole["profile"] or {"name": "default"})["name"])
    opening = (
        "<h1>goldless</h1><p>Evaluating language systems without gold labels: a run of the "
        f"{profile} profile.{warning}</p>"
    )
    files["index.html"] = document("goldless", opening + "".join(entries)).encode()
    folder = Folder(out or run / "site", "site")
    folder.write(files)
    return folder.path / "index.html"
