"""Figure 2: a window's tokens in two dimensions, layer by layer."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.manifold import TSNE

from goldless.qa.data.examples import NO_GOLD, Example, Gold
from goldless.qa.reading.geometry import principal_components, span_agreement
from goldless.qa.reading.reader import Reader, Reading
from goldless.runtime.cache import Row, cached_rows
from goldless.runtime.hardware import across_cores

ROLES = ["context", "question", "gold answer", "predicted answer", "gold and predicted"]


def pick(measures: pd.DataFrame, seed: int = 0) -> dict[str, str]:
    """Draw the ids of a right and a wrong answer at random, blind to their cosines.

    Both need one window and a gold span of several tokens. The right one matches the gold span
    that is drawn, and a wrong one that shares no word with it is preferred. A kind that does not
    occur is left out.
    """
    rows = measures[measures["windows"].eq(1) & measures["gold_tokens"].ge(2)]
    rows = rows.sample(frac=1, random_state=seed)
    wrong = rows[~rows["exact"]].sort_values("f1", key=lambda f1: f1 > 0, kind="stable")
    kinds = {"right": rows[rows["gold_first_exact"]], "wrong": wrong}
    return {kind: found["id"].iloc[0] for kind, found in kinds.items() if len(found)}


def project(
    reader: Reader,
    example: Example,
    variance: float = 0.95,
    steps: int = 1000,
    seed: int = 0,
    every: int = 1,
) -> pd.DataFrame:
    """Return `layer`, `x`, `y` and `role` for each question and context token: PCA, then t-SNE."""

    def compute(_: list[Example]) -> list[Row]:
        reading = reader.read(example.question)
        window = reading.windows[reading.window]
        gold = window.tokens(example.gold.start, example.gold.end)
        predicted = window.tokens(*reading.span)
        shown = np.concatenate([window.question, window.context])
        role = np.zeros(len(shown), dtype=int)
        marked = [window.question, gold, predicted, np.intersect1d(gold, predicted)]
        for code, positions in enumerate(marked, start=1):
            role[np.isin(shown, positions)] = code
        perplexity = min(30, (len(shown) - 1) / 3)
        tsne = TSNE(perplexity=perplexity, max_iter=steps, random_state=seed, n_jobs=1)
        layers = reading.hidden(reading.window)[every - 1 :: every]
        inputs = [principal_components(layer, variance)[shown] for layer in layers]
        points = across_cores(lambda tokens: clone(tsne).fit_transform(tokens), inputs)
        return [{"role": role, "points": np.ravel(points)}]

    settings = {"version": 1, "reader": reader.settings, "options": [variance, steps, seed]}
    settings |= {"every": every} if every > 1 else {}
    row = cached_rows("projection", settings, [example], lambda e: e.content, compute, 1).iloc[0]
    roles = np.array(ROLES)[row["role"]]
    return pd.concat(
        pd.DataFrame({"layer": layer * every, "x": points[:, 0], "y": points[:, 1], "role": roles})
        for layer, points in enumerate(row["points"].reshape(-1, len(roles), 2), start=1)
    )


def with_words(reading: Reading, gold: Gold = NO_GOLD, **options: Any) -> pd.DataFrame:
    """`project` one question, and give each point its `token`. Such a table holds text."""
    window = reading.windows[reading.window]
    ids = np.array(window.inputs["input_ids"])[np.concatenate([window.question, window.context])]
    tokens = np.array([reading.reader.decode([id_]) for id_ in ids.tolist()])
    points = project(reading.reader, Example("", "", "", reading.question, gold), **options)
    return points.assign(token=tokens[points.index])


def mean_cosines(reading: Reading, variance: float = 0.95) -> list[float]:
    """The mean cosine of the reader's own answer, in each layer."""
    tokens = reading.windows[reading.window].tokens(*reading.span)
    (layers,) = span_agreement(reading.hidden(reading.window), [tokens], variance)
    return [mean for mean, _ in layers]


def right_and_wrong(
    reader: Reader, examples: list[Example], measures: pd.DataFrame, seed: int = 0, **options: Any
) -> pd.DataFrame:
    """Pick two answers, and project each. The rows also carry their answer's `kind` and `id`."""
    by_id = {example.id: example for example in examples}
    parts = [
        project(reader, by_id[id_], seed=seed, **options).assign(kind=kind, id=id_)
        for kind, id_ in pick(measures, seed).items()
    ]
    return pd.concat(parts) if parts else pd.DataFrame(columns=["kind", "id"])
