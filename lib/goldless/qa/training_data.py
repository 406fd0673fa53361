"""Turn examples into labelled windows."""

from typing import Any

from goldless.qa.examples import Example, Gold
from goldless.qa.reader import Reader
from goldless.qa.windows import Window

Labelled = dict[str, Any]


def label(window: Window, gold_start: int, gold_end: int) -> tuple[int, int]:
    """Return the answer's first and last position, or the first token's unless all of it is in."""
    tokens = window.tokens(gold_start, gold_end)
    if not len(tokens) or window.chars[0, 0] > gold_start or window.chars[-1, 1] < gold_end:
        return 0, 0
    return int(tokens[0]), int(tokens[-1])


def labelled_windows(
    reader: Reader, examples: list[Example], max_tokens: int | None = None
) -> tuple[list[Labelled], int]:
    """Take examples in order until `max_tokens` is reached. Return their windows and number."""
    rows, tokens, taken = [], 0, 0
    for example in examples:
        if max_tokens is not None and tokens >= max_tokens:
            break
        taken += 1
        for window in reader.windows(example.question):
            start, end = label(window, *_without_spaces(example.gold, example.question.context))
            rows.append({**window.inputs, "start_positions": start, "end_positions": end})
            tokens += len(window.inputs["input_ids"])
    return rows, taken


def _without_spaces(gold: Gold, context: str) -> tuple[int, int]:
    text = context[gold.start : gold.end]
    return gold.end - len(text.lstrip()), gold.start + len(text.rstrip())
