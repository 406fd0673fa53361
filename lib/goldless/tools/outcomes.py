"""What the two tools return: a table and a summary, which show themselves."""

import html
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from goldless.display import inert
from goldless.io.files import read_json, read_text
from goldless.io.output_folder import Folder, unguarded


def columns_line(taken: dict[str, str]) -> str:
    return "Columns: " + ", ".join(f"{role} from {name!r}" for role, name in taken.items()) + "."


def _as_html(lines: list[str], table: pd.DataFrame) -> str:
    paragraphs = "".join(f"<p>{html.escape(line)}</p>" for line in lines)
    shown = table.to_html(index=False, border=0, na_rep="", float_format="{:.3f}".format)
    return inert(paragraphs + shown)


@dataclass(frozen=True, eq=False)
class AnswerAssessment:
    """`table` is answers.jsonl, `summary` is summary.json, and `examples` is examples.json."""

    table: pd.DataFrame = field(repr=False)
    summary: dict[str, Any]
    examples: pd.DataFrame = field(repr=False)
    index: pd.Index | None = field(default=None, repr=False)  # of the DataFrame that was given

    @property
    def aligned(self) -> pd.DataFrame:
        """`table` under the index of the DataFrame that was given, to assign columns back to it."""
        return self.table if self.index is None else self.table.set_axis(self.index)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open what `goldless qa` wrote."""
        summary, path = Folder(folder, "qa").summary(), Path(folder).expanduser()
        rows = pd.DataFrame(map(json.loads, read_text(path / "answers.jsonl").splitlines()))
        table = rows.astype({"start": "Int64", "end": "Int64"})
        return cls(table, summary, pd.DataFrame(read_json(path / "examples.json")))

    def _lines(self) -> list[str]:
        s, (low, high) = self.summary, self.summary["interval"]
        lines = [
            f"Estimated accuracy ({s['criterion']}) of {s['answered']:,} answers: "
            f"{s['estimated_accuracy']:.1%}, between {low:.1%} and {high:.1%}.",
            f"Method: {s['method']}.",
            f"Accepted: {s['accepted']:,}. {s['acceptance']}",
        ]
        if measured := s.get("measured"):
            among = (
                ""
                if measured["precision"] is None
                else f", and {measured['precision']:.1%} of the accepted"
            )
            lines.append(
                f"Against the file's {measured['questions']:,} gold answers: "
                f"{measured['accuracy']:.1%} are right{among}."
            )
            if blank := measured.get("blank"):
                lowest = measured["accuracy"] * measured["questions"] / s["answered"]
                lines.append(
                    f"{blank:,} rows have a blank gold cell, and are left out of that. If they "
                    f"have no answer, {lowest:.1%} are right: say so in a column is_impossible."
                )
        if taken := s.get("columns"):
            lines.append(columns_line(taken | s.get("measured", {}).get("columns", {})))
        return lines + s["notes"]

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        return _as_html(self._lines(), self.table.drop(columns=["start", "end"]).head())


@dataclass(frozen=True, eq=False)
class SearchComparison:
    """`table` is systems.csv, `summary` is summary.json, and `disagreements` its CSV file."""

    table: pd.DataFrame = field(repr=False)
    summary: dict[str, Any]
    disagreements: pd.DataFrame = field(repr=False)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open what `goldless search` wrote."""
        summary, path = Folder(folder, "search").summary(), Path(folder).expanduser()
        texts = dict.fromkeys(["system", "query", "document", "best"], unguarded)
        table = pd.read_csv(path / "systems.csv", converters=texts, dtype={"rank": "Int64"})
        differences = pd.read_csv(path / "disagreements.csv", converters=texts)
        return cls(
            table, summary, differences.astype(dict.fromkeys(differences.columns[3:], "Int64"))
        )

    def _lines(self) -> list[str]:
        lines = [self.summary["verdict"]]
        if given := self.summary.get("given"):
            lines.append(
                f"On the {self.summary['queries']['given']:,} given queries, "
                f"{given['ranking'][0]} leads. "
                f"The label-free ranking has a tau of {given['tau']:.2f} with theirs, and a "
                f"regret of {given['regret']:.3f}."
            )
        if taken := self.summary.get("columns"):
            lines.append(columns_line(taken))
        for name, prefixes in self.summary.get("prefixes", {}).items():
            if any(prefixes.values()):
                query, document = prefixes["query"], prefixes["document"]
                lines.append(
                    f"{name} reads {query!r} before queries, {document!r} before documents."
                )
        return lines + self.summary["notes"]

    def _shown(self) -> pd.DataFrame:
        shown = self.table.filter(
            ["system", "ndcg", "low", "high", "ndcg_given", "query_ms", "index_mb"]
        )
        names = {
            "ndcg": "nDCG@10",
            "ndcg_given": "on given",
            "query_ms": "ms/query",
            "index_mb": "index MB",
        }
        costs = {
            c: shown[c].map("{:.1f}".format, na_action="ignore") for c in ("query_ms", "index_mb")
        }
        return shown.assign(**costs).rename(columns=names)

    def __str__(self) -> str:
        table = self._shown().to_string(index=False, na_rep="", float_format="{:.3f}".format)
        return "\n".join([table, "", *self._lines()])

    def _repr_html_(self) -> str:
        return _as_html(self._lines(), self._shown())
