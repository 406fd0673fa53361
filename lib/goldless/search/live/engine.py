"""An existing index as a search system. It is only ever searched.

It is asked with a template: a search request with "{{query}}" where the query goes. The query goes
in as a JSON value, and is escaped where the server would otherwise read operators in it.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from goldless.errors import InputError
from goldless.io.files import LONE_SURROGATE, as_path, read_json
from goldless.progress import bar
from goldless.search.data.trec import Topics, resolve_judged
from goldless.search.engines.base import System
from goldless.search.evaluation.leaderboard import CUT
from goldless.search.live.server import Server
from goldless.text.language import words

ADDRESS = re.compile(
    r"(?P<server>[^/]*//[^#]+?)"
    r"/(?P<index>(?:_all|[^/#_])[^/#]*)"
    r"(?:/_search)?/?"
    r"(?:#(?P<field>.+))?"
)
WITH_INDEX = "_index/_id"  # as the FIELD, where several indexes use the same ids
# Elasticsearch's retrievers that rank within a window, which is of 10 hits unless they say.
_WINDOWED = ("rrf", "linear", "text_similarity_reranker", "rule", "rescorer")
_WINDOW_SIZE = re.compile(r"(rank_|rescore(\[\d+\])?\.)?window_size")
SHOWN = 0.9  # of a document's words, for a hit to count as all of it

PLACEHOLDER = re.compile(r"\{\{\s*query\s*\}\}")
DEFAULT_TEMPLATE = {"query": {"multi_match": {"query": "{{query}}", "lenient": True}}}
# The clauses whose text has a syntax of its own, and what has to be escaped in it.
SPECIAL_CHARACTERS = {
    "query_string": re.compile(r'[-+=&|!(){}\[\]^"~*?:\\/]|\b(?=(?:AND|OR|NOT)\b)'),
    "simple_query_string": re.compile(r'[-+|()"~*\\]'),
    "wildcard": re.compile(r"[*?\\]"),
    "regexp": re.compile(r'[.?+*|{}\[\]()"\\#@&<>~]'),
}


class Engine(System):
    """An index in OpenSearch or Elasticsearch, at the `address` URL/INDEX.

    With URL/INDEX#FIELD, that field names a hit's document, and not its _id. `template` is what
    `load_template` takes.
    """

    kind = "engine"
    is_slow = True
    is_blind = True

    def __init__(self, name: str, address: str, template: object = None) -> None:
        parts = ADDRESS.fullmatch(address)
        # The server's checks come first. It gets all of an odd address, to look for credentials.
        self.server = Server(parts["server"] if parts and "?" not in address else address, name)
        if not parts or unquote(parts["index"]) in (".", "..") or "/_" in parts["server"]:
            raise InputError(f"--engine {name}: name an index, as in http://localhost:9200/INDEX.")
        self.name = name
        self.index = parts["index"]
        self.field = parts["field"]
        self.template = load_template(template)
        self.texts: dict[str, str] = {}  # by id, of the documents that came in a top ten
        # If the corpus is at hand, an id that held_out/ wrote escaped is matched back to these.
        self.corpus_ids: Collection[str] = ()
        self._first_hits: dict[str, tuple[str, int]] = {}  # by id: its index, and its text's hash
        location = {"url": self.server.url, "index": self.index, "id_field": self.field or "_id"}
        super().__init__(location | {"request": self.template})

    def hits(self, query: str, depth: int) -> list[tuple[str, str]]:
        """Return the id and the text of each of the first `depth` hits."""
        body = fill_template(self.template, query) | {
            "from": 0,
            "size": _size(self.template, depth),
        }
        reply = self.server.request("POST", f"{self.index}/_search", json=body)
        try:
            return [self._read_hit(hit) for hit in reply["hits"]["hits"]]
        except (LookupError, TypeError, AttributeError):
            raise InputError(f"{self.server.url} did not answer as a search engine does.") from None

    def search(self, queries: Sequence[str], depth: int) -> list[list[str]]:
        """An index of passages gives a document many hits. It is ranked by its first."""
        rankings = []
        with bar(f"searching {self.name}", len(queries), "queries") as advance:
            for query in queries:
                texts_by_id: dict[str, list[str]] = {}
                for id_, text in self.hits(query, depth):
                    texts_by_id.setdefault(id_, []).append(text)
                ranking = list(texts_by_id)
                for id_ in ranking[:CUT]:
                    self._keep_texts(id_, texts_by_id[id_])
                rankings.append(ranking)
                advance(1)
        return rankings

    def lacks_queries(self, held_out: Topics, texts: Mapping[str, str]) -> bool:
        """Whether the index is seen to lack the sentences that were `held_out` as queries.

        `texts` are the documents without those sentences, by id. Some query must find its source.
        The answer is no as soon as such a hit still holds the query, or shows too little to tell.
        """
        has_seen_a_source = False
        for query_id, query in held_out.queries.items():
            for document, text in self.hits(query, CUT):
                if document not in held_out.qrels[query_id]:
                    continue
                shown_words = words(text)
                expected_words = set(words(texts[document]))
                holds_query = f" {' '.join(words(query))} " in f" {' '.join(shown_words)} "
                is_partial = len(expected_words & set(shown_words)) < SHOWN * len(expected_words)
                if holds_query or is_partial:
                    return False
                has_seen_a_source = True
        return has_seen_a_source

    def _keep_texts(self, id_: str, texts: list[str]) -> None:
        """Add to a document's text those of its hits that it does not yet hold."""
        so_far = self.texts.get(id_, "")
        new = [text for text in dict.fromkeys(texts) if text not in so_far]
        self.texts[id_] = "\n\n".join([so_far, *new]).strip()

    def _read_hit(self, hit: dict[str, Any]) -> tuple[str, str]:
        """Its document's id, and all its other fields of text, joined."""
        fields = dict(_leaves(hit.get("_source") or {}))
        for name, values in (hit.get("fields") or {}).items():  # as `collapse` and `fields` return
            if not any(path.partition("[")[0] == name for path in fields):
                fields |= _leaves(values[0] if len(values) == 1 else values, name)
        if self.field == WITH_INDEX:
            raw_id = f"{hit['_index']}/{hit['_id']}"
        elif self.field and self.field != "_id":
            raw_id = fields.pop(self.field, fields.get(self.field.removesuffix(".keyword")))
        else:
            raw_id = hit["_id"]
            self._require_one_document(raw_id, hit.get("_index", ""), fields)
        if raw_id is None:
            raise InputError(f"--engine {self.name}: a hit has no field {self.field!r} for its id.")
        texts = [value for value in fields.values() if isinstance(value, str) and value != raw_id]
        id_ = LONE_SURROGATE.sub("\ufffd", str(raw_id))
        if self.corpus_ids:
            id_ = resolve_judged(id_, self.corpus_ids)
        return id_, LONE_SURROGATE.sub("\ufffd", "\n\n".join(texts))

    def _require_one_document(self, id_: str, index: str, fields: dict[str, Any]) -> None:
        """A name may stand for several indexes, and an _id is unique only within one."""
        content = hash(str(fields))
        first_index, first_content = self._first_hits.setdefault(id_, (index, content))
        if index != first_index and (content != first_content or not fields):
            raise InputError(
                f"--engine {self.name}: the indexes {first_index} and {index} each have a document "
                f"{id_!r}. Name one index, or tell them apart with URL/INDEX#{WITH_INDEX}."
            )


def _size(template: Mapping[str, Any], depth: int) -> int:
    """The hits to ask for. A server refuses more than the window in which it fuses or reranks."""
    windows = [depth]
    for part in (template.get("retriever"), template.get("rank")):
        for kind, options in part.items() if isinstance(part, Mapping) else ():
            if kind in _WINDOWED and isinstance(options, Mapping):
                sizes = [size for path, size in _leaves(options) if _WINDOW_SIZE.fullmatch(path)]
                windows += [int(size) for size in sizes if str(size).isdecimal()] or [10]
    return min(windows)


def load_template(source: object = None) -> dict[str, Any]:
    """Return the request in a JSON file or a dictionary, or by default a search of every field."""
    if source is None:
        return DEFAULT_TEMPLATE
    body: Any
    if isinstance(source, Mapping):
        name, body = "The query template", source
    else:
        name, body = str(source), read_json(as_path(source, "A query template"))
    paths = list(_placeholder_paths(body))
    if not isinstance(body, Mapping) or not paths:
        raise InputError(f'{name} must be a search request, with "{{{{query}}}}" as a value in it.')
    if any(_is_script_code(keys) for keys in paths):
        raise InputError(f"{name} puts the query into a script's code. Pass it in its params.")
    return dict(body)


def fill_template(template: Any, query: str, keys: tuple[str, ...] = ()) -> Any:
    """A copy with the query in each placeholder. `keys` lead to this part of the whole request."""
    if isinstance(template, Mapping):
        return {key: fill_template(value, query, (*keys, key)) for key, value in template.items()}
    if isinstance(template, list):
        return [fill_template(value, query, keys) for value in template]
    if not isinstance(template, str):
        return template
    for clause in SPECIAL_CHARACTERS.keys() & set(keys[-3:]):
        if clause == "query_string":  # which has no way to escape these two
            query = re.sub("[<>]", " ", query)
        query = SPECIAL_CHARACTERS[clause].sub(r"\\\g<0>", query)
    return PLACEHOLDER.sub(lambda _: query, template)


def _placeholder_paths(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The keys that lead to each placeholder."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _placeholder_paths(inner, (*keys, key))
    elif isinstance(value, list):
        for inner in value:
            yield from _placeholder_paths(inner, keys)
    elif isinstance(value, str) and PLACEHOLDER.search(value):
        yield keys


def _is_script_code(keys: tuple[str, ...]) -> bool:
    return keys[-1] == "script" or keys[-2:] in (("script", "source"), ("script", "inline"))


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each value below a hit's source, by its dotted path. Vectors are passed over."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}" if path else key)
    elif not isinstance(value, list):
        yield path, value
    elif value and not isinstance(value[0], int | float):
        for position, inner in enumerate(value):
            yield from _leaves(inner, f"{path}[{position}]")
