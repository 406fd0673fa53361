"""SQuAD's exact match and F1. Against a gold answer in Chinese or the like, by characters."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence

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


def _pairs(answer: str, golds: Sequence[str]) -> list[tuple[list[str], list[str]]]:
    """A question with no gold answer accepts only the empty one."""
    cuts = [(_characters if UNSPACED.search(gold) else words, gold) for gold in golds]
    return [(cut(answer), cut(gold)) for cut, gold in cuts if cut(gold)] or [(words(answer), [])]


def _overlap(answer: list[str], gold: list[str]) -> float:
    if not answer or not gold:
        return float(answer == gold)
    return 2 * (Counter(answer) & Counter(gold)).total() / (len(answer) + len(gold))
