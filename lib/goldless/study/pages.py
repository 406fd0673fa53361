"""Render an executed notebook as one HTML page that needs no network and runs no script."""

import base64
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
.output, .scrolls { overflow-x: auto; margin: .6rem 0; }
/* A shadow at each edge that has more beyond it. White covers, which scroll, hide it otherwise. */
.output, .scrolls, pre { --paper: #fff; background:
  linear-gradient(to right, var(--paper) 60%, #fff0) left / 3rem 100% no-repeat local,
  linear-gradient(to left, var(--paper) 60%, #fff0) right / 3rem 100% no-repeat local,
  linear-gradient(to right, #1c233066, #fff0) left / 1rem 100% no-repeat,
  linear-gradient(to left, #1c233066, #fff0) right / 1rem 100% no-repeat; }
.highlight pre { --paper: #f5f6f8; }
.output::-webkit-scrollbar, .scrolls::-webkit-scrollbar { height: 8px; }
.output::-webkit-scrollbar-thumb, .scrolls::-webkit-scrollbar-thumb { background: #9aa3b2; }
figure { margin: 0; } figure label { font-size: .85rem; color: #0b5cad; cursor: pointer; }
figure img { display: block; max-width: 100%; mix-blend-mode: multiply; } .narrow { display: none; }
figure:has(:checked) img { max-width: none; width: calc(1.6px * var(--width)); }
@media (max-width: 45rem) {  /* where a figure that fitted could not be read */
  figure img { max-width: none; width: calc(.8px * var(--width)); }
  figure:has(:checked) img { width: 100%; }
  .narrow { display: inline; } .wide { display: none; } }
math[display=block] { padding: .3rem 0; width: max-content; min-width: 100%; }
table { border-collapse: collapse; font-size: .86rem; margin: .5rem 0; }
.dataframe { width: max-content; max-width: max(100%, 44rem); }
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
    rendered = MarkdownWithMath(renderer=_WithFormulas(escape=False)).render(markdown)
    return re.sub(r"<table.*?</table>", r'<div class="scrolls">\g<0></div>', rendered, flags=re.S)


def picture(png: bytes, alt_text: str) -> str:
    """A figure, with a box to tick that enlarges it, or on a phone shrinks it to the screen."""
    width = int.from_bytes(png[16:20])  # where a PNG's header has it
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return (
        f'<figure style="--width: {width}"><div class="scrolls">'
        f'<img alt="{html.escape(alt_text)}" src="{source}"></div>'
        '<label><input type="checkbox"> <span class="wide">Enlarge</span>'
        '<span class="narrow">Fit to the screen, or scroll sideways</span></label></figure>'
    )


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
        alt_text = output.metadata.get("image/png", {}).get("alt") or "figure"
        return picture(base64.b64decode(data["image/png"]), alt_text)
    if "text/html" in data:
        return data["text/html"]
    if "text/markdown" in data:
        return markdown2html_mistune(data["text/markdown"])
    return f"<pre>{html.escape(data.get('text/plain') or output.get('text', ''))}</pre>"
