"""`goldless label`: mark a folder's to_judge.csv in rounds, and bring its results up to date."""

import re
from dataclasses import replace
from pathlib import Path

import click

from goldless.io.output_folder import REPORT, Folder, as_csv
from goldless.search.evaluation.few_marks import ROUND
from goldless.search.evaluation.pooling import Pair
from goldless.tools import marking
from goldless.tools.corpus import evidence, outputs, sheet
from goldless.tools.corpus.logged import Logged
from goldless.tools.corpus.sheet import SHEET
from goldless.tools.outcomes import SearchComparison
from goldless.tools.report import write_report

ASKED = "Would someone who searched for this be glad to find this document?"


def label(folder: str | Path) -> str:
    """Ask about each unmarked pair, then choose more. Nothing is searched again."""
    own, before = Folder(folder, "search"), SearchComparison.load(folder)
    with own.held([]):
        logged, path = Logged.load(own.path), own.path / SHEET
        found, strays = sheet.matched(sheet.read(path) if path.is_file() else [], logged)
        pairs, marks = list(found), list(found.values())

        def rows() -> list[sheet.Row]:
            return strays + [sheet.row_of(p, logged, m) for p, m in zip(pairs, marks, strict=True)]

        def save() -> None:
            own.write({SHEET: as_csv(sheet.as_table(rows()), for_excel=True)}, add=True)

        def next_round() -> None:
            result = evidence.by_marks(before, logged, rows(), ROUND)
            said = result.summary["verdict"], result.summary["next_step"]
            click.echo("\n" + marking.printable("\n".join(said)))
            new = result.to_judge[result.to_judge["relevant"] == ""]
            pairs.extend(zip(new["query_id"], new["document_id"], strict=True))
            marks.extend([None] * len(new))

        marking.mark(
            marks, lambda at, whole: _described(pairs[at], logged, whole), save, next_round
        )

        saved = f"\n{len(marks) - marks.count(None)} pairs are marked in {path}."
        result = evidence.by_marks(before, logged, rows(), ROUND)
        if None in marks:  # the round is not over
            result = replace(result, to_judge=sheet.as_table(rows()))
        if result.summary == before.summary:
            return saved
        own.write(outputs.results(result), add=True)
        if (own.path / REPORT[0]).exists():
            write_report(own, "your_corpus")
    return f"{saved}\n\n{result}"


def _described(pair: Pair, logged: Logged, whole: bool) -> str:
    """The words that the document shares with the query are in bold."""
    query, terms = logged.queries[pair[0]], logged.excerpt.terms
    wanted = set(terms(query))

    def bold(word: re.Match[str]) -> str:
        return click.style(word[0], bold=True) if wanted & set(terms(word[0])) else word[0]

    text = marking.printable(logged.texts[pair[1]] if whole else logged.shown(pair))
    shown = re.sub(r"\w+", bold, text)
    return f"{shown}\n\nQuery: {marking.printable(query)}\n\n{ASKED}"
