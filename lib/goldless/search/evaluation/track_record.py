"""What the judged collections taught: a prior, a shortlist's length, and its record.

Notebook 11b writes it. The copy that ships is the published run's.
"""

import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd

from goldless.search.evaluation import shortlist
from goldless.search.evaluation.relevance import Prior

if TYPE_CHECKING:
    from goldless.search.evaluation.searched import Searched

FORMAT = 1
SHIPPED = Path(__file__).with_name("track_record.json")
MIN_COLLECTIONS = 5  # to learn from


@dataclass(frozen=True)
class TrackRecord:
    prior: Prior
    share: float  # of the systems, on a shortlist
    collections: int
    leader_was_best: int  # on that many of the collections, by generated queries
    shortlist_held_best: int

    @classmethod
    def of(cls, collections: "list[Searched]", lists: pd.DataFrame) -> Self:
        """`lists` is from `label_free.shortlists`."""
        held = lists.groupby("list")["holds"].sum()[[shortlist.LEADER, shortlist.NAME]]
        return cls(
            prior_from(collections), share_from(collections), len(collections), *map(int, held)
        )

    def to_json(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1).encode() + b"\n"


@cache
def shipped() -> TrackRecord:
    record = json.loads(SHIPPED.read_bytes())
    del record["format"]
    return TrackRecord(**record | {"prior": Prior(**record["prior"])})


def prior_from(collections: "list[Searched]") -> Prior:
    """With too few collections to learn from, it is the prior that ships."""
    if len(collections) < MIN_COLLECTIONS:
        return shipped().prior
    return Prior.learnt([own.weights for own in collections])


def share_from(collections: "list[Searched]") -> float:
    if len(collections) < MIN_COLLECTIONS:
        return shipped().share
    return shortlist.share_needed((own.scores("hard").mean(), own.truth) for own in collections)
