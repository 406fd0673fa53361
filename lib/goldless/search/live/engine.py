"""An existing index as a search system. It is only ever searched."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from goldless.errors import InputError
from goldless.io.files import LONE_SURROGATE
from goldless.progress import bar
from goldless.search.data.trec import Topics, resolve_judged
from goldless.search.engines.seam import System
from goldless.search.evaluation.leaderboard import CUT
from goldless.search.live import templates
from goldless.search.live.server import Server
from goldless.search.text.terms import words

ADDRESS = re.compile(r"([^/]*//[^#]+?)/((?:_all|[^/#_])[^/#]*)(?:/_search)?/?(?:#(.+))?")
SHOWN = 0.9  # of a document's words, for a hit to count as all of it


class Engine(System):
    """`address` is URL/INDEX. With #FIELD after it, that field names the document, and not _id."""

    kind = "engine"
    is_slow = is_blind = True

    def __init__(self, name: str, address: str, template: object = None) -> None:
        parts = ADDRESS.fullmatch(address)
        self.server = Server(address if not parts or "?" in address else parts[1], name)
        if not parts or unquote(parts[2]) in (".", "..") or "/_" in parts[1]:
            raise InputError(f"--engine {name}: name an index, as in http://localhost:9200/INDEX.")
        self.name, self.index, self.field = name, parts[2], parts[3]
        self.template = templates.load(template)
        self.texts: dict[str, str] = {}  # of the documents that came in a top ten
        self.known: Collection[str] = ()  # the corpus's ids, which held_out/ writes escaped
        where = {"url": self.server.url, "index": self.index, "id_field": self.field or "_id"}
        super().__init__(where | {"request": self.template})

    def hits(self, query: str, depth: int) -> list[tuple[str, str]]:
        """Return the id and the text of each hit."""
        body = templates.filled(self.template, query) | {"from": 0, "size": depth}
        reply = self.server.request("POST", f"{self.index}/_search", json=body)
        try:
            return [self._read(hit) for hit in reply["hits"]["hits"]]
        except (LookupError, TypeError, AttributeError):
            raise InputError(f"{self.server.url} did not answer as a search engine does.") from None

    def search(self, queries: Sequence[str], depth: int) -> list[list[str]]:
        rankings = []
        with bar(f"searching {self.name}", len(queries), "queries") as advance:
            for query in queries:
                found: dict[str, list[str]] = {}  # an index of passages gives a document many hits
                for id_, text in self.hits(query, depth):
                    found.setdefault(id_, []).append(text)
                for id_ in list(found)[:CUT]:
                    known = self.texts.get(id_, "")
                    new = [text for text in dict.fromkeys(found[id_]) if text not in known]
                    self.texts[id_] = "\n\n".join([known, *new]).strip()
                rankings.append(list(found))
                advance(1)
        return rankings

    def lacks(self, held_out: Topics, texts: Mapping[str, str]) -> bool:
        """Whether the index is seen to hold these `texts`, from which the queries were taken.

        The first hit that still has its query settles it, and so does one that shows too little.
        """
        seen = False
        for id_, query in held_out.queries.items():
            for document, text in self.hits(query, CUT):
                if document in held_out.qrels[id_]:
                    shown, left = words(text), set(words(texts[document]))
                    holds = f" {' '.join(words(query))} " in f" {' '.join(shown)} "
                    if holds or len(left & set(shown)) < SHOWN * len(left):
                        return False
                    seen = True
        return seen

    def _read(self, hit: dict[str, Any]) -> tuple[str, str]:
        source = dict(_leaves(hit.get("_source") or {}))
        id_ = source.pop(self.field, None) if self.field else hit["_id"]
        if id_ is None:
            raise InputError(f"--engine {self.name}: a hit has no field {self.field!r} for its id.")
        texts = (value for value in source.values() if isinstance(value, str) and value != id_)
        id_, text = (LONE_SURROGATE.sub("\ufffd", t) for t in (str(id_), "\n\n".join(texts)))
        return resolve_judged(id_, self.known) if self.known else id_, text


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each value below a hit's source, by its dotted path. Vectors are passed over."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}" if path else key)
    elif not isinstance(value, list):
        yield path, value
    elif value and not isinstance(value[0], int | float):
        for at, inner in enumerate(value):
            yield from _leaves(inner, f"{path}[{at}]")
