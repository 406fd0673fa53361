"""What the paper concludes from Table 3, as comparisons of two rows, and their paired tests."""

from dataclasses import dataclass
from itertools import product

import pandas as pd

from goldless.qa.replication import printed
from goldless.qa.replication.classifier_inputs import BY_EQUATION_7, LOGISTIC
from goldless.qa.replication.classifier_scores import RUN, paired_tests

NETWORK, REGRESSION = "network", "logistic"
BASELINES = ("majority", "QA concat", "heuristic")
COSINES = ("cos raw", "cos weight", "cos concat")


@dataclass(frozen=True)
class Conclusion:
    """On the data set with this `role`, the row `first` beats each of its `rivals`, or ties."""

    id: str
    role: str
    text: str
    first: str
    rivals: tuple[str, ...]
    tie: bool = False

    @property
    def printed_gap(self) -> float:
        scores = printed.TABLE_3[printed.TABLE_3["role"] == self.role].set_index("method")
        first, *rivals = scores["paper_macro_f1"].reindex([self.first, *self.rivals])
        return first - max(rivals)


ADDING = "the cosines add to the heuristic's macro F1"
ORACLE = "knowing the label's CDF beats approximating it"
CONCLUSIONS = [
    *(
        conclusion
        for role, best in printed.BEST.items()
        for conclusion in [
            Conclusion("cosines-add", role, ADDING, best, ("heuristic",)),
            Conclusion(
                "raw-cosines-add",
                role,
                "the raw cosines add to the heuristic",
                "heuristic + cos raw",
                ("heuristic",),
            ),
            Conclusion(
                "approximations",
                role,
                "Eq. 6 and Eq. 7 do not differ",
                best,
                (BY_EQUATION_7[best].name,),
                tie=True,
            ),
        ]
    ),
    Conclusion(
        "heuristic-leads",
        "source",
        "the heuristic beats the other baselines and the cosines alone",
        "heuristic",
        ("majority", "QA concat", *COSINES),
    ),
    Conclusion(
        "cosines-beat-majority",
        "source",
        "the weighted cosines alone beat the majority",
        "cos weight",
        ("majority",),
    ),
    Conclusion(
        "raw-cosines-alone",
        "target",
        "the raw cosines alone beat every baseline",
        "cos raw",
        BASELINES,
    ),
    Conclusion(
        "concatenated-cosines-alone",
        "target",
        "the concatenated cosines alone beat every baseline",
        "cos concat",
        BASELINES,
    ),
    Conclusion("merging", "source", "weighting beats concatenating", "cos weight", ("cos concat",)),
    Conclusion("merging", "target", "concatenating beats weighting", "cos concat", ("cos weight",)),
    Conclusion("oracle", "source", ORACLE, "cos weight (CDF-aware oracle)", ("cos weight",)),
    Conclusion("oracle", "target", ORACLE, "cos concat (CDF-aware oracle)", ("cos concat",)),
]
BY_KEY = {(conclusion.id, conclusion.role): conclusion for conclusion in CONCLUSIONS}


def row_name(method: str, classifier: str) -> str:
    return LOGISTIC[method].name if classifier == REGRESSION and method in LOGISTIC else method


def tested(judged: pd.DataFrame, alpha: float = 0.05, seed: int = 0) -> pd.DataFrame:
    """Test each conclusion by both classifiers and both scores, against its strongest rival.

    Bonferroni's correction runs over a data set's pairs of rows. A rival that the run lacks is
    left out.
    """
    tables = []
    for (role, rows), classifier in product(judged.groupby("role"), (NETWORK, REGRESSION)):
        present = set(rows["method"].unique())
        wanted = pd.DataFrame(
            (c.id, row_name(c.first, classifier), row_name(rival, classifier))
            for c in CONCLUSIONS
            for rival in c.rivals
            if c.role == role and row_name(rival, classifier) in present
        ).set_axis(["conclusion", "first", "second"], axis=1)
        pairs = list(dict.fromkeys(zip(wanted["first"], wanted["second"], strict=True)))
        rows = rows[rows["method"].isin({name for pair in pairs for name in pair})]
        for score in ("macro_f1", "auroc"):
            tests = wanted.merge(paired_tests(rows, pairs, alpha, seed, score))
            rivals = tests.groupby([*RUN, "conclusion"])
            tests = tests.assign(
                low=rivals["low"].transform("min"), high=rivals["high"].transform("min")
            )
            least = (
                tests.sort_values("difference").groupby([*RUN, "conclusion"]).head(1).sort_index()
            )
            columns = [*RUN, "conclusion", "first", "second", "difference", "low", "high"]
            tables.append(least[columns].assign(role=role, classifier=classifier, score=score))
    return pd.concat(tables, ignore_index=True)


def row_by_row(judged: pd.DataFrame, alpha: float = 0.05, seed: int = 0) -> pd.DataFrame:
    """The network's rows in two families: cosines added to the heuristic, and Eq. 6 against 7."""
    families = [
        [(f"heuristic + {name}", "heuristic") for name in COSINES],
        [(name, method.name) for name, method in BY_EQUATION_7.items()],
    ]
    return pd.concat(paired_tests(judged, pairs, alpha, seed) for pairs in families)


def by_domain(judged: pd.DataFrame, alpha: float = 0.05, seed: int = 0) -> pd.DataFrame:
    """The paper's best row against the heuristic in each of the target's domains."""
    rows, tables = judged[judged["role"] == "target"], []
    for classifier in (NETWORK, REGRESSION):
        first, second = (row_name(m, classifier) for m in (printed.BEST["target"], "heuristic"))
        own, share = rows[rows["method"].isin([first, second])], alpha / rows["domain"].nunique()
        tests = paired_tests(own, [(first, second)], share, seed, per=[*RUN, "domain"])
        tables.append(tests.drop(columns="p_bonferroni").assign(classifier=classifier))
    return pd.concat(tables, ignore_index=True).assign(role="target", score="macro_f1")
