"""Tell whether a reader was trained to say "no answer". No configuration file says so."""

from goldless.qa.data.examples import Question
from goldless.qa.reading.measurement import answer_all
from goldless.qa.reading.reader import Reader

CONTEXT = (
    "The old mill at Harwick was built in 1821 by Edith Marsh. It ground wheat for three villages "
    "until a flood broke its wheel. Today it houses a small museum of farm tools."
)
ANSWERABLE = ["Who built the mill?", "When was the mill built?", "What did the mill grind?"]
UNANSWERABLE = [  # on the same subject, so that only a reader that learnt to doubt gives up
    "Who built the church at Harwick?",
    "In what year did the museum close?",
    "How many people work at the museum?",
    "What did the new mill at Denby grind?",
]


def can_abstain(reader: Reader) -> bool:
    """It must decline most of the questions that have no answer, and none of those that have."""
    if reader.tokenizer("a", "b").sequence_ids()[0] is not None:
        return False
    asked = [Question(text, CONTEXT) for text in ANSWERABLE + UNANSWERABLE]
    declines = (answer_all(reader, asked, None)["null_odds"] > 0).tolist()
    with_answer, without = declines[: len(ANSWERABLE)], declines[len(ANSWERABLE) :]
    return not any(with_answer) and sum(without) > len(without) / 2
