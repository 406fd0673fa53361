"""The README's figures are the published claims', and its commands work."""

import re
import shlex

import pandas as pd
import pytest

from goldless.cli import main
from goldless.paths import CHECKOUT

README = (CHECKOUT / "README.md").read_text("utf-8")
FINDINGS = README.split("## Findings")[1].split("\n## ")[0].split("\n- ")[1:]
FIGURE = r"(-?\d+\.\d+)(?:%| points)(?: \((-?\d+\.\d) to (-?\d+\.\d)\))?"
SESSIONS = re.findall(r"```console\n\$ (.*?)\n(.*?)```", README, re.S)


# Per finding, the claim that each of its figures gives, in the order of the text.
# An id is one of ours unless it begins with a slash.
ABSTAINING = ("from pretrained weights", "from the ready-made reader")
CLAIMS = [
    [
        "/qa-headline/raw-cosines-add/SQuAD/logistic",
        "/qa-headline/raw-cosines-add/SQuAD/logistic/label-free",
        "gold-length/SQuAD",
    ],
    [
        *(f"/qa-with-abstentions/table-3/{reader}/heuristic" for reader in ABSTAINING),
        "abstention/abstaining/from the ready-made reader",
    ],
    [
        "chat/left out/overlap/cosines",
        "chat/same data set/overlap/its own probability",
        "chat-gain/left out/overlap/plain numbers + probe",
    ],
    [
        "/search-headline/BM25/sentence/over/tuned/sentence",
        "/search-headline/tuned/paraphrase/over/BM25/paraphrase",
        "/search-headline/tuned/paraphrase/over/BM25/paraphrase/general encoder",
    ],
    [
        *(f"checked/overlap/{method}" for method in ("support", "MaxProb", "two readers")),
        "checked-lead/overlap/support",
    ],
    ["prose/grounding judge", "prose/word counts", "prose-gain/grounding judge"],
    [
        *(f"estimate/overlap/{method}" for method in ("two readers", "agreement")),
        "estimate-lead/overlap/agreement",
    ],
    [
        *(f"label-free-regret/{method}" for method in ("hard queries", "a fixed order")),
        "label-free-lead/a fixed order",
    ],
    [
        *(f"margin/overlap/labels {way}" for way in ("alone", "and confidences")),
        "margin-lead/overlap/labels alone",
    ],
    [
        "marks-regret/100/chosen pairs",
        "noisy-marks-regret/100/chosen pairs",
        "label-free-regret/a log, judged as the hard queries teach",
        "marks-regret-gain/100/chosen pairs",
    ],
    ["alone-regret/GPT-4", "alone-regret/marks", "alone-regret-gain/GPT-4"],
]


def _whole(id_):
    return id_[1:] if id_.startswith("/") else f"ours/{id_}"


@pytest.mark.parametrize(
    ("finding", "ids"), list(zip(FINDINGS, CLAIMS, strict=True)), ids=lambda value: str(value)[:25]
)
def test_each_figure_is_its_own_claim_from_the_notebook_that_it_cites(finding, ids):
    claims = pd.read_csv(CHECKOUT / "outputs/published/claims.csv", index_col="id")
    assert f"{claims.loc[_whole(ids[0]), 'notebook']}.ipynb" in finding
    figures = re.findall(FIGURE, finding)
    for (figure, low, high), id_ in zip(figures, ids, strict=True):
        claim = claims.loc[_whole(id_)]
        assert figure == f"{100 * claim['ours']:.1f}", id_
        if low:
            assert [low, high] == [f"{100 * claim[end]:.1f}" for end in ("low", "high")], id_
    assert not re.search(r"\d\.\d", re.sub(FIGURE, "", finding))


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
    assert commands == ["./run_all.sh", "./run_all.sh test"] and len(SESSIONS) == 3
    script = (CHECKOUT / ".ci/run").read_text()
    assert "./run_all.sh --out" in script and "\n./run_all.sh test || status=1\n" in script


def test_links_between_the_documents_lead_somewhere():
    for page in [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
