import math

import pandas as pd
import pytest

from goldless import claim
from goldless.study.comparison import side_by_side


@pytest.mark.parametrize(
    ("made", "verdict"),
    [
        (claim.beyond("", (0.2, 0.1, 0.3)), "reproduced"),
        (claim.beyond("", (0.2, -0.1, 0.5)), "partly"),
        (claim.beyond("", (0.0, 0.0, 0.0)), "not reproduced"),
        (claim.beyond("", (0.2, 0.1, 0.3), 0.4, above=False), "reproduced"),
        (claim.beyond("", (0.2, 0.1, 0.5), 0.4, above=False), "partly"),
        (claim.beyond("", (math.nan,) * 3), "not testable here"),
        (claim.level("", 0.5, (0.48, 0.45, 0.51)), "reproduced"),
        (claim.level("", 0.5, (0.42, 0.40, 0.44)), "partly"),
        (claim.level("", 0.5, (0.70, 0.65, 0.75)), "not reproduced"),
        (claim.no_difference("", (0.1, -0.1, 0.3), 0.02), "reproduced"),
        (claim.no_difference("", (0.1, 0.05, 0.3), 0.02), "partly"),
        (claim.no_difference("", (0.1, 0.05, 0.3), -0.02), "not reproduced"),
    ],
)
def test_the_rules(made, verdict):
    assert made.verdict == verdict


def test_two_figures_agree_within_their_reach_towards_each_other():
    def claims(*rows):
        return pd.DataFrame(rows, columns=["claim", "ours", "low", "high"])

    first = claims(("a", 0.5, 0.1, 0.53), ("b", 0.5, 0.1, 0.53), ("c", 7, None, None))
    second = claims(("a", 0.549, 0.509, 0.9), ("b", 0.551, 0.511, 0.9), ("c", 8, None, None))
    assert list(side_by_side(first, second)["agrees"]) == [True, False, False]
