"""Render an executed notebook as one HTML page that needs no network and runs no script."""

import html
import re
from typing import Any

from latex2mathml.converter import convert
from nbconvert.filters.markdown_mistune import (
    IPythonRenderer,
    MarkdownWithMath,
    markdown2html_mistune,
)
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

STYLE = """
body { font: 16px/1.55 system-ui, sans-serif; color: #1c2330; background: #fff;
  max-width: 62rem; margin: 0 auto; padding: 1rem 1.2rem 4rem; overflow-wrap: break-word; }
h1, h2 { line-height: 1.25; } h2 { margin-top: 2.2rem; } a { color: #0b5cad; }
nav { display: flex; flex-wrap: wrap; gap: .3rem 1.4rem; padding: .6rem 0; font-size: .9rem; }
pre { overflow-x: auto; margin: 0; padding: .6rem .8rem; font-size: .82rem; line-height: 1.4; }
.highlight { background: #f5f6f8; border-radius: 4px; margin: .6rem 0; }
.output { overflow-x: auto; margin: .6rem 0; } img { max-width: 100%; height: auto; }
table { border-collapse: collapse; font-size: .86rem; margin: .5rem 0; }
th, td { padding: .25rem .6rem; text-align: left; vertical-align: top;
  border-bottom: 1px solid #dde1e7; }
blockquote { margin: .8rem 0; padding: .1rem 1rem; border-left: 4px solid #dde1e7; }
summary { cursor: pointer; color: #0b5cad; } .anchor-link { display: none; }
"""


class _WithFormulas(IPythonRenderer):
    """Browsers draw MathML themselves, with no script or font to fetch."""

    def block_math(self, body: str) -> str:
        return f'<div class="output">{convert(body, display="block")}</div>'

    def inline_math(self, body: str) -> str:
        return convert(body)


def prose(markdown: str) -> str:
    """Render Markdown as HTML, with its formulas as MathML."""
    return MarkdownWithMath(renderer=_WithFormulas(escape=False)).render(markdown)


def page(notebook: Any, title: str, show_code: bool = True, navigation: str = "") -> str:
    """Render a notebook as a whole page, with the HTML `navigation` at its top and bottom.

    Without `show_code`, the code is left out, and so are the Markdown cells tagged "how-to".
    """
    parts = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            if show_code or "how-to" not in cell.metadata.get("tags", []):
                parts.append(prose(cell.source))
        elif cell.cell_type == "code":
            if show_code:
                parts.append(highlight(cell.source, PythonLexer(), HtmlFormatter()))
            parts += [
                f'<div class="output">{_render_output(output)}</div>' for output in cell.outputs
            ]
    return document(title, "\n".join([navigation, *parts, navigation]))


def document(title: str, body: str) -> str:
    """Wrap HTML in a styled page, whose policy forbids scripts and any use of the network."""
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{html.escape(title)}</title>"
        f"<style>{HtmlFormatter().get_style_defs('.highlight')}{STYLE}</style></head>\n"
        f"<body>\n{body}\n</body></html>\n"
    )


def _render_output(output: Any) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        image = re.sub(r"\s", "", data["image/png"])
        alt_text = output.metadata.get("image/png", {}).get("alt") or "figure"
        return f'<img alt="{html.escape(alt_text)}" src="data:image/png;base64,{image}">'
    if "text/html" in data:
        return data["text/html"]
    if "text/markdown" in data:
        return markdown2html_mistune(data["text/markdown"])
    return f"<pre>{html.escape(data.get('text/plain') or output.get('text', ''))}</pre>"
