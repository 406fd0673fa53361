"""Semantic textual similarity (STS): its data, and how well an encoder agrees with it.

The data are pairs of sentences, each with people's score of how alike the two are in meaning.
Every score is put on a scale from 0 to 1.
"""

import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from scipy.stats import norm, pearsonr, rankdata
from sklearn.preprocessing import normalize

from goldless.errors import InputError
from goldless.io.cells import as_cell
from goldless.io.columns import Columns
from goldless.io.storage import digest
from goldless.io.tables import read_records
from goldless.paths import SAMPLE
from goldless.runtime.downloads import GITHUB, fetch, public_file
from goldless.runtime.provenance import used
from goldless.search.engines.encoders import Encoder

ASSIN = f"{GITHUB}/ruanchaves/assin/f8ed74afb10dbc9e588e66c764ca66b002a50fc5/sources"
STSB = f"{GITHUB}/PhilipMay/stsb-multi-mt/30de0dec4ee199b7f42351d3f1a0b19592955385/data"
NAMES = ["assin-ptpt", "assin-ptbr", "assin2", "stsb-pt", "stsb-en"]
PAIR = ["first", "second", "score"]  # the columns of a pair
COLUMNS = Columns(
    {"first": "sentence1", "second": "sentence2", "score": "", "split": ""},
    required=(*PAIR, "split"),
)
_RESAMPLES = 500


def load(source: str) -> pd.DataFrame:
    """Return the pairs of one of `NAMES`, of "sample:pairs", or of a user's table.

    The columns are `first`, `second`, `score`, `split` (train or test) and `data_set`.
    """
    if source in NAMES:
        read = _read_stsb if source.startswith("stsb") else _read_assin
        pairs = pd.concat(read(source, split).assign(split=split) for split in ("train", "test"))
    else:
        path = SAMPLE / "pairs.csv" if source == "sample:pairs" else Path(source).expanduser()
        if not path.is_file():
            raise InputError(
                f"{source!r} is not a file, nor one of {', '.join(NAMES)}, sample:pairs."
            )
        pairs = _read_table(path)
    used.data[source] = digest(pairs.to_numpy().tolist())
    return pairs.assign(data_set=Path(source).name.removeprefix("sample:"))


def _read_stsb(name: str, split: str) -> pd.DataFrame:
    """The STS benchmark's scores run from 0 to 5."""
    file = f"{name}-{split}.csv"
    path = fetch(public_file(f"stsb/{file}", f"{STSB}/{file}"))
    pairs = pd.read_csv(path, names=PAIR, keep_default_na=False)
    return pairs.assign(score=pairs["score"] / 5)


def _read_assin(name: str, split: str) -> pd.DataFrame:
    """ASSIN's scores run from 1 to 5."""
    file = f"{name}-{split}.xml"
    if file == "assin2-train.xml":
        file = "assin2-train-only.xml"
    path = fetch(public_file(f"assin/{file}", f"{ASSIN}/{file}"))
    rows = [
        (pair.findtext("t"), pair.findtext("h"), (float(pair.attrib["similarity"]) - 1) / 4)
        for pair in ElementTree.parse(path).iter("pair")
    ]
    return pd.DataFrame(rows, columns=PAIR)


def _read_table(path: Path) -> pd.DataFrame:
    rows = []
    for place, row in read_records(path, COLUMNS):
        cells = {role: as_cell(value).strip() for role, value in row.items()}
        split = cells["split"].lower()
        try:
            score = float(cells["score"].replace(",", "."))
        except ValueError:
            score = math.nan
        if not (0 <= score <= 1 and split in ("train", "test")):
            raise InputError(f"{place}: give a score from 0 to 1, and the split train or test.")
        rows.append((cells["first"], cells["second"], score, split))
    return pd.DataFrame(rows, columns=[*PAIR, "split"])


def train_and_test(
    pairs: pd.DataFrame, per_test: int | None, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the training pairs, and `per_test` random test pairs of each data set (None for all).

    A training pair is dropped if it shares a sentence with one of those test pairs.
    """
    shuffled = pairs[pairs["split"] == "test"].sample(frac=1, random_state=seed)
    drawn = shuffled.groupby("data_set").head(per_test or len(shuffled))
    test = drawn.sort_values("data_set", kind="stable")
    test_sentences = {*test["first"], *test["second"]}
    overlaps_test = pairs[["first", "second"]].isin(test_sentences).any(axis=1)
    return pairs[pairs["split"].eq("train") & ~overlaps_test], test


def cosines(encoder: Encoder, pairs: pd.DataFrame) -> pd.Series:
    """Return the cosine of each pair's two embeddings, with the index of `pairs`."""
    first = encoder.embed(pairs["first"], "query")  # (pairs, dimensions)
    second = encoder.embed(pairs["second"], "query")
    if encoder.similarity != "cosine":  # otherwise they have unit length already
        first, second = normalize(first), normalize(second)
    return pd.Series((first * second).sum(axis=1), pairs.index)


def correlations(
    similarities: pd.DataFrame,
    pairs: pd.DataFrame,
    baseline: str,
    alpha: float = 0.05,
    seed: int = 0,
) -> pd.DataFrame:
    """Compare encoders by Spearman's correlation between their cosines and people's scores.

    `similarities` has shape (pairs, encoders) and the index of `pairs`. `baseline` names one of its
    columns. The result has a row for each `data_set` and `encoder`, with the number of `pairs`, the
    `spearman` correlation, its `change` from the baseline's, and that change's `low` and `high`:

        change +- z * sd

    sd is the change's standard deviation over 500 bootstrap samples of the pairs, which are the
    same for every encoder. z is the normal quantile at 1 - alpha / (2 m). That is Bonferroni's
    correction for m comparisons: one for each data set and each encoder but the baseline.
    """
    data_sets = pairs.groupby("data_set", sort=False)
    comparisons = data_sets.ngroups * max(similarities.shape[1] - 1, 1)
    z = norm.isf(alpha / 2 / comparisons)
    rows = []
    for name, data_set in data_sets:
        size = len(data_set)
        spearman = _bootstrap_spearman(similarities.loc[data_set.index], data_set["score"], seed)
        for encoder, values in spearman.items():
            changes = values - spearman[baseline]
            change, margin = changes[0], z * np.nanstd(changes[1:])
            rows.append((name, encoder, size, values[0], change, change - margin, change + margin))
    return pd.DataFrame(
        rows, columns=["data_set", "encoder", "pairs", "spearman", "change", "low", "high"]
    )


def _bootstrap_spearman(
    similarities: pd.DataFrame, scores: pd.Series, seed: int
) -> dict[str, np.ndarray]:
    """Each encoder's correlations, of shape (1 + resamples,). The first is on the data as it is."""
    size = len(scores)
    samples = np.random.default_rng(seed).integers(size, size=(1 + _RESAMPLES, size))
    samples[0] = np.arange(size)
    score_ranks = rankdata(scores.to_numpy()[samples], axis=1)
    spearman = {}
    for encoder in similarities:
        ranks = rankdata(similarities[encoder].to_numpy()[samples], axis=1)
        spearman[encoder] = pearsonr(ranks, score_ranks, axis=1).statistic
    return spearman
