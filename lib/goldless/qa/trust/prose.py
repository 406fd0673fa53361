"""Read an answer that another system wrote: a span, a sentence round one, or a refusal."""

import re
from collections.abc import Sequence

from goldless.qa.data.examples import Question
from goldless.qa.data.formats import occurrences
from goldless.qa.data.squad_metrics import words
from goldless.qa.trust.text_signals import NEGATION, SENTENCE_END
from goldless.scripts import UNSPACED

_SOURCE = r"(context|passage|text|document|information|article|paragraph|excerpt|evidence)s?"
_NOT = r"( not|n't)"
REFUSAL = re.compile(
    r"\W*(n/?a|none|null|unknown|unanswerable|no[ _]?answer|cannot ?answer|answernotfound"
    r"|not (found|stated|mentioned|specified|provided|given|known|sure|available))\W*$"
    rf"|.*\b(i (do{_NOT} (know|have)|dont know|have no idea|(can ?not|can't|could{_NOT}) "
    r"(answer|tell|find|say|determine|provide))|i('m| am) (not sure|unable|not able)"
    rf"|{_SOURCE}( \w+){{0,3}} (do|does){_NOT} (\w+ly )?(say|state|mention|specify|contain|"
    r"provide|include|give)|(not enough|insufficient|no) information|there is no answer"
    rf"|not (\w+ ){{0,2}}in the (\w+ )?{_SOURCE}|(can ?not|can't) be (answered|determined))\b",
    re.IGNORECASE,
)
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
    opening = SENTENCE_END.split(" ".join(answer.replace("\u2019", "'").split()))[0][:OPENING]
    return not opening or (bool(REFUSAL.match(opening)) and not located(answer, context))


def is_sentence(answer: str, context: str) -> bool:
    """Whether the answer is prose, and not a span cut from the context."""
    is_whole = answer[:1].isupper() and answer.rstrip().endswith((".", "!"))
    is_long = len(answer.split()) >= MIN_SENTENCE_WORDS
    return (is_whole and is_long) or not located(answer, context)


def contains(sentence: str, span: str) -> bool:
    """Whether the span's words stand together in the sentence."""
    return bool(words(span)) and f" {' '.join(words(span))} " in f" {' '.join(words(sentence))} "


def span_within(answer: str, question: Question, spans: Sequence[str]) -> str | None:
    """Return the first of `spans` that the sentence `answer` asserts.

    A span that only repeats the question says nothing, unless the question offers a choice. Nor
    does one that the sentence denies, unless the question or the context has a denial too.
    """
    offers_a_choice = " or " in question.text
    for span in spans:
        if offers_a_choice or not contains(question.text, span):
            holding = [part for part in _sentences(answer) if contains(part, span)]
            sources = [part for part in _sentences(question.context) if holding and span in part]
            may_deny = any(map(NEGATION.search, [question.text, span, *sources]))
            if contains(answer, span) and (
                may_deny or not all(map(NEGATION.search, holding or [""]))
            ):
                return span
    return None


def _sentences(text: str) -> list[str]:
    return SENTENCE_END.split(text)
