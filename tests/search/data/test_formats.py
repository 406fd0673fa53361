"""Files that once lost or garbled text, and others of each kind. All are model-written."""

import os
import zipfile

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

import goldless
from goldless.search.data import corpora, folders
from goldless.search.querying.recipe import hold_out

EXPECTED = {
    "accordion.html": "FAQ | How do I reset my password? | Open Settings and choose Security.",
    "altchunk.docx": "Leave policy | Staff get thirty days of leave.",
    "badtable.rst": "Title | Intro. | ===== ===== Plan Seats ===== ===== Business five ===== ===== "
    "| End.",
    "bare_tag.md": "Set-up | Run it as tool <script> or tool <template> to begin. | Billing | "
    "Invoices come monthly.",
    "field.docx": "The supplier is Birchwood Ltd, of Leeds.",
    "folded_title.md": "Leave policy | Staff get thirty days.",
    "h1_outside.html": "Resetting a password | Open Settings and choose Security.",
    "html5_min.html": "Guide | The text of the page.",
    "hyphen.pdf": "Staff may ask for reimbursement of their accommodation within thirty days.",
    "in_form.pdf": "Staff may claim travel costs within thirty days of the journey, on the green "
    "form.",
    "minified.html": "Returns | Send it back within a month | Refunds take a week | Call us | "
    "Leeds | Next | Hidden",
    "rule_first.md": "Leave | Staff get thirty days. | Ask your manager.",
    "shy.html": "Urlaubsantrag und Reisekostenabrechnung",
    "two_mains.html": "Guide | The real text of the page.",
}


def flat(document):
    return document.text.replace("\n\n", " | ")


def only_document(folder):
    (document,), _ = folders.read(folder)
    return document


def test_each_file_gives_all_its_text_or_is_listed(faults):
    documents, skipped = folders.read(faults / "documents")
    assert {document.id: flat(document) for document in documents} == EXPECTED
    assert not any(document.loss for document in documents)
    assert list(skipped) == ["cid.pdf"] and "cannot be decoded" in skipped["cid.pdf"]


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.html", "<button aria-expanded=false>Why?</button><p>So.</p><button>Copy", "Why? | So."),
        ("a.html", "<main>One</main><main><div role=main>Two</div></main>", "One | Two"),
        ("a.html", "<main></main><div>Text</div>", "Text"),
        ("a.html", "<article>Text<footer>A note</footer></article><footer>©", "Text | A note"),
        ("a.html", "<x-a>One</x-a><x-a>two</x-a><label>three</label>four", "One two three four"),
        ("a.html", "<p>Mill<sup><a href=#n>1</a></sup> m<sup>2</sup> ﬁne", "Mill 1 m2 fine"),
        ("a.html", "<div>" * 2000 + "Deep", "Deep"),
        ("a.html", "<noscript><h1>No script</h1></noscript><h1>Guide</h1><main>A", "Guide | A"),
        ("a.html", "<button class=x>Why?</button><p>Press <button>Go", "Why? | Press Go"),
        ("a.mdx", 'One\n\n<Button label="Go" />\n\nTwo', "One | Two"),
        ("a.md", 'A <iframe src="x"> <!-- B', 'A <iframe src="x"> <!-- B'),
        ("a.md", "A <script> B\n\n<script>go()</script>", "A <script> B"),
        ("a.md", "Write {#if x} or \\<name>", "Write {#if x} or <name>"),
        ("a.md", "---\n\ntitle: Leave\n---\nText", "Leave | Text"),
        ("a.txt", "Urlaubs\u00adantrag", "Urlaubsantrag"),
        (
            "a.md",
            "<style>\n\n## Next\n\nA List<T> of <kbd>x</kbd>",
            "<style> | Next | A List<T> of x",
        ),
        ("a.md", "## Errors { #errors }\n[Go](x){.big} `a {#b}`", "Errors | Go a {#b}"),
        ("a.md", "---\ntitle: Leave: rules\nid: 1\n---\nText", "Leave: rules | Text"),
        ("a.md", "---\ntitle: 2024 # a remark\n---\nText", "2024 | Text"),
        ("a.md", "---\nRead this first.\n\nAnd this.\n\n---\n", "Read this first. | And this."),
        ("a.rst", "+---+\n| Seats |\n+---+\n\nEnd.", "+---+ | Seats | +---+ | End."),
    ],
)
def test_others_of_those_kinds(tmp_path, name, content, text):
    (tmp_path / name).write_text(content, "utf-8")
    assert flat(only_document(tmp_path)) == text


def write_docx(path, body, **parts):
    spaces = " ".join(
        f'xmlns:{prefix}="http://schemas.openxmlformats.org/{name}"'
        for prefix, name in [
            ("w", "wordprocessingml/2006/main"),
            ("m", "officeDocument/2006/math"),
            ("r", "officeDocument/2006/relationships"),
        ]
    )
    links = "".join(f'<Relationship Id="c" Type="t" Target="/word/c.{kind}"/>' for kind in parts)
    package = "http://schemas.openxmlformats.org/package/2006/relationships"
    with zipfile.ZipFile(path, "w") as file:
        file.writestr(
            "word/document.xml", f"<w:document {spaces}><w:body>{body}</w:body></w:document>"
        )
        file.writestr(
            "word/_rels/document.xml.rels",
            f'<Relationships xmlns="{package}">{links}</Relationships>',
        )
        for kind, content in parts.items():
            file.writestr(f"word/c.{kind}", content)


RUN, CHUNK = "<w:r><w:t>Seats</w:t></w:r>", '<w:altChunk r:id="c"/>'
MHT = "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n<p>Fi=\nve</p>"


@pytest.mark.parametrize(
    ("body", "parts", "text", "is_whole"),
    [
        (f"<w:customXml><w:p><w:moveTo>{RUN}</w:moveTo></w:p></w:customXml>", {}, "Seats", True),
        ("<w:p><m:oMath><m:t>1</m:t><m:den><m:t>2</m:t></m:den></m:oMath></w:p>", {}, "1/2", True),
        (f"<w:p>{RUN}</w:p>{CHUNK}", {"mht": MHT}, "Seats | Five", True),
        (f"<w:p>{RUN}</w:p>{CHUNK}", {"rtf": "{\\rtf1 Five}"}, "Seats", False),
        (f"<w:p>{RUN}<w:novel>{RUN}</w:novel></w:p>", {}, "Seats", False),
    ],
)
def test_a_word_file_is_read_whole_or_says_that_it_is_not(tmp_path, body, parts, text, is_whole):
    write_docx(tmp_path / "a.docx", body, **parts)
    document = only_document(tmp_path)
    assert (flat(document), not document.loss) == (text, is_whole)


def write_pdf(path, pages):
    """A page is a list of paragraphs, or None for a scan."""
    with matplotlib.rc_context({"pdf.fonttype": 42}), PdfPages(path) as file:
        for paragraphs in pages:
            figure = Figure()
            if paragraphs is None:
                figure.add_axes((0, 0, 1, 1)).imshow(np.eye(8), aspect="auto").axes.axis("off")
            for line, text in enumerate(paragraphs or []):
                figure.text(0.1, 0.9 - line / 4, text)
            file.savefig(figure)


def test_a_pdf_keeps_a_real_hyphen_and_makes_no_query_of_its_header(tmp_path):
    texts = ["A well-known mill.", "It is well-\nknown in Anglo-\nSaxon lore.", "Its wheel turns."]
    write_pdf(tmp_path / "a.pdf", [[f"Handbook, page {n}", text] for n, text in enumerate(texts)])
    document = only_document(tmp_path)
    assert "It is well-known in Anglo-Saxon lore." in document.text
    headers = [document.text[start:end] for start, end in document.not_prose]
    assert headers == [f"Handbook, page {n}" for n in range(3)]


def test_files_that_are_read_in_part_or_oddly_named_are_searched_and_listed(tmp_path):
    folder = tmp_path / "documents"
    folder.mkdir()
    for document in corpora.load("sample:documents")[:5]:
        (folder / f"{document.id}.txt").write_text(document.text, "utf-8")
    write_pdf(folder / "scan.pdf", [["The cover."], None])
    (folder / "open.html").write_text("<p>Hello<nav><p>" + "The page goes on. " * 30)
    (folder / os.fsdecode(b"caf\xe9.md")).write_text("Coffee is served.")
    (folder / os.fsdecode(b"th\xe9.png")).write_text("")
    summary = goldless.compare_search(folder, tmp_path / "out", encoders=[], report=False).summary
    assert summary["documents"] == 8 and list(summary["skipped"]) == ["th\\xe9.png"]
    assert list(summary["incomplete"]) == ["open.html", "scan.pdf"]
    assert summary["incomplete"]["scan.pdf"].startswith("1 of its 2 pages")
    assert any("Files read in part: 2" in note for note in summary["notes"])


def test_a_line_that_pages_share_but_for_a_word_is_no_query(tmp_path):
    for document in corpora.load("sample:documents")[:12]:
        line = f"This helper class can be imported directly from `module{document.id}`:"
        page = f"# Notes {{ #notes }}\n\n{line}\n\n{document.text.split('. ')[1]}."
        (tmp_path / f"{document.id}.md").write_text(page, "utf-8")
    documents, _ = folders.read(tmp_path)
    unmarked = [corpora.Document(document.id, document.text) for document in documents]
    assert hold_out(unmarked, "en", 50).queries["text"].str.contains("imported").any()
    assert not hold_out(documents, "en", 50).queries["text"].str.contains("imported|#").any()
