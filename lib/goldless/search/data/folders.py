"""Read a folder of documents, in any of the formats that `goldless search` takes.

A library turns each format into HTML, or PDF into text, and that is split into paragraphs. Code and
markup stay in the document, where a search can find them. They are marked as not prose, so that no
query is made from them. To add a format, add its reader to `READERS`.

The paragraphs lose a file's headings, lists and blocks of code. People who mark a document need
those, so it is also kept as Markdown, in `Document.formatted`.

The parsers are slow to import, so import this module only where there is a folder to read.
"""

import io
import logging
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import mammoth
import turbohtml
from bs4 import BeautifulSoup, NavigableString, Tag, UnicodeDammit
from docutils.core import publish_parts
from markdown_it import MarkdownIt
from pdfminer.high_level import extract_text
from turbohtml import Markdown

from goldless.errors import InputError
from goldless.io.files import MAX_BYTES, check_size, read_bytes, read_text
from goldless.progress import bar
from goldless.search.data.corpora import Document, files_in, suffix

# Two of the reasons for which a file is left out.
UNKNOWN_FORMAT = "not a format that is read"
NO_TEXT = "no text in it"

BLOCK_TAGS = {  # each begins a paragraph
    *("body", "section", "div", "p", "pre", "blockquote", "li", "dt", "dd", "td", "th"),
    *("caption", "figcaption", "summary", "h1", "h2", "h3", "h4", "h5", "h6"),
}
CODE_TAGS = {"pre", "code", "tt", "kbd", "samp", "math"}
NOT_CONTENT = (  # a CSS selector of the parts of a page that are dropped
    "head, script, style, noscript, template, svg, nav, footer, [role=navigation], "
    "button, .headerlink, .docinfo"
)
_MAIN_PART = "main, [role=main]"
FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
# What site generators add to Markdown and reStructuredText, which no standard parser knows.
UNPARSED_MARKUP = re.compile(
    r"\{[{%#]|[%}]\}|::|^(?:!!!|\?\?\?|===|--8<--)|\$\$|</?[A-Z]\w*[ />]|\]\(|\]\[|`|\*\*"
    r"|</\w+>|<\w[^<>]*=|^\[[ x]\]|^(?:import .* from |export (?:const|default) )"
)
SPHINX_ROLE = re.compile(r"(?::[\w.-]+)+:`[~!]?([^`<]*)(?:<[^`]*>)?`")
DIRECTIVE = re.compile(r"^( *)\.\. +([\w:.-]+):: *(.*)", re.M)
ADMONITIONS = {"note", "tip", "hint", "important", "attention", "caution", "warning", "danger"}
CODE_DIRECTIVE = re.compile(
    r"code|literal|test|math|toctree|include|raw|ipython|graphviz|mermaid|plot"
)
# A card shows every backslash, so nothing is escaped. Addresses and images are not searched.
_MARKDOWN_STYLE = Markdown(
    escaping=Markdown.Escaping(mode="none", asterisks=False, underscores=False),
    inline=Markdown.Inline(ignore_emphasis=True),
    links=Markdown.Links(ignore=True),
    images=Markdown.Images(mode="ignore"),
    tables=Markdown.Tables(cell_blocks="text"),
)


class Paragraph(NamedTuple):
    """A block of a document, on one line. It is prose unless it is mostly code or holds markup."""

    text: str
    is_prose: bool


def read(folder: Path) -> tuple[list[Document], dict[str, str]]:
    """Return a document for each file, with its path as its id, and why each other was left out."""
    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns of every odd font
    names = files_in(folder)
    documents, skipped = [], {}
    with bar("reading", len(names), "files") as advance:
        for name in names:
            result = _document_or_reason(folder, name)
            if isinstance(result, Document):
                documents.append(result)
            else:
                skipped[name.as_posix()] = result
            advance(1)
    return documents, skipped


def _document_or_reason(folder: Path, name: Path) -> Document | str:
    """Read one file, or say why it is left out."""
    path, extension = folder / name, suffix(name)
    try:
        if extension == ".txt":
            return Document(name.as_posix(), read_text(path).replace("\r\n", "\n"))
        if extension not in READERS:
            return UNKNOWN_FORMAT
        paragraphs = READERS[extension](path)
    except InputError as error:
        return str(error).replace(str(path), "it")
    except Exception as error:  # each format's library has other exceptions
        return f"damaged, locked, or not what its name says ({type(error).__name__})"
    document = _join(name.as_posix(), paragraphs)
    if not document.text:
        return NO_TEXT
    return replace(document, formatted=_formatted(path, document.text))


def _formatted(path: Path, text: str) -> str:
    """A file as Markdown, or "" if its plain `text` is the same or says more."""
    if suffix(path) not in _FORMATTERS:
        return ""
    try:
        markdown = _FORMATTERS[suffix(path)](path)
    except Exception:  # the document is still searched, and is shown as plain text
        return ""
    # Two parsers may disagree about a broken page, and one of them drop a part.
    has_lost_text = len("".join(markdown.split())) < len("".join(text.split()))
    return "" if has_lost_text or markdown.split() == text.split() else markdown


def _join(id_: str, paragraphs: list[Paragraph]) -> Document:
    """Join paragraphs with blank lines, and record the offsets of those that are not prose."""
    separator = "\n\n"
    not_prose = []
    start = 0
    for text, is_prose in paragraphs:
        if not is_prose:
            not_prose.append((start, start + len(text)))
        start += len(text) + len(separator)
    joined = separator.join(paragraph.text for paragraph in paragraphs)
    return Document(id_, joined, not_prose=tuple(not_prose))


def from_html(markup: str | bytes) -> list[Paragraph]:
    """Return the paragraphs of a page's main part, without its menus and scripts.

    If the page has no <h1>, its title comes first.
    """
    page = BeautifulSoup(markup, "lxml")
    title = page.title.get_text() if page.title and not page.h1 else ""
    for element in page.select(NOT_CONTENT):
        element.extract()
    for line_break in page.select("br"):
        line_break.replace_with("\n")
    main = page.select_one(_MAIN_PART) or page
    # Comments are a subclass of NavigableString, so isinstance would let them in.
    strings = (node for node in main.descendants if type(node) is NavigableString)
    paragraphs = [_paragraph(title)]
    for _, group in groupby(strings, key=lambda string: id(_enclosing(string, BLOCK_TAGS))):
        block = list(group)
        code = [string for string in block if _enclosing(string, CODE_TAGS) is not None]
        code_characters = sum(len(string.strip()) for string in code)
        paragraphs.append(_paragraph("".join(block), code_characters))
    return [paragraph for paragraph in paragraphs if paragraph.text]


def _html_as_markdown(markup: str) -> str:
    """The part of a page that `from_html` reads, with its headings, lists, tables and code.

    It is parsed by turbohtml, since a second pass of Beautiful Soup would double the time to read.
    """
    page = turbohtml.parse(markup)
    title_element = page.select_one("head > title")
    title = title_element.text if title_element and not page.select("h1") else ""
    page.remove(NOT_CONTENT)
    main = page.select_one(_MAIN_PART) or page
    # A Markdown cell is one line, so a table that lays out whole sections becomes those sections.
    for table in main.select("table:has(h1, h2, h3, h4, pre, table)"):
        rows_and_cells = table.select(":scope > *, :scope > * > tr, :scope > * > tr > *")
        for element in [table, *rows_and_cells]:
            element.tag = "div"
    markdown = main.to_markdown(_MARKDOWN_STYLE)
    markdown = re.sub(r"^ *\\$", "", markdown, flags=re.M)  # the empty line of <br><br>
    return _under_title(title, markdown)


def _under_title(title: str, markdown: str) -> str:
    title = " ".join(title.split())
    return f"# {title}\n\n{markdown}" if title else markdown


def _enclosing(string: NavigableString, tags: set[str]) -> Tag | None:
    """The nearest element around `string` that has one of these tags."""
    for parent in string.parents:
        if parent.name in tags:
            return parent
    return None


def _paragraph(text: str, code_characters: int = 0) -> Paragraph:
    text = " ".join(text.split())
    is_mostly_code = code_characters > len(text) / 2
    return Paragraph(text, is_prose=not is_mostly_code and not UNPARSED_MARKUP.search(text))


def _read_html(path: Path) -> list[Paragraph]:
    return from_html(read_bytes(path))  # as bytes, since a page may declare its encoding


def _read_markdown(path: Path) -> list[Paragraph]:
    title, text = _title_and_markdown(path)
    body = from_html(MarkdownIt().enable(["table", "strikethrough"]).render(text))
    return [_paragraph(title), *body] if title else body


def _title_and_markdown(path: Path) -> tuple[str, str]:
    """The title in a file's front matter, or "", and the text that follows the front matter."""
    text = "\n".join(read_text(path).splitlines())
    title = ""
    if front_matter := FRONT_MATTER.match(text):
        text = text[front_matter.end() :]
        if title_line := re.search(r"^title *[:=] *(.*)", front_matter[2], re.M):
            title = title_line[1].strip("\"' ")
    return title, text


def _read_rst(path: Path) -> list[Paragraph]:
    return from_html(_rst_as_html(path))


def _rst_as_html(path: Path) -> str:
    """Docutils knows neither Sphinx's roles nor its directives, so they are made plain first."""
    text = "\n".join(read_text(path).splitlines())
    text = SPHINX_ROLE.sub(lambda role: f"``{role[1].strip()}``", text)
    text = DIRECTIVE.sub(_plain_directive, text)
    safe = {"file_insertion_enabled": False, "raw_enabled": False, "_disable_config": True}
    quiet = {"report_level": 5, "halt_level": 5, "syntax_highlight": "none"}
    parts = publish_parts(text, writer="html4css1", settings_overrides=safe | quiet)
    return parts["html_body"]


def _plain_directive(directive: re.Match[str]) -> str:
    """Rewrite a directive's first line, so that its body is read as code or as a quotation."""
    indent, name, argument = directive.groups()
    if name in ADMONITIONS:  # which docutils knows
        return directive[0]
    code_marker = "::" if CODE_DIRECTIVE.search(name) else ""
    if argument:
        return f"\n{indent}``{argument.strip()}`` {code_marker}\n"
    return f"\n{indent}{code_marker or '..'}\n"  # two dots are an empty comment


def _read_docx(path: Path) -> list[Paragraph]:
    return from_html(_docx_as_html(path))


def _docx_as_html(path: Path) -> str:
    data = io.BytesIO(read_bytes(path))
    unpacked_size = sum(member.file_size for member in ZipFile(data).infolist())
    check_size(path, unpacked_size, MAX_BYTES)
    code_styles = ["Code", "Source Code", "HTML Preformatted"]
    style_map = "\n".join(f"p[style-name='{style}'] => pre:fresh" for style in code_styles)
    return mammoth.convert(data, style_map=style_map, convert_image=lambda _: []).value


def _read_pdf(path: Path) -> list[Paragraph]:
    """A blank line or a new page ends a paragraph."""
    text = extract_text(io.BytesIO(read_bytes(path)))
    return [_paragraph(block) for block in re.split(r"\n\s*\n|\f", text) if block.strip()]


READERS: dict[str, Callable[[Path], list[Paragraph]]] = {  # by the file's suffix
    ".md": _read_markdown,
    ".markdown": _read_markdown,
    ".mdx": _read_markdown,
    ".html": _read_html,
    ".htm": _read_html,
    ".xhtml": _read_html,
    ".rst": _read_rst,
    ".docx": _read_docx,
    ".pdf": _read_pdf,
}


def _format_markdown(path: Path) -> str:
    title, text = _title_and_markdown(path)
    return _under_title(title, text.strip("\n"))


def _format_html(path: Path) -> str:
    # Beautiful Soup's decoder, so that what is shown has the characters that are searched.
    return _html_as_markdown(UnicodeDammit(read_bytes(path), is_html=True).unicode_markup or "")


def _format_rst(path: Path) -> str:
    return _html_as_markdown(_rst_as_html(path))


def _format_docx(path: Path) -> str:
    # Each line of code in Word is a paragraph, and so a <pre> of its own.
    return _html_as_markdown(_docx_as_html(path).replace("</pre><pre>", "\n"))


_FORMATTERS: dict[str, Callable[[Path], str]] = {  # each gives Markdown
    ".md": _format_markdown,
    ".markdown": _format_markdown,
    ".mdx": _format_markdown,
    ".html": _format_html,
    ".htm": _format_html,
    ".xhtml": _format_html,
    ".rst": _format_rst,
    ".docx": _format_docx,
}
