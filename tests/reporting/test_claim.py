import math

import pandas as pd
import pytest

from goldless.compat import claim_rules
from goldless.reporting import claim
from goldless.study.comparison import side_by_side


@pytest.mark.parametrize(
    ("made", "verdict"),
    [
        (claim.direction("", (0.2, 0.1, 0.3)), "reproduced"),
        (claim.direction("", (-0.2, -0.3, -0.1), above=False, paper=-0.3), "reproduced"),
        (claim.direction("", (0.02, 0.005, 0.035), paper=0.109), "partly"),
        (claim.direction("", (0.2, -0.1, 0.5)), "inconclusive"),
        (claim.direction("", (-0.08, -0.21, 0.07)), "inconclusive"),
        (claim.direction("", (0.008, 0.002, 0.014)), "inconclusive"),
        (claim.direction("", (0.0005, -0.004, 0.005)), "not reproduced"),
        (claim.direction("", (0.0005, 0.0004, 0.0006)), "not reproduced"),
        (claim.direction("", (0.2, 0.1, 0.3), above=False), "not reproduced"),
        (claim.direction("", (math.nan,) * 3), "not testable here"),
        (claim.threshold("", (0.2, 0.1, 0.3), 0.4, above=False), "reproduced"),
        (claim.threshold("", (0.2, 0.1, 0.5), 0.4, above=False), "inconclusive"),
        (claim.threshold("", (0.2, 0.1, 0.3), 0.4), "not reproduced"),
        (claim.value("", 0.5, (0.48, 0.46, 0.51)), "reproduced"),
        (claim.value("", 0.5, (0.50, 0.40, 0.60)), "inconclusive"),
        (claim.value("", 0.5, (0.42, 0.40, 0.44)), "not reproduced"),
        (claim.no_gap("", (0.001, -0.005, 0.007)), "reproduced"),
        (claim.no_gap("", (0.11, -0.04, 0.26)), "inconclusive"),
        (claim.no_gap("", (0.026, 0.015, 0.037), paper=0.037), "not reproduced"),
    ],
)
def test_the_rules(made, verdict):
    assert made.verdict == verdict


def test_release_0_1s_rules_are_as_they_were():
    claims = [
        claim_rules.beyond("", (0.2, -0.1, 0.5)),
        claim_rules.beyond("", (0.2, 0.1, 0.3), 0.4, above=False),
        claim_rules.level("", 0.5, (0.42, 0.40, 0.44)),
        claim_rules.no_difference("", (0.1, 0.05, 0.3), -0.02),
    ]
    verdicts = [made.verdict for made in claims]
    assert verdicts == ["partly", "reproduced", "partly", "not reproduced"]


def test_a_mean_adds_half_widths_in_quadrature():
    """Half-widths of 0.3 and 0.4 give 0.5 for the sum, and so 0.25 for the mean."""
    assert claim.mean_of([(1, 0.7, 1.3), (2, 1.6, 2.4)]) == pytest.approx((1.5, 1.25, 1.75))


def test_a_claim_says_what_other_conditions_give():
    other = {"kept": claim.direction("", (-0.2, -0.3, -0.1)), "absent": claim.untestable("")}
    named = claim.direction("", (0.2, 0.1, 0.3)).named("A part", 1, others=other)
    assert (named.id, named.otherwise) == ("a-part/1", "kept: -0.200, not reproduced")


def test_two_figures_agree_within_their_reach_towards_each_other():
    def claims(*rows):
        return pd.DataFrame(rows, columns=["claim", "ours", "low", "high"])

    first = claims(("a", 0.5, 0.1, 0.53), ("b", 0.5, 0.1, 0.53), ("c", 7, None, None))
    second = claims(("a", 0.549, 0.509, 0.9), ("b", 0.551, 0.511, 0.9), ("c", 8, None, None))
    assert list(side_by_side(first, second)["agrees"]) == [True, False, False]
