"""Label-free signals in the text: how an answer sits in its context, and what the question asks."""

import re
from functools import lru_cache

import Stemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from goldless.qa.data.examples import Question

SENTENCE_END = re.compile(r"[.!?]+[\"')]*\s|\n\s*\n")
REACH = 600  # characters on each side of the answer in which its sentence is looked for
NEGATION = re.compile(r"\b(not|no|never|none|neither|cannot|without)\b|n't\b", re.I)
ASKS = {
    "who": r"\bwho(m|se)?\b",
    "when": r"\bwhen\b|\b(what|which) (year|date|day|century|month)\b",
    "where": r"\bwhere\b",
    "why": r"\bwhy\b",
    "number": r"\bhow (many|much|long|old|far)\b|\bpercent",
    "how": r"^\W*how\b(?! (many|much|long|old|far))",
    "yes_no": r"^\W*(is|are|was|were|do|does|did|can|will|would|has|have)\b",
}
_STEMMER = Stemmer.Stemmer("english")


@lru_cache(maxsize=16)
def _terms(text: str) -> frozenset[str]:
    found = set(re.findall(r"\w+", text.lower())) - ENGLISH_STOP_WORDS
    return frozenset(_STEMMER.stemWords(list(found)))


def signals(question: Question, start: int, end: int) -> dict[str, float]:
    """Describe the answer `start:end`. The word lists are English."""
    context, asked = question.context, _terms(question.text)
    answer = context[start:end]
    before = SENTENCE_END.split(context[max(start - REACH, 0) : start])[-1]
    after = (
        ""
        if answer.endswith((".", "!", "?"))
        else SENTENCE_END.split(context[end : end + REACH] + " ")[0]
    )
    sentence = before + answer + after
    near = " ".join([*before.split()[-5:], *after.split()[:5]])
    names = _terms(" ".join(re.findall(r"(?<=\s)[A-Z\d]\w*", question.text)))

    def covered(text: str) -> float:
        return len(asked & _terms(text)) / max(len(asked), 1)

    found = {
        "asked_in_context": covered(context),
        "asked_in_sentence": covered(sentence),
        "asked_nearby": covered(near),
        "asked_in_answer": covered(answer),
        "name_not_in_context": bool(names - _terms(context)),
        "question_negated": NEGATION.search(question.text) and not NEGATION.search(sentence),
        "share_of_sentence": len(answer) / max(len(sentence), 1),
        "opens_clause": not re.search(r"\w\s*$", before),
        "closes_clause": not re.match(r"\s*\w", after),
        "list_goes_on": re.match(r"\s*(,|and\b|or\b)", after),
        "spans_sentences": SENTENCE_END.search(answer),
        "has_digit": re.search(r"\d", answer),
        "capitalised": answer[:1].isupper() and bool(before.strip()),
        **{
            f"asks_{kind}": re.search(pattern, question.text, re.I)
            for kind, pattern in ASKS.items()
        },
    }
    return {
        name: value if isinstance(value, float) else float(bool(value))
        for name, value in found.items()
    }
