"""The answer within a reply, and whether it states a gold one."""

import pytest

from goldless.qa.data.examples import Question
from goldless.qa.trust.prose_gold import states_gold
from goldless.qa.trust.replies import answer_within

CONTEXT = "The Linden Bridge opened in 1987. Source: the archive. A: it is green."
QUESTION = Question("When did it open?", CONTEXT)


@pytest.mark.parametrize(
    "reply",
    [
        "<think>1990? No.</think>\n\nIn 1987.",
        "1990, I thought.</think>In 1987.",
        "<reasoning>Hm.</reasoning><answer>In 1987.</answer> Bye.",
        "It could be 1990. **Final answer:** In 1987.",
        f"Context: {CONTEXT}\nQuestion: When did it open?\nAnswer: In 1987.",
        f"Question: When did it open?\n\nContext:\n{CONTEXT.replace(' ', '  ')}\n\nA: In 1987.",
        f"[INST] {CONTEXT} When did it open? [/INST] In 1987.",
        "When did it open? In 1987.",
        "**Answer:** In 1987.",
        "I do not have access to outside sources. In 1987.",
        "As an AI language model, I don\u2019t have access to the web, but In 1987.",
        "I'm not sure, but In 1987.",
        "In 1987.\n\n**Sources:**\n- The bridge opened in 1990.",
        'In 1987. Source: "It opened in 1990."',
    ],
)
def test_what_surrounds_the_answer_is_left_out(reply):
    start, end = answer_within(reply, QUESTION)
    assert reply[start:end] == "In 1987."


@pytest.mark.parametrize(
    "reply",
    [
        "I do not have access to that.",
        "A: it is green",  # a span
        "1987. Source: the archive",
        "It is as the passage says. The Linden Bridge opened in 1987.",
        "You asked: When did it open? It was in 1987.",
        "Open source: that is how it was planned in 1987.",
        "",
    ],
)
def test_an_answer_is_otherwise_left_whole(reply):
    assert answer_within(reply, QUESTION) == (0, len(reply))


def test_reasoning_that_was_cut_off_is_no_answer():
    assert answer_within("<think>It may be 1987, or", QUESTION) == (0, 0)


@pytest.mark.parametrize(
    ("answer", "gold", "expected"),
    [
        ("It was designed by Ana Ruiz.", "Ana María Ruíz", True),
        ("It opened on May 3rd, 1987.", "3 May 1987", True),
        ("It opened on May 4, 1987.", "3 May 1987", False),
        ("It takes 2.5 hours.", "5 hours", False),
        ("It takes 3.5 hours.", "5.3 hours", False),
        ("It costs $15.00 in all.", "$15", True),
        ("Yes, there is no fee.", "No", False),
        ("No, it is free.", "no", True),
        ("It has three towers.", "3", True),
        ("The Who played there.", "The Who", True),
        ("It is green, not red.", "red", False),
        ("It is the Linden Bridge.", "Harbour Bridge", False),  # the question has "bridge"
    ],
)
def test_a_sentence_states_a_gold_answer(answer, gold, expected):
    assert states_gold(answer, [gold], "Which bridge is it?") == expected
