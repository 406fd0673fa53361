"""A search request with a place for the query. The query goes in as a JSON value, and as text."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from goldless.errors import InputError
from goldless.io.files import as_path, read_json

PLACE = re.compile(r"\{\{\s*query\s*\}\}")
DEFAULT = {"query": {"multi_match": {"query": "{{query}}", "lenient": True}}}
# The clauses whose text has a syntax of its own, and what has to be escaped in it.
SYNTAX = {
    "query_string": re.compile(r'[-+=&|!(){}\[\]^"~*?:\\/]|\b(?=(?:AND|OR|NOT)\b)'),
    "simple_query_string": re.compile(r'[-+|()"~*\\]'),
    "wildcard": re.compile(r"[*?\\]"),
    "regexp": re.compile(r'[.?+*|{}\[\]()"\\#@&<>~]'),
}


def load(source: object = None) -> dict[str, Any]:
    """Return the request in a JSON file or a dictionary, or by default a search of every field."""
    if source is None:
        return DEFAULT
    is_body = isinstance(source, Mapping)
    name = "The query template" if is_body else str(source)
    body = source if is_body else read_json(as_path(source, "A query template"))
    if not isinstance(body, Mapping) or not (places := list(_places(body))):
        raise InputError(f'{name} must be a search request, with "{{{{query}}}}" as a value in it.')
    if any(
        keys[-1] == "script" or keys[-2:] in (("script", "source"), ("script", "inline"))
        for keys in places
    ):
        raise InputError(f"{name} puts the query into a script's code. Pass it in its params.")
    return dict(body)


def filled(template: Any, query: str, keys: tuple[str, ...] = ()) -> Any:
    if isinstance(template, Mapping):
        return {key: filled(value, query, (*keys, key)) for key, value in template.items()}
    if isinstance(template, list):
        return [filled(value, query, keys) for value in template]
    if not isinstance(template, str):
        return template
    for clause in SYNTAX.keys() & set(keys[-3:]):
        if clause == "query_string":  # which has no way to escape these two
            query = re.sub("[<>]", " ", query)
        query = SYNTAX[clause].sub(r"\\\g<0>", query)
    return PLACE.sub(lambda _: query, template)


def _places(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The keys that lead to each place for the query."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _places(inner, (*keys, key))
    elif isinstance(value, list):
        for inner in value:
            yield from _places(inner, keys)
    elif isinstance(value, str) and PLACE.search(value):
        yield keys
