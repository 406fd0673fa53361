"""What the two tools return: a table and a summary, which show themselves."""

import html
import json
from contextlib import suppress
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from typing import Any, Self

import pandas as pd

from goldless.errors import InputError
from goldless.io.files import read_json, read_text
from goldless.io.output_folder import Folder, unguarded
from goldless.judges.scores import JUDGE
from goldless.marks import people
from goldless.marks.cards import printable
from goldless.reporting.display import inert
from goldless.search.evaluation.leaderboard import CUT
from goldless.tools.answers import wording
from goldless.tools.corpus import advice

_GAPS = ["behind", "behind_low", "behind_high"]  # of a search system to the leader


def columns_line(taken: dict[str, str]) -> str:
    return "Columns: " + ", ".join(f"{role} from {name!r}" for role, name in taken.items()) + "."


def _table(path: Path, column: str) -> pd.DataFrame:
    """Read one of the search tool's own tables, which has this column."""
    names = ["system", "query", "query_id", "document", "document_id", "best", "relevant"]
    texts, ranks = dict.fromkeys(names, unguarded), dict.fromkeys(["rank", "final_rank"], "Int64")
    with suppress(ValueError):
        if column in (
            table := pd.read_csv(StringIO(read_text(path)), converters=texts, dtype=ranks)
        ):
            return table
    raise InputError(
        f"{path} was saved in another layout. Run goldless search again to rewrite it."
    )


def _on_search_judge(judge: dict[str, Any]) -> str:
    """An entry of a search's `judges`, in words."""
    line = (
        f"The judge {judge['name']} passes {judge['pass_rate']:.0%} of {judge['results']:,} results"
    )
    low, high = judge["scale"]
    if high > 1:
        line += f", at {(low + high) / 2:g} or more on a scale of {low:g} to {high:g}"
    line += f", and alone would choose {judge['leader']}." if "leader" in judge else "."
    if "agreement" not in judge:
        return f"{line} No marks have checked it, so the intervals allow for its being useless."
    low, high = judge["agreement_interval"]
    line += (
        f" It agrees with {judge['agreement']:.0%} of {judge['marks']:,} marks ({low:.0%} to "
        f"{high:.0%}), where chance would give {judge['agreement_by_chance']:.0%}."
    )
    if "trust" in judge:
        line += f" The marks leave it {judge['trust']:.0%} of its weight."
    return line


def _as_html(lines: list[str], table: pd.DataFrame) -> str:
    paragraphs = "".join(f"<p>{html.escape(line)}</p>" for line in lines)
    shown = table.to_html(index=False, border=0, na_rep="", float_format="{:.3f}".format)
    return inert(paragraphs + shown)


@dataclass(frozen=True, eq=False)
class AnswerAssessment:
    """`table` is answers.jsonl, `summary` is summary.json, and the others are their JSON files."""

    table: pd.DataFrame = field(repr=False)
    summary: dict[str, Any]
    examples: pd.DataFrame = field(repr=False)
    index: pd.Index | None = field(default=None, repr=False)  # of the DataFrame that was given
    doubted: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)

    @property
    def aligned(self) -> pd.DataFrame:
        """`table` under the index of the DataFrame that was given, to assign columns back to it."""
        return self.table if self.index is None else self.table.set_axis(self.index)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open what `goldless qa` wrote."""
        summary, path = Folder(folder, "qa").summary(), Path(folder).expanduser()
        rows = pd.DataFrame(map(json.loads, read_text(path / "answers.jsonl").splitlines()))
        types = {"start": "Int64", "end": "Int64", "mark": "boolean"}
        types |= dict.fromkeys(["max_prob", "p_answerable", *rows.filter(like=JUDGE)], "float")
        table = rows.astype({column: types[column] for column in rows if column in types})
        doubted = read_json(path / "doubted.json")["answers"] if "judges" in summary else []
        examples = pd.DataFrame(read_json(path / "examples.json"))
        return cls(table, summary, examples, doubted=pd.DataFrame(doubted))

    def _lines(self) -> list[str]:
        summary = self.summary
        lines = wording.estimate(summary) + wording.against_gold(summary)
        if taken := summary.get("columns"):
            lines.append(columns_line(taken | summary.get("measured", {}).get("columns", {})))
        for system, column in summary.get("answer_columns", {}).items():
            if column != system:
                lines.append(f"The answers of {system} are those under {column!r}.")
        closing = [summary.get("next_step"), wording.gate(summary)]
        return [*lines, *summary["notes"], *filter(None, closing)]

    def __str__(self) -> str:
        tables = wording.tables(self.summary).items()
        shown = (f"\n{title}:\n{table.to_string(index=False)}" for title, table in tables)
        return printable("\n".join([*self._lines(), *shown]))

    def _repr_html_(self) -> str:
        first = self.table.drop(columns=["start", "end"]).head()
        return _as_html(self._lines(), wording.tables(self.summary).get("The systems", first))


@dataclass(frozen=True, eq=False)
class SearchComparison:
    """`table` is systems.csv, `summary` is summary.json, and the others are their CSV files."""

    table: pd.DataFrame = field(repr=False)
    summary: dict[str, Any]
    disagreements: pd.DataFrame = field(repr=False)
    differences: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    to_judge: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open what `goldless search` wrote, but for the sheet, which its user may have changed."""
        summary, path = Folder(folder, "search").summary(), Path(folder).expanduser()
        summary = {"basis": "generated", "final_ranking": summary["ranking"]} | summary
        table, missed = (
            _table(path / "systems.csv", "system"),
            _table(path / "disagreements.csv", "query"),
        )
        missed = missed.astype(dict.fromkeys(missed.columns[3:], "Int64"))
        if "systems" not in summary:  # release 0.1's
            return cls(table, summary, missed)
        return cls(table, summary, missed, _table(path / "differences.csv", "query"))

    @property
    def top(self) -> int:
        """How many results of each query are scored."""
        return self.summary.get("top", CUT)

    @property
    def deciding(self) -> pd.DataFrame:
        """The systems in their final order, with their scores on the evidence that decided it."""
        table = self.table
        if self.summary.get("basis") in ("log", "judgments", "qrels"):
            real = {c: c.replace("_given", "").replace("given_", "") for c in table if "given" in c}
            real["final_rank"] = "rank"
            table = table.drop(columns=list(real.values()), errors="ignore").rename(columns=real)
        columns = ["rank", "system", "ndcg", "low", "high", "recall", "mrr", "chance_best"]
        columns += ["query_ms", "index_mb", *_GAPS]
        return table.filter(columns).sort_values("rank", kind="stable", ignore_index=True)

    @property
    def opening(self) -> list[str]:
        """The system to use: how sure that is, what it is, what it costs, and a cheaper one."""
        return [self.summary["verdict"], *advice.sentences(self.deciding, self.summary)]

    @property
    def cheapest(self) -> str | None:
        """The cheapest system that seems as good as the recommended one, which may be that one."""
        return advice.cheapest(self.deciding, self.summary) if self.summary["recommended"] else None

    @property
    def remarks(self) -> list[str]:
        """What to do next, how the judges and people did, and the notes."""
        lines = list(filter(None, [self.summary.get("next_step")]))
        lines += map(_on_search_judge, self.summary.get("judges", []))
        lines += people.in_words(self.summary.get("markers"))
        lines += self.summary.get("judgments", {}).get("notes", [])
        if count := self.summary.get("marks_not_given"):
            lines.append(
                f"to_judge.csv has {count:,} marks that are not used here, and they stay there. To "
                "use them, pass it as --judgments."
            )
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

    @property
    def scores(self) -> pd.DataFrame:
        """`deciding` as people are shown it."""
        shown = self.deciding.drop(columns=["rank", *_GAPS], errors="ignore")
        for cost in ("query_ms", "index_mb"):
            shown[cost] = shown[cost].map("{:.1f}".format, na_action="ignore")
        names = {"ndcg": f"nDCG@{self.top}", "mrr": "MRR", "chance_best": "P(best)"}
        names |= {"query_ms": "ms/query", "index_mb": "index MB"}
        return shown.dropna(axis=1, how="all").rename(columns=names)

    def __str__(self) -> str:
        table = self.scores.to_string(index=False, na_rep="", float_format="{:.3f}".format)
        return printable("\n".join([*self.opening, "", table, "", *self.remarks]))

    def _repr_html_(self) -> str:
        return _as_html(self.opening + self.remarks, self.scores)
