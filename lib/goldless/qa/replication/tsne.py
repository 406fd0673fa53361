"""The paper's Figure 2: a window's tokens in two dimensions, layer by layer."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.manifold import TSNE

from goldless.qa.data.examples import NO_GOLD, Example, Gold
from goldless.qa.reading.geometry import principal_components, span_cosines
from goldless.qa.reading.reader import Reader, Reading
from goldless.runtime.cache import Row, cached_rows
from goldless.runtime.hardware import across_cores

ROLES = ["context", "question", "gold answer", "predicted answer", "gold and predicted"]


def pick_right_and_wrong(measures: pd.DataFrame, seed: int = 0) -> dict[str, str]:
    """Draw a "right" and a "wrong" answer at random, blind to their cosines. Return their ids.

    Both need one window and a gold span of several tokens. The right one matches the first gold
    answer, which is the one that the figure shows. A wrong one that shares no word with a gold
    answer is preferred. A kind that does not occur is left out.
    """
    rows = measures[measures["windows"].eq(1) & measures["gold_tokens"].ge(2)]
    rows = rows.sample(frac=1, random_state=seed)
    wrong = rows[~rows["exact"]].sort_values("f1", key=lambda f1: f1 > 0, kind="stable")
    candidates = {"right": rows[rows["gold_first_exact"]], "wrong": wrong}
    return {kind: table["id"].iloc[0] for kind, table in candidates.items() if len(table)}


def project(
    reader: Reader,
    example: Example,
    variance: float = 0.95,
    steps: int = 1000,
    seed: int = 0,
    every: int = 1,
) -> pd.DataFrame:
    """Project the answer's window to two dimensions, as the paper's section 2.3 does.

    Every `every`-th layer goes through a PCA that keeps `variance`, and then `steps` steps of
    t-SNE. The result has `layer`, `x`, `y` and `role`, which is one of `ROLES`. Each layer has a
    row per token, the question's before the context's, and the index counts those from 0.
    """

    def compute(_: list[Example]) -> list[Row]:
        reading = reader.read(example.question)
        window = reading.windows[reading.window]
        gold = window.tokens(example.gold.start, example.gold.end)
        predicted = window.tokens(*reading.span)
        shown = np.concatenate([window.question, window.context])
        positions_by_role = {  # a later role overrides an earlier one
            "question": window.question,
            "gold answer": gold,
            "predicted answer": predicted,
            "gold and predicted": np.intersect1d(gold, predicted),
        }
        role_codes = np.full(len(shown), ROLES.index("context"))
        for role, positions in positions_by_role.items():
            role_codes[np.isin(shown, positions)] = ROLES.index(role)

        perplexity = min(30, (len(shown) - 1) / 3)
        tsne = TSNE(perplexity=perplexity, max_iter=steps, random_state=seed, n_jobs=1)
        layers = reading.hidden(reading.window)[every - 1 :: every]
        components = [principal_components(layer, variance)[shown] for layer in layers]
        points = across_cores(lambda tokens: clone(tsne).fit_transform(tokens), components)
        return [{"role": role_codes, "points": np.ravel(points)}]

    settings = {"version": 1, "reader": reader.settings, "options": [variance, steps, seed]}
    if every > 1:
        settings["every"] = every
    rows = cached_rows("projection", settings, [example], lambda item: item.content, compute, 1)
    row = rows.iloc[0]
    roles = np.array(ROLES)[row["role"]]
    points_by_layer = row["points"].reshape(-1, len(roles), 2)
    return pd.concat(
        pd.DataFrame({"layer": number * every, "x": points[:, 0], "y": points[:, 1], "role": roles})
        for number, points in enumerate(points_by_layer, start=1)
    )


def project_with_tokens(reading: Reading, gold: Gold = NO_GOLD, **options: Any) -> pd.DataFrame:
    """`project` one reading, and add the text of each `token`.

    The result holds the data's text, so it is for showing and not for saving.
    """
    window = reading.windows[reading.window]
    ids = np.array(window.inputs["input_ids"])[np.concatenate([window.question, window.context])]
    tokens = np.array([reading.reader.decode([id_]) for id_ in ids.tolist()])
    points = project(reading.reader, Example("", "", "", reading.question, gold), **options)
    return points.assign(token=tokens[points.index])


def project_right_and_wrong(
    reader: Reader, examples: list[Example], measures: pd.DataFrame, seed: int = 0, **options: Any
) -> pd.DataFrame:
    """`project` the two answers of `pick_right_and_wrong`, and add each one's `kind` and `id`."""
    by_id = {example.id: example for example in examples}
    tables = [
        project(reader, by_id[id_], seed=seed, **options).assign(kind=kind, id=id_)
        for kind, id_ in pick_right_and_wrong(measures, seed).items()
    ]
    return pd.concat(tables) if tables else pd.DataFrame(columns=["kind", "id"])


def mean_cosines(reading: Reading, variance: float = 0.95) -> list[float]:
    """The mean cosine (Eq. 1) of the predicted answer's tokens, in each layer."""
    tokens = reading.windows[reading.window].tokens(*reading.span)
    (by_layer,) = span_cosines(reading.hidden(reading.window), [tokens], variance)
    return [mean for mean, _ in by_layer]
