"""The study's two protocols: whose tokens the cosines are taken over, and on which rows."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Protocol:
    name: str
    span: str  # "gold" or "predicted"
    min_gold_tokens: int  # questions with a shorter gold span are left out

    def view(self, measures: pd.DataFrame) -> pd.DataFrame:
        """Keep this protocol's rows, with its span's `tokens`, `cos_1`, `std_1`, ...

        No other column about the gold span remains.
        """
        prefix = f"{self.span}_"
        own = measures.filter(regex=rf"^{prefix}(tokens|cos_\d+|std_\d+)$")
        rest = measures.drop(columns=measures.filter(regex="^gold_").columns)
        rows = pd.concat([rest, own.rename(columns=lambda c: c.removeprefix(prefix))], axis=1)
        return rows[measures["gold_tokens"] >= self.min_gold_tokens].assign(protocol=self.name)


AS_PUBLISHED = Protocol("as published", span="gold", min_gold_tokens=2)
LABEL_FREE = Protocol("label-free", span="predicted", min_gold_tokens=0)
PROTOCOLS = [AS_PUBLISHED, LABEL_FREE]


def under_both(measures: pd.DataFrame) -> pd.DataFrame:
    """Stack both protocols' views, told apart by the column `protocol`."""
    return pd.concat([protocol.view(measures) for protocol in PROTOCOLS], ignore_index=True)


def by_decoding(measures: pd.DataFrame) -> pd.DataFrame:
    """The published protocol's rows, for two ways to decode an answer and two to mark it.

    Each of the four is a `protocol` of its own, with its `exact` and the heuristic's features.
    """
    measures = measures[measures["gold_tokens"] >= AS_PUBLISHED.min_gold_tokens]
    own = measures.filter(regex="^independent_")
    independent = {name.removeprefix("independent_"): values for name, values in own.items()}
    views = [
        ("best span", "any", {}, "exact"),
        ("best span", "first", {}, "gold_first_exact"),
        ("independent", "any", independent, "gold_independent_exact"),
        ("independent", "first", independent, "gold_independent_first_exact"),
    ]
    return pd.concat(
        AS_PUBLISHED.view(measures.assign(**features, exact=measures[marks])).assign(
            protocol=f"{decoding}, {gold} gold answer", decoding=decoding, gold=gold
        )
        for decoding, gold, features, marks in views
    ).reset_index(drop=True)


def cosine_columns(rows: pd.DataFrame, kinds: str = "cos|std") -> list[str]:
    """Name the columns of the layers that this reader has: readers in one table may differ."""
    columns = rows.filter(regex=rf"^({kinds})_\d+$")
    return list(columns.columns[columns.notna().any()])


def by_layer(rows: pd.DataFrame) -> pd.DataFrame:
    """Reshape a view to a row per question and `layer`. One-token spans have no `cosine`."""
    keys = ["setting", "role", "protocol", "split", "domain", "id", "context", "exact", "tokens"]
    long = rows.melt(keys, cosine_columns(rows, "cos"), "layer", "cosine").dropna(subset="cosine")
    return long.assign(layer=long["layer"].str.removeprefix("cos_").astype(int))
