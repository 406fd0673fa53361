"""The conditions under which the paper's results are tested: its protocols and its settings.

A protocol says whose tokens the cosines are taken over, and for which questions. A setting is one
reader on one data set. `measures` is a table of `question_numbers.gather_numbers`.
"""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Protocol:
    """Which span gives the cosines, and which questions count."""

    name: str
    span: str  # "gold" or "predicted"
    min_gold_tokens: int  # questions with a shorter gold span are left out

    def view(self, measures: pd.DataFrame) -> pd.DataFrame:
        """Keep this protocol's rows, and name it in a column `protocol`.

        Its span's columns are copied to `tokens`, `cos_1`, `std_1` and so on. All columns that
        begin with `gold_` are dropped, so nothing else about the gold span can reach a method.
        """
        prefix = f"{self.span}_"
        span_columns = measures.filter(regex=rf"^{prefix}(tokens|cos_\d+|std_\d+)$")
        span_columns = span_columns.rename(columns=lambda name: name.removeprefix(prefix))
        without_gold = measures.drop(columns=measures.filter(regex="^gold_").columns)
        rows = pd.concat([without_gold, span_columns], axis=1)
        return rows[measures["gold_tokens"] >= self.min_gold_tokens].assign(protocol=self.name)


# The paper takes the cosines of the gold span, which a user without labels does not have.
AS_PUBLISHED = Protocol("as published", span="gold", min_gold_tokens=2)
LABEL_FREE = Protocol("label-free", span="predicted", min_gold_tokens=0)
PROTOCOLS = [AS_PUBLISHED, LABEL_FREE]


def under_both(measures: pd.DataFrame) -> pd.DataFrame:
    """Stack both protocols' views, told apart by the column `protocol`."""
    return pd.concat([protocol.view(measures) for protocol in PROTOCOLS], ignore_index=True)


def by_decoding(measures: pd.DataFrame) -> pd.DataFrame:
    """Stack the published protocol's view for two ways to decode an answer, and two to mark it.

    `decoding` is "best span" or "independent", and `gold` says whether "any" gold answer counts
    or only the "first". Each of the four is named as a `protocol`, and has its own `exact` and
    heuristic features. `measures` must have been gathered with `independent=True`.
    """
    measures = measures[measures["gold_tokens"] >= AS_PUBLISHED.min_gold_tokens]
    independent_features = {
        name.removeprefix("independent_"): values
        for name, values in measures.filter(regex="^independent_").items()
    }
    variants = [
        ("best span", "any", {}, "exact"),
        ("best span", "first", {}, "gold_first_exact"),
        ("independent", "any", independent_features, "gold_independent_exact"),
        ("independent", "first", independent_features, "gold_independent_first_exact"),
    ]
    views = []
    for decoding, gold, features, label_column in variants:
        view = AS_PUBLISHED.view(measures.assign(**features, exact=measures[label_column]))
        name = f"{decoding}, {gold} gold answer"
        views.append(view.assign(protocol=name, decoding=decoding, gold=gold))
    return pd.concat(views).reset_index(drop=True)


def cosine_columns(rows: pd.DataFrame, kinds: str = "cos|std") -> list[str]:
    """Name a view's columns `cos_L` and `std_L`, or those of one of these `kinds`.

    Empty columns are left out, since readers in one table may have different numbers of layers.
    """
    columns = rows.filter(regex=rf"^({kinds})_\d+$")
    return list(columns.columns[columns.notna().any()])


def by_layer(rows: pd.DataFrame) -> pd.DataFrame:
    """Reshape a view to a row per question and `layer`, with that layer's mean `cosine`.

    A span of one token has no cosine, and so no rows.
    """
    keys = ["setting", "role", "protocol", "split", "domain", "id", "context", "exact", "tokens"]
    cosines = rows.melt(keys, cosine_columns(rows, "cos"), var_name="layer", value_name="cosine")
    cosines = cosines.dropna(subset="cosine")
    return cosines.assign(layer=cosines["layer"].str.removeprefix("cos_").astype(int))


def with_roles(table: pd.DataFrame, settings: pd.DataFrame | None = None) -> pd.DataFrame:
    """Add the columns `role` and `tuned`, which say what part each row's `setting` plays.

    `role` is that of its data, "source" or "target". `tuned` is whether its reader was trained on
    that data. Both are looked up in `settings`, or else in the table itself.
    """
    settings = table if settings is None else settings
    if "tuned" not in settings:
        settings = _roles_in_release_0_1(settings["setting"])
    by_setting = settings.drop_duplicates("setting").set_index("setting")
    return table.assign(
        role=table["setting"].map(by_setting["role"]),
        tuned=table["setting"].map(by_setting["tuned"]),
    )


def own_file_first(rows: pd.DataFrame, sources: pd.DataFrame) -> pd.DataFrame:
    """Put the target's rows first if it is a user's one file, since headlines name the first.

    `sources` is notebook 01's qa_sources.parquet.
    """
    target = sources.set_index("role").loc["target"]
    if target["train_file"] != target["test_file"]:
        return rows
    is_target = rows["role"] == "target"
    return pd.concat([rows[is_target], rows[~is_target]])


def _roles_in_release_0_1(names: pd.Series) -> pd.DataFrame:
    """That release's tables say these things only in the names of the settings."""
    adapted = names.str.endswith(", adapted")
    unadapted = names.str.endswith(", unadapted")
    role = (adapted | unadapted).map({True: "target", False: "source"})
    return pd.DataFrame({"setting": names, "role": role, "tuned": ~unadapted})
