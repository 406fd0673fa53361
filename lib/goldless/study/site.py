"""Render a run as linked HTML pages."""

import html
import re
from pathlib import Path
from typing import Any

import nbformat

from goldless.errors import InputError
from goldless.io.output_folder import Folder
from goldless.study import manifest
from goldless.study.pages import document, page, prose

ANSWER = "12_findings"  # the site opens as this notebook does


def build(run: Path, out: Path | None = None) -> Path:
    """Write a page per executed notebook, and an index with their short answers. Return that."""
    whole = manifest.require(run)
    paths = {name: run / "notebooks" / f"{name}.ipynb" for name in whole["notebooks"]}
    try:
        notebooks = {name: nbformat.read(path, 4) for name, path in paths.items() if path.is_file()}
    except ValueError as error:
        raise InputError(f"A notebook in {run / 'notebooks'} is damaged. Run it again.") from error
    if not notebooks:
        raise InputError(f"{run} has no executed notebooks. Make them with goldless run.")
    titles = {n: nb.cells[0].source.partition("\n")[0].lstrip("# ") for n, nb in notebooks.items()}
    names, pages, entries = list(notebooks), {}, []

    def link(name: str, text: str) -> str:
        return f'<a href="{name}.html">{html.escape(text)}</a>'

    def to_page(found: re.Match[str]) -> str:
        return f'href="{found[1] if found[1] in notebooks else "index"}.html"'

    for index, name in enumerate(names):
        before = [link(n, f"← {titles[n]}") for n in names[max(index - 1, 0) : index]]
        after = [link(n, f"{titles[n]} →") for n in names[index + 1 : index + 2]]
        navigation = f"<nav>{''.join([link('index', 'Contents'), *before, *after])}</nav>"
        pages[name] = page(notebooks[name], titles[name], navigation=navigation)
        answer = "".join(notebooks[name].cells[0].source.split("\n\n")[1:2])
        figures = "".join(
            f"<li>{html.escape(t)}</li>" for t in whole["notebooks"][name]["headlines"]
        )
        folded = f"<details><summary>This run's figures</summary><ul>{figures}</ul></details>"
        entries.append(f"<h3>{link(name, titles[name])}</h3>{prose(answer)}{folded}")
    pages["index"] = document("goldless", _opening(whole, notebooks) + "".join(entries))
    folder = Folder(out or run / "site", "site")
    linked = {name: re.sub(r'href="(\w+)\.ipynb"', to_page, text) for name, text in pages.items()}
    folder.write({f"{name}.html": text.encode() for name, text in linked.items()})
    return folder.path / "index.html"


def _opening(whole: manifest.Record, notebooks: dict[str, Any]) -> str:
    cells = notebooks[ANSWER].cells if ANSWER in notebooks else []
    answer = "".join(prose(c.source) for c in cells if "answer" in c.metadata.get("tags", []))
    on_sample = any(record["on_sample"] for record in whole["notebooks"].values())
    warning = " Its figures come from the bundled sample, and are <b>not findings</b>." * on_sample
    profile = html.escape((whole["profile"] or {"name": "default"})["name"])
    return (
        f"<h1>Can you evaluate a language system without gold labels?</h1>{answer}"
        f"<h2>The notebooks</h2><p>This is a run of goldless's {profile} profile.{warning}</p>"
    )
