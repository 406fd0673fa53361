"""Notebook 07b: read another system's answer as a span, a sentence round one, or a refusal.

The word lists are English.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from goldless.qa.data.examples import Question
from goldless.qa.data.formats import occurrences
from goldless.writing_systems import UNSPACED

SENTENCE_END = re.compile(r"[.!?]+[\"')]*\s|\n\s*\n")
NEGATION = re.compile(r"\b(not|no|never|none|neither|cannot|without)\b|n't\b", re.IGNORECASE)

_SOURCE = r"(context|passage|text|document|information|article|paragraph|excerpt|evidence)s?"
_NOT = r"( not|n't)"
_CANNOT = r"(can ?not|can't|could not|couldn't|unable to|not able to)"
_GIVEN = r"(found|stated|mentioned|specified|provided|given|known|available)"
# What follows "no information" and "cannot be determined" in a refusal, and not in "no information
# is lost" or "cannot be determined by X-ray".
_ABOUT_WHAT = rf"\W*$|[,;]| (about|on|in|regarding|to|for|as|(is |was )?{_GIVEN})\b"
_FROM_WHAT = rf"\W*$|[,;]| (here|wh\w+|if|how|because|as|since)\b|( \w+){{1,5}} {_SOURCE}\b"
# A refusal only if it is the whole first sentence: "N/A", "unknown", "not stated".
BARE_REFUSAL = re.compile(
    r"\W*(n/?a|none|null|unknown|unanswerable|no[ _]?answer|cannot ?answer|answernotfound"
    rf"|not sure|not {_GIVEN})\W*",
    re.IGNORECASE,
)
# A refusal anywhere in the first sentence: "I don't know", "the passage does not say".
REFUSAL = re.compile(
    rf"\b(i (do{_NOT} (know|have)|dont know|have no idea)|i('m| am) not sure"
    rf"|(^|(?<=i )|(?<=i'm )|(?<=i am )){_CANNOT} (answer|tell|find|say|determine|provide)"
    rf"|{_SOURCE}( \w+){{0,3}} (do|does){_NOT} (\w+ly )?(say|state|mention|specify|contain|provide"
    rf"|include|give|answer|indicate)|(information|answer) is{_NOT} {_GIVEN}"
    rf"|(not enough|insufficient|no)( relevant)? information(?={_ABOUT_WHAT})"
    rf"|there is no (answer|mention)|not (\w+ ){{0,2}}in the (\w+ )?{_SOURCE}"
    rf"|{_CANNOT} be (answered|determined)(?={_FROM_WHAT}))\b",
    re.IGNORECASE,
)
# What may come before a refusal: "Answer:", "Sorry,".
PREAMBLE = re.compile(r"^(\W|answer\W*:|(i'm |i am )?sorry\b|i apologi[sz]e\b)*", re.IGNORECASE)
CLAUSE_END = re.compile(r"[,;(\u2014]|\b(but|(al)?though)\b", re.IGNORECASE)
# What a sentence sets against its answer: "X, not Y", "X rather than Y", "not Y but X".
_CONTRAST = re.compile(
    r"\bnot (?!only|just)[^,.;]{1,80},? but( rather)?\b"
    r"|(,|\(| and| but) ?not (?!only|just)[^,.;)]*|\b(rather than|instead of) [^,.;]*",
    re.IGNORECASE,
)
# A marker such as [1] or [^2, 3], or one in the thick brackets that some chat models write.
CITATION = re.compile(r"\[\^?\d+(, ?\d+)*\]|\u3010[^\u3011]*\u3011")
# One character of a script that has no spaces, or a number, or a word.
TERM = re.compile(rf"{UNSPACED.pattern.removesuffix('+')}|\d+(?:\.\d+)?|[^\W\d_]+")
OPENING = 300  # characters of the first sentence, in which a refusal is looked for
MIN_SENTENCE_WORDS = 3
LONGEST_SPAN = 2000  # characters


def located(answer: str, context: str) -> list[tuple[int, int]]:
    """Each (start, end) at which the answer stands in the context as whole words.

    Case and spacing may differ. The places where the text is just the same come first.
    """

    def splits_a_word(position: int) -> bool:
        neighbours = context[max(position - 1, 0) : position + 1]
        return len(neighbours) == 2 and neighbours.isalnum() and not UNSPACED.search(neighbours)

    if not answer.strip() or len(answer) > LONGEST_SPAN:
        return []
    without_full_stop = answer.strip(" .\n") or answer
    spans = occurrences(answer, context) or occurrences(without_full_stop, context)
    whole = [
        (start, end) for start, end in spans if not (splits_a_word(start) or splits_a_word(end))
    ]
    return sorted(whole, key=lambda span: context[span[0] : span[1]] != answer)


def is_no_answer(answer: str, context: str) -> bool:
    """Whether the answer is empty, or opens with a refusal and is not a quote from the context."""
    if not answer.strip():
        return True
    opening = _opening(answer)
    refuses = BARE_REFUSAL.fullmatch(opening) or REFUSAL.search(opening)
    return bool(refuses) and not located(answer, context)


def before_refusal(answer: str) -> str:
    """The whole clauses before a refusal, such as "1987" in "1987, but I am not sure", or ""."""
    opening = _opening(answer)
    refusal = REFUSAL.search(opening)
    if not refusal:
        return ""
    clause_ends = [match.start() for match in CLAUSE_END.finditer(opening, 0, refusal.start())]
    return opening[: max(clause_ends, default=0)]


def is_sentence(answer: str, context: str) -> bool:
    """Whether the answer is prose, and not a span cut from the context."""
    is_punctuated = answer[:1].isupper() and answer.rstrip().endswith((".", "!"))
    is_long = len(answer.split()) >= MIN_SENTENCE_WORDS
    return (is_punctuated and is_long) or not located(answer, context)


def word_count(text: str) -> int:
    """In a script without spaces, two characters count as a word."""
    unspaced = sum(map(len, UNSPACED.findall(text)))
    return len(UNSPACED.sub(" ", text).split()) + unspaced // 2


def contains(sentence: str, span: str) -> bool:
    """Whether the span's words stand together in the sentence."""
    return bool(_terms(span)) and f" {_terms(span)} " in f" {_terms(sentence)} "


def asserted(answer: str) -> str:
    """The answer without what it sets against itself, such as ", not Y" in "X, not Y"."""
    return _CONTRAST.sub(" ", answer)


def span_within(answer: str, question: Question, spans: Sequence[str]) -> str | None:
    """Return the first of `spans` that the sentence `answer` asserts, or None.

    A span that only repeats the question says nothing, unless the question offers a choice. Nor
    does one that the sentence denies, unless the question or the context has a denial too. Of
    "X, not Y", only X is asserted.
    """
    offers_a_choice = " or " in question.text
    for span in spans:
        statement = answer if _CONTRAST.search(span) else asserted(answer)
        if not contains(statement, span):
            continue
        if contains(question.text, span) and not offers_a_choice:
            continue
        if not _denies(statement, span) or _is_negated_at_source(span, question):
            return span
    return None


def _denies(answer: str, span: str) -> bool:
    """Whether each sentence of the answer that holds the span also holds a negation."""
    sentences = [sentence for sentence in SENTENCE_END.split(answer) if contains(sentence, span)]
    return bool(sentences) and all(NEGATION.search(sentence) for sentence in sentences)


def _is_negated_at_source(span: str, question: Question) -> bool:
    """Whether there is a negation in the question, the span, or its sentences in the context."""
    sentences = [sentence for sentence in SENTENCE_END.split(question.context) if span in sentence]
    return any(NEGATION.search(text) for text in [question.text, span, *sentences])


def _opening(answer: str) -> str:
    """The start of the answer's first sentence, after any preamble."""
    plain = " ".join(answer.replace("\u2019", "'").split())
    return SENTENCE_END.split(PREAMBLE.sub("", plain))[0][:OPENING]


@lru_cache(maxsize=256)
def _terms(text: str) -> str:
    """Its words and numbers, without articles, citations or the commas between thousands."""
    plain = re.sub(r"(?<=\d),(?=\d{3})", "", CITATION.sub(" ", text.casefold()))
    spaced = UNSPACED.sub(lambda match: f" {match[0]} ", plain)
    return " ".join(term for term in TERM.findall(spaced) if term not in ("a", "an", "the"))
