"""What the judged collections taught: the priors for marks, and a shortlist's length and record.

Generated queries often miss the best system, so with no marks the tool names a shortlist: the top
share of the systems. That share is the least that held the best system on every collection.

Notebook 11b writes the record. The copy that ships is the published run's.
"""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from goldless.search.evaluation.relevance import LEAST_VARIANCE, Prior

if TYPE_CHECKING:
    from goldless.search.evaluation.collection_scores import CollectionScores

FORMAT = 2  # 1 had no `drift`
SHIPPED = Path(__file__).with_name("track_record.json")
MIN_COLLECTIONS = 5  # to learn from

# Two of the lists that `label_free.shortlists` compares.
SHORTLIST = "the shortlist"
LEADER = "the leader alone"


@dataclass(frozen=True)
class TrackRecord:
    """The content of track_record.json. Its fields are that file's keys."""

    prior: Prior
    share: float  # of the systems, on a shortlist
    collections: int
    leader_was_best: int  # on that many of the collections, by generated queries
    shortlist_held_best: int  # on that many
    # (3, 3) the covariance of a `Prior`'s totals on real queries, round those on generated ones
    drift: Sequence[Sequence[float]] = field(default_factory=lambda: _shipped_drift())

    @classmethod
    def of(cls, collections: "list[CollectionScores]", lists: pd.DataFrame) -> Self:
        """Learn from all the collections. `lists` is the table from `label_free.shortlists`."""
        successes = lists.groupby("list")["holds"].sum()
        return cls(
            prior=prior_from(collections),
            share=share_from(collections),
            collections=len(collections),
            leader_was_best=int(successes[LEADER]),
            shortlist_held_best=int(successes[SHORTLIST]),
            drift=priors_from(collections).drift,
        )

    def to_json(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1).encode() + b"\n"


@cache
def shipped() -> TrackRecord:
    """The record that comes with the package."""
    record = json.loads(SHIPPED.read_bytes())
    del record["format"]
    record["prior"] = Prior(**record["prior"])
    return TrackRecord(**record)


def _shipped_drift() -> Sequence[Sequence[float]]:
    return shipped().drift


def prior_from(collections: "list[CollectionScores]") -> Prior:
    """The prior that these collections teach, or the shipped one if they are too few."""
    if len(collections) < MIN_COLLECTIONS:
        return shipped().prior
    return Prior.learnt([collection.relevance_weights for collection in collections])


def priors_from(collections: "list[CollectionScores]") -> TrackRecord:
    """The shipped record, with the `prior` and `drift` of these collections if they are enough."""
    if len(collections) < MIN_COLLECTIONS:
        return shipped()
    drifts = np.array([collection.drift for collection in collections])
    drift = drifts.T @ drifts / len(drifts) + LEAST_VARIANCE * np.eye(3)
    return replace(shipped(), prior=prior_from(collections), drift=drift.round(3).tolist())


def share_from(collections: "list[CollectionScores]") -> float:
    """The shortlist's share that these collections need, or the shipped one if they are too few."""
    if len(collections) < MIN_COLLECTIONS:
        return shipped().share
    return share_needed(
        (collection.scores("hard").mean(), collection.truth) for collection in collections
    )


def shortlist(scores: pd.Series, share: float) -> list[str]:
    """The names of the top `share` of the systems, rounded up, best first."""
    ordered = scores.sort_values(ascending=False, kind="stable")
    return list(ordered.index[: math.ceil(share * len(scores) - 1e-9)])


def share_needed(pairs: Iterable[tuple[pd.Series, pd.Series]]) -> float:
    """The least share whose shortlist holds the best system on every collection.

    Each collection is a pair of mean scores by system: on generated queries, and on real ones.
    """
    shares = []
    for generated, real in pairs:
        rank_of_best = shortlist(generated, share=1).index(real.idxmax()) + 1
        shares.append(rank_of_best / len(generated))
    return max(shares)
