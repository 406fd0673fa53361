"""The README's figures are the published claims', and its commands work."""

import re
import shlex

import pandas as pd
import pytest

from goldless.cli import main
from goldless.paths import CHECKOUT

README = (CHECKOUT / "README.md").read_text("utf-8")
FINDINGS = README.split("## Findings")[1].split("\n## ")[0].split("\n- ")[1:]
SESSIONS = re.findall(r"```console\n\$ (.*?)\n(.*?)```", README, re.S)


@pytest.mark.parametrize("finding", FINDINGS, ids=lambda text: text[:30])
def test_each_figure_is_a_claim_of_the_notebook_that_it_cites(finding):
    claims = pd.read_csv(CHECKOUT / "outputs/published/claims.csv")
    cited = claims[claims["notebook"].isin(re.findall(r"(\w+)\.ipynb", finding))]
    values = cited[["paper", "ours"]].stack().dropna()
    figures = re.findall(r"(-?\d+\.(\d+))(%| points)?", finding)
    assert figures
    for figure, decimals, hundredths in figures:
        scaled = values * (100 if hundredths else 1)
        assert figure in {f"{value:.{len(decimals)}f}" for value in scaled}


@pytest.mark.parametrize(("command", "shown"), SESSIONS, ids=[c for c, _ in SESSIONS])
def test_each_command_prints_what_is_shown(command, shown, tmp_path, monkeypatch, capsys):
    """Whole numbers and times vary with the machine, so only the words and the scores count."""

    def parts(text):
        lines = [line for line in text.splitlines() if not line.startswith("The results are in")]
        scores = re.findall(r"\b0\.\d{3}\b|\d+\.\d(?=%)", "\n".join(lines))
        return re.sub(r"[\d.]+", "", " ".join(lines)).split(), [float(s) for s in scores]

    monkeypatch.chdir(tmp_path)
    assert main([*shlex.split(command)[1:], "--no-report"]) == 0
    (words, scores), (printed_words, printed_scores) = parts(shown), parts(capsys.readouterr().out)
    assert words == printed_words and scores == pytest.approx(printed_scores, rel=0.03)


def test_the_other_commands_are_those_that_ci_and_the_tests_run():
    blocks = "".join(re.findall(r"```sh\n(.*?)```", README, re.S))
    commands = [line.partition("#")[0].strip() for line in blocks.splitlines()]
    assert commands == ["./run_all.sh", "./run_all.sh test"] and len(SESSIONS) == 2
    script = (CHECKOUT / ".ci/run").read_text()
    assert "./run_all.sh --out" in script and "\n./run_all.sh test\n" in script


def test_links_between_the_documents_lead_somewhere():
    for page in [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
