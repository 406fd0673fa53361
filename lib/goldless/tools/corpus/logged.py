"""What the systems found for real queries: all that marking them takes, without the corpus."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from goldless.errors import InputError
from goldless.io.files import read_json
from goldless.search.data.trec import Rankings
from goldless.search.evaluation.leaderboard import CUT
from goldless.search.evaluation.pooling import SEEN, Pair, Pool
from goldless.search.text.excerpts import Excerpts

FILE, FORMAT = ".goldless.pool.json", 1


@dataclass(frozen=True)
class Logged:
    queries: dict[str, str]
    runs: dict[str, Rankings]
    fused: list[str]
    texts: dict[str, str]
    language: str
    is_live: bool  # the texts are engines' hits, which vary with the request

    @classmethod
    def of(
        cls,
        queries: dict[str, str],
        runs: Mapping[str, Rankings],
        fused: list[str],
        texts: Mapping[str, str],
        language: str,
        is_live: bool,
    ) -> Self:
        """Keep only the ranks and the documents that the pool needs."""
        cut = {name: {q: found[:SEEN] for q, found in run.items()} for name, run in runs.items()}
        pooled = {id_ for run in runs.values() for found in run.values() for id_ in found[:CUT]}
        return cls(
            queries,
            cut,
            fused,
            {d: texts[d] for d in sorted(pooled) if d in texts},
            language,
            is_live,
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / FILE).is_file():
            raise InputError(
                f"{folder} has nothing to mark. Run goldless search with real queries, as "
                "--queries LOG, and no --qrels."
            )
        record = read_json(folder / FILE)
        if not isinstance(record, dict) or record.pop("format", None) != FORMAT:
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
        """The document, or the part of a long one that matches the query."""
        return self.excerpt(self.queries[pair[0]], self.texts.get(pair[1], ""))
