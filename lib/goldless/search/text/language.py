"""Tell a corpus's language, and choose encoders to suit."""

from collections.abc import Iterable
from statistics import mode

import py3langid

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
OTHER = "other"
ENCODERS = {
    "en": [MINILM, "intfloat/e5-small-v2"],
    "pt": [MULTILINGUAL, MINILM],
    OTHER: [MULTILINGUAL, MINILM],
}
STRETCH = 2000  # characters that get one vote
NO_LANGUAGE = "zxx"  # as of numbers and codes


def detect(texts: Iterable[str]) -> str:
    """Return "en", "pt" or "other". Text in no language counts as English."""
    joined = " ".join(text[:500] for text in texts)
    stretches = (joined[at : at + STRETCH] for at in range(0, len(joined) or 1, STRETCH))
    found = mode(py3langid.classify(stretch)[0] for stretch in stretches)
    return "en" if found == NO_LANGUAGE else found if found in ENCODERS else OTHER
