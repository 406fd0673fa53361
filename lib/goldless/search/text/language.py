"""Tell a corpus's language by its stop words, and choose encoders to suit."""

import re
from collections import Counter
from collections.abc import Iterable

from bm25s import stopwords

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
OTHER = "other"
ENCODERS = {
    "en": [MINILM, "intfloat/e5-small-v2"],
    "pt": [MULTILINGUAL, MINILM],
    OTHER: [MULTILINGUAL, MINILM],
}
STOP_WORDS = [
    ("en", stopwords.STOPWORDS_EN_PLUS),
    ("pt", stopwords.STOPWORDS_PORTUGUESE),
    *(
        (OTHER, getattr(stopwords, f"STOPWORDS_{name}"))
        for name in ("SPANISH", "FRENCH", "GERMAN", "ITALIAN", "DUTCH", "SWEDISH")
    ),
]


def detect(texts: Iterable[str]) -> str:
    """Return "en", "pt" or "other". Text in Latin letters with no stop words counts as English."""
    counts = Counter(w for text in texts for w in re.findall(r"[^\W\d_]+", text[:2000].lower()))
    if sum(n for word, n in counts.items() if word[0] > "\u024f") > counts.total() / 2:
        return OTHER
    return max(STOP_WORDS, key=lambda entry: sum(counts[word] for word in set(entry[1])))[0]
