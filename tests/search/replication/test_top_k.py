import math

import pandas as pd
import pytest

from goldless.search.replication import top_k

MISS = math.inf


def ranks_of(**by_system):
    return pd.DataFrame(
        {"document": document, "system": system, "sentence_rank": rank}
        for system, ranks in by_system.items()
        for document, rank in enumerate(ranks)
    ).assign(condition="held out", style="sentence")


RANKS = ranks_of(base=[1, 5, MISS, MISS, MISS], new=[2, 1, 1, 5, 3])


def test_hit_rates_are_those_counted_by_hand():
    table = top_k.hit_rates(RANKS, "base", measures=["Top 1", "Top 5"])
    assert list(table["rate"]) == [0.2, 0.4, 0.4, 1]
    assert list(table["lead"]) == pytest.approx([0, 0.2, 0, 0.6])
    # By Top 5 they differ on three queries, all one way: p is 2 / 2³, and there are two tests.
    assert list(table.iloc[-1][["p", "p_bonferroni"]]) == pytest.approx([0.25, 0.5])
    assert table.loc[table["system"] == "base", "p"].isna().all()


def test_a_change_is_the_system_less_the_baseline():
    changes = top_k.changes(RANKS, "base").set_index("measure")[["before", "after", "change"]]
    assert list(changes.loc["Top 1"]) == pytest.approx([0.2, 0.4, 0.2])
    assert list(changes.loc["Top 5"]) == pytest.approx([0.4, 1, 0.6])


def test_two_systems_share_alpha_between_them():
    with_copy = pd.concat([RANKS, RANKS[RANKS["system"] == "new"].assign(system="copy")])
    together = top_k.changes(with_copy, "base", alpha=0.1).query("system == 'new'")
    pd.testing.assert_frame_equal(together, top_k.changes(RANKS, "base", alpha=0.05))
