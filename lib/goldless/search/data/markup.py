"""Read a marked-up document as paragraphs, and tell its prose from its code.

A library turns each format into HTML, or PDF into text. What is not prose stays in the document,
where a search can find it, but is never made a query.
"""

import io
import re
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import mammoth
from bs4 import BeautifulSoup, NavigableString, Tag
from docutils.core import publish_parts
from markdown_it import MarkdownIt
from pdfminer.high_level import extract_text

from goldless.io.files import MAX_BYTES, check_size, read_bytes, read_text

BLOCKS = {"p", "li", "dt", "dd", "td", "th", "pre", "div", "section", "blockquote", "figcaption"}
BLOCKS |= {"caption", "summary", "body", *(f"h{level}" for level in range(1, 7))}
CODE = {"pre", "code", "tt", "kbd", "samp", "math"}
FURNITURE = "head, script, style, noscript, template, svg, nav, footer, [role=navigation]"
FURNITURE += ", button, .headerlink, .docinfo"
FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
# What site generators add to Markdown and reStructuredText, which no standard parser knows.
LEFT_OVER = re.compile(
    r"\{[{%#]|[%}]\}|::|^(?:!!!|\?\?\?|===|--8<--)|\$\$|</?[A-Z]\w*[ />]|\]\(|\]\[|`|\*\*"
    r"|</\w+>|<\w[^<>]*=|^\[[ x]\]|^(?:import .* from |export (?:const|default) )"
)
SPHINX_ROLE = re.compile(r"(?::[\w.-]+)+:`[~!]?([^`<]*)(?:<[^`]*>)?`")
DIRECTIVE = re.compile(r"^( *)\.\. +([\w:.-]+):: *(.*)", re.M)
ADMONITIONS = {"note", "tip", "hint", "important", "attention", "caution", "warning", "danger"}
CODE_DIRECTIVE = re.compile(
    r"code|literal|test|math|toctree|include|raw|ipython|graphviz|mermaid|plot"
)


class Paragraph(NamedTuple):
    text: str
    is_prose: bool


def from_html(markup: str | bytes) -> list[Paragraph]:
    """Take the page's main part, without menus and scripts. Its title stands in for a heading."""
    page = BeautifulSoup(markup, "lxml")
    title = page.title.get_text() if page.title and not page.h1 else ""
    for part in page.select(FURNITURE):
        part.extract()
    for line_break in page.select("br"):
        line_break.replace_with("\n")
    main = page.select_one("main, [role=main]") or page
    strings = (own for own in main.descendants if type(own) is NavigableString)
    found = [_paragraph(title)]
    for _, group in groupby(strings, lambda own: id(_within(own, BLOCKS))):
        pieces = [(str(own), _within(own, CODE) is not None) for own in group]
        code = sum(len(text.strip()) for text, is_code in pieces if is_code)
        found.append(_paragraph("".join(text for text, _ in pieces), code))
    return [paragraph for paragraph in found if paragraph.text]


def _within(text: NavigableString, names: set[str]) -> Tag | None:
    return next((parent for parent in text.parents if parent.name in names), None)


def _paragraph(text: str, code: int = 0) -> Paragraph:
    """`code` counts the characters that are set as code."""
    text = " ".join(text.split())
    return Paragraph(text, code <= len(text) / 2 and not LEFT_OVER.search(text))


def _markdown(path: Path) -> list[Paragraph]:
    text, title = "\n".join(read_text(path).splitlines()), ""
    if front := FRONT_MATTER.match(text):
        named = re.search(r"^title *[:=] *(.*)", front[2], re.M)
        text, title = text[front.end() :], named[1].strip("\"' ") if named else ""
    body = from_html(MarkdownIt().enable(["table", "strikethrough"]).render(text))
    return [_paragraph(title)] * bool(title) + body


def _restructured(path: Path) -> list[Paragraph]:
    """Docutils knows neither Sphinx's roles nor its directives, so they are made plain first."""

    def plain(found: re.Match[str]) -> str:
        indent, name, argument = found.groups()
        if name in ADMONITIONS:
            return found[0]
        ending = "::" if CODE_DIRECTIVE.search(name) else ""
        line = f"``{argument.strip()}`` {ending}" if argument else ending or ".."
        return f"\n{indent}{line}\n"  # its body follows as a quotation, or as code

    text = "\n".join(read_text(path).splitlines())
    text = DIRECTIVE.sub(plain, SPHINX_ROLE.sub(lambda role: f"``{role[1].strip()}``", text))
    settings = {"file_insertion_enabled": False, "raw_enabled": False, "_disable_config": True}
    quiet = {"report_level": 5, "halt_level": 5, "syntax_highlight": "none"}
    parts = publish_parts(text, writer="html4css1", settings_overrides=settings | quiet)
    return from_html(parts["html_body"])


def _word(path: Path) -> list[Paragraph]:
    data = io.BytesIO(read_bytes(path))
    check_size(path, sum(part.file_size for part in ZipFile(data).infolist()), MAX_BYTES)
    names = ["Code", "Source Code", "HTML Preformatted"]
    styles = "\n".join(f"p[style-name='{name}'] => pre:fresh" for name in names)
    return from_html(mammoth.convert(data, style_map=styles, convert_image=lambda _: []).value)


def _pdf(path: Path) -> list[Paragraph]:
    blocks = re.split(r"\n\s*\n|\f", extract_text(io.BytesIO(read_bytes(path))))
    return [_paragraph(block) for block in blocks if block.strip()]


READERS: dict[str, Callable[[Path], list[Paragraph]]] = {
    **dict.fromkeys([".md", ".markdown", ".mdx"], _markdown),
    **dict.fromkeys([".html", ".htm", ".xhtml"], lambda path: from_html(read_bytes(path))),
    ".rst": _restructured,
    ".docx": _word,
    ".pdf": _pdf,
}
