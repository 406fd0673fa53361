"""Simulated people mark the sheets that `goldless qa` writes, in the ways that real ones do.

Only the models are replaced: by a judge that is noisy, and that flatters the system C. The systems
are all but equal, which is where a wrong winner is likeliest. docs/marking.md has the results for
GOLDLESS_TRIALS=200.
"""

import os
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binom

import goldless
from goldless.tools.answers import assess, read
from goldless.tools.answers.judge import Answers, Panel

pytestmark = pytest.mark.whole
TRIALS = int(os.environ.get("GOLDLESS_TRIALS", "20"))
QUESTIONS = 300


@pytest.fixture(autouse=True)
def simulated_judge(monkeypatch):
    """It reads its score from the context, where `batch` has put one for each system."""

    def judge(reader, model, asked, panel, other_answers):
        rows = [
            (row, one.id, one.question.text, one.question.context, system, answers[row])
            for row, one in enumerate(asked)
            for system, answers in other_answers.items()
        ]
        table = pd.DataFrame(rows, columns=["row", "id", "question", "context", "system", "answer"])
        scores = [float(context.split()["ABC".index(system)]) for *_, context, system, _ in rows]
        unknown = dict.fromkeys(["start", "end", "focus", "max_prob", "p_answerable"], np.nan)
        table = table.assign(p_correct=scores, note="", abstains=False, checkable=True, **unknown)
        return Answers(table, np.zeros(1))

    version = SimpleNamespace(name="simulated", revision="")
    route = SimpleNamespace(name="", note="", converted=False)
    reader = SimpleNamespace(version=version, route=route, fast=False)
    monkeypatch.setattr(assess, "choose_panel", lambda *arguments: Panel(reader))
    monkeypatch.setattr(read, "answer", judge)


def batch(rng, size=QUESTIONS, ease=0.6):
    """Questions of varied difficulty. Systems that err give the same wrong answer half the time."""
    is_right = ease + rng.normal(size=(size, 1)) + rng.normal(scale=0.6, size=(size, 3)) > 0
    wrong = np.where(rng.random((size, 3)) < 0.5, "wrong", ["wrong a", "wrong b", "wrong c"])
    scores = expit(1.5 * is_right + rng.normal(size=(size, 3)) + [-1, -1, 0])
    ids = [f"q{number}" for number in rng.integers(10**12, size=size)]
    table = pd.DataFrame(np.where(is_right, "right", wrong), columns=list("ABC"))
    contexts = [" ".join(f"{score:.3f}" for score in row) for row in scores]
    return table.assign(id=ids, question=[f"{id_}?" for id_ in ids], context=contexts)


class Team:
    """Runs the tool into one folder. `run` returns the summary, with the true accuracies."""

    def __init__(self, folder, rng):
        self.folder, self.rng, self.questions = folder, rng, batch(rng)

    def run(self, systems, labels=None, **options):
        options |= {"answers": list(systems), "labels": labels, "report": False}
        summary = goldless.assess_answers(self.questions, self.folder, **options).summary
        return summary | {"truth": self.questions[list(systems)].eq("right").mean()}

    def marks(self, name="to_label.csv"):
        sheet = pd.read_csv(self.folder / name, dtype=str, keep_default_na=False)
        return sheet.assign(correct=np.where(sheet["answer"] == "right", "yes", "no"))


def whole_sheet(team):
    team.run("ABC")
    yield "all marked", team.run("ABC", team.marks())


def half_done(team):
    team.run("ABC")
    yield "stopped halfway", team.run("ABC", team.marks()[: team.rng.integers(40, 61)])


def wrong_answers_skipped(team):
    team.run("ABC")
    marks = team.marks()
    is_skipped = marks["correct"].eq("no") & (team.rng.random(len(marks)) < 0.15)
    yield "some hard rows left blank", team.run("ABC", marks[~is_skipped])
    yield "after marking what it asks", team.run("ABC", team.marks())


def system_added(team):
    team.run("AB")
    yield "at once", team.run("ABC", team.marks())
    yield "after marking what it asks", team.run("ABC", team.marks())


def system_dropped(team):
    team.run("ABC")
    yield "at once", team.run("AC", team.marks())
    yield "after marking what it asks", team.run("AC", team.marks())


def three_people(team):
    team.run("ABC", share=3, to_label=150)
    shares = [team.marks(f"shares/{number}/to_label-{number}.csv") for number in (1, 2, 3)]
    done = [shares[0], shares[1][: team.rng.integers(30, 70)], shares[2][:20]]
    yield "two do not finish", team.run("ABC", done)


def earlier_batch(team):
    team.run("ABC")
    marks = team.marks()
    harder = batch(team.rng, QUESTIONS // 2, ease=-0.6)
    team.questions = pd.concat([team.questions[: QUESTIONS // 2], harder], ignore_index=True)
    yield "at once", team.run("ABC", marks)
    yield "after marking what it asks", team.run("ABC", team.marks())


def outcome(summary):
    """An interval of a system that is waiting would cover for nothing, so it is not counted."""
    truth, best = summary["truth"], summary["best"]
    bounded = [system for system in summary["systems"] if not system.get("waiting")]
    intervals = [(*system["interval"], truth[system["name"]]) for system in bounded]
    return {
        "intervals": len(intervals),
        "missed": sum(not low - 1e-9 <= true <= high + 1e-9 for low, high, true in intervals),
        "width": sum(high - low for low, high, _ in intervals),
        "wrong_winners": int(best is not None and truth[best] < truth.max()),
        "withheld": int(len(bounded) < len(truth)),
    }


@pytest.mark.parametrize(
    "story",
    [
        whole_sheet,
        half_done,
        wrong_answers_skipped,
        system_added,
        system_dropped,
        three_people,
        earlier_batch,
    ],
)
def test_intervals_cover_and_wrong_winners_are_rare(story, tmp_path):
    outcomes = pd.DataFrame(
        {"when": when, **outcome(summary)}
        for trial in range(TRIALS)
        for when, summary in story(Team(tmp_path / str(trial), np.random.default_rng(trial)))
    )
    totals = outcomes.groupby("when", sort=False).sum()
    shares = totals[["withheld", "wrong_winners"]] / TRIALS
    shares["cover"] = 1 - totals["missed"] / totals["intervals"]
    shares["width"] = totals["width"] / totals["intervals"]
    print(f"\n{story.__name__}\n{shares.round(3).to_string()}")
    assert all(totals["missed"] <= binom.ppf(0.99, totals["intervals"].clip(lower=1), 0.05))
    assert all(totals["wrong_winners"] <= binom.ppf(0.99, TRIALS, 0.05))
    assert shares["withheld"].iloc[-1] <= 0.1  # to withhold every verdict would pass the rest
