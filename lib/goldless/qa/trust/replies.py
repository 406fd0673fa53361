"""Find the answer within a language model's reply, which may hold much else.

The word lists are English.
"""

import re

from goldless.qa.data.examples import Question

_THOUGHTS = "think|thinking|thought|reasoning|scratchpad"
_AFTER_THOUGHTS = re.compile(rf"</({_THOUGHTS})>|\[/THINK\]|<\|channel\|>final<\|message\|>", re.I)
_BEFORE_THOUGHTS = re.compile(rf"<({_THOUGHTS})>|\[THINK\]", re.IGNORECASE)
_TAGGED_ANSWER = re.compile(r"<(answer|final_answer)>(?P<answer>.*?)</\1>", re.I | re.DOTALL)
_FINAL_ANSWER = re.compile(r"(^|\n|(?<=[.!?] ))[*#\s]*final answer[*\s]*:[*\s]*", re.IGNORECASE)
_ANSWER_LABEL = re.compile(
    r"\s*((\[/INST\]|<\|[^|]*\|>(assistant\b)?)\s*)*"
    r"([*#]* ?(answer|a|assistant|response)\** ?:(\*\*)?\s*)?",
    re.IGNORECASE,
)
_PROMPT_LABEL = re.compile(
    r"\W*(context|passages?|documents?|text|question|q|user|system|inst)\b\W", re.IGNORECASE
)
# A sentence or a clause about the model itself. It is dropped if an answer follows.
_DISCLAIMER = re.compile(
    r"\s*(as an? (ai|(large )?language model)\b[^.,]*[.,]"
    r"|i(['\u2019]m| am) (just |only )?an? (ai|(large )?language model)\b[^.,]*[.,]"
    r"|i (do not|don['\u2019]t|cannot|can['\u2019]t) (have access to|access|browse|have real.time)"
    r"\b[^.,]*[.,]"
    r"|i(['\u2019]m| am) not (\w+ly |100% )?(sure|certain),(?= but)"
    r"|my (knowledge|training data) [^.]*\.)"
    r"\s+((but|however,?|that said,) )?(?=\S)",
    re.IGNORECASE,
)
# A list of sources, or a quotation of one, that closes the reply.
_SOURCES = re.compile(
    r"(\n[\s*#>_-]*|(?<=[.!?]) \(?)(sources?|references?|citations?|quote|evidence)[*_ ]*(:|\n)",
    re.IGNORECASE,
)
_LINE_OF_PROSE = re.compile(r"\n[ \t]*[^\W\d]\S*( \S+){5}")  # and not an item, a title or a link
_ECHOED_WORDS = 12  # from each end of the context, by which its echo is known


def answer_within(reply: str, question: Question) -> tuple[int, int]:
    """The start and end of the answer in `reply`.

    Left out are the model's reasoning, an echo of its prompt, opening disclaimers, and a closing
    list of sources. A reply that is all reasoning has an empty answer.
    """
    if reply in question.context:  # a span, whatever it looks like
        return 0, len(reply)
    start = max((match.end() for match in _AFTER_THOUGHTS.finditer(reply)), default=0)
    unfinished_thoughts = _BEFORE_THOUGHTS.search(reply, start)
    end = unfinished_thoughts.start() if unfinished_thoughts else len(reply)
    if tagged := _TAGGED_ANSWER.search(reply, start, end):
        start, end = tagged.span("answer")
    start += _length_of_echo(reply[start:end], question)
    start = max((match.end() for match in _FINAL_ANSWER.finditer(reply, start, end)), default=start)
    if label := _ANSWER_LABEL.match(reply, start, end):
        start = label.end()
    while disclaimer := _DISCLAIMER.match(reply, start, end):
        start = disclaimer.end()
    for sources in _SOURCES.finditer(reply, start + 1, end):
        if not _LINE_OF_PROSE.search(reply[sources.end() : end].strip("* \n")):
            end = sources.start()
            break
    return start, start + len(reply[start:end].rstrip())


def _length_of_echo(text: str, question: Question) -> int:
    """How much of `text` repeats the prompt, which holds the question and perhaps the context.

    An answer may quote its context, and so may open with its question. So the context counts only
    beside the question or after a label such as "Context:", and the question only after one of
    those or at the very start.
    """
    asked = _find(question.text.split(), text)
    context_words = question.context.split()
    opening = _find(context_words[:_ECHOED_WORDS], text)
    closing = opening and _find(context_words[-_ECHOED_WORDS:], text, opening.start())
    has_label = bool(_PROMPT_LABEL.match(text))
    ends = []
    if closing and (asked or has_label):
        ends.append(closing.end())
    if asked and (closing or has_label or _is_a_line_at_the_start(asked)):
        ends.append(asked.end())
    return max(ends, default=0)


def _is_a_line_at_the_start(match: re.Match[str]) -> bool:
    is_whole = match[0].endswith("?") or match.string[match.end() :].startswith("\n")
    return is_whole and not match.string[: match.start()].strip()


def _find(words: list[str], text: str, start: int = 0) -> re.Match[str] | None:
    """Where the words stand together in `text`, however they are spaced."""
    if not words:
        return None
    return re.compile(r"\s+".join(map(re.escape, words))).search(text, start)
