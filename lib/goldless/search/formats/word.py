"""Read a Word file with Mammoth, after putting what it would pass over into forms that it reads."""

import email
import email.policy
import io
import posixpath
import re
from html import unescape
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import mammoth
import turbohtml
from defusedxml import ElementTree

from goldless.io.files import MAX_BYTES, as_text, check_size, read_bytes
from goldless.search.formats.content import Content, size_of, without_typesetting
from goldless.search.formats.pages import from_html

_CODE_STYLES = ["Code", "Source Code", "HTML Preformatted"]
_TEXT_PART = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
_WRAPPER = re.compile(rb"</?w:(?:fldSimple|customXml|moveTo|dir|bdo)\b[^>]*>")  # of ordinary runs
_BREAK = re.compile(rb'<w:(?:ptab\b[^>]*|cr ?|br w:type="(?:page|column)" ?)/>')
_FORMULA = re.compile(rb"<m:(oMathPara|oMath)\b.*?</m:\1>", re.S)
_EMBEDDED = re.compile(rb'<w:altChunk\b[^>]*?:id="([^"]+)"[^>]*?(?:/>|>.*?</w:altChunk>)', re.S)
_PLACE_OF_EMBEDDED = re.compile("<p>\U000f0001([^<]+)</p>")  # the character is for private use
_REPEATED = re.compile(rb"<(mc:Choice|w:moveFrom)\b[^>]*(?<!/)>.*?</\1>", re.S)
_LEAST_READ = 0.95  # of the characters in the file's runs of text


def read(path: Path) -> Content:
    lost: list[str] = []
    html, expected_size = _as_html(read_bytes(path), path, lost)
    content = from_html(html)
    if "</pre><pre>" in html:  # each line of code in Word is a paragraph, and so a <pre> of its own
        content.formatted = from_html(html.replace("</pre><pre>", "\n")).formatted
    if lost:
        content.loss = "it embeds a file in a format that is not read"
    elif content.size < _LEAST_READ * expected_size:
        content.loss = "some of its text is in parts of Word's format that are not read"
    return content


def _as_html(data: bytes, path: Path, lost: list[str], depth: int = 0) -> tuple[str, int]:
    """Return the file as HTML, and the size of its text. Unread parts are added to `lost`."""
    archive, rewritten = ZipFile(io.BytesIO(data)), io.BytesIO()
    check_size(path, sum(member.file_size for member in archive.infolist()), MAX_BYTES)
    size = 0
    with ZipFile(rewritten, "w") as copy:
        for name in set(archive.namelist()):
            part = archive.read(name)
            if _TEXT_PART.fullmatch(name):
                part = _simplified(part)
            if _TEXT_PART.fullmatch(name) and "document" in name:
                size += size_of(without_typesetting(_text_in(_REPEATED.sub(b"", part), b"w:t")))
            copy.writestr(name, part)
    style_map = "\n".join(f"p[style-name='{style}'] => pre:fresh" for style in _CODE_STYLES)
    html = mammoth.convert(rewritten, style_map=style_map, convert_image=lambda _: []).value

    def embedded(place: re.Match[str]) -> str:
        name = _part_with_id(archive, place[1])
        if name not in archive.namelist():
            lost.append(name)
            return ""
        kind, part = Path(name).suffix.lower(), archive.read(name)
        if kind == ".docx" and depth < 3:
            return _as_html(part, path, lost, depth + 1)[0]
        if kind == ".txt":
            return f"<p>{turbohtml.escape(as_text(part, path).read())}</p>"
        page: Any = part
        if kind in (".mht", ".mhtml"):
            message = email.message_from_bytes(part, policy=email.policy.default)
            pages = (one for one in message.walk() if one.get_content_type() == "text/html")
            page = "".join(one.get_content() for one in pages)
        elif kind not in (".html", ".htm", ".xhtml"):
            lost.append(name)
            return ""
        return turbohtml.parse(page).select("body")[0].inner_html

    return _PLACE_OF_EMBEDDED.sub(embedded, html), size


def _simplified(xml: bytes) -> bytes:
    """Make plain runs of fields and formulas, and leave a mark where another file is embedded."""

    def as_run(text: str) -> bytes:
        return f"<w:r><w:t>{turbohtml.escape(text)}</w:t></w:r>".encode()

    xml = _WRAPPER.sub(b"", xml)
    xml = _BREAK.sub(b"<w:tab/>", xml)
    xml = _FORMULA.sub(lambda formula: as_run(_on_one_line(formula[0])), xml)
    return _EMBEDDED.sub(
        lambda chunk: b"<w:p>" + as_run(f"\U000f0001{chunk[1].decode()}") + b"</w:p>", xml
    )


def _on_one_line(formula: bytes) -> str:
    """Without its signs, a half would be read as 12."""
    for part, sign in [(b"den", b"/"), (b"sup", b"^"), (b"sub", b"_")]:
        formula = formula.replace(b"<m:%b>" % part, b"<m:t>%b</m:t>" % sign)
    return _text_in(formula, b"m:t")


def _text_in(xml: bytes, tag: bytes) -> str:
    return unescape(b"".join(re.findall(rb"<%b(?: [^>]*)?>([^<]*)" % tag, xml)).decode())


def _part_with_id(archive: ZipFile, id_: str) -> str:
    links = ElementTree.fromstring(archive.read("word/_rels/document.xml.rels"))
    target = next((link.attrib["Target"] for link in links if link.get("Id") == id_), "")
    return posixpath.normpath(posixpath.join("/word", target)).lstrip("/")
