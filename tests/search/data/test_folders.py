"""One model-written page in every format: the same prose, and no query from its code or markup."""

import gzip
import zipfile
from dataclasses import replace

import matplotlib
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure

import goldless
from goldless import InputError
from goldless.marks.cards import text_as_html
from goldless.search.data import corpora, folders
from goldless.search.querying.recipe import hold_out

TITLE, CODE = "Greasing the mill wheel", "grease --wheel upper --bearing north --amount generous"
PROSE = ["The café keeper greases every wheel each spring.", "A dry bearing squeals and cracks."]
PAGES = {
    "a.md": f"""---\ntitle: "{TITLE}"\ntags: hidden draft metadata words\n---
The café keeper **greases** every [wheel](a_(b).md "tip") each `spring`.

~~~sh\n{CODE}\n~~~\n
<!-- a hidden remark for editors -->\n\nA dry bearing\nsqueals and *cracks*.""",
    "a.mdx": f"+++\ntitle = '{TITLE}'\nhidden = true\n+++\n{PROSE[0]}\n\n    {CODE}\n\n{PROSE[1]}",
    "a.HTML": f"""<html><head><meta charset="utf-8"><title>{TITLE}</title><style>p {{}}</style>
<body><nav>Home and hidden menu</nav><script>var hidden = 1</script><!-- hidden -->
<p>The caf&eacute; keeper <b>grea</b>ses every wheel<br>each spring.<pre><code>{CODE}</code></pre>
<ul><li>{PROSE[1]}</ul><footer>All hidden rights reserved</footer>""",
    "a.rst": f""":hidden: draft metadata words\n\n{TITLE}\n{"=" * 30}\n
The café keeper *greases* every :ref:`wheel <hidden>` each :py:func:`~spring`.\n
.. code-block::\n\n   {CODE}\n\n.. a hidden remark\n\n.. seealso::\n\n   {PROSE[1]}\n""",
}


CODE_STYLE = '<w:pPr><w:pStyle w:val="C"/></w:pPr>'


def write_docx(path, paragraphs=(("", TITLE), ("", PROSE[0]), (CODE_STYLE, CODE), ("", PROSE[1]))):
    body = "".join(f"<w:p>{style}<w:r><w:t>{text}</w:t></w:r></w:p>" for style, text in paragraphs)
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    named = '<w:style w:type="paragraph" w:styleId="C"><w:name w:val="Source Code"/></w:style>'
    bullets = (
        '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/></w:lvl>'
        '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )
    with zipfile.ZipFile(path, "w") as file:
        file.writestr(
            "word/document.xml", f"<w:document {space}><w:body>{body}</w:body></w:document>"
        )
        file.writestr("word/styles.xml", f"<w:styles {space}>{named}</w:styles>")
        file.writestr("word/numbering.xml", f"<w:numbering {space}>{bullets}</w:numbering>")


def write_pdf(path, texts):
    figure = Figure()
    for line, text in enumerate(texts):
        figure.text(0.1, 0.9 - line / 5, text)
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(path)


def only_document(folder):
    (document,), skipped = folders.read(folder)
    assert not skipped
    return document


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
@pytest.mark.parametrize("name", [*PAGES, "a.docx"])
def test_every_format_gives_the_same_text_and_marks_its_code(tmp_path, name, ending):
    if name in PAGES:
        (tmp_path / name).write_bytes(PAGES[name].replace("\n", ending).encode("utf-8-sig"))
    else:
        write_docx(tmp_path / name)
    document = only_document(tmp_path)
    assert document.text.split("\n\n") == [TITLE, PROSE[0], CODE, PROSE[1]]
    assert [document.text[start:end] for start, end in document.not_prose] == [CODE]


def test_a_pdf_and_a_packed_page_in_its_own_encoding(tmp_path):
    write_pdf(tmp_path / "a.pdf", [TITLE, *PROSE])
    page = '<meta charset="windows-1251"><p>Мельница</p>'.encode("cp1251")
    (tmp_path / "b.htm.gz").write_bytes(gzip.compress(page))
    texts = [document.text for document in folders.read(tmp_path)[0]]
    assert texts == ["\n\n".join([TITLE, *PROSE]), "Мельница"]


@pytest.mark.parametrize(
    "markup",
    [
        "```\nkeeper greases wheel; bearing squeals cracks\n```",
        "`keeper.greases(wheel)` or `bearing.squeals(cracks)`",
        "{{< note keeper greases wheel bearing squeals >}}",
        "{% include keeper greases wheel bearing squeals %}",
        ":::tip keeper greases wheel bearing squeals",
        "import keeper, greases, wheel, bearing from 'squeals'",
    ],
)
def test_markup_is_no_query_however_central_it_is(tmp_path, markup):
    (tmp_path / "a.md").write_text("\n\n".join([markup, *PROSE]), "utf-8")
    document = only_document(tmp_path)
    unmarked = corpora.Document(document.id, document.text)

    def queries_from(source):
        return {hold_out([source], "en", 5, seed).queries["text"][0] for seed in range(6)}

    assert queries_from(unmarked) - set(PROSE)
    assert queries_from(document) <= set(PROSE)
    assert "squeals" in hold_out([document], "en", 5).documents[0].text.partition("\n\n")[0]


def test_a_page_cannot_pull_in_another_file(tmp_path):
    (tmp_path / ".other").write_text("Private words.")
    lines = [f".. {name}:: {tmp_path / '.other'}" for name in ("include", "|a| include")]
    (tmp_path / "a.rst").write_text("\n\n".join([PROSE[1], *lines, f"- {lines[0]}"]))
    assert "Private" not in only_document(tmp_path).text


def test_files_that_cannot_be_read_are_named_with_their_reasons(tmp_path):
    write_pdf(tmp_path / "scan.pdf", [])
    for name in ("photo.png", "cut.docx", "cut.pdf", "binary.txt"):
        (tmp_path / name).write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match=r"has no text\. Files left out: 5, such as 'binary\.txt'"):
        goldless.compare_search(tmp_path, encoders=[])
    for document in corpora.load("sample:documents"):
        (tmp_path / f"{document.id}.html").write_text(f"<p>{document.text}", "utf-8")
    summary = goldless.compare_search(tmp_path, encoders=[]).summary
    reasons = {name: reason[:10] for name, reason in summary["skipped"].items()}
    assert summary["documents"] == 64 and reasons == {
        "binary.txt": "it is not ",
        "cut.docx": "damaged, l",
        "cut.pdf": "damaged, l",
        "photo.png": "not a form",
        "scan.pdf": "no text in",
    }


def test_the_notebooks_texts_keep_the_offsets_that_were_saved(tmp_path):
    (tmp_path / "a.md").write_text("# Mill\nA **wheel** [turns](x).")
    (tmp_path / "b.html").write_text("<p>More.")
    assert corpora.load(str(tmp_path)) == [corpora.Document("a.md", "\nMill\n\nA **wheel** turns.")]


TAG = "<script>go()</script> in my_file_name, 2 * 3 & [1]"
ESCAPED_TAG = TAG.replace("&", "&amp;").replace("<", "&lt;")
GUIDE = f"""<h1>Mill</h1><p>{ESCAPED_TAG}</p><ul><li>Oil</li><li>Wax</li></ul>
<pre>if dry:\n    grease()</pre>"""
GUIDES = {
    "a.md": f"---\ntitle: Mill\ntags: hidden\n---\n{TAG}\n\n- Oil\n- Wax\n\n"
    "```\nif dry:\n    grease()\n```",
    "a.html": f"<nav>hidden</nav><script>hidden()</script><!-- hidden -->{GUIDE}",
    "laid_out.html": f"<table><tr><td>{GUIDE}</td></tr></table>",
    "a.rst": f"Mill\n====\n\n{TAG}\n\n- Oil\n- Wax\n\n.. code::\n\n   if dry:\n       grease()\n",
}


def shown(document, selector):
    """The texts of some elements, on the card of a document."""
    card = BeautifulSoup(text_as_html(document.formatted), "html.parser")
    return [element.get_text().strip() for element in card.select(f".formatted {selector}")]


@pytest.mark.parametrize("name", [*GUIDES, "a.docx"])
def test_a_card_shows_a_files_headings_lists_and_code_and_its_tags_as_text(tmp_path, name):
    if name in GUIDES:
        (tmp_path / name).write_text(GUIDES[name])
    else:
        heading = '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>'
        item = '<w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr></w:pPr>'
        prose = [(heading, "Mill"), ("", ESCAPED_TAG), (item, "Oil"), (item, "Wax")]
        write_docx(tmp_path / name, [*prose, (CODE_STYLE, "if dry:"), (CODE_STYLE, "    grease()")])
    document = only_document(tmp_path)
    assert shown(document, "h4") == ["Mill"]
    assert shown(document, "p") == [TAG]
    assert shown(document, "li") == ["Oil", "Wax"]
    assert shown(document, "pre") == ["if dry:\n    grease()"]
    assert "hidden" not in document.formatted


@pytest.mark.parametrize("around", ["{}", "<table><tr><td>Menu<td>{}</table>"])
def test_a_card_shows_a_pages_table(tmp_path, around):
    rows = "<tr><th>Sign<th>Use<tr><td><code>a|b</code><td>One<br>or <a href=x>two|three</a>"
    (tmp_path / "a.html").write_text(around.format(f"<table>{rows}</table>"))
    assert shown(only_document(tmp_path), "td") == ["a|b", "One or two|three"]


def test_a_card_shows_a_pages_title_in_its_own_encoding(tmp_path):
    page = '<meta charset="windows-1251"><title>Мельница</title><p>Колесо</p>'.encode("cp1251")
    (tmp_path / "a.htm.gz").write_bytes(gzip.compress(page))
    assert shown(only_document(tmp_path), "*") == ["Мельница", "Колесо"]


def test_two_line_breaks_leave_no_backslash(tmp_path):
    (tmp_path / "a.html").write_text("<h1>Mill</h1><p>One<br><br>Two")
    assert shown(only_document(tmp_path), "p") == ["One", "Two"]


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html"])
def test_a_file_that_loses_no_formatting_is_kept_once(tmp_path, name):
    (tmp_path / name).write_text("\n".join(PROSE), "utf-8")
    assert only_document(tmp_path).formatted == ""


def test_the_formatted_text_is_in_no_hash_and_stays_with_a_sampled_document(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.md").write_text(f"# {name}")
    drawn = corpora.sample(folders.read(tmp_path)[0], 2)
    assert [document.formatted for document in drawn] == [f"# {each.text}" for each in drawn]
    plain = [replace(document, formatted="") for document in drawn]
    assert corpora.fingerprint(drawn) == corpora.fingerprint(plain)


def test_a_card_never_shows_less_than_is_searched(tmp_path):
    """In XHTML this script is empty. To a parser of HTML, it takes the rest of the page."""
    (tmp_path / "a.xhtml").write_text(f'<body><h1>Mill</h1><script src="a.js"/><p>{PROSE[1]}</p>')
    document = only_document(tmp_path)
    assert PROSE[1] in (document.formatted or document.text)
