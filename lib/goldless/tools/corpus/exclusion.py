"""`--exclude`, and the warning of a page that turns up for most queries, which calls for it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache

from goldless.errors import InputError
from goldless.search.data.trec import Rankings

_MIN_QUERIES = 10  # before a document can be called frequent
_FREQUENT_SHARE = 0.5  # of the queries
_TIMES_CHANCE = 3  # in a small corpus, every document is in many top tens
_MOST_WARNINGS = 3


class Exclusion:
    """The documents that no system may return, by patterns such as "releases/*".

    A pattern is matched against the whole id, against its last part, and as a folder above it.
    But one that is itself a document's id stands for that document alone.
    """

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        if not all(isinstance(pattern, str) and pattern for pattern in patterns):
            raise InputError('exclude must be a pattern or a list of them, as ["releases/*"].')
        self.patterns = list(patterns)
        self._exact: set[str] = set()
        self._wide = list(patterns)
        self.covers = cache(self._covers)

    def match_against(self, ids: Collection[str]) -> None:
        """Call this first, with every document. A pattern that matches none is refused."""
        self._exact = set(self.patterns).intersection(ids)
        self._wide = [pattern for pattern in self.patterns if pattern not in self._exact]
        for pattern in self._wide:
            if not any(_matches(id_, pattern) for id_ in ids):
                raise InputError(
                    f"--exclude {pattern} matches no document's id, such as {min(ids)!r}."
                )

    def applied_to(self, run: Rankings) -> Rankings:
        """The run without those documents. The results below them move up."""
        if not self.patterns:
            return run
        return {query: [id_ for id_ in ids if not self.covers(id_)] for query, ids in run.items()}

    def _covers(self, id_: str) -> bool:
        return id_ in self._exact or any(_matches(id_, pattern) for pattern in self._wide)


def _matches(id_: str, pattern: str) -> bool:
    pattern = pattern.removeprefix("./")
    patterns = [pattern, pattern.removeprefix("**/"), f"{pattern.rstrip('/')}/*"]
    names = [id_, id_.rpartition("/")[2]]
    return any(fnmatchcase(name, own) for name in names for own in patterns)


def on_frequent_documents(
    runs: Mapping[str, Rankings], top: int, documents: int, source_of: Mapping[str, str]
) -> list[str]:
    """Warn of each document that some system returns for most queries.

    `documents` is the size of the corpus, or 0 if that is unknown. `source_of` gives the document
    of each passage, if passages were searched.
    """
    queries = {query for run in runs.values() for query in run}
    returned = {id_ for run in runs.values() for ids in run.values() for id_ in ids}
    if len(queries) < _MIN_QUERIES or not returned:
        return []
    by_chance = top / (documents or len(returned))
    least = len(queries) * max(_FREQUENT_SHARE, _TIMES_CHANCE * by_chance)
    counts = Counter(
        (document, system)
        for system, run in runs.items()
        for ids in run.values()
        for document in sorted({source_of.get(id_, id_) for id_ in ids[:top]})
    )
    warnings: dict[str, str] = {}
    for (document, system), count in counts.most_common():
        if count < least or len(warnings) == _MOST_WARNINGS:
            break
        warnings.setdefault(
            document,
            f"{document} is in the top {top} of {system} for {count:,} of {len(queries):,} "
            "queries. A page that matches everything, such as release notes or an index, crowds "
            f"out others and uses up marks. To leave it out, add --exclude {document!r}.",
        )
    return list(warnings.values())
