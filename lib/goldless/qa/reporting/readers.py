"""Notebooks 01 and 02: the data, and what training did to the readers."""

from collections.abc import Iterator

import pandas as pd

from goldless.qa.replication import printed
from goldless.reporting.display import listing, side
from goldless.stats import clustered_mean

SHARES = ["before", "after", "gain", "low", "high"]


def beside_table_2(sizes: pd.DataFrame) -> pd.DataFrame:
    return sizes.merge(printed.TABLE_2, how="left").astype({"paper_questions": "Int64"})


def on_splits(sizes: pd.DataFrame) -> Iterator[str]:
    for name, rows in sizes.groupby("data_set", sort=False):
        train, dev, test = rows["questions"]
        yield (
            f"{name} has {train:,} training, {dev:,} dev and {test:,} test questions, and no "
            "training context is in dev or test."
        )


def on_shared_contexts(questions: pd.DataFrame) -> str:
    shared = questions.groupby("data_set", sort=False)["shared"].sum()
    each = (f"{count} dev questions of {name}" for name, count in shared.items() if count)
    return f"So it skips {listing(each, 'no question')}."


def on_unseen_domains(by_domain: pd.DataFrame) -> str:
    unseen = by_domain.loc[by_domain["train"] == 0, "domain"]
    if unseen.empty:
        return "The reader trains on every domain."
    return f"The reader never trains on {listing(unseen)}, so those test how well it carries over."


def on_lengths(questions: pd.DataFrame) -> str:
    medians = questions.groupby("data_set", sort=False)["gold_words"].median()
    each = listing(f"{words:.0f} in {name}" for name, words in medians.items())
    return f"The median answer's length in words is {each}"


def lengths(questions: pd.DataFrame) -> pd.DataFrame:
    by_set = questions.groupby("data_set", sort=False, as_index=False)
    return by_set.agg(
        median_words_in_a_context=("context_words", "median"),
        most_words=("context_words", "max"),
        median_words_in_an_answer=("gold_words", "median"),
        mean_number_of_gold_answers=("gold_answers", "mean"),
    )


def on_training(losses: pd.DataFrame, name: str) -> str:
    end = losses.max(numeric_only=True)
    return (
        f"It trained on {end.questions:,.0f} of the {end.available:,.0f} {name} questions. That "
        f"was {end.tokens:,.0f} tokens, in {end.step:,.0f} steps."
    )


def stacked_losses(by_run: dict[str, pd.DataFrame]) -> pd.DataFrame:
    each = (losses.assign(run=name) for name, losses in by_run.items())
    return pd.concat(each).drop(columns=["questions", "available"])


def on_losses(losses: pd.DataFrame) -> str:
    dev = losses[losses["split"] == "dev"].groupby("run", sort=False)["loss"]
    if (fell := dev.last() < dev.first()).all():
        return "Training lowers the loss, also on dev questions that it does not train on"
    return f"The loss on dev questions does not fall for {listing(fell.index[~fell])}"


def gains(by_run: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each run's scores before and after, with the gain's interval from resampling contexts."""
    rows = []
    for name, answers in by_run.items():
        for score, column in [("exact match", "exact"), ("F1", "f1")]:
            old, new = (answers[f"{column}_{when}"].astype(float) for when in ("before", "after"))
            gain = clustered_mean(new - old, list(answers["context"]))
            rows.append((name, len(answers), score, old.mean(), new.mean(), *gain.values()))
    return pd.DataFrame(rows, columns=["run", "questions", "score", *SHARES])


def on_gains(scores: pd.DataFrame) -> Iterator[str]:
    for row in scores[scores["score"] == "F1"].itertuples():
        verdict = side(row.low, row.high, "a clear gain", "a clear loss", "within chance")
        yield (
            f"{row.run}: training takes F1 from {row.before:.1%} to {row.after:.1%}. On "
            f"{row.questions:,} test questions, that is {verdict}."
        )
