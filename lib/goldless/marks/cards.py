"""What a person is shown of one item, on the page and in the terminal.

A user's text stays text. Markdown changes how it is laid out, and nothing else: every word that is
shown is copied from the text and escaped, and no tag, image or link in it takes effect.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from html import escape
from itertools import groupby

import click
import regex
from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.token import Token

_Span = tuple[int, int]
_NONE = "(none)"
_LONGEST_PINNED = 160  # characters of a first part that stays in view beside the question
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SURROGATES = re.compile("[\ud800-\udfff]")
_WORD = regex.compile(r"[\p{L}\p{N}_][\p{L}\p{N}\p{M}_]*")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}]")
_GAP = re.compile(r"^ *… *$", re.MULTILINE)
_SIGN_OF_MARKDOWN = re.compile(
    r"""
      ^\#{2,6}[ ]\S | ^\#[ ]\S.*\n[ ]*\n | ^\#[ ][^a-z\s].*\n.   # a heading, and not "# of rooms"
    | ^\S.*\n(={3,}|-{3,})[ ]*$                                 # an underlined heading
    | ^[ ]*(```|~~~)                                            # a block of code
    | ^[ :-]*\|[ :|]*-[ :|-]*$                                  # the rule under a table's head
    | `[^`\n]+` | \*\*\w[^*\n]*\*\* | \]\([^\s()]+[ )]          # code, bold type, a link
    """,
    re.MULTILINE | re.VERBOSE,
)
_LIST_ITEM = re.compile(r"^ *(?:[-*]|\d{1,3}[.)]) +\S", re.MULTILINE)
# The card's own headings are h2 and h3.
_HEADING_TAGS = {"h1": "h4", "h2": "h5", "h3": "h6", "h4": "h6", "h5": "h6"}
_HTML_TAGS = {"span": "mark", "word": "b"}


@dataclass(frozen=True)
class Part:
    """One text on a card, under a `heading` such as "Answer", "Passage" or "Document".

    `text` is a user's text, which may be Markdown, or an excerpt of it with "…" lines.
    `whole` is the whole text, if `text` is only an excerpt.
    `source` says where it comes from, such as a file's name.
    `span` is the start and end of the characters of `text` to highlight.
    `words` are casefolded words to stress, such as those shared with the query.
    """

    heading: str
    text: str
    whole: str = ""
    source: str = ""
    span: tuple[int, int] | None = None
    words: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Card:
    """One item to mark.

    `text` is the question or query, as `heading` says. It comes first, and is always plain text.
    `asked` is what the person answers with yes or no, such as "Is this answer right?"
    """

    heading: str
    text: str
    parts: tuple[Part, ...]
    asked: str


def printable(text: str) -> str:
    """Blank the characters that would move a terminal's cursor, or turn a line round.

    Newlines and tabs stay, and so does every character's position. A lone surrogate, which cannot
    be written as UTF-8, becomes the replacement character.
    """
    return _SURROGATES.sub("\ufffd", _CONTROLS.sub(" ", text))


def as_terminal(card: Card, whole: bool = False) -> str:
    """The card as styled text. With `whole`, each excerpt gives way to its whole text."""
    question = card.text.strip() or _NONE
    blocks = [printable(f"{card.heading}: {question}")]
    for part in card.parts:
        heading = click.style(f"{printable(part.heading)}:", fg="cyan", bold=True)
        text = _terminal_text(_in_full(part) if whole else part)
        if part.source:
            blocks.append(f"{heading}\n{click.style(printable(part.source), dim=True)}\n{text}")
        elif "\n" in text:
            blocks.append(f"{heading}\n{text}")
        else:
            blocks.append(f"{heading} {text}")
    blocks.append(click.style(printable(card.asked), bold=True))
    return "\n\n".join(blocks)


def as_html(card: Card) -> str:
    """The card as a fragment of HTML, with every view of each text. page.css shows one of them."""
    pinned = (
        f"<h2>{_escaped(card.heading)}</h2>"
        f'<p class="question" dir="auto">{_escaped(card.text.strip() or _NONE)}</p>'
    )
    parts = [_html_part(part) for part in card.parts]
    if len(parts) > 1 and _is_brief(card.parts[0]):
        pinned += parts.pop(0)
    return (
        f'<div class="pinned">{pinned}</div>'
        f'<div class="parts" tabindex="0">{"".join(parts)}</div>'
        f'<p class="asked">{_escaped(card.asked)}</p>'
    )


def text_as_html(text: str) -> str:
    """A text that is on no card, such as the rubric, laid out as a card's would be."""
    return _html_views(Part("", text))


def _in_full(part: Part) -> Part:
    """The part with its whole text, and with the span at the same place in that text."""
    if not part.whole:
        return part
    span = None
    if part.span:
        start, end = part.span
        before = part.text[:start].rpartition("…")[2].lstrip()
        after = part.text[end:].partition("…")[0].rstrip()
        found = part.whole.find(before + part.text[start:end] + after)
        if found >= 0:
            span = (found + len(before), found + len(before) + end - start)
    return replace(part, text=part.whole, whole="", span=span)


def _emphasis(part: Part) -> list[str]:
    """For each character of the text: "span", "word", or "" where it has no emphasis."""
    stressed = []
    if part.words:
        for match in _WORD.finditer(part.text):
            if match[0].casefold() in part.words:
                stressed.append(match.span())
    for word in filter(_UNSPACED.match, part.words):
        stressed += [match.span() for match in re.finditer(re.escape(word), part.text)]
    emphasis = [""] * len(part.text)
    for start, end in stressed:
        emphasis[start:end] = ["word"] * (end - start)
    if part.span:
        start, end = part.span
        for position in range(max(start, 0), min(end, len(emphasis))):
            emphasis[position] = "span"
    return emphasis


def _runs(text: str, emphasis: list[str], start: int, end: int) -> Iterator[tuple[str, str]]:
    """Split text[start:end] where its emphasis changes. Yields each emphasis with its text."""
    for kind, characters in groupby(emphasis[start:end]):
        length = len(list(characters))
        yield kind, text[start : start + length]
        start += length


def _terminal_text(part: Part) -> str:
    """The text as it was written, which keeps lists, tables and code. Headings are bold."""
    text = printable(part.text)
    if not text.strip():
        return _NONE
    emphasis = _emphasis(part)
    for start, end in _headings(part):
        emphasis[start:end] = [kind or "heading" for kind in emphasis[start:end]]
    styled = []
    for kind, run in _runs(text, emphasis, 0, len(text)):
        if kind == "span":
            run = click.style(f"[[{run}]]", reverse=True)
        elif kind == "word":
            run = click.style(run, bold=True, underline=True)
        elif kind == "heading":
            run = click.style(run, bold=True)
        styled.append(run)
    return "".join(styled).strip("\n")


def _headings(part: Part) -> Iterator[_Span]:
    if not _is_markdown(part):
        return
    text = printable(part.text)
    for start, end, tokens in _parsed_stretches(part):
        lines = [line.span() for line in re.compile(".*\n?").finditer(text, start, end)]
        for token in tokens:
            if token.type == "heading_open" and token.map:
                first, last = lines[token.map[0]]
                yield first, first + len(text[first:last].rstrip())


def _escaped(text: str) -> str:
    return escape(printable(text), quote=False)


def _is_brief(part: Part) -> bool:
    return len(part.text) <= _LONGEST_PINNED and "\n" not in part.text.strip() and not part.whole


def _html_part(part: Part) -> str:
    html = f"<h3>{_escaped(part.heading)}</h3>"
    if part.source:
        html += f'<p class="source"><bdi>{_escaped(part.source)}</bdi></p>'
    if part.whole and part.whole != part.text:
        html += f'<div class="excerpt">{_html_views(part)}</div>'
        html += f'<div class="whole">{_html_views(_in_full(part))}</div>'
    else:
        html += _html_views(part)
    return f'<section class="part">{html}</section>'


def _html_views(part: Part) -> str:
    """The text as it was written and, if it is Markdown that can be laid out, formatted too."""
    text = printable(part.text)
    if not text.strip():
        return f'<p class="none">{_NONE}</p>'
    emphasis = _emphasis(part)
    written = f'<div class="written">{_html_pieces([(0, len(text))], text, emphasis)}</div>'
    if not _is_markdown(part):
        return written
    layout = _Layout(text)
    for start, end, tokens in _parsed_stretches(part):
        layout.add_stretch(start, end, tokens)
    formatted = _html_pieces(layout.pieces, text, emphasis)
    hides_the_span = "<mark>" in written and "<mark>" not in formatted
    if layout.loses_text or hides_the_span:
        return written
    return f'<div class="formatted">{formatted}</div>{written}'


def _html_pieces(pieces: Sequence[str | _Span], text: str, emphasis: list[str]) -> str:
    html = []
    for piece in pieces:
        if isinstance(piece, str):
            html.append(piece)
            continue
        for kind, run in _runs(text, emphasis, *piece):
            if tag := _HTML_TAGS.get(kind):
                html.append(f"<{tag}>{_escaped(run)}</{tag}>")
            else:
                html.append(_escaped(run))
    return "".join(html)


def _is_markdown(part: Part) -> bool:
    """Only a clear sign counts. Markdown would read the answer "1987." as an empty list."""
    text = printable(part.whole or part.text)
    return bool(_SIGN_OF_MARKDOWN.search(text)) or len(_LIST_ITEM.findall(text)) > 1


def _parsed_stretches(part: Part) -> Iterator[tuple[int, int, list[Token]]]:
    """Parse each stretch between "…" lines by itself. Yields its start, its end and its tokens."""
    text, whole = printable(part.text), printable(part.whole)
    gaps = list(_GAP.finditer(text))
    starts = [0] + [gap.end() for gap in gaps]
    ends = [gap.start() for gap in gaps] + [len(text)]
    for start, end in zip(starts, ends, strict=True):
        stretch = text[start:end]
        # The line end after a "…" leaves an empty first line, so line numbers do not change.
        if whole and stretch.startswith("\n"):
            stretch = _fence_around(stretch.strip(), whole) + stretch
        yield start, end, _parser().parse(stretch)


def _fence_around(stretch: str, whole: str) -> str:
    """The fence of the block of code in which a stretch of `whole` begins, or "" if in none."""
    open_fence = ""
    before = whole[: max(whole.find(stretch), 0)]
    for fence in re.findall(r"^ *(`{3,}(?!.*`)|~{3,})", before, re.MULTILINE):
        if not open_fence:
            open_fence = fence
        elif fence.startswith(open_fence):
            open_fence = ""
    return open_fence


@cache
def _parser() -> MarkdownIt:
    """Markdown with tables, less the rules that hide or change characters of ordinary text."""
    parser = _VerbatimLinks("commonmark", {"html": False}).enable("table")
    parser.disable(["autolink", "entity", "escape", "reference"])
    parser.inline.ruler.at("emphasis", _asterisks_around_words)
    parser.inline.ruler.at("link", _link)
    parser.block.ruler.at("blockquote", _quotation, {"alt": ["paragraph", "blockquote", "list"]})
    return parser


class _VerbatimLinks(MarkdownIt):
    """An address is only ever shown, so it is neither encoded nor refused."""

    def normalizeLink(self, url: str) -> str:
        return url

    def validateLink(self, url: str) -> bool:
        return True


def _asterisks_around_words(state: rules_inline.StateInline, silent: bool) -> bool:
    """Emphasis, except in `__init__`, `2*3*4`, `/*this*/` and `*.py,*.md`."""
    if silent or state.src[state.pos] != "*":
        return False
    end = state.pos + state.scanDelims(state.pos, True).length
    before, after = state.src[state.pos - 1 : state.pos], state.src[end : end + 1]
    inside_a_formula = re.fullmatch(r"[0-9A-Za-z)\]][0-9A-Za-z(]", before + after)
    if inside_a_formula or before in ("/", "\\") or re.match(r"/|\.\w", state.src[end : end + 2]):
        state.pending += state.src[state.pos : end]
        state.pos = end
        return True
    return rules_inline.emphasis.tokenize(state, silent)


def _link(state: rules_inline.StateInline, silent: bool) -> bool:
    """A link, except in `handlers[0](event)`."""
    if re.match(r"[0-9A-Za-z_\]]", state.src[state.pos - 1 : state.pos]):
        return False
    return rules_inline.link(state, silent)


def _quotation(state: rules_block.StateBlock, line: int, last_line: int, silent: bool) -> bool:
    """A quotation, except in `> 5 mg`, `>= 3` and `>>> print(1)`."""
    start = state.bMarks[line] + state.tShift[line]
    if not re.match(r"> \D", state.src[start : start + 3]):
        return False
    return rules_block.blockquote(state, line, last_line, silent)


class _Layout:
    """Turns Markdown's tokens into `pieces`: HTML of ours, and spans of the user's text.

    Each token's words are looked up in the text, in order. That places the highlights, and it
    shows when the parser has dropped a letter or digit, as it does in a table's over-long row.
    `loses_text` is then true, and the layout must not be used.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.pieces: list[str | _Span] = []
        self.loses_text = False

    def add_stretch(self, start: int, end: int, tokens: list[Token]) -> None:
        if start > 0:
            self.pieces.append('<p class="gap">…</p>')
        for token in tokens:
            self._add_block(token)
        self._skip_to(end)

    def _add_block(self, token: Token) -> None:
        if token.type == "inline":
            self._add_inline(token.children or [], keep_indentation=token.level == 1)
        elif token.type in ("fence", "code_block"):
            if token.info.strip():
                self._add_text(token.info.strip(), '<p class="language">', "</p>")
            self._add_text(token.content, '<pre dir="ltr"><code>', "</code></pre>")
        elif token.type == "list_item_open" and token.markup not in ("-", "*"):
            # A browser would number the items afresh, and turn a plus sign into a bullet.
            number = token.info + token.markup
            self._add_text(number, '<li class="numbered"><span class="number">', "</span> ")
        elif not token.hidden:
            self.pieces.append(_tag(token))

    def _add_inline(self, tokens: list[Token], keep_indentation: bool) -> None:
        link = None
        for token in tokens:
            if token.type == "text":
                self._add_text(token.content)
            elif token.type == "code_inline":
                self._add_text(token.content, "<code>", "</code>")
            elif token.type in ("softbreak", "hardbreak"):
                self.pieces.append("\n")
                indented = re.compile(r"\n([ \t]*)").search(self.text, self.position)
                if keep_indentation and indented:
                    self.pieces.append(indented[1])
            elif token.type == "image":
                self.pieces.append("[image: ")
                self._add_inline(token.children or [], keep_indentation)
                self.pieces.append("]")
                self._add_address(token)
            elif token.type == "link_open":
                link = token
            elif token.type == "link_close" and link:
                self._add_address(link)
            else:
                self.pieces.append(_tag(token))

    def _add_address(self, token: Token) -> None:
        address = " ".join(str(value) for value in token.attrs.values() if value)
        self._add_text(address, ' <bdi class="address">(', ")</bdi>")

    def _add_text(self, content: str, opening: str = "", closing: str = "") -> None:
        if opening:
            self.pieces.append(opening)
        # A table's cell has "|" where the text has "\|".
        for word in re.findall(r"\s+|\||[^\s|]+", content):
            if word.isspace() and not self.text.startswith(word, self.position):
                self.pieces.append(word)
            elif (start := self.text.find(word, self.position)) >= 0:
                self._copy(start, start + len(word))
            else:
                self.loses_text = True
        if closing:
            self.pieces.append(closing)

    def _copy(self, start: int, end: int) -> None:
        self._skip_to(start)
        last = self.pieces[-1] if self.pieces else ""
        if isinstance(last, tuple) and last[1] == start:
            self.pieces[-1] = (last[0], end)
        else:
            self.pieces.append((start, end))
        self.position = end

    def _skip_to(self, position: int) -> None:
        if re.search(r"[^\s#*_`~>|:=!\[\]()<\"'\\…-]", self.text[self.position : position]):
            self.loses_text = True
        self.position = position


def _tag(token: Token) -> str:
    """The opening or closing tag of a token. It holds nothing that a user wrote."""
    name = _HEADING_TAGS.get(token.tag, token.tag)
    if token.type == "table_open":
        return '<div class="table" dir="auto"><table>'
    if token.type == "table_close":
        return "</table></div>"
    if token.nesting < 0:
        return f"</{name}>"
    if token.attrs.get("style") == "text-align:right":
        return f'<{name} class="right">'
    if token.block and token.level == 0:
        return f'<{name} dir="auto">'
    return f"<{name}>"
