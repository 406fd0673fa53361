"""Cut documents into passages that fit an encoder, so that all of a long document is indexed."""

import re
from collections.abc import Iterator, Sequence

from goldless.search.data.corpora import Document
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
    all_passages, owners = [], []
    for position, spans in enumerate(_spans(cut_as or texts, encoder, tokens or encoder.room)):
        for start, end in spans:
            if passage := " ".join(texts[position][start:end].split()):
                all_passages.append(passage)
                owners.append(position)
    return all_passages, owners


def as_documents(documents: Sequence[Document], encoder: Encoder, tokens: int) -> list[Document]:
    """Each passage as a document of its own, with its place as its id: "guide.md#0-812"."""
    all_spans = _spans([document.text for document in documents], encoder, tokens)
    return [
        Document(f"{document.id}#{start}-{end}", text)
        for document, spans in zip(documents, all_spans, strict=True)
        for start, end in spans
        if (text := document.text[start:end].strip())
    ]


def source_of(passage_id: str) -> str:
    """The id of the document from which `as_documents` cut this passage."""
    return passage_id.rpartition("#")[0]


def _spans(texts: Sequence[str], encoder: Encoder, room: int) -> Iterator[list[Span]]:
    """Yield the spans of each text, by the encoder's tokens."""
    for first in range(0, len(texts), BATCH):
        batch = list(texts[first : first + BATCH])
        encodings = encoder.tokenizer.encode_batch(batch, add_special_tokens=False)
        for text, encoding in zip(batch, encodings, strict=True):
            yield cut(text, [start for start, _ in encoding.offsets], room)


def _last_break(text: str, earliest: int, latest: int) -> int:
    """The last end of a sentence between these offsets, or else of a word, or else `latest`."""
    for pattern in (SENTENCE_END, SPACE):
        if matches := list(pattern.finditer(text, earliest, latest + 1)):
            return matches[-1].end() - 1
    return latest
