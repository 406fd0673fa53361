"""Simulated people mark the sheets that `goldless search` writes, in the ways that real ones do.

Three simulated systems see relevance through noise, beside the tool's own two kinds of BM25.
Nothing here follows the estimator's model. docs/marking.md has the results for GOLDLESS_TRIALS=50.
"""

import os

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import goldless
from goldless.search.data.run_files import read_run

pytestmark = pytest.mark.whole
TRIALS = int(os.environ.get("GOLDLESS_TRIALS", "12"))
QUERIES, DOCUMENTS, WORDS = 60, 200, 150
DISCOUNTS = 1 / np.log2(np.arange(2, 12))


class Team:
    """Runs the tool into one folder. `run` returns its result, and each system's true nDCG@10."""

    def __init__(self, folder, rng):
        self.folder, self.rng = folder, rng
        self.words = rng.integers(WORDS, size=(DOCUMENTS, 4))
        texts = [" ".join(f"w{word}" for word in words) for words in self.words]
        self.corpus = pd.DataFrame({"id": [f"d{n}" for n in range(DOCUMENTS)], "text": texts})
        self.relevant, self.rankings = {}, {}
        self.log = self.new_queries(QUERIES)

    def new_queries(self, count):
        """Each has a word of a relevant document and a stray one. Each batch has its own leader."""
        rng, queries = self.rng, []
        skills = rng.uniform(1.6, 2.6, 3)
        for _ in range(count):
            relevant = rng.choice(DOCUMENTS, 1 + rng.poisson(2), replace=False)
            query = f"w{self.words[relevant[0], 0]} w{rng.integers(WORDS)} q{len(self.relevant)}"
            signal = np.isin(np.arange(DOCUMENTS), relevant) * rng.lognormal(0, 0.4)
            noise = 0.7 * rng.normal(size=DOCUMENTS) + 0.7 * rng.normal(size=(3, DOCUMENTS))
            tops = np.argsort(-(skills[:, None] * signal + noise))[:, :30]
            for system, top in zip("ABC", tops, strict=True):
                self.rankings[system, query] = [f"d{number}" for number in top]
            self.relevant[query] = {f"d{number}" for number in relevant}
            queries.append(query)
        return queries

    def system(self, name):
        return lambda queries, depth: [self.rankings[name, query] for query in queries]

    def run(self, systems, judgments=None, **options):
        options |= {"encoders": [], "language": "en", "report": False, "judgments": judgments}
        options["queries"] = {query.split()[-1]: query for query in self.log}
        options["systems"] = {name: self.system(name) for name in systems}
        result = goldless.compare_search(self.corpus, self.folder, **options)
        return result, self.truth(result.table["system"])

    def truth(self, systems):
        """What marking every result would give: the ideal has the relevant ones that were found."""
        runs = {name: read_run(self.folder / f"runs/given/{name}.trec") for name in systems}
        scores = dict.fromkeys(runs, 0.0)
        for query in self.log:
            tops = {name: run.get(query.split()[-1], [])[:10] for name, run in runs.items()}
            found = self.relevant[query] & {id_ for top in tops.values() for id_ in top}
            for name, top in tops.items():
                gain = sum(DISCOUNTS[rank] for rank, id_ in enumerate(top) if id_ in found)
                scores[name] += gain / DISCOUNTS[: max(len(found), 1)].sum() / len(self.log)
        return pd.Series(scores)

    def marks(self, name="to_judge.csv"):
        sheet = pd.read_csv(self.folder / name, dtype=str, keep_default_na=False)
        pairs = zip(sheet["query"], sheet["document_id"], strict=True)
        is_relevant = [document in self.relevant[query] for query, document in pairs]
        return sheet.assign(relevant=np.where(is_relevant, "yes", "no"))


def whole_sheet(team):
    team.run("ABC", to_judge=100)
    yield "all marked", team.run("ABC", team.marks())


def half_done(team):
    team.run("ABC", to_judge=100)
    yield "stopped halfway", team.run("ABC", team.marks()[:50])


def system_added(team):
    team.run("AB", to_judge=100)
    yield "at once", team.run("ABC", team.marks())
    yield "after marking what it asks", team.run("ABC", team.marks())


def system_dropped(team):
    team.run("ABC", to_judge=100)
    yield "at once", team.run("AC", team.marks())


def three_people(team):
    team.run("ABC", to_judge=150, share=3)
    shares = [team.marks(f"shares/{number}/to_judge-{number}.csv") for number in (1, 2, 3)]
    yield "two do not finish", team.run("ABC", [shares[0], shares[1][:50], shares[2][:20]])


def earlier_batch(team):
    team.run("ABC", to_judge=100)
    marks = team.marks()
    team.log = team.log[: QUERIES // 2] + team.new_queries(QUERIES // 2)
    yield "at once", team.run("ABC", marks)
    yield "after marking what it asks", team.run("ABC", team.marks())


def outcome(result, truth):
    """The tool promises that the systems which it names hold the best in 9 cases of 10."""
    if result.summary["recommended"] is None:
        return {"withheld": 1, "intervals": 0, "missed": 0, "best_not_named": 0, "named": 0}
    table, named = result.table.set_index("system"), result.summary["shortlist"]
    is_covered = truth.between(table["given_low"], table["given_high"])
    return {
        "withheld": 0,
        "intervals": len(truth),
        "missed": (~is_covered).sum(),
        "best_not_named": int(truth[named].max() < truth.max()),
        "named": len(named),
    }


@pytest.mark.parametrize(
    "story", [whole_sheet, half_done, system_added, system_dropped, three_people, earlier_batch]
)
def test_intervals_cover_and_the_named_systems_hold_the_best(story, tmp_path):
    outcomes = pd.DataFrame(
        {"when": when, **outcome(*result)}
        for trial in range(TRIALS)
        for when, result in story(Team(tmp_path / str(trial), np.random.default_rng(trial)))
    )
    totals = outcomes.groupby("when", sort=False).sum()
    shares = totals[["withheld", "best_not_named", "named"]] / TRIALS
    shares["cover"] = 1 - totals["missed"] / totals["intervals"]
    print(f"\n{story.__name__}\n{shares.round(3).to_string()}")
    assert all(totals["missed"] <= binom.ppf(0.99, totals["intervals"].clip(lower=1), 0.05))
    assert all(totals["best_not_named"] <= binom.ppf(0.99, TRIALS, 0.1))
    assert shares["withheld"].iloc[-1] == 0  # to withhold every verdict would pass the rest
