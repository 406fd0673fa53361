"""Notebook 01: the sizes of the splits, and the lengths of their texts.

`sizes` has a row per data set and split, and `questions` a row per dev or test question.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from goldless.reporting import qa_paper
from goldless.reporting.display import grid, listing


def sizes_table(sizes: pd.DataFrame) -> pd.DataFrame:
    """Add the column `paper_questions`, with the counts of the paper's Table 2."""
    return sizes.merge(qa_paper.TABLE_2, how="left").astype({"paper_questions": "Int64"})


def on_shared_contexts(questions: pd.DataFrame) -> str:
    """How many dev questions the classifier skips, because their context is also in test."""
    shared = questions.groupby("data_set", sort=False)["shared"].sum()
    skipped = (f"{count} dev questions of {name}" for name, count in shared.items() if count)
    return f"So it skips {listing(skipped, 'no question')}."


def on_unseen_domains(by_domain: pd.DataFrame) -> str:
    """Which domains have no training questions."""
    unseen = by_domain.loc[by_domain["train"] == 0, "domain"]
    if unseen.empty:
        return "The reader trains on every domain."
    return f"The reader never trains on {listing(unseen)}, so those test how well it carries over."


def lengths_figure(questions: pd.DataFrame) -> Figure:
    """The cumulative distributions of the contexts' lengths, and of the gold answers'."""
    figure, axes = grid(1, 2, 5, 3)
    panels = {"context_words": "context", "gold_words": "first gold answer"}
    for ax, (column, label) in zip(axes[0], panels.items(), strict=True):
        sns.ecdfplot(questions, x=column, hue="data_set", log_scale=True, ax=ax)
        ax.set(xlabel=f"words in the {label}", ylabel="share up to this length")
        ax.xaxis.set_major_formatter("{x:g}")
        powers_of_ten = np.ptp(np.log10(ax.get_xlim()))
        ax.xaxis.set_minor_formatter("{x:g}" if powers_of_ten < 1 else "")
        ax.get_legend().set_title("")
    return figure


def on_lengths(questions: pd.DataFrame) -> str:
    """The median length of each data set's gold answers."""
    medians = questions.groupby("data_set", sort=False)["gold_words"].median()
    lengths = listing(f"{words:.0f} in {name}" for name, words in medians.items())
    return f"The median answer's length in words is {lengths}"


def lengths_table(questions: pd.DataFrame) -> pd.DataFrame:
    """A row per data set: its typical lengths, and how many gold answers a question has."""
    return questions.groupby("data_set", sort=False, as_index=False).agg(
        median_words_in_a_context=("context_words", "median"),
        most_words=("context_words", "max"),
        median_words_in_an_answer=("gold_words", "median"),
        mean_number_of_gold_answers=("gold_answers", "mean"),
    )


def on_splits(sizes: pd.DataFrame) -> Iterator[str]:
    """A sentence per data set. Its rows are in the order train, dev, test."""
    for name, rows in sizes.groupby("data_set", sort=False):
        train, dev, test = rows["questions"]
        yield (
            f"{name} has {train:,} training, {dev:,} dev and {test:,} test questions, and no "
            "training context is in dev or test."
        )
