"""Read the main part of an HTML page, parsed as a browser parses it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import turbohtml
from turbohtml import Markdown

from goldless.io.files import read_bytes
from goldless.search.formats.content import (
    Content,
    Paragraph,
    paragraph_of,
    size_of,
    without_typesetting,
)

BLOCK_TAGS = {  # each begins a paragraph, and ends one
    *("body", "main", "section", "article", "aside", "header", "footer", "address", "div", "p"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "hgroup", "hr", "pre", "blockquote", "center"),
    *("ul", "ol", "li", "dl", "dt", "dd", "menu", "table", "caption", "tr", "td", "th"),
    *("figure", "figcaption", "details", "summary", "dialog", "form", "fieldset", "legend"),
}
CODE_TAGS = {"pre", "code", "tt", "kbd", "samp", "math"}
_SPACED_TAGS = {"br", "img", "button", "label", "input", "select", "option", "textarea", "rt"}
# These three are CSS selectors.
_NEVER_SHOWN = "head, script, style, noscript, template, svg, iframe, main[hidden]"
NOT_CONTENT = (
    "nav, [role=navigation], footer:not(article footer, blockquote footer), .headerlink, .docinfo"
)
_MAIN_PART = "main, [role=main]"
# A button is dropped, unless it opens a section, as a FAQ's question does, or is in a sentence.
_BUTTON_WITH_TEXT = (
    ":is(h1, h2, h3, h4, h5, h6, dt, summary, p) *, :has(h1, h2, h3, h4, h5, h6), [aria-expanded], "
    "[aria-controls], [class*=accordion i], [class*=collaps i]"
)
_SELF_CLOSED = re.compile(r"<(?!br\b)([a-z][\w-]*)(\s[^<>]*)?(?<=[\s\"'\w])/>", re.I)
_MOST_LOST = 200  # characters outside links, from which a page that yields under half is suspect
# A card shows every backslash, so nothing is escaped. Addresses and images are not searched.
_MARKDOWN_STYLE = Markdown(
    escaping=Markdown.Escaping(mode="none", asterisks=False, underscores=False),
    inline=Markdown.Inline(ignore_emphasis=True),
    links=Markdown.Links(ignore=True),
    images=Markdown.Images(mode="ignore"),
    tables=Markdown.Tables(cell_blocks="text"),
)


def read(path: Path) -> Content:
    return from_html(read_bytes(path))  # as bytes, since a page may declare its encoding


def from_html(markup: str | bytes) -> Content:
    """Return the paragraphs of a page's main parts, without its menus and scripts.

    If those parts have no <h1>, the page's own comes first, or failing that its title.
    """
    page = _parsed(markup)
    title = "".join(element.text for element in page.select("head > title")[:1])
    page.remove(_NEVER_SHOWN)
    shown = _size_without_links(page)
    page.remove(NOT_CONTENT)
    for button in page.select("button"):
        if not (button.matches(_BUTTON_WITH_TEXT) or "?" in button.text):
            button.extract()
    parts = [part for part in page.select(_MAIN_PART) if not part.parent.closest(_MAIN_PART)]
    if not any(part.text.strip() for part in parts):
        parts = [page]
    title = _first_heading(page) or title
    if any(map(_first_heading, parts)):
        title = ""
    kept = sum(map(_size_without_links, parts))
    loss = ""
    if shown - kept > max(kept, _MOST_LOST):
        loss = "most of its text is in menus, in footers or outside <main>"
    paragraphs = [paragraph for part in parts for paragraph in _paragraphs_in(part)]
    markdown = "\n\n".join(map(_as_markdown, parts))
    return Content([paragraph_of(title), *paragraphs], under_title(title, markdown), loss)


def _first_heading(part: Any) -> str:
    return next((h1.text for h1 in part.select("h1") if h1.text.strip()), "")


def under_title(title: str, markdown: str) -> str:
    title = " ".join(title.split())
    return without_typesetting(f"# {title}\n\n{markdown}" if title else markdown)


def _parsed(markup: str | bytes) -> Any:
    """A tag such as <script/> is written out, since in HTML it would take the rest of the page."""
    if isinstance(markup, bytes):  # Latin-1 changes no byte, whatever the page's encoding
        written_out = _SELF_CLOSED.sub(r"<\1\2></\1>", markup.decode("latin-1"))
        return turbohtml.parse(written_out.encode("latin-1"), detect_encoding=True, scripting=True)
    return turbohtml.parse(_SELF_CLOSED.sub(r"<\1\2></\1>", markup), scripting=True)


def _size_without_links(part: Any) -> int:
    return size_of(part.text) - sum(size_of(link.text) for link in part.select("a[href]"))


def _paragraphs_in(part: Any) -> Iterator[Paragraph]:
    text, code_characters = "", 0
    for piece, is_code in _pieces(part):
        if piece is None:
            yield paragraph_of(text, code_characters)
            text, code_characters = "", 0
        else:
            text += piece
            code_characters += len(piece.strip()) if is_code else 0
    yield paragraph_of(text, code_characters)


def _pieces(part: Any) -> Iterator[tuple[str | None, bool]]:
    """Yield each piece of text in order, and whether it is code. None is the edge of a block."""
    waiting: list[tuple[Any, bool]] = [(node, False) for node in reversed(list(part.children))]
    while waiting:
        node, is_code = waiting.pop()
        if isinstance(node, turbohtml.Text):
            yield node.text, is_code
        elif isinstance(node, turbohtml.Element):
            edge = _edge_of(node)
            inside = [edge, *node.children, edge]
            waiting += [(item, is_code or node.tag in CODE_TAGS) for item in reversed(inside)]
        elif node is None or isinstance(node, str):
            yield node, is_code


def _edge_of(element: Any) -> str | None:
    """What parts an element from its neighbours: a break (None), a space, or nothing."""
    if element.tag in BLOCK_TAGS:
        return None
    is_custom = "-" in element.tag
    is_footnote_mark = element.tag == "sup" and element.select_one("a")
    return " " if element.tag in _SPACED_TAGS or is_custom or is_footnote_mark else ""


def _as_markdown(part: Any) -> str:
    """With its headings, lists, tables and code. This changes the part."""
    # A Markdown cell is one line, so a table that lays out whole sections becomes those sections.
    for table in part.select("table:has(h1, h2, h3, h4, pre, table)"):
        rows_and_cells = table.select(":scope > *, :scope > * > tr, :scope > * > tr > *")
        for element in [table, *rows_and_cells]:
            element.tag = "div"
    markdown = part.to_markdown(_MARKDOWN_STYLE)
    return re.sub(r"^ *\\$", "", markdown, flags=re.M)  # the empty line of <br><br>
