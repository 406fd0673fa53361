"""What a card shows, as HTML and in the terminal."""

import re

import click
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from goldless.marks.cards import Card, Part, as_html, as_terminal, printable

DOCUMENT = """# Returns

Send it back **within** *30 days*.
Keep the `receipt`.

1. Pack it
5. Post it
   - by air

| Size | Price |
|------|------:|
| a\\|b | 3 |

> Mind the gap

```python
# no heading
if late:
    refuse()
```
"""
OUR_TAGS = set(
    re.findall(
        r"\w+",
        "div section p h2 h3 h4 h5 h6 ul ol li span table thead tbody tr th td pre code "
        "blockquote hr em strong b mark bdi",
    )
)


def card_of(text, **options):
    return Card("Query", "How long?", (Part("Document", text, **options),), "Is it relevant?")


def parsed(card):
    return BeautifulSoup(as_html(card), "html.parser")


def displayed(text, within="", **options):
    """The view of a text that the page shows at first."""
    return parsed(card_of(text, **options)).select_one(f"{within} :is(.formatted, .written)")


def texts(element, selector):
    return [found.get_text() for found in element.select(selector)]


def test_both_show_the_same_things_in_the_same_order():
    parts = (Part("Answer", "Paris"), Part("Passage", "It lies in France.", source="atlas.md"))
    card = Card("Question", "Which **city**?", parts, "Is this answer right?")
    in_order = "Question.*Which ..city..\\?.*Answer.*Paris.*Passage.*atlas.md.*It lies.*right\\?$"
    assert re.match(in_order, parsed(card).get_text())
    assert re.match(in_order, click.unstyle(as_terminal(card)), re.DOTALL)
    assert as_terminal(card).splitlines()[0] == "Question: Which **city**?"
    assert "\nAnswer: Paris\n" in click.unstyle(as_terminal(card))


def test_markdown_keeps_its_headings_lists_tables_and_code():
    view = displayed(DOCUMENT)
    assert texts(view, "h4, strong, em") == ["Returns", "within", "30 days"]
    assert texts(view, "ol > li > .number") == ["1.", "5."]
    assert texts(view, "ol ul li") == ["by air"]
    assert texts(view, "th, td") == ["Size", "Price", "a|b", "3"]
    assert texts(view, "blockquote") == ["Mind the gap"]
    assert texts(view, "pre") == ["# no heading\nif late:\n    refuse()\n"]
    assert texts(parsed(card_of(DOCUMENT)), ".written") == [DOCUMENT]


def test_windows_line_ends_change_no_layout():
    tags = [tag.name for tag in displayed(DOCUMENT.replace("\n", "\r\n")).find_all()]
    assert tags == [tag.name for tag in displayed(DOCUMENT).find_all()]


def test_the_terminal_keeps_the_lines_and_makes_headings_bold():
    shown = as_terminal(card_of(DOCUMENT))
    assert DOCUMENT in click.unstyle(shown)
    assert click.style("# Returns", bold=True) in shown
    assert "\n# no heading\n" in shown


NOT_MARKDOWN = [
    "2 * 3 * 4",
    "2*3*4 and 2**3**4",
    "__init__ and _private_",
    "C:\\a\\b, \\\\server\\share and C:\\*.txt",
    "*.py,*.md and /*this*/",
    "f(*args, **kwargs)",
    "handlers[0](event)",
    "one\ntwo\n    three",
    "> 5 mg",
    ">>> print(1)",
    "&amp; &#65; <b>bold</b> <!-- note --> <https://example.org>",
    "[1]: https://example.org",
    "$5 or $6, ~3 or ~4",
]


@pytest.mark.parametrize("text", [*NOT_MARKDOWN, "1987.", "- 5", "# of rooms", "---", "    four"])
def test_plain_text_is_shown_as_written(text):
    assert displayed(text).get_text() == text
    assert text in click.unstyle(as_terminal(card_of(text)))


@pytest.mark.parametrize("text", [*NOT_MARKDOWN, "1987.", "+ added"])
def test_it_keeps_its_characters_inside_markdown_too(text):
    view = displayed(f"## Title\n\n{text}")
    assert view["class"] == ["formatted"]
    assert view.get_text().strip() == f"Title{text}"


def test_a_table_that_would_lose_a_cell_is_shown_as_written():
    text = "| a | b |\n|---|---|\n| 1 | 2 | lost |"
    assert displayed(text).get_text() == text


def test_links_and_images_only_show_their_addresses():
    view = displayed('[Go](javascript:go()) ![A cat](https://example.org/é.png "Tom")')
    assert view.get_text() == "Go (javascript:go()) [image: A cat] (https://example.org/é.png Tom)"
    assert not view.select("a, img")


FRAGMENTS = [
    *"*_`[]()!|>#-+\\\"'&\t\r\x00…",
    *["\n", "\n\n", " ", "    ", "## ", "1. ", "- ", "> ", "```", "**", "\n|-|-|\n", "\n…\n"],
    *["](", "word", "7", "é", "<script>", "</div>", "<img src=x onerror=go()>", "\ud800"],
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join), st.integers(0, 40))
def test_no_text_loses_a_letter_or_adds_a_tag(body, start):
    text = f"## T\n\n{body}"
    options = {"span": (start, start + 5), "words": frozenset({"word"}), "source": body}
    card = Card(body, body, (Part(body, text, whole=f"```\n{text}", **options),), body)
    for tag in parsed(card).find_all():
        assert tag.name in OUR_TAGS
        assert set(tag.attrs) <= {"class", "dir", "tabindex"}
    shown = displayed(text, **options).get_text().replace("[image: ", "")
    assert re.findall(r"[^\W_]", shown) == re.findall(r"[^\W_]", text)
    as_terminal(card, whole=True).encode()


def test_the_span_is_highlighted_where_it_lies_and_not_at_an_earlier_copy():
    text = "# Paris\n\nParis is **not** Paris <3."
    span = (text.rindex("Paris"), len(text) - 1)
    assert "</strong> <mark>Paris &lt;3</mark>." in str(displayed(text, span=span))
    shown = as_terminal(card_of(text, span=span))
    assert f"**not** {click.style('[[Paris <3]]', reverse=True)}." in shown


def test_a_span_of_nothing_but_markup_is_still_seen():
    assert texts(displayed("Use **bold** type", span=(4, 6)), "mark") == ["**"]


def test_shared_words_are_stressed():
    words = frozenset({"strasse", "cat", "東京"})
    assert texts(displayed("Straße, cats, CAT, 在東京都", words=words), "b") == [
        "Straße",
        "CAT",
        "東京",
    ]
    assert click.style("CAT", bold=True, underline=True) in as_terminal(card_of("CAT", words=words))


@pytest.mark.parametrize("excerpt", ["…\nthen Rome again\n…", "…then Rome again…"])
def test_the_whole_text_has_the_span_in_the_same_place(excerpt):
    start = excerpt.index("Rome")
    card = card_of(excerpt, whole="Rome first, then Rome again. End.", span=(start, start + 4))
    assert "first" not in as_terminal(card)
    assert "Rome first, then [[Rome]] again. End." in click.unstyle(as_terminal(card, whole=True))
    assert "Rome first, then <mark>Rome</mark>" in str(parsed(card).select_one(".whole"))


def test_an_excerpt_may_begin_or_end_inside_code():
    whole = "# A\n\n```\none\ntwo\n# three\n```\n\n## B\n\nEnd"
    view = displayed("# A\n\n```\none\n…\n# three\n```\n\n## B\n…", ".excerpt", whole=whole)
    assert texts(view, "pre") == ["one\n", "# three\n"]
    assert texts(view, "h4, h5, .gap") == ["A", "…", "B", "…"]


@pytest.mark.parametrize("text", ["", " \n"])
def test_an_empty_text_says_so(text):
    assert "(none)" in parsed(card_of(text)).get_text()
    assert "Document: (none)" in click.unstyle(as_terminal(card_of(text)))


def test_control_and_direction_characters_are_blanked():
    assert printable("a\x1b[2J\u202eb\r\n\tc\ud800") == "a [2J b \n\tc\ufffd"
    hostile = "\x1b[2J\u202e"
    card = Card(hostile, hostile, (Part(hostile, hostile, source=hostile),), hostile)
    for shown in (as_terminal(card), as_html(card)):
        assert "\x1b[2J" not in shown
        assert "\u202e" not in shown
