"""SQuAD's exact match and F1."""

import re
import string
from collections import Counter
from collections.abc import Sequence

OVERLAP = 0.5  # from this F1 on, an answer is right by the criterion "overlap"
CRITERIA = ("overlap", "exact")
PUNCTUATION = str.maketrans("", "", string.punctuation)


def words(answer: str) -> list[str]:
    """Normalise as SQuAD does: lower case, without punctuation or articles."""
    return re.sub(r"\b(a|an|the)\b", " ", answer.lower().translate(PUNCTUATION)).split()


def exact_match(answer: str, golds: Sequence[str]) -> bool:
    return words(answer) in _accepted(golds)


def f1(answer: str, golds: Sequence[str]) -> float:
    """Return the best word overlap with any gold answer, from 0 to 1."""
    return max(_overlap(words(answer), gold) for gold in _accepted(golds))


def _accepted(golds: Sequence[str]) -> list[list[str]]:
    """A question with no gold answer accepts only the empty one."""
    return [gold for gold in map(words, golds) if gold] or [[]]


def _overlap(answer: list[str], gold: list[str]) -> float:
    if not answer or not gold:
        return float(answer == gold)
    return 2 * (Counter(answer) & Counter(gold)).total() / (len(answer) + len(gold))
