"""What a run saves of a judged collection once every system has searched it. It holds no text."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from goldless.search.data.benchmarks import Collection
from goldless.search.engines.base import HYBRID
from goldless.search.evaluation import judged_collections, relevance
from goldless.search.evaluation.pooling import Pool
from goldless.search.querying import recipe
from goldless.search.querying.recipe import HeldOut

if TYPE_CHECKING:  # reporting does not wait for torch
    from goldless.search.engines.systems import Systems

REAL = "real"  # the style of people's queries
FORMAT = 1


def describe(collection: Collection, systems: "Systems", held_out: HeldOut, language: str) -> bytes:
    """The JSON that `CollectionScores.facts` is read from: the collection, and its systems.

    Its `overlap` is the mean share of a query's words that are in its relevant document, for the
    real queries, for all the held-out ones, and for the hard ones among those.
    """
    real = collection.real
    relevant_pairs = [
        (real.queries[query], document)
        for query, grades in real.qrels.items()
        for document, grade in grades.items()
        if grade > 0
    ]
    real_queries = pd.DataFrame(relevant_pairs, columns=["text", "document"])
    held_out_overlap = recipe.shared_words(held_out.queries, held_out.documents, language)
    facts = {
        "format": FORMAT,
        "collection": collection.name,
        "judged_by": collection.judges,
        "family": collection.family or collection.name,
        "language": language,
        "kinds": systems.kinds,
        "biggest": systems.biggest,
        "overlap": {
            REAL: recipe.shared_words(real_queries, collection.documents, language).mean(),
            "held out": held_out_overlap.mean(),
            recipe.HARD: held_out_overlap[recipe.hard_queries(held_out, language).index].mean(),
        },
    }
    return json.dumps(facts, indent=1).encode()


def files(source: str) -> tuple[str, str, str]:
    """Where a run keeps a collection's description, its queries' scores and its pools."""
    stem = judged_collections.stem(source)
    return f"tables/about_{stem}.json", f"tables/ndcg_{stem}.parquet", f"tables/pool_{stem}.parquet"


@dataclass(frozen=True, eq=False)
class CollectionScores:
    """One collection's scores and ranks, for every system and style of query.

    Attributes:
        facts: what `describe` wrote.
        rows: a table of scores, as in `leaderboard`. It also has the `share` and the number of
            the `documents` that were searched.
        pooled: the `Pool.as_table` of the real queries and of the hard ones, with their `style`.
    """

    facts: dict[str, Any]
    rows: pd.DataFrame
    pooled: pd.DataFrame

    @classmethod
    def read(cls, path: Callable[[str], Path], source: str) -> Self:
        """Read the collection's `files`. `path` finds a file of the run."""
        facts_file, scores_file, pools_file = map(path, files(source))
        rows = pd.read_parquet(scores_file).set_index(["style", "query", "cluster"])
        return cls(json.loads(facts_file.read_text()), rows, pd.read_parquet(pools_file))

    @property
    def name(self) -> str:
        return self.facts["collection"]

    @property
    def systems(self) -> list[str]:
        return list(self.facts["kinds"])

    @property
    def systems_with_every_style(self) -> list[str]:
        """The systems that searched every style. A slow one, such as a reranker, did not."""
        return list(self.rows[self.systems].dropna(axis=1))

    @property
    def styles(self) -> list[str]:
        return list(self.rows.index.unique("style"))

    @cached_property
    def truth(self) -> pd.Series:
        """Each system's mean nDCG@10 on the real queries, with all their judgments."""
        return self.scores(REAL).mean()

    def scores(self, style: str, share: float = 1) -> pd.DataFrame:
        """The table of scores for this style, on that `share` of the documents.

        Systems that did not search them are left out.
        """
        rows = self.rows.loc[[style]]
        return rows.loc[rows["share"] == share, self.systems].dropna(axis=1)

    @cached_property
    def pools(self) -> dict[str, tuple[Pool, np.ndarray]]:
        """By style: the pool, and (pairs,) whether each of its pairs is relevant."""
        fused = [name for name, kind in self.facts["kinds"].items() if kind == HYBRID]
        return {
            str(style): (Pool.from_table(rows, self.systems, fused), rows["grade"].to_numpy() > 0)
            for style, rows in self.pooled.groupby("style")
        }

    @cached_property
    def relevance_weights(self) -> relevance.Weights:
        """The model of relevance, fitted to all the judgments of the real queries."""
        return relevance.Weights.of(*self.pools[REAL])

    @cached_property
    def drift(self) -> np.ndarray:
        """(3,) the totals of that model's weights, less those fitted to the hard queries."""
        hard_weights = relevance.Weights.of(*self.pools[recipe.HARD])
        return self.relevance_weights.totals - hard_weights.totals

    def others(self, collections: list[Self]) -> list[Self]:
        """The collections that may be learnt from when this one is scored.

        Its whole family is left out, such as its translation.
        """
        return [other for other in collections if other.facts["family"] != self.facts["family"]]
