"""What ten times the input costs in time and memory, and how long the command takes to start."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from goldless.benchmarks.timing import load_collection, load_examples, qa_tool, timed
from goldless.search.data.corpora import Document
from goldless.search.querying import central
from goldless.search.querying.recipe import hold_out
from goldless.text.sentences import sentence_table
from goldless.tools.corpus.compare import compare_search

_GOLDLESS = [sys.executable, "-m", "goldless"]


def scaling(sample: bool) -> pd.DataFrame:
    """Time three jobs on some inputs, and on ten times as many. Then time `goldless --help`.

    The two sizes share no input, so that the larger finds nothing in the cache.
    """
    questions = [example.question for example in load_examples(sample, 12 if sample else 353)]
    _, answer_questions = qa_tool(fast=False)
    answer_questions([questions.pop()])  # loads the model
    texts = [document.text for document in load_collection(sample).documents]

    def compare_without_encoders(part: list[str]) -> None:
        compare_search(pd.DataFrame({"text": part}), language="en", encoders=[])

    def query_one_long_document(part: list[str]) -> None:
        documents = [Document("long", " ".join(" ".join(part).split()))]
        sentences = sentence_table(documents, "en")
        central.central_sentences(sentences, central.tfidf(sentences["text"], "en"))
        hold_out(documents, "en", 5)

    jobs: list[tuple[str, Callable[[Any], object], list[Any]]] = [
        ("questions answered and judged", answer_questions, questions),
        ("documents compared, without encoders", compare_without_encoders, texts[:3300]),
        ("abstracts as one paragraph, LexRank", query_one_long_document, texts[:1100]),
    ]
    rows: list[tuple[Any, ...]] = []
    for name, work, inputs in jobs:
        size = len(inputs) // 11
        _, seconds = timed(work, inputs[:size])
        _, seconds_at_ten_times = timed(work, inputs[size : 11 * size])
        rows.append((name, size, seconds, seconds_at_ten_times, seconds_at_ten_times / seconds))
    _, seconds = timed(subprocess.run, [*_GOLDLESS, "--help"], capture_output=True, check=True)
    rows.append(("--help", 1, seconds))
    return pd.DataFrame(rows, columns=["work", "size", "seconds", "at_ten_times", "ratio"])


def memory(sample: bool) -> pd.DataFrame:
    """The peak memory of `goldless qa`. The questions repeat, so that few have to be read."""
    distinct = [
        {"question": example.question.text, "context": example.question.context}
        for example in load_examples(sample, 16)
    ]
    counts = [32] if sample else [4_000, 40_000]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "questions.csv"
        command = [*_GOLDLESS, "qa", "--checker=none", str(path), "--out", folder, "--no-report"]
        for count in counts:
            pd.DataFrame(distinct * (count // 16)).to_csv(path, index=False)
            rows.append((count, _peak_gb(command, cache=f"{folder}/{count}")))
    return pd.DataFrame(rows, columns=["questions", "peak_gb"])


def _peak_gb(command: list[str], cache: str) -> float | None:
    """Run a command, and return the most resident memory that it had, or None if it failed."""
    environment = os.environ | {"GOLDLESS_CACHE": cache}
    process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    peak_bytes = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak_bytes = max(peak_bytes, process.memory_info().rss)
        time.sleep(0.02)
    return peak_bytes / 1e9 if process.returncode == 0 else None
