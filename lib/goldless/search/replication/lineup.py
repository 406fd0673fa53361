"""The systems of the paper's three tables, and which of them stands for which of the paper's."""

from pathlib import Path

import pandas as pd

from goldless.io.storage import digest

# The kinds of system. The paper compares the first three. "General" is a ready-made encoder.
BM25, UNTUNED, TUNED, GENERAL = KINDS = ("BM25", "untuned", "tuned", "general")
TABLE_3_ENCODER = "Legal-BERTimbau-sts-large-v2"  # the paper's tuned encoder
RECIPE = "MLM, then STS"  # how that encoder was trained
BEFORE = "before"  # stands for a training, in the name of the model that has had none


def tuned_by(training: str) -> str:
    """The name of the system whose encoder has had this training."""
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
    plain_models = [untuned]
    if versions and trained[BEFORE] != untuned:
        plain_models.append(trained[BEFORE])

    paper_encoders = [model for model in encoders if Path(model).name == TABLE_3_ENCODER]
    general = [model for model in encoders if model not in (*plain_models, *paper_encoders)][:1]
    if paper_encoders:
        kinds = dict.fromkeys(general, GENERAL) | {untuned: UNTUNED, paper_encoders[0]: TUNED}
    elif RECIPE in trained:
        kinds = dict.fromkeys(general, GENERAL) | {trained[BEFORE]: UNTUNED, trained[RECIPE]: TUNED}
    else:
        kinds = dict.fromkeys(general, TUNED)

    names = _short_names([*plain_models, *encoders])
    in_order = [
        *((names[model], model) for model in plain_models),
        *versions.items(),
        *((name, model) for model, name in names.items() if model not in plain_models),
    ]
    rows = [(name, model, kinds.get(model, "")) for name, model in in_order]
    return pd.DataFrame([(BM25, "", BM25), *rows], columns=["system", "model", "kind"])


def _short_names(models: list[str]) -> dict[str, str]:
    """Name each model by the last part of its path, unless an earlier one has taken that name."""
    names: dict[str, str] = {}
    for model in dict.fromkeys(models):
        short = Path(model).name
        names[model] = model if short in names.values() else short
    return names


def by_kind(ranks: pd.DataFrame) -> dict[str, str | None]:
    """Name the system of each of `KINDS`, or None, from a table with `system` and `kind`."""
    if "kind" not in ranks:  # release 0.1's tables have only the systems' order
        _, untuned, *encoders = ranks["system"].unique()
        ranks = systems(untuned, {}, encoders)
    system_of_kind = dict(zip(ranks["kind"], ranks["system"], strict=True))
    return {kind: system_of_kind.get(kind) for kind in KINDS}
