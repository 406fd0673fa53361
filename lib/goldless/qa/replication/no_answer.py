"""Notebook 05b: what replies of "no answer" do to the paper's scores. Nothing here runs a model.

`answers` has a row per question, as the functions of `abstention` give them.
"""

import numpy as np
import pandas as pd

from goldless.qa.reading import heuristics

ARGMAX, BEST_SPAN = "argmax", "best span"  # the two ways to decode, as values of `protocol`
ONE_TOKEN_RULE = "longer than one token"


def share_in_majority(macro_f1: float) -> float:
    """The share q of the larger class, from the macro F1 m of always guessing that class.

    That guess has an F1 of 2q / (1 + q) on the larger class, and of 0 on the other. So
    m = q / (1 + q), and q = m / (1 - m). It does not say which class is the larger.
    """
    return macro_f1 / (1 - macro_f1)


def replace_at_random(answers: pd.DataFrame, share: float, seed: int) -> pd.DataFrame:
    """Turn this share of each split's answers into [CLS]: one token, no shared words, and wrong.

    With one seed, a larger share replaces all the answers that a smaller one does.
    """
    order = pd.Series(np.random.default_rng(seed).random(len(answers)), answers.index)
    is_replaced = order.groupby(answers["split"]).rank(pct=True) <= share
    replaced = answers.assign(abstains=is_replaced, exact=answers["exact"] & ~is_replaced)
    replaced.loc[is_replaced, heuristics.COLUMNS] = 0
    replaced.loc[is_replaced, "predicted_tokens"] = 1
    return replaced


def one_token_rule(answers: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Trust every test answer of two or more tokens. The rows are like `classifier.predict`'s."""
    test = answers[answers["split"] == "test"]
    keys = test[["setting", "protocol", "split", "id"]].assign(method=ONE_TOKEN_RULE, seed=seed)
    return keys.assign(probability=test["predicted_tokens"].gt(1).astype("float32"))
