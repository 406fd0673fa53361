"""Run a reader over many questions, and gather its numbers in a table with a row for each.

The rows are cached, so a question is read once by each reader.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import pandas as pd

from goldless.errors import InputError
from goldless.progress import bar
from goldless.qa.data.examples import Example, Question
from goldless.qa.data.squad_metrics import exact_match, f1
from goldless.qa.reading import model_signals
from goldless.qa.reading.geometry import span_cosines
from goldless.qa.reading.heuristics import shared_ngrams, with_heuristics
from goldless.qa.reading.reader import Reader, Reading
from goldless.runtime.cache import Row, cached_rows, precompute_rows
from goldless.runtime.hardware import device

# What `can_abstain` asks.
PROBE_CONTEXT = (
    "The old mill at Harwick was built in 1821 by Edith Marsh. It ground wheat for three villages "
    "until a flood broke its wheel. Today it houses a small museum of farm tools."
)
ANSWERABLE_PROBES = ["Who built the mill?", "When was the mill built?", "What did the mill grind?"]
UNANSWERABLE_PROBES = [  # on the same subject, so that only a reader trained to abstain does so
    "Who built the church at Harwick?",
    "In what year did the museum close?",
    "How many people work at the museum?",
    "What did the new mill at Denby grind?",
]


class ReadingJob(NamedTuple):
    """One question to read."""

    question: Question
    gold_span: tuple[int, int] | None = None  # characters, whose cosines are taken too


def answer_all(
    reader: Reader, questions: list[Question], variance: float | None = 0.95, spans: bool = False
) -> pd.DataFrame:
    """Answer questions that have no gold answers. Return a row for each, with these columns:

    - `answer`, its characters `start` and `end`, and its length `predicted_tokens`
    - the number of `windows`, and the `window_tokens` and `question_tokens` of the answer's window
    - `predicted_cos_L` and `predicted_std_L` for each layer L from 1: the paper's Eq. 1 over the
      answer's tokens, after a PCA that keeps `variance`. With `variance=None` they are left out,
      which saves a PCA per layer
    - those of `model_signals.confidence`, `model_signals.VECTORS` and `heuristics.COLUMNS`
    - with `spans`, the reader's likeliest answers, as `model_signals.BEST_SPANS`
    """
    rows = _cached_table(
        "answering", reader, [ReadingJob(question) for question in questions], variance
    )
    return rows if spans else rows.drop(columns=model_signals.BEST_SPANS)


def gather_numbers(
    reader: Reader,
    examples: list[Example],
    variance: float | None = 0.95,
    independent: bool = False,
) -> pd.DataFrame:
    """Answer questions that have gold answers, and score the answers. Return a row for each.

    It has the columns of `answer_all`, and these:

    - `id`, and the scores `exact` and `f1` against any gold answer
    - `gold_first_exact`: the exact match against the first gold answer alone
    - `gold_tokens`, `gold_cos_L` and `gold_std_L`: the length and the cosines of the gold span
    - with `independent`, the same heuristic features and exact matches for the answer of
      `Reading.independent_answer`, as `independent_*` and `gold_independent_*`

    The reader sees the question alone. Only `exact`, `f1` and the columns that begin with
    `gold_` draw on the gold answer.
    """
    jobs = [
        ReadingJob(example.question, (example.gold.start, example.gold.end)) for example in examples
    ]
    rows = _cached_table("reading", reader, jobs, variance)
    pairs = list(zip(rows["answer"], (example.gold.texts for example in examples), strict=True))
    scores = {
        "id": [example.id for example in examples],
        "exact": [exact_match(answer, golds) for answer, golds in pairs],
        "f1": [f1(answer, golds) for answer, golds in pairs],
        "gold_first_exact": [exact_match(answer, golds[:1]) for answer, golds in pairs],
    }
    tables = [pd.DataFrame(scores), rows.drop(columns=rows.filter(regex="^independent_").columns)]
    if independent:
        tables.append(_independent_columns(rows, examples))
    return pd.concat(tables, axis=1)


def _independent_columns(rows: pd.DataFrame, examples: list[Example]) -> pd.DataFrame:
    records = []
    for answer, example in zip(rows["independent_answer"], examples, strict=True):
        overlaps = shared_ngrams(answer, example.question.text)
        record = {f"independent_{name}": value for name, value in overlaps.items()}
        record["gold_independent_exact"] = exact_match(answer, example.gold.texts)
        record["gold_independent_first_exact"] = exact_match(answer, example.gold.texts[:1])
        records.append(record)
    from_states = rows[["independent_predicted_tokens", "independent_question_cosine"]]
    return pd.DataFrame(records).join(from_states)


def read_ahead(
    reader: Reader, questions: list[Question], variance: float | None = 0.95, title: str = "reading"
) -> None:
    """Put the rows of `answer_all` in the cache, under one progress bar and in bounded memory."""
    jobs = [ReadingJob(question) for question in questions]
    compute = partial(_compute_rows, reader, variance, title=title)
    precompute_rows("answering", _cache_settings(reader, variance), jobs, _cache_content, compute)


def can_abstain(reader: Reader) -> bool:
    """Tell whether a reader was trained to say "no answer", which no configuration file says.

    It is asked a few questions. It must decline most of those that have no answer, and none of
    those that have one.
    """
    if not reader.has_special_first_token:
        return False
    probes = [Question(text, PROBE_CONTEXT) for text in ANSWERABLE_PROBES + UNANSWERABLE_PROBES]
    declines = (answer_all(reader, probes, variance=None)["null_odds"] > 0).tolist()
    wrongly_declined = sum(declines[: len(ANSWERABLE_PROBES)])
    rightly_declined = sum(declines[len(ANSWERABLE_PROBES) :])
    return wrongly_declined == 0 and rightly_declined > len(UNANSWERABLE_PROBES) / 2


def _cached_table(
    step: str, reader: Reader, jobs: list[ReadingJob], variance: float | None
) -> pd.DataFrame:
    """Fetch or compute the jobs' rows. Add the answer's text, and the features made from it."""
    compute = partial(_compute_rows, reader, variance)
    rows = cached_rows(step, _cache_settings(reader, variance), jobs, _cache_content, compute, None)
    questions = [job.question for job in jobs]
    spans = zip(questions, rows["start"], rows["end"], strict=True)
    rows.insert(0, "answer", [question.context[start:end] for question, start, end in spans])
    return with_heuristics(rows, questions)


def _cache_settings(reader: Reader, variance: float | None) -> dict[str, object]:
    if variance is not None and not 0 < variance <= 1:
        raise InputError(f"variance must be above 0 and at most 1, not {variance}.")
    return {"version": 3, "reader": reader.settings, "variance": variance}


def _cache_content(job: ReadingJob) -> object:
    return job.question.text, job.question.context, *(job.gold_span or ())


def _compute_rows(
    reader: Reader, variance: float | None, jobs: list[ReadingJob], title: str = "reading"
) -> Iterator[Row]:
    """Read the jobs in groups on the workers, and yield their rows in order."""
    window_counts = reader.window_counts([job.question for job in jobs])
    reader.prepare()
    with bar(title, sum(window_counts), "windows") as advance:

        def read_group(group: list[ReadingJob]) -> list[Row]:
            gold_spans = [job.gold_span for job in group]
            readings = reader.read_many([job.question for job in group], gold_spans, advance)
            return [
                _row_of(reading, gold_span, variance)
                for reading, gold_span in zip(readings, gold_spans, strict=True)
            ]

        yield from reader.in_groups(read_group, jobs, reader.group_lengths(window_counts))


def _row_of(reading: Reading, gold_span: tuple[int, int] | None, variance: float | None) -> Row:
    """All that the cache keeps of one reading."""
    window = reading.windows[reading.window]
    row: Row = {
        "start": reading.span[0],
        "end": reading.span[1],
        "windows": len(reading.windows),
        "window_tokens": len(window),
        "question_tokens": len(window.question),
        **model_signals.confidence(reading),
        **_span_columns(reading, gold_span, variance),
        **model_signals.vectors(reading),
    }
    if gold_span:
        return row | model_signals.independent_answer_signals(reading)
    return row | model_signals.best_spans(reading)


def _span_columns(
    reading: Reading, gold_span: tuple[int, int] | None, variance: float | None
) -> Row:
    """The length and the cosines of the predicted span and of the gold one, each in its window."""
    window_of = {"predicted": reading.window}
    tokens = {"predicted": reading.windows[reading.window].tokens(*reading.span)}
    if gold_span:
        window_of["gold"] = reading.window_of(*gold_span)
        tokens["gold"] = reading.windows[window_of["gold"]].tokens(*gold_span)

    cosines: dict[str, list[tuple[float, float]]] = {}
    if variance is not None:
        for window in set(window_of.values()):  # spans in one window share its PCA
            names = [name for name in tokens if window_of[name] == window]
            layers = reading.hidden(window).to(device())
            results = span_cosines(layers, [tokens[name] for name in names], variance)
            cosines.update(zip(names, results, strict=True))

    columns: Row = {}
    for name, positions in tokens.items():
        columns[f"{name}_tokens"] = len(positions)
        for layer, (mean, deviation) in enumerate(cosines.get(name, []), start=1):
            columns[f"{name}_cos_{layer}"] = mean
            columns[f"{name}_std_{layer}"] = deviation
    return columns
