"""What the systems found for real queries: all that marking them takes, without the corpus."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from goldless.errors import InputError
from goldless.io.files import read_json
from goldless.search.data.trec import Rankings
from goldless.search.evaluation.leaderboard import CUT
from goldless.search.evaluation.pooling import SEEN, Pair, Pool
from goldless.text.excerpts import Excerpts

FILE = ".goldless.pool.json"
FORMAT = 2  # 1 had no `formatted`


@dataclass(frozen=True)
class QueryLog:
    """The queries by id, each system's run of them, and the texts of the pooled documents by id."""

    queries: dict[str, str]
    runs: dict[str, Rankings]
    fused: list[str]  # the hybrids
    texts: dict[str, str]
    language: str
    is_live: bool  # the texts are engines' hits, which vary with the request
    formatted: dict[str, str] = field(default_factory=dict)  # see `Document.formatted`

    @classmethod
    def of(
        cls,
        queries: dict[str, str],
        runs: Mapping[str, Rankings],
        fused: list[str],
        texts: Mapping[str, str],
        language: str,
        is_live: bool,
        formatted: Mapping[str, str] | None = None,
    ) -> Self:
        """Keep only the ranks and the documents that the pool needs."""
        tops = {
            system: {query: ranking[:SEEN] for query, ranking in run.items()}
            for system, run in runs.items()
        }
        pooled = {id_ for run in runs.values() for ranking in run.values() for id_ in ranking[:CUT]}
        pooled_texts = {id_: texts[id_] for id_ in sorted(pooled) if id_ in texts}
        formatted = {id_: text for id_, text in (formatted or {}).items() if text and id_ in pooled}
        return cls(queries, tops, fused, pooled_texts, language, is_live, formatted)

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / FILE).is_file():
            raise InputError(
                f"{folder} has nothing to mark. Run goldless search with real queries, as "
                "--queries LOG, and no --qrels."
            )
        record = read_json(folder / FILE)
        if not isinstance(record, dict) or record.pop("format", None) not in (1, FORMAT):
            raise InputError(f"{folder / FILE} has an unknown format. Upgrade goldless.")
        return cls(**record)

    def as_file(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}, separators=(",", ":")).encode()

    @cached_property
    def pool(self) -> Pool:
        return Pool.of(list(self.queries), self.runs, self.fused, self.texts)

    @cached_property
    def excerpt(self) -> Excerpts:
        return Excerpts(self.language)

    def shown(self, pair: Pair) -> str:
        """The document on one line, or the part of a long one that matches the query."""
        query, document = pair
        return self.excerpt(self.queries[query], self.texts.get(document, ""))
