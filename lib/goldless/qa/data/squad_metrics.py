"""SQuAD's exact match and F1. Against a gold answer in Chinese or the like, by characters."""

import re
import string
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from goldless.scripts import UNSPACED

OVERLAP = 0.5  # from this F1 on, an answer is right by the criterion "overlap"
CRITERIA = ("overlap", "exact")
PUNCTUATION = str.maketrans("", "", string.punctuation)


def words(answer: str) -> list[str]:
    """Normalise as SQuAD does: lower case, without punctuation or articles."""
    return re.sub(r"\b(a|an|the)\b", " ", answer.lower().translate(PUNCTUATION)).split()


def exact_match(answer: str, golds: Sequence[str]) -> bool:
    return any(found == gold for found, gold in _pairs(answer, golds))


def f1(answer: str, golds: Sequence[str]) -> float:
    """Return the best word overlap with any gold answer, from 0 to 1."""
    return max(_overlap(found, gold) for found, gold in _pairs(answer, golds))


def _characters(answer: str) -> list[str]:
    plain = "".join(char for char in answer if not unicodedata.category(char).startswith("P"))
    return words(UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", plain))


@lru_cache(maxsize=64)  # one answer is often set beside many rivals
def _tokens(text: str, by_character: bool) -> list[str]:
    return _characters(text) if by_character else words(text)


def _pairs(answer: str, golds: Sequence[str]) -> list[tuple[list[str], list[str]]]:
    """A question with no gold answer accepts only the empty one."""
    kinds = [(gold, bool(UNSPACED.search(gold))) for gold in golds]
    pairs = [(_tokens(answer, kind), _tokens(gold, kind)) for gold, kind in kinds]
    return [pair for pair in pairs if pair[1]] or [(words(answer), [])]


def _overlap(answer: list[str], gold: list[str]) -> float:
    if not answer or not gold:
        return float(answer == gold)
    shared = sum(min(answer.count(word), gold.count(word)) for word in set(answer) & set(gold))
    return 2 * shared / (len(answer) + len(gold))
