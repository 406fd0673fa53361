"""`goldless benchmark`: each fast path beside its plain counterpart, in one run."""

import tempfile
from pathlib import Path

from goldless.arguments import BENCHMARKS
from goldless.benchmarks import (
    answering,
    both_readers,
    first_search,
    gpu,
    prose,
    retrieval,
    scaling,
)
from goldless.runtime.cache import results_in
from goldless.study.manifest import environment

# Each part returns a table. Its argument says whether to use the bundled sample, at a small size.
PARTS = {
    "reader": answering.reader_speed,
    "answers": both_readers.speed_and_quality,
    "long": answering.long_contexts,
    "host": answering.speed_without_network,
    "prose": prose.grounding_speed,
    "encoder": retrieval.encoder_speed,
    "search": retrieval.fast_search_quality,
    "first": first_search.first_search,
    "bm25": retrieval.bm25,
    "faiss": retrieval.faiss,
    "scaling": scaling.scaling,
    "memory": scaling.memory,
    "gpu": gpu.check_gpu,
}


def benchmark(only: list[str] | None, sample: bool) -> None:
    """Print a table per part. Model work goes to an empty cache, so none of it is reused."""
    print(", ".join(f"{name}: {value}" for name, value in environment()["hardware"].items()))
    for name in only or BENCHMARKS:
        with tempfile.TemporaryDirectory() as empty, results_in(Path(empty)):
            table = PARTS[name](sample)
        text = table.to_string(index=False, na_rep="", float_format="{:.4g}".format)
        print(f"\n{name}\n{text}", flush=True)
