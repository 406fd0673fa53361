"""One cached pass of a reader over a data set, gathering every per-question number."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from goldless.errors import InputError
from goldless.progress import bar
from goldless.qa.data.examples import Example, Question
from goldless.qa.data.squad_metrics import exact_match, f1
from goldless.qa.reading import model_signals
from goldless.qa.reading.geometry import span_agreement
from goldless.qa.reading.heuristics import shared_ngrams, with_heuristics
from goldless.qa.reading.reader import Reader, Reading
from goldless.runtime.cache import Row, cached_rows, fill

Job = tuple[Question, tuple[int, int] | None]  # and a second span to take cosines over


def answer_all(
    reader: Reader, questions: list[Question], variance: float | None = 0.95, spans: bool = False
) -> pd.DataFrame:
    """Return a row per question: the answer, its signals and its cosines per layer.

    Without a `variance` there are no cosines, which saves a PCA per layer. With `spans`, a row
    also holds the reader's likeliest answers.
    """
    rows = _pass("answering", reader, [(question, None) for question in questions], variance)
    return rows if spans else rows.drop(columns=model_signals.BEST_SPANS)


def measure(
    reader: Reader,
    examples: list[Example],
    variance: float | None = 0.95,
    independent: bool = False,
) -> pd.DataFrame:
    """The same for examples, with their scores and the cosines of their gold spans.

    The reader sees the question alone. Only `exact`, `f1` and the columns that begin with
    `gold_` draw on the gold answer. With `independent`, the heuristic's features and the scores
    are also given for the answer of `Reading.independent`.
    """
    jobs: list[Job] = [(e.question, (e.gold.start, e.gold.end)) for e in examples]
    rows = _pass("reading", reader, jobs, variance)
    pairs = list(zip(rows["answer"], (example.gold.texts for example in examples), strict=True))
    scores = {
        "id": [example.id for example in examples],
        "exact": [exact_match(answer, golds) for answer, golds in pairs],
        "f1": [f1(answer, golds) for answer, golds in pairs],
        "gold_first_exact": [exact_match(answer, golds[:1]) for answer, golds in pairs],
    }
    others = _independent(rows, examples) if independent else None
    rows = rows.drop(columns=rows.filter(regex="^independent_").columns)
    return pd.concat([pd.DataFrame(scores), rows, others], axis=1)


def _independent(rows: pd.DataFrame, examples: list[Example]) -> pd.DataFrame:
    found = pd.DataFrame(
        {f"independent_{name}": x for name, x in shared_ngrams(text, e.question.text).items()}
        | {"gold_independent_exact": exact_match(text, e.gold.texts)}
        | {"gold_independent_first_exact": exact_match(text, e.gold.texts[:1])}
        for text, e in zip(rows["independent_answer"], examples, strict=True)
    )
    return found.join(rows[["independent_predicted_tokens", "independent_question_cosine"]])


def read_ahead(
    reader: Reader, questions: list[Question], variance: float | None = 0.95, title: str = "reading"
) -> None:
    """Put the rows of `answer_all` in the cache, under one progress bar and in bounded memory."""
    jobs: list[Job] = [(question, None) for question in questions]
    compute = partial(_rows, reader, variance, title=title)
    fill("answering", _settings(reader, variance), jobs, _content, compute)


def _pass(step: str, reader: Reader, jobs: list[Job], variance: float | None) -> pd.DataFrame:
    compute = partial(_rows, reader, variance)
    rows = cached_rows(step, _settings(reader, variance), jobs, _content, compute, None)
    questions = [question for question, _ in jobs]
    spans = zip(questions, rows["start"], rows["end"], strict=True)
    rows.insert(0, "answer", [question.context[start:end] for question, start, end in spans])
    return with_heuristics(rows, questions)


def _settings(reader: Reader, variance: float | None) -> dict[str, object]:
    if variance is not None and not 0 < variance <= 1:
        raise InputError(f"variance must be above 0 and at most 1, not {variance}.")
    return {"version": 3, "reader": reader.settings, "variance": variance}


def _content(job: Job) -> object:
    return job[0].text, job[0].context, *(job[1] or ())


def _rows(
    reader: Reader, variance: float | None, jobs: list[Job], title: str = "reading"
) -> Iterator[Row]:
    windows = reader.window_counts([question for question, _ in jobs])
    reader.prepare()
    with bar(title, sum(windows), "windows") as advance:

        def work(group: list[Job]) -> list[Row]:
            questions, golds = zip(*group, strict=True)
            readings = reader.read_many(list(questions), golds, advance)
            return [_row(*pair, variance) for pair in zip(readings, golds, strict=True)]

        yield from reader.in_groups(work, jobs, [n * reader.windowing.length for n in windows])


def _row(reading: Reading, gold: tuple[int, int] | None, variance: float | None) -> Row:
    window, spans = reading.windows[reading.window], {"predicted": (reading.window, reading.span)}
    if gold:
        spans["gold"] = reading.window_of(*gold), gold
    tokens = {name: reading.windows[at].tokens(*span) for name, (at, span) in spans.items()}
    cosines: dict[str, list[tuple[float, float]]] = {}
    if variance is not None:
        for at in {at for at, _ in spans.values()}:
            names = [name for name in spans if spans[name][0] == at]
            found = span_agreement(reading.hidden(at), [tokens[name] for name in names], variance)
            cosines |= dict(zip(names, found, strict=True))
    row: Row = {
        "start": reading.span[0],
        "end": reading.span[1],
        "windows": len(reading.windows),
        "window_tokens": len(window),
        "question_tokens": len(window.question),
        **model_signals.confidence(reading),
    }
    for name in spans:
        row[f"{name}_tokens"] = len(tokens[name])
        for layer, pair in enumerate(cosines.get(name, []), start=1):
            row[f"{name}_cos_{layer}"], row[f"{name}_std_{layer}"] = pair
    more = model_signals.independent if gold else model_signals.best_spans
    return row | model_signals.vectors(reading) | more(reading)
