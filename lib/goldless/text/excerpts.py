"""The part of a long document that matches a query, for a person or a reranker to read."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from goldless.text.language import analyzer

GAP = "…"  # stands for the text that is left out
SIZE = 1000  # characters in a window
OPENING = 120  # characters at a document's start, which usually hold its title


class _Window(NamedTuple):
    start: int
    end: int
    terms: frozenset[str]


class Excerpts:
    """Call it with a query and a document's text, to get about `size` characters that match."""

    def __init__(self, language: str, size: int = SIZE) -> None:
        self.terms = analyzer(language)
        self.size = size
        self._cached_windows = lru_cache(maxsize=4096)(self._windows)

    def __call__(self, query: str, text: str) -> str:
        """Return a short text whole, and of a long one its opening and its best window.

        A window scores 1 + 1/n for each of the query's terms in it, where n windows hold that
        term. So a rarer term counts for a little more. Of equal windows, the first is taken.
        """
        one_line, _ = self._cached_windows(text)
        stretches = self._stretches(query, text)
        excerpt = f" {GAP} ".join(one_line[start:end].strip() for start, end in stretches)
        return f"{excerpt} {GAP}" if stretches[-1][1] < len(one_line) else excerpt

    def with_line_breaks(self, query: str, text: str) -> str:
        """The same excerpt, with the text's own lines and indents. Each gap is a line by itself."""
        one_line, _ = self._cached_windows(text)
        stretches = self._stretches(query, text)
        if stretches == [(0, len(one_line))]:
            return text
        # On one line, each run of spaces has become one. This undoes that.
        offsets = [match.start() for match in re.finditer(r"\S|(?<=\S)\s", text)]
        offsets.append(len(text))
        parts = [text[offsets[start] : offsets[end]].strip() for start, end in stretches]
        if stretches[-1][1] < len(one_line):
            parts.append("")
        return f"\n{GAP}\n".join(parts).rstrip()

    def _stretches(self, query: str, text: str) -> list[tuple[int, int]]:
        """The start and end of each part of the excerpt, in the text as it is on one line."""
        one_line, windows = self._cached_windows(text)
        query_terms = set(self.terms(query))
        windows_with = Counter(term for window in windows for term in window.terms & query_terms)

        def score(window: _Window) -> float:
            return sum(1 + 1 / windows_with[term] for term in query_terms & window.terms)

        best = max(windows, key=score)
        if best.start > OPENING:
            return [(0, _back_to_a_space(one_line, OPENING)), (best.start, best.end)]
        return [(0, best.end)]

    def _windows(self, text: str) -> tuple[str, list[_Window]]:
        """Return the text on one line, and windows on that line which overlap by half."""
        text = " ".join(text.split())
        if len(text) <= self.size + OPENING:
            return text, [_Window(0, len(text), frozenset())]
        edges = [_back_to_a_space(text, offset) for offset in range(0, len(text), self.size // 2)]
        edges.append(len(text))
        return text, [
            _Window(start, end, frozenset(self.terms(text[start:end])))
            for start, end in zip(edges, edges[2:], strict=False)
        ]


def _back_to_a_space(text: str, offset: int) -> int:
    """Move an offset back to a space, if there is one within 30 characters."""
    space = text.rfind(" ", max(offset - 30, 0), offset + 1)
    return offset if space < 0 else space
