"""What the systems found for real queries: all that marking them takes, without the corpus."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from goldless.errors import InputError
from goldless.io.files import read_json
from goldless.search.data.trec import Rankings
from goldless.search.evaluation.first_guess import FirstGuess, Taught
from goldless.search.evaluation.leaderboard import CUT
from goldless.search.evaluation.pooling import SEEN, Pair, Pool
from goldless.text.excerpts import SIZE, Excerpts

FILE = ".goldless.pool.json"
FORMAT = 3  # 1 had no `formatted`, and 2 none of the fields after that
_WHOLE_PASSAGE = 100_000  # characters


@dataclass(frozen=True)
class JudgeScores:
    """A judge's score for each pooled pair, from 0 to 1 or None, and the scale that it gave."""

    kind: str
    scale: Sequence[float]
    scores: list[float | None]

    @classmethod
    def of(cls, kind: str, scale: Sequence[float], scores: np.ndarray) -> Self:
        return cls(kind, scale, [None if np.isnan(s) else s for s in scores.round(6).tolist()])

    @property
    def array(self) -> np.ndarray:
        """(pairs,) with NaN for None."""
        return np.array(self.scores, dtype=float)

    @property
    def is_useful(self) -> bool:
        return len(set(self.scores) - {None}) > 1


@dataclass(frozen=True)
class QueryLog:
    """The queries by id, each system's run of them, and the texts of the pooled documents by id.

    A document that is known only from a run has its id as its text.
    """

    queries: dict[str, str]
    runs: dict[str, Rankings]
    fused: list[str]  # the hybrids
    texts: dict[str, str]
    language: str
    is_live: bool  # the texts are engines' hits, which vary with the request
    formatted: dict[str, str] = field(default_factory=dict)  # see `Document.formatted`
    top: int = CUT
    frequencies: dict[str, float] | None = None  # see `Topics.frequencies`
    passage_sizes: dict[str, int] | None = None  # by system, if the documents are passages
    taught: Taught | None = None  # by the generated queries
    judges: dict[str, JudgeScores] = field(default_factory=dict)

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
        top: int = CUT,
    ) -> Self:
        """Keep only the ranks and the documents that the pool needs."""
        tops = {
            system: {query: ranking[: max(SEEN, top)] for query, ranking in run.items()}
            for system, run in runs.items()
        }
        pooled = {id_ for run in runs.values() for ranking in run.values() for id_ in ranking[:top]}
        pooled_texts = {id_: texts[id_] for id_ in sorted(pooled) if id_ in texts}
        formatted = {id_: text for id_, text in (formatted or {}).items() if text and id_ in pooled}
        return cls(queries, tops, fused, pooled_texts, language, is_live, formatted, top)

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / FILE).is_file():
            raise InputError(
                f"{folder} has nothing to mark. Run goldless search with real queries, as "
                "--queries LOG, and no --qrels."
            )
        record = read_json(folder / FILE)
        is_a_log = isinstance(record, dict) and "queries" in record
        if not is_a_log or record.pop("format", None) not in (1, 2, FORMAT):
            raise InputError(f"{folder / FILE} has an unknown format. Upgrade goldless.")
        if record.get("taught"):
            record["taught"] = Taught(**record["taught"])
        judges = {name: JudgeScores(**own) for name, own in record.pop("judges", {}).items()}
        return cls(**record, judges=judges)

    def as_file(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}, separators=(",", ":")).encode()

    @cached_property
    def pool(self) -> Pool:
        frequencies = [self.frequencies[id_] for id_ in self.queries] if self.frequencies else None
        pool = Pool.of(list(self.queries), self.runs, self.fused, self.texts, self.top, frequencies)
        if self.passage_sizes:
            pool = replace(pool, passage_sizes=[self.passage_sizes[name] for name in self.runs])
        return pool

    @property
    def useful_judges(self) -> list[str]:
        """The judges in the `first_guess`, in its order."""
        return [name for name, judge in self.judges.items() if judge.is_useful]

    @cached_property
    def first_guess(self) -> FirstGuess:
        scores = [self.judges[name].array for name in self.useful_judges]
        return FirstGuess.of(self.pool, self.taught, scores)

    def has_text(self, document: str) -> bool:
        return self.texts.get(document, document) != document

    @cached_property
    def excerpt(self) -> Excerpts:
        return Excerpts(self.language, _WHOLE_PASSAGE if self.passage_sizes else SIZE)

    def shown(self, pair: Pair) -> str:
        """The document on one line, or the part of a long one that matches the query."""
        query, document = pair
        return self.excerpt(self.queries[query], self.texts.get(document, ""))
