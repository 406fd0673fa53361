"""The figures printed in "Unsupervised Evaluation for Question Answering with Transformers".

`role` is "source" for SQuAD and "target" for SubjQA.
"""

import pandas as pd

from goldless.qa.replication import classifier_inputs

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
_MACRO_F1 = {
    "source": [45.65, 63.62, 87.23, 49.19, 63.63, 55.28, 87.90, 88.43, 88.33, 78.58, 69.14],
    "target": [42.11, 46.44, 61.90, 69.36, 58.44, 68.14, 74.56, 72.29, 76.42, 83.38, 90.46],
}

TABLE_1 = pd.DataFrame(
    [
        (*key, layer, difference, p)
        for key, differences in _DIFFERENCES.items()
        for layer, (difference, p) in enumerate(zip(differences, _P_VALUES[key], strict=True), 1)
    ],
    columns=["role", "split", "layer", "paper_difference", "paper_p"],
)
TABLE_2 = pd.DataFrame(
    {"role": ["source"] * 2 + ["target"] * 2, "split": ["dev", "test"] * 2}
    | {"paper_questions": [700, 843, 475, 1145]}
)
TABLE_3 = pd.DataFrame(
    {"role": role, "method": method.name, "paper_macro_f1": score / 100}
    for role, scores in _MACRO_F1.items()
    for method, score in zip(classifier_inputs.TABLE_3, scores, strict=True)
)
ACCURACY = {"source": 0.9137, "target": 0.807}
BEST = {"source": "heuristic + cos weight", "target": "heuristic + cos concat"}
