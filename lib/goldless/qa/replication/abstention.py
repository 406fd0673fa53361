"""Notebook 05b: teach a reader to say "no answer", and gather the replies of those that do.

Each function that returns answers gives a row per question, as `classifier.predict` takes them. It
has the columns of `describe`, the nine `heuristics.COLUMNS`, and:

    exact       whether the answer matches the first gold answer, as in the first author's code
    abstains    whether the answer is the first token alone, such as [CLS]
"""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from goldless.errors import InputError
from goldless.io.storage import digest
from goldless.progress import bar
from goldless.qa.data import splits
from goldless.qa.data.examples import Example
from goldless.qa.data.squad_metrics import exact_match
from goldless.qa.reading import heuristics
from goldless.qa.reading.geometry import span_cosines
from goldless.qa.reading.reader import Reader, Reading
from goldless.qa.replication.no_answer import ARGMAX, BEST_SPAN
from goldless.qa.replication.protocols import AS_PUBLISHED
from goldless.runtime.cache import Row, cached_rows

QuestionsBySplit = Mapping[str, list[Example]]  # under "dev" and "test"


def training_mix(examples: list[Example], unanswerable_share: float, seed: int) -> list[Example]:
    """The most examples that can be drawn with this share of unanswerable ones, shuffled."""
    answerable = [example for example in examples if example.gold.texts]
    unanswerable = [example for example in examples if not example.gold.texts]
    if not answerable or not unanswerable:
        raise InputError("The training mix needs questions with an answer, and questions without.")
    size = min(len(answerable) / (1 - unanswerable_share), len(unanswerable) / unanswerable_share)
    unanswerable_count = round(size * unanswerable_share)
    mix = splits.draw(unanswerable, unanswerable_count, seed)
    mix += splits.draw(answerable, round(size) - unanswerable_count, seed)
    return splits.draw(mix, None, seed + 1)


def as_the_paper_keeps(examples: list[Example], tokenizer: Any) -> list[Example]:
    """The answerable questions whose first gold answer has two or more tokens."""
    return [
        example
        for example in examples
        if example.gold.texts
        and len(tokenizer.tokenize(example.gold.texts[0])) >= AS_PUBLISHED.min_gold_tokens
    ]


def describe(questions: QuestionsBySplit) -> pd.DataFrame:
    """Each question's `id`, `split`, `domain` and a hash of its `context`, with dev first."""
    rows = [
        (example.id, split, example.domain, digest(example.question.context)[:12])
        for split, examples in questions.items()
        for example in examples
    ]
    table = pd.DataFrame(rows, columns=["id", "split", "domain", "context"])
    return table.assign(role="source", shared=False)


def of_reader(reader: Reader, questions: QuestionsBySplit, variance: float = 0.95) -> pd.DataFrame:
    """A reader's answers, decoded in both ways. They also have the gold span's cosines.

    `ARGMAX` is `Reading.independent_answer`, the first author's way. `BEST_SPAN` is the control: it
    takes the same scores, but must answer from the passage. The rows also have the `tokens`,
    `cos_L` and `std_L` of the gold span, an `answer_vector` and a `question_vector`.
    """
    examples = [example for part in questions.values() for example in part]

    def read_group(group: list[Example]) -> list[Row]:
        gold_spans = [(example.gold.start, example.gold.end) for example in group]
        readings = reader.read_many([example.question for example in group], gold_spans)
        return [_row_of(*pair, variance) for pair in zip(readings, gold_spans, strict=True)]

    def compute(missing: list[Example]) -> Iterator[Row]:
        with bar("reading", len(missing), "questions") as advance:
            lengths = [reader.windowing.length] * len(missing)
            for row in reader.in_groups(read_group, missing, lengths):
                advance(1)
                yield row

    settings = {"version": 1, "reader": reader.settings, "variance": variance}
    rows = cached_rows("argmax", settings, examples, lambda row: row.content, compute, None)
    tables = []
    for decoding in (ARGMAX, BEST_SPAN):
        answers = rows.filter(regex=f"^({decoding}: |[^:]+$)")
        answers = answers.rename(columns=lambda name: name.rpartition(": ")[2])
        answers = heuristics.with_heuristics(answers, [example.question for example in examples])
        answers["exact"] = list(map(_is_right, answers["answer"], examples))
        answers = answers.drop(columns="answer")
        tables.append(describe(questions).join(answers).assign(protocol=decoding))
    return pd.concat(tables, ignore_index=True)


def _row_of(reading: Reading, gold_span: tuple[int, int], variance: float) -> Row:
    """A column that depends on the decoding has its name in front, as in "argmax: answer"."""
    gold_window = reading.window_of(*gold_span)
    gold_tokens = reading.windows[gold_window].tokens(*gold_span)
    row: Row = {"tokens": len(gold_tokens)}
    (cosines,) = span_cosines(reading.hidden(gold_window), [gold_tokens], variance)
    for layer, (mean, deviation) in enumerate(cosines, start=1):
        row |= {f"cos_{layer}": mean, f"std_{layer}": deviation}

    window = reading.windows[reading.window]
    last_layer = reading.hidden(reading.window)[-1].cpu().numpy()
    row["question_vector"] = last_layer[window.question].mean(axis=0)
    best_span = window.tokens(*reading.span), reading.answer
    replies = {ARGMAX: reading.independent_answer(), BEST_SPAN: best_span}
    for decoding, (tokens, text) in replies.items():
        row[f"{decoding}: answer"] = text
        row[f"{decoding}: predicted_tokens"] = len(tokens)
        row[f"{decoding}: abstains"] = list(tokens) == [0]
        states = last_layer[tokens] if len(tokens) else last_layer[:1]  # as `model_signals.vectors`
        row[f"{decoding}: answer_vector"] = states.mean(axis=0)
    return row


def of_published_system(
    answers: Mapping[str, str], questions: QuestionsBySplit, tokenizer: Any
) -> pd.DataFrame:
    """A system's published `answers`, by question id. An empty one counts as the one token [CLS].

    Questions that it was not asked are left out. Its hidden states are not known, so
    `question_cosine` is 0 throughout, and the heuristic has only the length and the shared words.
    """
    asked = {
        split: [example for example in examples if example.id in answers]
        for split, examples in questions.items()
    }
    rows = []
    for example in (example for part in asked.values() for example in part):
        answer = answers[example.id]
        token_count = len(tokenizer.tokenize(answer))
        row = {
            "exact": _is_right(answer, example),
            "abstains": token_count == 0,
            "predicted_tokens": max(token_count, 1),
            "question_cosine": 0.0,
        }
        rows.append(row | heuristics.shared_ngrams(answer, example.question.text))
    return describe(asked).join(pd.DataFrame(rows))


def _is_right(answer: str, example: Example) -> bool:
    return exact_match(answer, example.gold.texts[:1])
