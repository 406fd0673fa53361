"""Sentence similarity data: pairs of sentences with a score, which is put on a scale of 0 to 1."""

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
from goldless.runtime.downloads import GITHUB, fetch, public
from goldless.runtime.provenance import used
from goldless.search.engines.encoders import Encoder

ASSIN = f"{GITHUB}/ruanchaves/assin/f8ed74afb10dbc9e588e66c764ca66b002a50fc5/sources"
STSB = f"{GITHUB}/PhilipMay/stsb-multi-mt/30de0dec4ee199b7f42351d3f1a0b19592955385/data"
NAMES = ["assin-ptpt", "assin-ptbr", "assin2", "stsb-pt", "stsb-en"]
PAIR = ["first", "second", "score"]
COLUMNS = Columns(
    {"first": "sentence1", "second": "sentence2", "score": "", "split": ""}, (*PAIR, "split")
)


def load(source: str) -> pd.DataFrame:
    """Return `first`, `second`, `score` and `split` (train or test) of a named set or a table."""
    if source in NAMES:
        pairs = pd.concat(_public(source, split).assign(split=split) for split in ("train", "test"))
    else:
        path = SAMPLE / "pairs.csv" if source == "sample:pairs" else Path(source).expanduser()
        if not path.is_file():
            raise InputError(
                f"{source!r} is not a file, nor one of {', '.join(NAMES)}, sample:pairs."
            )
        pairs = _own(path)
    used.data[source] = digest(pairs.to_numpy().tolist())
    return pairs.assign(data_set=Path(source).name.removeprefix("sample:"))


def _public(name: str, split: str) -> pd.DataFrame:
    """STS-B's scores run from 0 to 5, and ASSIN's from 1 to 5."""
    if name.startswith("stsb"):
        file = f"{name}-{split}.csv"
        path = fetch(public(f"stsb/{file}", f"{STSB}/{file}"))
        pairs = pd.read_csv(path, names=PAIR, keep_default_na=False)
        return pairs.assign(score=pairs["score"] / 5)
    file = f"{name}-{split}{'-only' if (name, split) == ('assin2', 'train') else ''}.xml"
    found = ElementTree.parse(fetch(public(f"assin/{file}", f"{ASSIN}/{file}"))).iter("pair")
    rows = [
        (p.findtext("t"), p.findtext("h"), (float(p.attrib["similarity"]) - 1) / 4) for p in found
    ]
    return pd.DataFrame(rows, columns=PAIR)


def _own(path: Path) -> pd.DataFrame:
    rows = []
    for place, row in read_records(path, COLUMNS):
        first, second, text, split = (as_cell(value).strip() for value in row.values())
        try:
            score = float(text.replace(",", "."))
        except ValueError:
            score = math.nan
        if not (0 <= score <= 1 and split.lower() in ("train", "test")):
            raise InputError(f"{place}: give a score from 0 to 1, and the split train or test.")
        rows.append((first, second, score, split.lower()))
    return pd.DataFrame(rows, columns=[*PAIR, "split"])


def train_and_test(
    pairs: pd.DataFrame, per_test: int | None, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Draw `per_test` test pairs of each set. No pair that shares a sentence with them trains."""
    test = pairs[pairs["split"] == "test"].sample(frac=1, random_state=seed)
    test = (
        test.groupby("data_set").head(per_test or len(test)).sort_values("data_set", kind="stable")
    )
    seen = pairs[["first", "second"]].isin({*test["first"], *test["second"]}).any(axis=1)
    return pairs[pairs["split"].eq("train") & ~seen], test


def cosines(encoder: Encoder, pairs: pd.DataFrame) -> pd.Series:
    first, second = (encoder.embed(pairs[side], "query") for side in ("first", "second"))
    if encoder.similarity != "cosine":
        first, second = normalize(first), normalize(second)
    return pd.Series((first * second).sum(axis=1), pairs.index)


def correlations(
    found: pd.DataFrame, pairs: pd.DataFrame, baseline: str, alpha: float = 0.05, seed: int = 0
) -> pd.DataFrame:
    """Per set and encoder (a column of `found`): Spearman's correlation, and its change from
    `baseline`, with a paired bootstrap interval under Bonferroni's correction.
    """
    rows, sets = [], pairs.groupby("data_set", sort=False)
    reach = norm.isf(alpha / 2 / (sets.ngroups * max(found.shape[1] - 1, 1)))
    for name, own in sets:
        drawn = np.random.default_rng(seed).integers(len(own), size=(501, len(own)))
        drawn[0] = np.arange(len(own))
        truth = rankdata(own["score"].to_numpy()[drawn], axis=1)
        ranked = {e: rankdata(found.loc[own.index, e].to_numpy()[drawn], axis=1) for e in found}
        draws = {
            encoder: pearsonr(ranks, truth, axis=1).statistic for encoder, ranks in ranked.items()
        }
        for encoder, values in draws.items():
            change, *others = values - draws[baseline]
            margin = reach * np.nanstd(others)
            rows.append(
                (name, encoder, len(own), values[0], change, change - margin, change + margin)
            )
    return pd.DataFrame(
        rows, columns=["data_set", "encoder", "pairs", "spearman", "change", "low", "high"]
    )
