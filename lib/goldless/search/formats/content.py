"""What a reader makes of a file: its paragraphs, and which of them are prose."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

# What site generators add to Markdown and reStructuredText, which no standard parser knows.
UNPARSED_MARKUP = re.compile(
    r"\{[{%#*!]|[%}]\}|::|^(?:!!!|\?\?\?|===|--8<--|///)|\$\$|</?[A-Z]\w*[ />]|\]\(|\]\[|`|\*\*"
    r"|</\w+>|<\w[^<>]*=|^\[[ x]\]|^(?:import .* from |export (?:const|default) )"
    r"|\[\[|\[[!^]\w|\[TOC\]"
)
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")  # these only say where a line may break
_LIGATURE = re.compile("[\ufb00-\ufb06]")


class Paragraph(NamedTuple):
    """A block of a document, on one line. It is prose unless it is mostly code or holds markup."""

    text: str
    is_prose: bool


class Content(list[Paragraph]):
    """A file's paragraphs that have any text.

    `formatted` is the file as Markdown, or "". `loss` says what text is probably missing, or is "".
    """

    def __init__(
        self, paragraphs: Iterable[Paragraph], formatted: str = "", loss: str = ""
    ) -> None:
        super().__init__(paragraph for paragraph in paragraphs if paragraph.text)
        self.formatted, self.loss = formatted, loss

    @property
    def size(self) -> int:
        """The number of characters, without spaces."""
        return sum(size_of(paragraph.text) for paragraph in self)


def size_of(text: str) -> int:
    """The number of characters, without spaces."""
    return len("".join(text.split()))


def without_typesetting(text: str) -> str:
    """Undo what typesetting does to words, so that a query can match them."""
    text = _INVISIBLE.sub("", text)
    return _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)


def paragraph_of(text: str, code_characters: int = 0) -> Paragraph:
    """Put a block on one line, and tell whether it is prose."""
    text = " ".join(without_typesetting(text).split())
    is_mostly_code = code_characters > len(text) / 2
    return Paragraph(text, is_prose=not is_mostly_code and not UNPARSED_MARKUP.search(text))
