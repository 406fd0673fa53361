"""Cut documents into passages that fit an encoder, so that all of a long document is indexed."""

import re
from collections.abc import Sequence

from goldless.search.engines.encoders import Encoder

Span = tuple[int, int]
SENTENCE_END = re.compile(r"[.!?;:]\s|\n\s*\n")
SPACE = re.compile(r"\s")
BATCH = 256


def cut(text: str, token_starts: Sequence[int], room: int) -> list[Span]:
    """Cover `text` with spans of at most `room` tokens.

    A span ends with a sentence if one ends in its last third, and otherwise with a word.
    """
    spans, start, first = [], 0, 0
    while len(token_starts) - first > room:
        earliest, limit = token_starts[first + room * 2 // 3], token_starts[first + room]
        ends = [
            *SPACE.finditer(text, earliest, limit + 1),
            *SENTENCE_END.finditer(text, earliest, limit + 1),
        ]
        end = max(ends[-1].end() - 1 if ends else limit, token_starts[first] + 1)
        spans.append((start, end))
        start = end
        while first < len(token_starts) and token_starts[first] < end:
            first += 1
    return [*spans, (start, len(text))]


def passages(
    texts: Sequence[str],
    encoder: Encoder,
    cut_as: Sequence[str] | None = None,
    tokens: int | None = None,
) -> tuple[list[str], list[int]]:
    """Return the passages, of `tokens` or as many as fit, and the position of each one's text.

    `cut_as` are the texts before parts of them were blanked. Cutting where those would be cut
    leaves the other passages as they were, so none is embedded again.
    """
    found, owners, originals, room = [], [], cut_as or texts, tokens or encoder.room
    for first in range(0, len(texts), BATCH):
        batch = list(originals[first : first + BATCH])
        encoded = encoder.tokenizer.encode_batch(batch, add_special_tokens=False)
        for owner, (original, own) in enumerate(zip(batch, encoded, strict=True), first):
            for start, end in cut(original, [start for start, _ in own.offsets], room):
                if passage := " ".join(texts[owner][start:end].split()):
                    found.append(passage)
                    owners.append(owner)
    return found, owners
