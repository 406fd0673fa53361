"""How much of an answer is new: not in its passages, and not entailed by them."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from goldless.qa.grounding.statements import Exchange, passages_of, statements_of, terms_of
from goldless.qa.trust import prose
from goldless.text.language import words

if TYPE_CHECKING:  # word counts alone need no torch
    from goldless.qa.grounding.entailment import EntailmentModel

# These and the signals' formulas were chosen on the development halves.
WORD_SIGNALS = ["new_terms", "new_share", "worst_new_pairs"]
DOUBT_SIGNALS = ["doubted_terms", "doubted_share", "worst_doubted_pairs", "entailed"]
UNSUPPORTED_PAIRS = 0.3  # the share of doubted pairs from which a statement is shown as unsupported
UNSUPPORTED_TERMS = 1 / 3  # with no model, the share of new terms
_PADDING = 2  # is added to a count before it divides, so that one word of two is not half
# What a chatbot says about its task, and not about the subject.
_CHATTER = """passage context text document article information provided given based according
    mention summary answer question states specific include additionally overall note sure help
    hope let know follow steps unable sorry words describes discusses concise"""
_CONTRAST = re.compile(r",? (?:but|although|though) |; ")
_COUNTS = ["terms", "new_terms", "pairs", "new_pairs"]


def statement_table(
    exchanges: Sequence[Exchange], language: str = "en", model: "EntailmentModel | None" = None
) -> pd.DataFrame:
    """A row for each statement that claims something. Headings, questions and refusals do not.

    answer       the position of its exchange
    start, end   its place in that answer
    terms        how many distinct stems it has, without the commonest words
    new_terms    how many of those are in neither the passages nor the question
    pairs        how many pairs of neighbouring words it has
    new_pairs    how many of those are not in the passages
    entailed     with a `model`: the chance that the passages' most alike sentences entail it
    """
    analyze, common = terms_of(language), _common_terms(language)
    rows, to_check = [], []
    for position, exchange in enumerate(exchanges):
        passages = passages_of(exchange.context, language)
        known = passages.terms | set(analyze(exchange.question))
        for start, end, sentence in statements_of(exchange.answer, language):
            text = _claimed_in(sentence)
            if not text:
                continue
            terms, pairs = set(analyze(text)) - common, list(pairwise(words(text)))
            new_pairs = sum(pair not in passages.bigrams for pair in pairs)
            rows.append(
                (position, start, end, len(terms), len(terms - known), len(pairs), new_pairs)
            )
            if model:
                to_check.append((passages.evidence_for(text), text))
    table = pd.DataFrame(rows, columns=["answer", "start", "end", *_COUNTS], dtype=int)
    if model:
        has_evidence = np.array([bool(evidence) for evidence, _ in to_check], bool)
        table["entailed"] = 0.0
        table.loc[has_evidence, "entailed"] = model.entailed([pair for pair in to_check if pair[0]])
    return table


def answer_signals(statements: pd.DataFrame, answers: int) -> pd.DataFrame:
    """A row for each of the `answers`, with `WORD_SIGNALS` and, if a model ran, `DOUBT_SIGNALS`.

    With sums over an answer's statements, and doubt = 1 - entailed:

        doubted_terms        log(1 + sum of doubt * new_terms)
        doubted_share        sqrt(sum of doubt * new_terms / (sum of terms + 2))
        worst_doubted_pairs  the largest doubt * new_pairs / (pairs + 2)
        entailed             the mean of entailed, or NaN if there is no statement

    The three `WORD_SIGNALS` are the first three with a doubt of 1.
    """
    owner = statements["answer"]

    def weighted_by(doubt: pd.Series | float) -> list[pd.Series]:
        new_terms = (doubt * statements["new_terms"]).groupby(owner).sum()
        share = new_terms / (statements["terms"].groupby(owner).sum() + _PADDING)
        worst = (doubt * _share(statements, "pairs")).groupby(owner).max()
        signals = [np.log1p(new_terms), np.sqrt(share), worst]
        return [signal.reindex(range(answers), fill_value=0.0) for signal in signals]

    columns = dict(zip(WORD_SIGNALS, weighted_by(1.0), strict=True))
    if "entailed" in statements:
        entailed = statements["entailed"]
        signals = [*weighted_by(1 - entailed), entailed.groupby(owner).mean()]
        columns |= dict(zip(DOUBT_SIGNALS, signals, strict=True))
    return pd.DataFrame(columns, index=range(answers))


def is_unsupported(statements: pd.DataFrame) -> pd.Series:
    """Which statements to show to someone who checks the answer. "I hope this helps" is none."""
    if "entailed" in statements:
        doubted_pairs = (1 - statements["entailed"]) * _share(statements, "pairs")
        return (doubted_pairs > UNSUPPORTED_PAIRS) & (statements["terms"] > 0)
    return _share(statements, "terms") >= UNSUPPORTED_TERMS


def _claimed_in(sentence: str) -> str:
    """Of "The passage does not say, but it costs $9", only the second part is a claim."""
    if sentence.endswith((":", "?")):
        return ""
    plain = sentence.replace("\u2019", "'")
    if not prose.REFUSAL.search(plain):
        return sentence
    return " ".join(part for part in _CONTRAST.split(plain) if not prose.REFUSAL.search(part))


def _share(statements: pd.DataFrame, unit: str) -> pd.Series:
    return statements[f"new_{unit}"] / (statements[unit] + _PADDING)


@cache
def _common_terms(language: str) -> set[str]:
    """In other languages, only the stop words that `terms_of` drops are left out."""
    if language != "en":
        return set()
    return set(terms_of(language)(" ".join([*ENGLISH_STOP_WORDS, _CHATTER])))
