"""The terms that lexical methods see: no stop words, no accents, stemmed."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

import Stemmer
from bm25s import stopwords

from goldless.scripts import UNSPACED

LANGUAGES = {
    "en": ("english", stopwords.STOPWORDS_EN),
    "pt": ("portuguese", stopwords.STOPWORDS_PORTUGUESE),
}
# The stemmer knows these endings only with their accents, which many texts leave out.
PORTUGUESE_ENDINGS = [("coes", "ções"), ("cao", "ção"), ("oes", "ões"), ("ao", "ão")]
PORTUGUESE_ENDINGS += [("encias", "ências"), ("encia", "ência"), ("ancia", "ância")]
PORTUGUESE_ENDINGS += [("avel", "ável"), ("ivel", "ível")]


def words(text: str) -> list[str]:
    """Lower case without accents. One-character words stay: "vitamin D", "art. 5".

    Where no spaces mark the words, each character and each pair of neighbours stands for one.
    """
    runs = [unicodedata.normalize("NFC", run) for run in UNSPACED.findall(text)]
    spaced = UNSPACED.sub(" ", text) if runs else text
    plain = unicodedata.normalize("NFKD", re.sub("[ºª]", "", spaced.casefold()))
    grams = [run[at : at + n] for run in runs for n in (1, 2) for at in range(len(run) - n + 1)]
    return re.findall(r"\w+", re.sub("[\u0300-\u036f]", "", plain)) + grams


def analyzer(language: str) -> Callable[[str], list[str]]:
    """Return a function from text to terms. A word gives the same term with or without accents."""
    name, stop_list = LANGUAGES[language]
    stemmer, stop_words = Stemmer.Stemmer(name), set(words(" ".join(stop_list)))
    endings = PORTUGUESE_ENDINGS if language == "pt" else []

    @cache
    def stem(word: str) -> str:
        for plain, accented in endings:
            if word.endswith(plain):
                return "".join(words(stemmer.stemWord(word.removesuffix(plain) + accented)))
        return stemmer.stemWord(word)

    return lambda text: [stem(word) for word in words(text) if word not in stop_words]
