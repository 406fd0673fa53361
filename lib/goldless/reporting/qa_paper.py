"""What "Unsupervised Evaluation for Question Answering with Transformers" prints and concludes.

That is the paper by Muttenthaler, Augenstein and Bjerva (2020). `role` is "source" for SQuAD and
"target" for SubjQA.
"""

from dataclasses import dataclass

import pandas as pd

from goldless.qa.replication import classifier_inputs

# Table 1, for layers 1 to 6: right answers' mean cosine minus wrong answers', and its p-value.
_DIFFERENCES = {
    ("source", "dev"): [0.037, 0.040, 0.054, 0.061, 0.151, 0.157],
    ("source", "test"): [0.031, 0.021, 0.028, 0.023, 0.094, 0.095],
    ("target", "dev"): [-0.028, -0.036, -0.027, 0.089, 0.115, 0.116],
    ("target", "test"): [-0.034, -0.031, -0.020, 0.109, 0.133, 0.129],
}
_P_VALUES = {
    ("source", "dev"): [0.121, 0.069, 0.007, 0.002, 0, 0],
    ("source", "test"): [0.312, 0.256, 0.419, 0.422, 0, 0],
    ("target", "dev"): [0.012, 0.020, 0.185, 0, 0, 0],
    ("target", "test"): [0, 0.001, 0.232, 0, 0, 0],
}
# Table 3, out of 100, in the order of `classifier_inputs.TABLE_3`.
_MACRO_F1 = {
    "source": [45.65, 63.62, 87.23, 49.19, 63.63, 55.28, 87.90, 88.43, 88.33, 78.58, 69.14],
    "target": [42.11, 46.44, 61.90, 69.36, 58.44, 68.14, 74.56, 72.29, 76.42, 83.38, 90.46],
}

TABLE_1 = pd.DataFrame(
    [
        (role, split, layer, differences[layer - 1], _P_VALUES[role, split][layer - 1])
        for (role, split), differences in _DIFFERENCES.items()
        for layer in range(1, 7)
    ],
    columns=["role", "split", "layer", "paper_difference", "paper_p"],
)
TABLE_2 = pd.DataFrame(
    [
        ("source", "dev", 700),
        ("source", "test", 843),
        ("target", "dev", 475),
        ("target", "test", 1145),
    ],
    columns=["role", "split", "paper_questions"],
)
TABLE_3 = pd.DataFrame(
    {"role": role, "method": method.name, "paper_macro_f1": score / 100}
    for role, scores in _MACRO_F1.items()
    for method, score in zip(classifier_inputs.TABLE_3, scores, strict=True)
)
MACRO_F1 = TABLE_3.set_index(["role", "method"])["paper_macro_f1"]

# The two rows of Table 3 that the abstract quotes, and their accuracy.
BEST = {"source": "heuristic + cos weight", "target": "heuristic + cos concat"}
ACCURACY = {"source": 0.9137, "target": 0.807}


@dataclass(frozen=True)
class ClassifierConclusion:
    """Something that the paper concludes from Table 3, as a comparison of that table's rows.

    On the data set with this `role`, the row `first` beats each of its `rivals`. With `tie`, it
    does not differ from them.
    """

    id: str
    role: str
    text: str
    first: str
    rivals: tuple[str, ...]
    tie: bool = False

    @property
    def printed_gap(self) -> float:
        """The paper's macro F1 of `first` minus its best rival's, or NaN if it prints none."""
        first, *rivals = MACRO_F1.loc[self.role].reindex([self.first, *self.rivals])
        return first - max(rivals)


BASELINES = ("majority", "QA concat", "heuristic")
COSINES = ("cos raw", "cos weight", "cos concat")
COSINES_ADD = "the cosines add to the heuristic's macro F1"
ORACLE_WINS = "knowing the label's CDF beats approximating it"


def _conclusions_on_either_data_set(role: str) -> list[ClassifierConclusion]:
    best = BEST[role]
    best_by_equation_7 = classifier_inputs.BY_EQUATION_7[best].name
    return [
        ClassifierConclusion("cosines-add", role, COSINES_ADD, best, ("heuristic",)),
        ClassifierConclusion(
            "raw-cosines-add",
            role,
            "the raw cosines add to the heuristic",
            "heuristic + cos raw",
            ("heuristic",),
        ),
        ClassifierConclusion(
            "approximations",
            role,
            "Eq. 6 and Eq. 7 do not differ",
            best,
            (best_by_equation_7,),
            tie=True,
        ),
    ]


CONCLUSIONS = [
    *_conclusions_on_either_data_set("source"),
    *_conclusions_on_either_data_set("target"),
    ClassifierConclusion(
        "heuristic-leads",
        "source",
        "the heuristic beats the other baselines and the cosines alone",
        "heuristic",
        ("majority", "QA concat", *COSINES),
    ),
    ClassifierConclusion(
        "cosines-beat-majority",
        "source",
        "the weighted cosines alone beat the majority",
        "cos weight",
        ("majority",),
    ),
    ClassifierConclusion(
        "raw-cosines-alone",
        "target",
        "the raw cosines alone beat every baseline",
        "cos raw",
        BASELINES,
    ),
    ClassifierConclusion(
        "concatenated-cosines-alone",
        "target",
        "the concatenated cosines alone beat every baseline",
        "cos concat",
        BASELINES,
    ),
    ClassifierConclusion(
        "merging", "source", "weighting beats concatenating", "cos weight", ("cos concat",)
    ),
    ClassifierConclusion(
        "merging", "target", "concatenating beats weighting", "cos concat", ("cos weight",)
    ),
    ClassifierConclusion(
        "oracle", "source", ORACLE_WINS, "cos weight (CDF-aware oracle)", ("cos weight",)
    ),
    ClassifierConclusion(
        "oracle", "target", ORACLE_WINS, "cos concat (CDF-aware oracle)", ("cos concat",)
    ),
]
BY_ID_AND_ROLE = {(conclusion.id, conclusion.role): conclusion for conclusion in CONCLUSIONS}
