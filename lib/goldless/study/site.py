"""Render a run as linked HTML pages."""

import base64
import html
import re
from pathlib import Path
from typing import Any

import nbformat

from goldless.errors import InputError
from goldless.io.output_folder import Folder
from goldless.paths import GLOSSARY
from goldless.study import manifest, steps
from goldless.study.pages import document, page, picture, prose

ANSWER = "12_findings"  # the index opens with this notebook's cells that are tagged "answer"
_SHORT_PATH = ["00", "04", "07", "10", "11b", "12"]


def build(run: Path, out: Path | None = None) -> Path:
    """Write a page for each executed notebook of a run, and an index. Return the index's path.

    The pages go to the folder `out`, which is RUN/site by default.
    """
    run_record = manifest.require(run)
    notebooks = _executed_notebooks(run, run_record)
    titles = {name: _title(notebook) for name, notebook in notebooks.items()}
    pages = {
        name: page(notebook, titles[name], navigation=_navigation(name, titles))
        for name, notebook in notebooks.items()
    }
    entries = [
        _index_entry(name, notebook, run_record["notebooks"][name]["headlines"])
        for name, notebook in notebooks.items()
    ]
    pages["index"] = document("goldless", _opening(run_record, notebooks) + "".join(entries))
    pages["glossary"] = _glossary()
    folder = Folder(out or run / "site", "site")
    folder.write(
        {f"{name}.html": _relink(text, notebooks).encode() for name, text in pages.items()}
    )
    return folder.path / "index.html"


def _executed_notebooks(run: Path, run_record: manifest.Record) -> dict[str, Any]:
    paths = {name: run / "notebooks" / f"{name}.ipynb" for name in run_record["notebooks"]}
    try:
        notebooks = {name: nbformat.read(path, 4) for name, path in paths.items() if path.is_file()}
    except ValueError as error:
        raise InputError(f"A notebook in {run / 'notebooks'} is damaged. Run it again.") from error
    if not notebooks:
        raise InputError(f"{run} has no executed notebooks. Make them with goldless run.")
    return notebooks


def _title(notebook: Any) -> str:
    return notebook.cells[0].source.partition("\n")[0].lstrip("# ")


def _link(name: str, text: str) -> str:
    return f'<a href="{name}.html">{html.escape(text)}</a>'


def _navigation(name: str, titles: dict[str, str]) -> str:
    """Links to the index, and to the pages before and after this one."""
    names = list(titles)
    position = names.index(name)
    links = [_link("index", "Contents"), _link("glossary", "Glossary")]
    if position > 0:
        previous = names[position - 1]
        links.append(_link(previous, f"← {titles[previous]}"))
    if position + 1 < len(names):
        following = names[position + 1]
        links.append(_link(following, f"{titles[following]} →"))
    return f"<nav>{''.join(links)}</nav>"


def _index_entry(name: str, notebook: Any, headlines: list[str]) -> str:
    """A notebook's title, the short answer that follows it, and this run's headlines."""
    paragraphs = notebook.cells[0].source.split("\n\n")
    short_answer = paragraphs[1] if len(paragraphs) > 1 else ""
    items = "".join(f"<li>{html.escape(headline)}</li>" for headline in headlines)
    results = f"<details><summary>This run's results, in words</summary><ul>{items}</ul></details>"
    return f"<h3>{_link(name, _title(notebook))}</h3>{prose(short_answer)}{results}"


def _relink(text: str, notebooks: dict[str, Any]) -> str:
    """Point each link to a notebook at its page, or at the index if the run lacks it."""

    def to_page(match: re.Match[str]) -> str:
        name = match[1] if match[1] in notebooks else "index"
        return f'href="{name}.html"'

    return re.sub(r'href="(?:[./\w]*/)?(\w+)\.ipynb"', to_page, text)


def _glossary() -> str:
    """The manual's glossary. Its links to other pages of the manual become plain text."""
    markdown = re.sub(r"\[([^]]*)\]\(\w+\.md[^)]*\)", r"\1", GLOSSARY.read_text("utf-8"))
    return document("Glossary", f"<nav>{_link('index', 'Contents')}</nav>{prose(markdown)}")


def _ways_in(notebooks: dict[str, Any]) -> str:
    """The ten-minute version first, then the longer paths. A partial run lists what it has."""
    ways = []
    if ANSWER in notebooks:
        ways.append(f"<b>{_link(ANSWER, 'The ten-minute version')}</b> is the whole study.")
    by_number = {steps.number(name): name for name in notebooks}
    if by_number.keys() >= set(_SHORT_PATH):
        links = ", ".join(_link(by_number[number], number) for number in _SHORT_PATH)
        ways.append(f"<b>The short path</b> has each paper's result, and what labels add: {links}.")
    ways.append("<b>The full path</b> is every notebook below, in order.")
    ways.append(f"The {_link('glossary', 'glossary')} has the terms.")
    return f"<ul>{''.join(f'<li>{way}</li>' for way in ways)}</ul>"


def _main_figure(run_record: manifest.Record, notebooks: dict[str, Any]) -> str:
    """The figure whose title is the last notebook's first headline, if there is one."""
    if ANSWER not in notebooks:
        return ""
    headlines = run_record["notebooks"][ANSWER]["headlines"]
    for cell in notebooks[ANSWER].cells:
        for output in cell.get("outputs", []):
            title = output.get("metadata", {}).get("image/png", {}).get("alt")
            if title and headlines and headlines[0].startswith(title):
                png = base64.b64decode(output.data["image/png"])
                return f"<p><b>{html.escape(title)}</b></p>{picture(png, title)}"
    return ""


def _opening(run_record: manifest.Record, notebooks: dict[str, Any]) -> str:
    """The top of the index: the study's question, its answer, and which run this is."""
    cells = notebooks[ANSWER].cells if ANSWER in notebooks else []
    answer_cells = [cell for cell in cells if "answer" in cell.metadata.get("tags", [])]
    answer = "".join(prose(cell.source) for cell in answer_cells)
    warning = ""
    if any(record["on_sample"] for record in run_record["notebooks"].values()):
        warning = " Its figures come from the bundled sample, and are <b>not findings</b>."
    profile = html.escape(run_record["profile"]["name"]) if run_record["profile"] else "default"
    return (
        f"<h1>Can you evaluate a language system without gold labels?</h1>"
        "<p>A <b>gold label</b> is a right answer that a person has written down. Writing them is "
        "slow, and this study tests two papers that offer a way round.</p>"
        f"{_ways_in(notebooks)}{answer}"
        f"<h2>This run</h2><p>This is a run of goldless's {profile} profile.{warning}</p>"
        f"{_main_figure(run_record, notebooks)}<h2>The notebooks</h2>"
    )
