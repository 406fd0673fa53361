"""Notebook 08: the queries, and how far each style is from its source.

`sentences` and `chosen` are the notebook's sentence_facts and query_facts: a row for each sentence
or query, with its `document`, its offsets `start` and `end`, and its number of `words`.
"""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from goldless.reporting.display import PALETTE, grid, legend_above
from goldless.search.querying import styles

SHARES = ["terms_in_sentence", "terms_in_document"]  # the columns of `wording_table` shown in %


def query_shapes_figure(sentences: pd.DataFrame, chosen: pd.DataFrame) -> Figure:
    """How long the queries are beside all sentences, and where in their documents they stand."""
    figure, ((length_ax, place_ax),) = grid(1, 2, 5, 3.2)
    sns.ecdfplot(x=sentences["words"], label="all sentences", ax=length_ax)
    sns.ecdfplot(x=chosen["words"], label="queries", ax=length_ax)
    length_ax.set(xlabel="words", ylabel="share up to this length")
    length_ax.set_xlim(0, chosen["words"].quantile(0.98) * 1.3)

    document_lengths = chosen["document"].map(sentences.groupby("document")["end"].max())
    places = chosen["start"] / document_lengths
    sns.histplot(x=places, bins=10, binrange=(0, 1), color=PALETTE[1], ax=place_ax)
    place_ax.set(xlabel="place in the document (0 is its start, 1 its end)", ylabel="queries")
    legend_above(length_ax)
    return figure


def on_lengths(sentences: pd.DataFrame, chosen: pd.DataFrame) -> str:
    """Say whether the median query is longer than the median sentence."""
    query_words, sentence_words = chosen["words"].median(), sentences["words"].median()
    verdict = "long" if query_words > sentence_words else "not long"
    return (
        f"The chosen sentences are {verdict}: their median is {query_words:.0f} words, against "
        f"{sentence_words:.0f} for all sentences"
    )


def wording_table(rows: pd.DataFrame) -> pd.DataFrame:
    """A row per style: its length, and how much it copies. `rows` has a row per query."""
    return rows.groupby("style", sort=False, as_index=False).agg(
        queries=("words", "size"),
        median_words=("words", "median"),
        terms_in_sentence=("in_sentence", "mean"),
        terms_in_document=("in_document", "mean"),
        copied=("copied", "sum"),
    )


def on_copies(sentences: pd.DataFrame, summaries: int) -> str:
    """Count the documents that repeat their query, and those that quote their summary."""
    copies = sentences[sentences["copies_query"]].groupby("document").size()
    repeated = (copies > 1).sum()  # the first copy is the query's sentence itself
    quoting = sentences.loc[sentences["copies_summary"], "document"].nunique()
    return (
        f"{repeated} of the {len(copies):,} queries have a near copy in their own "
        f"document. Of {summaries:,} summaries, {quoting} are partly copied in their document."
    )


def on_queries(chosen: pd.DataFrame, documents: int) -> str:
    return f"LexRank makes {len(chosen):,} queries from {documents:,} documents, with no labels."


def on_paraphrases(wording: pd.DataFrame) -> str:
    """Say how many of its terms a paraphrase shares with its source, from `wording_table`."""
    if styles.PARAPHRASE not in set(wording["style"]):
        return "No query has a paraphrase, so five styles are left out. Set `paraphraser`."
    row = wording.set_index("style").loc[styles.PARAPHRASE]
    return (
        f"A paraphrase takes {row['terms_in_sentence']:.0%} of its terms from its sentence, and "
        f"{row['terms_in_document']:.0%} of its terms are somewhere in its document."
    )
