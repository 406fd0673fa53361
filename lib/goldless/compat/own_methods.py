"""Release 0.2's table of our methods beside their baselines, which had no paired differences."""

import pandas as pd

from goldless.reporting.nb12_findings import Headline, strongest_baseline

# A task, its score, and the ids after "ours/" of our method's claim and of its baselines' claims.
OWN = [
    (
        "Sort answers, with no labels",
        "AUROC (higher is better)",
        "checked/overlap/two readers",
        "checked/overlap/(MaxProb|agreement|one reader|support)",
    ),
    (
        "State an accuracy, with no labels",
        "mean error (lower is better)",
        "estimate/overlap/two readers",
        "estimate/overlap/(?!two readers)(.*)",
    ),
    (
        "Choose a search system, with no labels",
        "nDCG@10 lost (lower is better)",
        "label-free-regret/hard queries",
        "label-free-regret/(a fixed order|always .*)",
    ),
    (
        "Choose one, with 100 labels",
        "nDCG@10 lost (lower is better)",
        "marks-regret/100/chosen pairs",
        "(marks-regret/100/(?!chosen)|label-free-regret/).*",
    ),
]


def own_methods(claims: pd.DataFrame) -> pd.DataFrame:
    """Each of `OWN` that the run has, beside the strongest of its baselines."""
    rows = []
    for task, score, ours, baselines in OWN:
        found = strongest_baseline(claims, Headline(task, score, ours, baselines, lead=""))
        if found:
            figures = found.ours["ours"], found.baseline["ours"]
            rows.append((task, score, *figures, found.baseline_name))
    return pd.DataFrame(rows, columns=["task", "score", "ours", "strongest baseline", "which is"])
