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

from goldless.benchmarks.timing import collection, examples, timed, tool
from goldless.search.data.corpora import Document
from goldless.search.querying import central
from goldless.search.querying.holdout import hold_out
from goldless.search.text import lexrank
from goldless.search.text.sentences import sentence_table
from goldless.tools.corpus.compare import compare_search


def scaling(sample: bool) -> pd.DataFrame:
    """Each pair of sizes has inputs of its own, so that the larger finds nothing in the cache."""
    asked = [example.question for example in examples(sample, 12 if sample else 353)]
    _, answered = tool(fast=False)
    answered([asked.pop()])
    texts = [document.text for document in collection(sample).documents]

    def lexical(part: list[str]) -> None:
        compare_search(pd.DataFrame({"text": part}), language="en", encoders=[])

    def long_document(part: list[str]) -> None:
        documents = [Document("long", " ".join(" ".join(part).split()))]
        sentences = sentence_table(documents, "en")
        central.central_sentences(sentences, lexrank.tfidf(sentences["text"], "en"))
        hold_out(documents, "en", 5)

    jobs: list[tuple[str, Callable[[Any], object], list[Any]]] = [
        ("questions answered and judged", answered, asked),
        ("documents compared, without encoders", lexical, texts[:3300]),
        ("abstracts as one paragraph, LexRank", long_document, texts[:1100]),
    ]
    rows: list[tuple[Any, ...]] = []
    for name, work, inputs in jobs:
        count = len(inputs) // 11
        small, large = (
            timed(work, part)[1] for part in (inputs[:count], inputs[count : 11 * count])
        )
        rows.append((name, count, small, large, large / small))
    command = [sys.executable, "-m", "goldless", "--help"]
    rows.append(("--help", 1, timed(subprocess.run, command, capture_output=True, check=True)[1]))
    return pd.DataFrame(rows, columns=["work", "size", "seconds", "at_ten_times", "ratio"])


def memory(sample: bool) -> pd.DataFrame:
    """The peak of `goldless qa` itself. The questions repeat, so that few have to be read."""
    asked = [
        {"question": e.question.text, "context": e.question.context} for e in examples(sample, 16)
    ]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for count in [32] if sample else [4_000, 40_000]:
            path, peak = Path(folder) / "questions.csv", 0
            pd.DataFrame(asked * (count // 16)).to_csv(path, index=False)
            command = [
                sys.executable,
                "-m",
                "goldless",
                "qa",
                "--checker=none",
                str(path),
                "--out",
                folder,
                "--no-report",
            ]
            own_cache = os.environ | {"GOLDLESS_CACHE": f"{folder}/{count}"}
            process = psutil.Popen(command, env=own_cache, stdout=subprocess.DEVNULL)
            while process.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)
                time.sleep(0.02)
            rows.append((count, peak / 1e9 if process.returncode == 0 else None))
    return pd.DataFrame(rows, columns=["questions", "peak_gb"])
