"""The part of a long document that matches a query, for a person or a reranker to read."""

from collections import Counter
from functools import lru_cache

from goldless.search.text.terms import analyzer

GAP = "…"
SIZE = 1000  # characters
OPENING = 120  # characters, which usually hold the title


class Excerpts:
    def __init__(self, language: str, size: int = SIZE) -> None:
        self.terms, self.size = analyzer(language), size
        self._windows = lru_cache(maxsize=4096)(self._cut)

    def __call__(self, query: str, text: str) -> str:
        """Return a short text whole, and otherwise its opening and its best stretch.

        That is the first with the most of the query's terms. Rarer ones count for a little more.
        """
        text, windows = self._windows(text)
        wanted = set(self.terms(query))
        spread = Counter(term for *_, terms in windows for term in terms & wanted)
        start, end, _ = max(windows, key=lambda w: sum(1 + 1 / spread[t] for t in wanted & w[2]))
        start = start if start > OPENING else 0
        opening = f"{text[: _at_a_space(text, OPENING)].strip()} {GAP} " if start else ""
        return opening + text[start:end].strip() + f" {GAP}" * (end < len(text))

    def _cut(self, text: str) -> tuple[str, list[tuple[int, int, frozenset[str]]]]:
        """Windows that overlap by half, each with its terms."""
        text, step = " ".join(text.split()), self.size // 2
        if len(text) <= self.size + OPENING:
            return text, [(0, len(text), frozenset())]
        edges = [*(_at_a_space(text, at) for at in range(0, len(text), step)), len(text)]
        spans = zip(edges, edges[2:], strict=False)
        return text, [(a, b, frozenset(self.terms(text[a:b]))) for a, b in spans]


def _at_a_space(text: str, at: int) -> int:
    """Move back to a space, if one is near."""
    space = text.rfind(" ", max(at - 30, 0), at + 1)
    return at if space < 0 else space
