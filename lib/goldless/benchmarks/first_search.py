"""A first `goldless search` with a log, beside sentence-transformers embedding the corpus once."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from goldless.benchmarks.timing import load_collection, timed
from goldless.runtime.hardware import BFLOAT16_VARIABLE, has_bfloat16
from goldless.search.data import corpora
from goldless.text.language import ENCODERS

DOCUMENTS, QUERIES = 1000, 100
EMBED_ONCE = """
import json, sys
from sentence_transformers import SentenceTransformer
texts = [json.loads(line)["text"] for line in open("corpus.jsonl", encoding="utf-8")]
for name in sys.argv[1:]:
    SentenceTransformer(name).encode(texts)
"""


def first_search(sample: bool) -> pd.DataFrame:
    """Time whole commands, imports and all. The tool's times include its report.

    Each starts with an empty cache, but for the last, which finds the 8-bit models already made.
    """
    collection = load_collection(sample)
    documents = corpora.sample(collection.documents, DOCUMENTS)
    queries = list(collection.real.queries.values())[:QUERIES]
    goldless = ["-m", "goldless"]
    search = [*goldless, "search", "corpus.jsonl", "--queries", "log.txt", "--out", "results"]
    with tempfile.TemporaryDirectory() as scratch:
        rows = (json.dumps({"id": document.id, "text": document.text}) for document in documents)
        Path(scratch, "corpus.jsonl").write_text("\n".join(rows))
        Path(scratch, "log.txt").write_text("\n".join(queries), "utf-8")

        def run(arguments: list[str], cache: str, **variables: str) -> float:
            environment = os.environ | variables | {"GOLDLESS_CACHE": str(Path(scratch, cache))}
            options = {"cwd": scratch, "env": environment, "check": True, "capture_output": True}
            return timed(subprocess.run, [sys.executable, *arguments], **options)[1]

        seconds = {"sentence-transformers": run(["-c", EMBED_ONCE, *ENCODERS["en"]], "none")}
        seconds["goldless search"] = run(search, "default")
        if has_bfloat16():
            seconds["in 32 bits"] = run(search, "exact", **{BFLOAT16_VARIABLE: "0"})
        seconds["--fast"] = run([*search, "--fast"], "fast")
        run([*goldless, "cache", "--prune", "--days", "0", "--only", "embedding"], "fast")
        seconds["--fast, once converted"] = run([*search, "--fast"], "fast")
    table = pd.Series(seconds, name="seconds").rename_axis("route").reset_index()
    return table.assign(documents=len(documents), ratio=table["seconds"] / table["seconds"][0])
