"""The systems of the paper's three tables, and which of them stands for which of the paper's."""

from pathlib import Path

import pandas as pd

from goldless.io.storage import digest
from goldless.search.replication import printed

BM25, UNTUNED, TUNED, GENERAL = KINDS = ("BM25", "untuned", "tuned", "general")
RECIPE = "MLM, then STS"  # how the encoder of the paper's Table 3 was trained
BEFORE = "before"


def tuned_by(training: str) -> str:
    return f"tuned by {training}"


def ranks_file(model: str) -> str:
    """Each system's ranks are saved apart, so a later run can add a system and keep the rest."""
    return f"tables/ranks_{digest(model)[:8]}.parquet"


def systems(untuned: str, trained: dict[str, str], encoders: list[str]) -> pd.DataFrame:
    """Return each `system`, its `model` and its `kind`, which is empty for those with no part.

    `trained` has a model "before" training, and its versions by their training. The tuned encoder
    is the paper's own if it is among `encoders`, or else the version that follows its recipe.
    Failing both it is the first of `encoders`, and then no model is its untuned form.
    """
    versions = {tuned_by(name): model for name, model in trained.items() if name != BEFORE}
    base = [trained[BEFORE]] if versions else []
    names: dict[str, str] = {}
    for model in dict.fromkeys([untuned, *base, *encoders]):
        names[model] = model if Path(model).name in names.values() else Path(model).name

    theirs = [model for model in encoders if Path(model).name == printed.TABLE_3_ENCODER]
    general = [model for model in encoders if model not in (untuned, *base, *theirs)][:1]
    kinds = dict.fromkeys(general, GENERAL)
    if theirs:
        kinds |= {untuned: UNTUNED, theirs[0]: TUNED}
    elif RECIPE in trained:
        kinds |= {base[0]: UNTUNED, trained[RECIPE]: TUNED}
    else:
        kinds = dict.fromkeys(general, TUNED)

    rows = [(name, model) for model, name in names.items()]
    place = len({untuned, *base})
    rows[place:place] = versions.items()
    found = [(BM25, "", BM25), *((name, model, kinds.get(model, "")) for name, model in rows)]
    return pd.DataFrame(found, columns=["system", "model", "kind"])


def by_kind(ranks: pd.DataFrame) -> dict[str, str | None]:
    """Name the system of each kind. Release 0.1's tables have no `kind`, only their order."""
    if "kind" in ranks:
        found = dict(zip(ranks["kind"], ranks["system"], strict=True))
    else:
        _, untuned, *others = ranks["system"].unique()
        lined = systems(untuned, {}, others)
        found = dict(zip(lined["kind"], lined["system"], strict=True))
    return {kind: found.get(kind) for kind in KINDS}
