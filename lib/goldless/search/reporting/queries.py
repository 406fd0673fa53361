"""Notebook 08: the queries, and how far each style is from its source."""

import pandas as pd

from goldless.search.querying import styles

SHARES = ["terms_in_sentence", "terms_in_document"]


def on_lengths(sentences: pd.DataFrame, chosen: pd.DataFrame) -> str:
    query, sentence = chosen["words"].median(), sentences["words"].median()
    return (
        f"The chosen sentences are {'long' if query > sentence else 'not long'}: their median is "
        f"{query:.0f} words, against {sentence:.0f} for all sentences"
    )


def wording(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.groupby("style", sort=False, as_index=False).agg(
        queries=("words", "size"),
        median_words=("words", "median"),
        terms_in_sentence=("in_sentence", "mean"),
        terms_in_document=("in_document", "mean"),
        copied=("copied", "sum"),
    )


def on_copies(sentences: pd.DataFrame, summaries: int) -> str:
    copies = sentences[sentences["copies_query"]].groupby("document").size()
    quoting = sentences.loc[sentences["copies_summary"], "document"].nunique()
    return (
        f"{(copies > 1).sum()} of the {len(copies):,} queries have a near copy in their own "
        f"document. Of {summaries:,} summaries, {quoting} are partly copied in their document."
    )


def on_queries(chosen: pd.DataFrame, documents: int) -> str:
    return f"LexRank makes {len(chosen):,} queries from {documents:,} documents, with no labels."


def on_paraphrases(wording: pd.DataFrame) -> str:
    if styles.PARAPHRASE not in set(wording["style"]):
        return "No query has a paraphrase, so five styles are left out. Set `paraphraser`."
    row = wording.set_index("style").loc[styles.PARAPHRASE]
    return (
        f"A paraphrase takes {row['terms_in_sentence']:.0%} of its terms from its sentence, and "
        f"{row['terms_in_document']:.0%} of its terms are somewhere in its document."
    )
