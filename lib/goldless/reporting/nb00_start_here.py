"""Notebook 00: one question with an answer, and one without. Its figure is in `token_figures`."""

import pandas as pd


def on_two_questions(table: pd.DataFrame) -> str:
    """Compare two rows' `mean_cosine` and `MaxProb`. Only the first question has an answer."""
    answerable, unanswerable = (row for _, row in table.iterrows())
    return (
        f"The mean cosine is {answerable['mean_cosine']:.2f} where there is an answer, and "
        f"{unanswerable['mean_cosine']:.2f} where there is none. MaxProb is "
        f"{answerable['MaxProb']:.2f} against {unanswerable['MaxProb']:.2f}."
    )
