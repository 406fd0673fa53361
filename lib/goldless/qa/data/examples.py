"""Questions and their gold answers, in separate types: a reader is only ever handed a Question."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    """A question, and the passage in which to find its answer."""

    text: str
    context: str


@dataclass(frozen=True)
class Gold:
    """The accepted answers, and the characters of the context that hold the first of them."""

    texts: tuple[str, ...]
    start: int
    end: int


NO_GOLD = Gold((), 0, 0)  # of an unanswerable question


@dataclass(frozen=True)
class Example:
    """A question of a data set, with its gold answers."""

    id: str
    group: str  # the article or review: splits keep a group whole
    domain: str
    question: Question
    gold: Gold

    @property
    def content(self) -> tuple[str, str, int, int]:
        """What identifies the example, whatever id a copy of the data gives it."""
        return self.question.text, self.question.context, self.gold.start, self.gold.end
