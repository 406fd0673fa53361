import numpy as np
import pytest

from goldless.qa.data.examples import Question
from goldless.qa.trust import prose, support

CONTEXT = "The cause is unknown. The bridge opened in 1987, not in 19870. Nobody paid."
QUESTION = Question("When did the bridge open?", "The bridge opened in 1987. It cost $5.")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (" ", True),
        ("I don\u2019t know", True),
        ("N/A", True),
        ("Sorry, I cannot answer that.", True),
        ("The provided context does not mention it. Try the council.", True),
        ("This is not mentioned in the given text.", True),
        ("There is not enough information to say.", True),
        ("I'm sorry. I don't know.", True),
        ("There is no mention of that in the passage.", True),
        ("The context doesn't indicate when.", True),
        ("Unable to determine.", True),
        ("**Answer:** N/A", True),
        ("The information is not available.", True),
        ("No relevant information found.", True),
        ("This cannot be determined from the given passage.", True),
        ("It cannot be determined.", True),
        ("There is no information about that.", True),
        ("It cannot be determined by X-ray alone; MRI is used.", False),
        ("No information is lost when it is compressed.", False),
        ("... in 1987", False),
        ("She was unable to find work.", False),
        ("unknown", False),  # the context says so
        ("No", False),
        ("Nobody", False),
        ("None of the three bridges", False),
        ("In 1987. I don't know the month.", False),
    ],
)
def test_a_refusal_is_no_answer(answer, expected):
    assert prose.is_no_answer(answer, CONTEXT) == expected


def test_an_answer_is_found_as_whole_words():
    assert prose.located("1987.", CONTEXT) == [(43, 47)] and not prose.located("198", CONTEXT)
    assert prose.located("THE  bridge", CONTEXT) == [(22, 32)]
    assert prose.located("北京", "他住在北京市") == [(3, 5)]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The bridge opened in 1987.", ("1987", True)),
        ("opened in 1987", ("opened in 1987", True)),  # a span stays as it is
        ("The bridge opened in 1990.", ("The bridge opened in 1990.", False)),
        ("It never opened in 1987.", ("It never opened in 1987.", False)),
        ("It was 1987. That is not certain.", ("1987", True)),
        ("It opened in 1987, not in 1990.", ("1987", True)),
        ("It opened not in 1990 but in 1987.", ("1987", True)),
        ("It opened in 1990 rather than 1987.", ("It opened in 1990 rather than 1987.", False)),
        ("It opened in 1990, not 1987.", ("It opened in 1990, not 1987.", False)),
        ("no answer", ("", True)),
        ("It opened in 1987, but the passage does not give the month.", ("1987", True)),
        ("The passage does not say whether it was 1987.", ("", True)),
        ("It opened in 1987[1].", ("1987", True)),
        ("The answer is \u201c**1987**\u201d.", ("1987", True)),
        ("It cost 1987.5 then.", ("It cost 1987.5 then.", False)),
    ],
)
def test_a_sentence_is_judged_by_the_span_that_it_asserts(answer, expected):
    opinion = support.Opinion(["The bridge", "1987"], np.array([0.6, 0.3]), -1, 5)
    assert support.as_judged(answer, QUESTION, [opinion]) == expected


def test_support_by_hand():
    opinion = support.Opinion(["1987", "in 1987", "1990"], np.array([0.5, 0.25, 0.2]), -1, 5)
    signals = opinion.support_for("1987")
    assert signals["expected_f1"] == pytest.approx(0.5 + 0.25 * 2 / 3)
    assert (signals["near_odds"], signals["same_odds"]) == pytest.approx((np.log(3), 0))
    assert signals["agrees"] and not opinion.support_for("1990")["agrees"]
