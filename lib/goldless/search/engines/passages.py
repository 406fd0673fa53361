"""Cut documents into passages that fit an encoder, so that all of a long document is indexed."""

import re
from collections.abc import Sequence

from goldless.search.engines.encoders import Encoder

Span = tuple[int, int]  # offsets of characters
SENTENCE_END = re.compile(r"[.!?;:]\s|\n\s*\n")
SPACE = re.compile(r"\s")
BATCH = 256  # texts that are tokenized at once


def cut(text: str, token_starts: Sequence[int], room: int) -> list[Span]:
    """Cover `text` with spans of at most `room` tokens. `token_starts` are the tokens' offsets.

    A span ends with a sentence if one ends in its last third, and otherwise with a word.
    """
    spans = []
    start = 0
    first_token = 0
    while len(token_starts) - first_token > room:
        earliest = token_starts[first_token + room * 2 // 3]
        latest = token_starts[first_token + room]
        end = max(_last_break(text, earliest, latest), token_starts[first_token] + 1)
        spans.append((start, end))
        start = end
        while first_token < len(token_starts) and token_starts[first_token] < end:
            first_token += 1
    return [*spans, (start, len(text))]


def passages(
    texts: Sequence[str],
    encoder: Encoder,
    cut_as: Sequence[str] | None = None,
    tokens: int | None = None,
) -> tuple[list[str], list[int]]:
    """Return the passages of all the texts, and for each passage the position of its text.

    A passage has up to `tokens`, or by default as many as the encoder reads.

    `cut_as` are the texts before parts of them were blanked. Cutting where those would be cut
    leaves the other passages as they were, so none is embedded again.
    """
    originals = cut_as or texts
    room = tokens or encoder.room
    all_passages, owners = [], []
    for first in range(0, len(texts), BATCH):
        batch = list(originals[first : first + BATCH])
        encodings = encoder.tokenizer.encode_batch(batch, add_special_tokens=False)
        for position, (original, encoding) in enumerate(zip(batch, encodings, strict=True), first):
            token_starts = [start for start, _ in encoding.offsets]
            for start, end in cut(original, token_starts, room):
                if passage := " ".join(texts[position][start:end].split()):
                    all_passages.append(passage)
                    owners.append(position)
    return all_passages, owners


def _last_break(text: str, earliest: int, latest: int) -> int:
    """The last end of a sentence between these offsets, or else of a word, or else `latest`."""
    for pattern in (SENTENCE_END, SPACE):
        if matches := list(pattern.finditer(text, earliest, latest + 1)):
            return matches[-1].end() - 1
    return latest
