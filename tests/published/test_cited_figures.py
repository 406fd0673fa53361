"""Every figure in notebook 12's tables and the README's findings is in the notebook it cites."""

import json
import re

import pandas as pd
import pytest

from goldless.paths import CHECKOUT
from goldless.reporting import nb12_findings as report

PUBLISHED = CHECKOUT / "outputs" / "published"
CLAIMS = pd.read_csv(PUBLISHED / "claims.csv")
FINDINGS = (CHECKOUT / "README.md").read_text("utf-8").split("## Findings")[1].split("\n## ")[0]


def printed_lines(number):
    """What a published notebook's code printed: each sentence, figure title and table row."""
    (path,) = (PUBLISHED / "notebooks").glob(f"{number}_*.ipynb")
    for cell in json.loads(path.read_text("utf-8"))["cells"]:
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            yield from "".join(data.get("text/markdown", "")).splitlines()
            yield from "".join(data.get("text/html", "")).split("</tr>")
            yield output.get("metadata", {}).get("image/png", {}).get("alt", "")


def numbers_in(text):
    return re.findall(r"-?\d+\.\d+|\d+(?=%)", text)


def is_same(cited, printed):
    """Either may be out of 1 or out of 100, and the notebook may give more digits."""
    half_a_digit = 0.5 * 10 ** -len(cited.partition(".")[2])
    its_half = 0.5 * 10 ** -len(printed.partition(".")[2])
    tolerance = 1.001 * half_a_digit
    return any(
        scale * its_half <= tolerance and abs(float(cited) - scale * float(printed)) <= tolerance
        for scale in (1, 100, 0.01)
    )


def is_printed(figures, number):
    """The figures stand together on one line, in this order."""
    for line in printed_lines(number):
        remaining = iter(numbers_in(line))
        if all(any(is_same(cited, printed) for printed in remaining) for cited in figures):
            return True
    return False


def test_the_search_can_fail():
    assert is_same("6.4", "0.064") and is_same("0.12", "0.117") and is_same("64", "64.3")
    assert not is_same("6.4", "0.06") and not is_same("6.4", "-6.4")
    assert not is_printed(["12.3", "45.6", "78.9"], "05")


PAPERS = pd.concat(
    table(CLAIMS)
    for table in (report.answering_table, report.abstaining_table, report.searching_table)
)
OURS = report.our_methods_table(CLAIMS, [*report.WITH_NO_LABELS, *report.WITH_LABELS])


def test_no_headline_is_left_out_of_the_published_run():
    assert len(OURS) == len(report.WITH_NO_LABELS) + len(report.WITH_LABELS)
    assert len(PAPERS) == len(report.ANSWERING) + 3 + len(report.SEARCHING)


@pytest.mark.parametrize("row", PAPERS.to_dict("records"), ids=lambda row: row["the paper says"])
def test_a_papers_claim_with_its_interval(row):
    figures = numbers_in(f"{row['we found']} {row['our interval']}")
    assert len(figures) == 3 and is_printed(figures, row["notebook"])


@pytest.mark.parametrize("row", OURS.to_dict("records"), ids=lambda row: row["task"])
@pytest.mark.parametrize("column", ["ours", "strongest baseline", "our lead"])
def test_our_claim_its_baseline_and_their_difference(row, column):
    figures = numbers_in(row[column])
    assert figures and is_printed(figures, row["notebook"])


@pytest.mark.parametrize("finding", FINDINGS.split("\n- ")[1:], ids=lambda text: text[2:40])
def test_a_finding_of_the_readme(finding):
    (number,) = re.findall(r"\[(\d\d[bc]?)\]\(", finding)
    figures = re.findall(r"-?\d+\.\d+", finding)
    assert figures and [each for each in figures if not is_printed([each], number)] == []
