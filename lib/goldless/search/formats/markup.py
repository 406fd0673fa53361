"""Read Markdown and reStructuredText, with what site generators add to them."""

import re
import tomllib
from collections import defaultdict
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import turbohtml
import yaml
from docutils.core import publish_parts
from markdown_it import MarkdownIt
from markdown_it.token import Token

from goldless.io.files import read_text
from goldless.search.formats.content import Content, paragraph_of
from goldless.search.formats.pages import from_html, under_title

FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_FIELD = re.compile(r"^([a-z][\w-]*) *[:=] *(.*)", re.M)
# The attributes of a heading, link or picture, as in "Errors { #errors }".
_ATTRIBUTES = r" ?\{(?::? ?[#.][^\W\d]|/\* #|:? ?\w+=)[^{}\n]*\}"
_TAG = re.compile(r"(?<!\\)<(?:(/?)([A-Za-z][\w-]*)(\s[^<>]*)?(?<!/)>|!--)")
_HIDES_ITS_CONTENT = {"script", "style", "iframe", "template", "textarea", "title", "noscript"}
_HIDES_ITS_CONTENT |= {"svg", "nav", "footer", "button"}
_NEEDS_NO_END = {"br", "hr", "wbr", "img", "p", "li", "dt", "dd", "tr", "td", "th", "div", "col"}
_LESS_THAN = "\U000f003c"  # for private use: it hides a "<" from the parser

SPHINX_ROLE = re.compile(r"(?::[\w.-]+)+:`[~!]?([^`<]*)(?:<[^`]*>)?`")
DIRECTIVE = re.compile(r"^( *)\.\. +([\w:.-]+):: *(.*)", re.M)
ADMONITIONS = {"note", "tip", "hint", "important", "attention", "caution", "warning", "danger"}
CODE_DIRECTIVE = re.compile(
    r"code|literal|test|math|toctree|include|raw|ipython|graphviz|mermaid|plot"
)


def read_markdown(path: Path) -> Content:
    title, text = _title_and_body("\n".join(read_text(path).splitlines()))
    parser = MarkdownIt().enable(["table", "strikethrough"])
    tokens = parser.parse(_with_bare_tags_hidden(text))
    for before, token in pairwise(tokens):
        _drop_attributes(token.children or [], is_heading=before.type == "heading_open")
    html = parser.renderer.render(tokens, parser.options, {}).replace(_LESS_THAN, "&lt;")
    body = from_html(html)
    return Content([paragraph_of(title), *body], under_title(title, text.strip("\n")), body.loss)


def _drop_attributes(line: list[Token], is_heading: bool) -> None:
    for before, token in pairwise(line):
        if token.type == "text" and before.type in ("link_close", "image"):
            token.content = re.sub(f"^{_ATTRIBUTES}", "", token.content)
    if is_heading and line and line[-1].type == "text":
        line[-1].content = re.sub(f"{_ATTRIBUTES}$", "", line[-1].content)


def _title_and_body(text: str) -> tuple[str, str]:
    """Part a file's front matter from the rest. Text between two rules is no front matter."""
    block = FRONT_MATTER.match(text)
    if not block:
        return "", text
    fields: Any
    try:
        if block[1] == "+++":
            fields = tomllib.loads(block[2])
        else:
            fields = yaml.load(block[2], yaml.BaseLoader)
    except (yaml.YAMLError, tomllib.TOMLDecodeError):  # as with a template, or a colon in a title
        fields = {name: value.strip("\"' ") for name, value in _FIELD.findall(block[2])}
    opens_as_a_rule = block[2].startswith("\n") and not _FIELD.search(block[2])
    if opens_as_a_rule or not (fields and isinstance(fields, dict)):
        return "", text
    title = fields.get("title")
    return title if isinstance(title, str) else "", text[block.end() :]


def _with_bare_tags_hidden(text: str) -> str:
    """A tag that is never closed, as in "run tool <script>", is meant as text.

    As HTML it would vanish, and might take the rest of the file with it. An end tag closes the
    nearest open one of its name.
    """
    unclosed: dict[str, list[int]] = defaultdict(list)
    last_comment_end = text.rfind("-->")
    for tag in _TAG.finditer(text):
        is_end, name, attributes = tag[1], (tag[2] or "").lower(), tag[3] or ""
        if is_end:
            del unclosed[name][-1:]
        elif not name:
            if tag.start() > last_comment_end:
                unclosed[name].append(tag.start())
        elif name in _HIDES_ITS_CONTENT or not ("=" in attributes or name in _NEEDS_NO_END):
            unclosed[name].append(tag.start())
    characters = list(text)
    for start in chain.from_iterable(unclosed.values()):
        characters[start] = _LESS_THAN
    return "".join(characters)


def read_rst(path: Path) -> Content:
    """Docutils knows neither Sphinx's roles nor its directives, so they are made plain first.

    What it cannot parse, such as a crooked table, it quotes in its error. The quotation is kept.
    """
    text = "\n".join(read_text(path).splitlines())
    text = SPHINX_ROLE.sub(lambda role: f"``{role[1].strip()}``", text)
    text = DIRECTIVE.sub(_plain_directive, text)
    safe = {"file_insertion_enabled": False, "raw_enabled": False, "_disable_config": True}
    errors = {"report_level": 3, "halt_level": 5, "warning_stream": False}
    settings = safe | errors | {"syntax_highlight": "none"}
    parts = publish_parts(text, writer="html4css1", settings_overrides=settings)
    page = turbohtml.parse(parts["html_body"])
    page.remove(".system-messages, .system-message > p")
    return from_html(page.serialize())


def _plain_directive(directive: re.Match[str]) -> str:
    """Rewrite a directive's first line, so that its body is read as code or as a quotation."""
    indent, name, argument = directive.groups()
    if name in ADMONITIONS:  # which docutils knows
        return directive[0]
    code_marker = "::" if CODE_DIRECTIVE.search(name) else ""
    if argument:
        return f"\n{indent}``{argument.strip()}`` {code_marker}\n"
    return f"\n{indent}{code_marker or '..'}\n"  # two dots are an empty comment
