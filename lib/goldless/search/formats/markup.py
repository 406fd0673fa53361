"""Read Markdown and reStructuredText, with what site generators add to them."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

import turbohtml
import yaml
from docutils.core import publish_parts
from markdown_it import MarkdownIt
from markdown_it.token import Token

from goldless.io.files import read_text
from goldless.search.formats.content import Content, paragraph_of
from goldless.search.formats.pages import from_html, under_title

FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?=\S)(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_ATTRIBUTES = re.compile(  # of a heading, link or picture, as in "Errors { #errors }"
    r" ?\{(?::? ?[#.][^\W\d]|/\* #|:? ?(?:target|width|loading|align)=)[^{}\n]*\}"
)
_BARE_TAG = re.compile(r"<(?=([A-Za-z][\w-]*)(?: [^<>=/]*)?>)")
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
    tokens = parser.parse(_with_bare_tags_hidden(text, parser))
    for token in _flattened(tokens):
        if token.type == "text":
            token.content = _ATTRIBUTES.sub("", token.content)
    html = parser.renderer.render(tokens, parser.options, {}).replace(_LESS_THAN, "&lt;")
    body = from_html(html)
    return Content([paragraph_of(title), *body], under_title(title, text.strip("\n")), body.loss)


def _title_and_body(text: str) -> tuple[str, str]:
    """Part a file's front matter from the rest. Text between two rules is no front matter."""
    block = FRONT_MATTER.match(text)
    if not block:
        return "", text
    try:
        fields = (
            tomllib.loads(block[2]) if block[1] == "+++" else yaml.load(block[2], yaml.BaseLoader)
        )
    except (yaml.YAMLError, tomllib.TOMLDecodeError):
        is_one_block = "\n\n" not in block[2]  # as with a template, or a colon in the title
        fields = is_one_block and dict(re.findall(r"^(\w+) *[:=] *(.*)", block[2], re.M))
    if not (fields and isinstance(fields, dict)):
        return "", text
    title = fields.get("title")
    return title if isinstance(title, str) else "", text[block.end() :]


def _flattened(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        yield from token.children or [token]


def _with_bare_tags_hidden(text: str, parser: MarkdownIt) -> str:
    """A tag that is never closed, as in "run tool <script>", is meant as text.

    As HTML it would vanish, and might take the rest of the file with it.
    """
    html = [token for token in _flattened(parser.parse(text)) if token.type.startswith("html")]
    closed = {name.lower() for token in html for name in re.findall(r"</([\w-]+)", token.content)}
    real_tags = closed | _NEEDS_NO_END
    return _BARE_TAG.sub(lambda tag: "<" if tag[1].lower() in real_tags else _LESS_THAN, text)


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
