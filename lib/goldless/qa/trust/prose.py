"""Read an answer that another system wrote: a span, a sentence round one, or a refusal."""

import re
from collections.abc import Sequence
from functools import lru_cache

from goldless.qa.data.examples import Question
from goldless.qa.data.formats import occurrences
from goldless.qa.trust.text_signals import NEGATION, SENTENCE_END
from goldless.scripts import UNSPACED

_SOURCE = r"(context|passage|text|document|information|article|paragraph|excerpt|evidence)s?"
_NOT, _CANNOT = r"( not|n't)", r"(can ?not|can't|could not|couldn't|unable to|not able to)"
_GIVEN = r"(found|stated|mentioned|specified|provided|given|known|available)"
BARE_REFUSAL = re.compile(
    r"\W*(n/?a|none|null|unknown|unanswerable|no[ _]?answer|cannot ?answer|answernotfound"
    rf"|not sure|not {_GIVEN})\W*",
    re.IGNORECASE,
)
REFUSAL = re.compile(
    rf"\b(i (do{_NOT} (know|have)|dont know|have no idea)|i('m| am) not sure"
    rf"|(^|(?<=i )|(?<=i'm )|(?<=i am )){_CANNOT} (answer|tell|find|say|determine|provide)"
    rf"|{_SOURCE}( \w+){{0,3}} (do|does){_NOT} (\w+ly )?(say|state|mention|specify|contain|provide"
    rf"|include|give|answer|indicate)|(information|answer) is{_NOT} {_GIVEN}"
    r"|(not enough|insufficient|no)( relevant)? information|there is no (answer|mention)"
    rf"|not (\w+ ){{0,2}}in the (\w+ )?{_SOURCE}|{_CANNOT} be (answered|determined))\b",
    re.IGNORECASE,
)
PREAMBLE = re.compile(r"^(\W|answer\W*:|(i'm |i am )?sorry\b|i apologi[sz]e\b)*", re.IGNORECASE)
CLAUSE_END = re.compile(r"[,;(\u2014]|\b(but|(al)?though)\b", re.IGNORECASE)
CITATION = re.compile(r"\[\^?\d+(, ?\d+)*\]|\u3010[^\u3011]*\u3011")
TERM = re.compile(rf"{UNSPACED.pattern.removesuffix('+')}|\d+(?:\.\d+)?|[^\W\d_]+")
OPENING = 300  # characters of the first sentence, in which a refusal is looked for
MIN_SENTENCE_WORDS = 3
LONGEST_SPAN = 2000  # characters


def located(answer: str, context: str) -> list[tuple[int, int]]:
    """Where the answer stands in the context as whole words, whatever its case and spacing."""

    def splits_a_word(at: int) -> bool:
        pair = context[max(at - 1, 0) : at + 1]
        return len(pair) == 2 and pair.isalnum() and not UNSPACED.search(pair)

    if not answer.strip() or len(answer) > LONGEST_SPAN:
        return []
    spans = occurrences(answer, context) or occurrences(answer.strip(" .\n") or answer, context)
    whole = [span for span in spans if not any(map(splits_a_word, span))]
    return sorted(whole, key=lambda span: context[slice(*span)] != answer)


def is_no_answer(answer: str, context: str) -> bool:
    """An empty answer, or one that opens with an English refusal that the context does not hold."""
    opening = _opening(answer)
    refuses = BARE_REFUSAL.fullmatch(opening) or REFUSAL.search(opening)
    return not answer.strip() or (bool(refuses) and not located(answer, context))


def before_refusal(answer: str) -> str:
    """The whole clauses that come first, as "1987" does in "1987, but I am not sure"."""
    found = REFUSAL.search(opening := _opening(answer))
    ends = CLAUSE_END.finditer(opening, 0, found.start() if found else 0)
    return opening[: max((end.start() for end in ends), default=0)]


def _opening(answer: str) -> str:
    plain = " ".join(answer.replace("\u2019", "'").split())
    return SENTENCE_END.split(PREAMBLE.sub("", plain))[0][:OPENING]


def is_sentence(answer: str, context: str) -> bool:
    """Whether the answer is prose, and not a span cut from the context."""
    is_whole = answer[:1].isupper() and answer.rstrip().endswith((".", "!"))
    is_long = len(answer.split()) >= MIN_SENTENCE_WORDS
    return (is_whole and is_long) or not located(answer, context)


def contains(sentence: str, span: str) -> bool:
    """Whether the span's words stand together in the sentence."""
    return bool(_terms(span)) and f" {_terms(span)} " in f" {_terms(sentence)} "


@lru_cache(maxsize=256)
def _terms(text: str) -> str:
    """Its words and numbers, without articles, citations or the commas between thousands."""
    plain = re.sub(r"(?<=\d),(?=\d{3})", "", CITATION.sub(" ", text.casefold()))
    spaced = UNSPACED.sub(lambda run: f" {run[0]} ", plain)
    return " ".join(term for term in TERM.findall(spaced) if term not in ("a", "an", "the"))


def span_within(answer: str, question: Question, spans: Sequence[str]) -> str | None:
    """Return the first of `spans` that the sentence `answer` asserts.

    A span that only repeats the question says nothing, unless the question offers a choice. Nor
    does one that the sentence denies, unless the question or the context has a denial too.
    """
    offers_a_choice = " or " in question.text
    for span in spans:
        if not contains(answer, span) or (contains(question.text, span) and not offers_a_choice):
            continue
        holding = [part for part in SENTENCE_END.split(answer) if contains(part, span)]
        is_denied = holding and all(map(NEGATION.search, holding))
        sources = (part for part in SENTENCE_END.split(question.context) if span in part)
        if not is_denied or any(map(NEGATION.search, [question.text, span, *sources])):
            return span
    return None
