"""Score a sentence or a paragraph against short gold answers, which F1 cannot do.

Notebook 07c sets this rule beside people's verdicts. It was chosen on the development half.
"""

import re
from collections.abc import Sequence

from goldless.qa.trust import prose
from goldless.text.language import analyzer, words

MIN_SHARE = 0.5  # of a gold answer's terms
_CARDINALS = "one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_DIGITS = {
    word: str(number)
    for names in (_CARDINALS, _ORDINALS)
    for number, word in enumerate(names.split(), start=1)
}
_WITHIN_NUMBERS = re.compile(r"(?<=\d),(?=\d{3})|(?<=\d)(st|nd|rd|th)\b")  # 1,000 and 3rd
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_analyze = analyzer("en")


def states_gold(answer: str, golds: Sequence[str], question: str) -> bool:
    """Whether the answer holds a gold answer, or half of its terms and all of its numbers.

    Terms that the question has too do not count, nor does the Y of "X, not Y".
    """
    asserted = prose.asserted(answer)
    stated = _terms(asserted)
    for gold in golds:
        if words(gold) in (["yes"], ["no"]):  # "no" is also a word of many a yes
            if words(answer)[:1] == words(gold):
                return True
            continue
        if not _decimals_agree(asserted, gold):
            continue
        if prose.contains(asserted if prose.asserted(gold) == gold else answer, gold):
            return True
        wanted = (_terms(gold) - _terms(question)) or _terms(gold)
        has_numbers = all(term in stated for term in wanted if term.isdigit())
        if wanted and has_numbers and len(wanted & stated) >= MIN_SHARE * len(wanted):
            return True
    return False


def _decimals_agree(answer: str, gold: str) -> bool:
    """Terms are cut at a decimal point, so they cannot tell "2.5" from "5" or from "5.2"."""
    stated, wanted = (_NUMBER.findall(_WITHIN_NUMBERS.sub("", text)) for text in (answer, gold))
    if not any("." in number for number in [*stated, *wanted]):
        return True
    return set(map(float, wanted)) <= set(map(float, stated))


def _terms(text: str) -> set[str]:
    plain = _WITHIN_NUMBERS.sub("", prose.CITATION.sub(" ", text))
    return set(_analyze(" ".join(_DIGITS.get(word, word) for word in words(plain))))
