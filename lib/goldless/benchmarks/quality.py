"""What `--fast` costs in quality: on ordinary questions, on long contexts, and in search."""

from collections import defaultdict
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from goldless.benchmarks import peers
from goldless.benchmarks.timing import Routes, collection, examples, in_turns, timed, tool
from goldless.qa.data import splits
from goldless.qa.data.examples import Example, Question
from goldless.qa.data.squad_metrics import OVERLAP, exact_match, f1
from goldless.qa.reading.reader import Reader
from goldless.qa.trust.calibrator import SHIPPED, Calibrator
from goldless.search.engines.encoders import Encoder
from goldless.search.engines.systems import Systems
from goldless.search.text.language import MINILM

WORDS = 4000


def answers(sample: bool) -> pd.DataFrame:
    asked, calibrator = examples(sample, 16 if sample else 2000), Calibrator.load(SHIPPED)
    found = {fast: tool(fast)[1]([e.question for e in asked]) for fast in (False, True)}
    rows = []
    for fast, table in found.items():
        pairs = [(text, e.gold.texts) for text, e in zip(table["answer"], asked, strict=True)]
        scores = np.array([f1(*pair) for pair in pairs])
        max_prob, p_correct = table[["max_prob", "p_correct"]].to_numpy().T
        rows.append(
            {
                "route": "goldless qa" + " --fast" * fast,
                "questions": len(asked),
                "same_answers": (table["answer"] == found[False]["answer"]).sum(),
                "exact_match": 100 * np.mean([exact_match(*pair) for pair in pairs]),
                "f1": 100 * scores.mean(),
                "auroc": roc_auc_score(scores >= OVERLAP, p_correct),
                "estimate": 100 * calibrator.estimate(max_prob, p_correct, "overlap").accuracy,
                "accuracy": 100 * (scores >= OVERLAP).mean(),
            }
        )
    return pd.DataFrame(rows)


def as_articles(everything: list[Example], words: int) -> dict[str, Question]:
    """Give each question its article's paragraphs, in runs of `words` or a few more, by its id."""
    articles: dict[str, dict[str, list[Example]]] = defaultdict(lambda: defaultdict(list))
    for example in everything:
        articles[example.group][example.question.context].append(example)
    found: dict[str, Question] = {}
    for paragraphs in articles.values():
        run: list[str] = []
        for paragraph in paragraphs:
            run.append(paragraph)
            if len((text := "\n\n".join(run)).split()) >= words:
                found |= {e.id: Question(e.question.text, text) for p in run for e in paragraphs[p]}
                run = []
    return found


def long_contexts(sample: bool) -> pd.DataFrame:
    everything = examples(sample, None)
    joined = as_articles(everything, 300 if sample else WORDS)
    asked = splits.draw([e for e in everything if e.id in joined], 4 if sample else 101)
    questions = [joined[example.id] for example in asked]
    (own, _), (skims, fast) = tool(fast=False), tool(fast=True)
    routes: Routes = {
        "every window": partial(peers.every_window, own),
        "goldless qa --fast": lambda part: fast(part)[["start", "end"]].to_numpy(int),
    }
    table, found = in_turns(routes, questions, 3)
    scores = [
        [f1(q.context[start:end], e.gold.texts) for (start, end), q, e in each]
        for each in (zip(spans, questions[1:], asked[1:], strict=True) for spans in found.values())
    ]
    change = 100 * (np.array(scores) - scores[0])
    wide = splits.draw([e for e in everything if e.id in joined], 4 if sample else 2000)
    return table.assign(
        answer_is_read=[
            np.mean([_is_read(r, e, joined[e.id]) for e in wide]) for r in (own, skims)
        ],
        words=round(np.mean([len(question.context.split()) for question in questions])),
        f1=100 * np.mean(scores, axis=1),
        standard_error_of_change=change.std(axis=1) / np.sqrt(change.shape[1]),
    )


def _is_read(reader: Reader, example: Example, question: Question) -> bool:
    """Whether one of the windows that `reader` reads holds the whole gold answer."""
    start = question.context.index(example.question.context) + example.gold.start
    end = start + example.gold.end - example.gold.start
    return any(w.chars[0, 0] <= start and end <= w.chars[-1, 1] for w in reader.windows(question))


def search(sample: bool) -> pd.DataFrame:
    found, rows = collection(sample), []
    for fast in (False, True):
        encoder = Encoder(MINILM, fast=fast)
        encoder.prepare()
        systems, seconds = timed(Systems, found.documents, "en", {encoder.name: encoder})
        ndcg = systems.ndcg_table({"real": found.real}, by_document=False)[encoder.name]
        rows.append((encoder.name + " --fast" * fast, len(found.documents), seconds, ndcg.mean()))
    return pd.DataFrame(rows, columns=["route", "documents", "indexing_s", "ndcg_at_10"])
