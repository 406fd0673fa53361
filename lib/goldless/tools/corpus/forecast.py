"""How long a comparison will take: a few of its own texts are embedded against the clock."""

import time
from collections.abc import Iterable, Mapping, Sequence

from goldless.progress import duration
from goldless.search.data.corpora import Document
from goldless.search.data.trec import Topics
from goldless.search.engines.encoders import Encoder, Role
from goldless.search.engines.passages import passages
from goldless.search.querying.recipe import HeldOut

DOCUMENTS = 400  # about as many are cut into passages, and stand for the rest
ENOUGH = 1.0  # seconds on the clock
BESIDES = 10  # seconds, roughly, for the searches, the files and the report


def expected_time(
    held: HeldOut,
    encoders: list[Encoder],
    twice: bool,
    whole: Sequence[Document] = (),
    real: Mapping[str, Topics] | None = None,
    chunks: Iterable[tuple[Encoder, int]] = (),
) -> str:
    """`whole` is the corpus before the hold-out. With `twice` it is searched too, for `real`."""
    step = 1 + len(held.documents) // DOCUMENTS
    texts = [document.text for document in held.documents[::step]]
    originals = [document.text for document in whole[::step]] or texts
    scale = sum(len(d.text) for d in held.documents) / max(sum(map(len, texts)), 1)
    queries = [
        *held.queries["text"],
        *(q for t in (real or {}).values() for q in t.queries.values()),
    ]
    seconds: float = BESIDES
    for encoder, tokens in [*((encoder, None) for encoder in encoders), *chunks]:
        parts = passages(texts, encoder, originals, tokens)[0]
        parts += passages(originals, encoder, None, tokens)[0] if twice else []
        seconds += _seconds(encoder, parts, "passage", scale)
    seconds += sum(_seconds(encoder, queries, "query") for encoder in encoders)
    hint = " --max-documents draws a sample, and --fast is quicker." if seconds > 1200 else ""
    return f"Expected time: about {duration(seconds)}.{hint}"


def _seconds(encoder: Encoder, texts: list[str], role: Role, scale: float = 1) -> float:
    """Time ever larger shares of the texts that are not cached, until the reading is steady."""
    todo = sorted(encoder.not_embedded(texts, role), key=len)
    if not todo:
        return 0
    encoder.prepare()
    step = max(len(todo) // 4, 1)
    while True:
        share, began = todo[step // 2 :: step], time.perf_counter()
        list(encoder.vectors(share, role))
        took = time.perf_counter() - began
        seconds = took * scale * sum(map(len, todo)) / max(sum(map(len, share)), 1)
        if step == 1 or took > min(ENOUGH, seconds / 20):
            return seconds
        step = max(step // 3, 1)
