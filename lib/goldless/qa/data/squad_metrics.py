"""SQuAD's two scores of an answer, exact match and F1, as its official script computes them.

One thing is added: against a gold answer that is written without spaces, as Chinese is, each
character counts as a word.
"""

import re
import string
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from goldless.writing_systems import UNSPACED

OVERLAP = 0.5  # from this F1 on, an answer is right by the criterion "overlap"
CRITERIA = ("overlap", "exact")  # the two ways to call an answer right
PUNCTUATION = str.maketrans("", "", string.punctuation)


def words(answer: str) -> list[str]:
    """Normalise as SQuAD does: lower case, without punctuation or articles."""
    return re.sub(r"\b(a|an|the)\b", " ", answer.lower().translate(PUNCTUATION)).split()


def exact_match(answer: str, golds: Sequence[str]) -> bool:
    """Whether the answer has the same normalised `words` as any gold answer."""
    return any(tokens == gold_tokens for tokens, gold_tokens in _token_pairs(answer, golds))


def f1(answer: str, golds: Sequence[str]) -> float:
    """Return the answer's best word overlap with any gold answer, from 0 to 1.

    F1 = 2 * shared words / (words in the answer + words in the gold answer)
    """
    return max(_token_f1(*pair) for pair in _token_pairs(answer, golds))


def _characters(answer: str) -> list[str]:
    """As `words`, but each unspaced character is a word, and any script's punctuation goes."""
    plain = "".join(char for char in answer if not unicodedata.category(char).startswith("P"))
    return words(UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", plain))


@lru_cache(maxsize=64)  # one answer is often compared with many others
def _tokens(text: str, by_character: bool) -> list[str]:
    return _characters(text) if by_character else words(text)


def _token_pairs(answer: str, golds: Sequence[str]) -> list[tuple[list[str], list[str]]]:
    """Pair the answer's tokens with each gold answer's.

    A question with no gold answer accepts only the empty answer.
    """
    pairs = []
    for gold in golds:
        by_character = bool(UNSPACED.search(gold))
        if gold_tokens := _tokens(gold, by_character):
            pairs.append((_tokens(answer, by_character), gold_tokens))
    return pairs or [(words(answer), [])]


def _token_f1(answer: list[str], gold: list[str]) -> float:
    if not answer or not gold:
        return float(answer == gold)
    shared = sum(min(answer.count(word), gold.count(word)) for word in set(answer) & set(gold))
    return 2 * shared / (len(answer) + len(gold))
