"""A judged collection after every system has searched it: scores and ranks, with no text."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from goldless.search.data.benchmarks import Collection
from goldless.search.engines.seam import HYBRID
from goldless.search.evaluation import judged_collections, relevance
from goldless.search.evaluation.pooling import Pool
from goldless.search.querying import recipe
from goldless.search.querying.holdout import HeldOut

if TYPE_CHECKING:  # reporting does not wait for torch
    from goldless.search.engines.systems import Systems

REAL = "real"  # the style of people's queries
FORMAT = 1


def about(collection: Collection, systems: "Systems", held: HeldOut, language: str) -> bytes:
    """Describe a collection and its systems, and how many words its queries share."""
    real = collection.real
    pairs = [(real.queries[q], d) for q, own in real.qrels.items() for d in own if own[d] > 0]
    judged = pd.DataFrame(pairs, columns=["text", "document"])
    made = recipe.shared_words(held.queries, held.documents, language)
    shared = {
        REAL: recipe.shared_words(judged, collection.documents, language).mean(),
        "held out": made.mean(),
        recipe.HARD: made[recipe.hard(held, language).index].mean(),
    }
    facts = {"format": FORMAT, "collection": collection.name, "judged_by": collection.judges}
    facts |= {"family": collection.family or collection.name, "language": language}
    facts |= {"kinds": systems.kinds, "biggest": systems.biggest, "overlap": shared}
    return json.dumps(facts, indent=1).encode()


def files(source: str) -> tuple[str, str, str]:
    """Where a run keeps a collection's description, its queries' scores and its pools."""
    stem = judged_collections.stem(source)
    return f"tables/about_{stem}.json", f"tables/ndcg_{stem}.parquet", f"tables/pool_{stem}.parquet"


@dataclass(frozen=True, eq=False)
class Searched:
    facts: dict[str, Any]  # from `about`
    rows: pd.DataFrame  # each query's nDCG@10 in each system
    pooled: pd.DataFrame  # of the real queries and of the hard ones

    @classmethod
    def read(cls, path: Callable[[str], Path], source: str) -> Self:
        facts, scores, pools = map(path, files(source))
        rows = pd.read_parquet(scores).set_index(["style", "query", "cluster"])
        return cls(json.loads(facts.read_text()), rows, pd.read_parquet(pools))

    @property
    def name(self) -> str:
        return self.facts["collection"]

    @property
    def systems(self) -> list[str]:
        return list(self.facts["kinds"])

    @property
    def quick(self) -> list[str]:
        """The systems that searched every style, which a slow one does not."""
        return list(self.rows[self.systems].dropna(axis=1))

    @property
    def styles(self) -> list[str]:
        return list(self.rows.index.unique("style"))

    @cached_property
    def truth(self) -> pd.Series:
        """Each system's mean nDCG@10 on the real queries, with all their judgments."""
        return self.scores(REAL).mean()

    def scores(self, style: str, share: float = 1) -> pd.DataFrame:
        """The systems that searched this style, in that share of the documents."""
        rows = self.rows.loc[[style]]
        return rows.loc[rows["share"] == share, self.systems].dropna(axis=1)

    @cached_property
    def pools(self) -> dict[str, tuple[Pool, np.ndarray]]:
        """By style: the pool, and whether each of its pairs is relevant."""
        fused = [name for name, kind in self.facts["kinds"].items() if kind == HYBRID]
        return {
            str(style): (Pool.from_table(rows, self.systems, fused), rows["grade"].to_numpy() > 0)
            for style, rows in self.pooled.groupby("style")
        }

    @cached_property
    def weights(self) -> relevance.Weights:
        """What all the real queries' judgments teach about ranks and relevance."""
        return relevance.Weights.of(*self.pools[REAL])

    def others(self, everything: list[Self]) -> list[Self]:
        """The collections to learn from, when this one is scored."""
        return [other for other in everything if other.facts["family"] != self.facts["family"]]
