"""Ways to rank systems with no judgment, and the baselines that they have to beat.

Whatever is learnt is learnt from `others`: collections that are not the one being scored.
"""

import numpy as np
import pandas as pd

from goldless.search.evaluation import shortlist, validity
from goldless.search.evaluation.few_marks import Estimate
from goldless.search.evaluation.searched import REAL, Searched
from goldless.search.evaluation.track_record import prior_from, share_from
from goldless.search.querying.recipe import HARD

FIXED, BIGGEST = BASELINES = "a fixed order", "always the biggest hybrid"
GENERATED, BLENDED = "hard queries", "hard queries + the fixed order"
UNMARKED, TAUGHT = "a log, judged by consensus", "a log, judged as the hard queries teach"


def fixed_order(own: Searched, others: list[Searched]) -> pd.Series:
    """Each system's mean score elsewhere. It is missing if no other collection has its systems."""
    alike = [other.truth for other in others if other.systems == own.systems]
    return pd.DataFrame(alike, columns=own.systems, dtype=float).mean()


def scores(own: Searched, others: list[Searched]) -> pd.DataFrame:
    """A column per method, with its score for each system."""
    prior, (log, _), (pool, relevant) = prior_from(others), own.pools[REAL], own.pools[HARD]
    taught = Estimate(pool, dict(zip(pool.pairs, relevant, strict=True)), prior=prior)
    generated, fixed = own.scores(HARD).mean(), fixed_order(own, others)
    found = {
        FIXED: fixed,
        BIGGEST: generated.index == own.facts["biggest"],
        GENERATED: generated,
        BLENDED: generated + fixed,
        UNMARKED: Estimate(log, {}, prior=prior).ndcg,
        TAUGHT: taught.on(log),
    }
    return pd.DataFrame(found, own.systems).astype(float).dropna(axis=1)


def judged(everything: list[Searched]) -> pd.DataFrame:
    """A row per collection and method. Always taking one system gives no order, and so no tau."""
    rows = []
    for own in everything:
        truth = own.truth.to_numpy()
        for method, found in scores(own, own.others(everything)).items():
            tau = np.nan if method == BIGGEST else float(validity.tau(found.to_numpy(), truth))
            regret = float(validity.regret(found.to_numpy(), truth))
            rows.append((own.name, method, tau, regret, found.idxmax(), own.truth.idxmax()))
    return pd.DataFrame(rows, columns=["collection", "method", "tau", "regret", "picks", "best"])


def shortlists(everything: list[Searched]) -> pd.DataFrame:
    """A row per collection and list: how long it is, and what its best system loses."""
    rows = []
    for own in everything:
        generated, fixed = own.scores(HARD).mean(), fixed_order(own, own.others(everything))
        ours = shortlist.of(generated, share_from(own.others(everything)))
        lists = {
            shortlist.LEADER: [generated.idxmax()],
            shortlist.NAME: ours,
            "the best of each kind": list(generated.groupby(own.facts["kinds"]).idxmax()),
            "as many from the top of the fixed order": fixed.dropna().nlargest(len(ours)).index,
        }
        for name, listed in lists.items():
            if len(listed):
                regret = own.truth.max() - own.truth[listed].max()
                rows.append((own.name, name, len(listed), len(own.systems), regret == 0, regret))
    return pd.DataFrame(
        rows, columns=["collection", "list", "length", "systems", "holds", "regret"]
    )
