"""The terms that lexical methods see: no stop words, no accents, stemmed."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, partial

import regex
import Stemmer

from goldless.scripts import UNSPACED
from goldless.search.text.language import KNOWN

LANGUAGES = {code: (language.stemmer, language.stop_words) for code, language in KNOWN.items()}
WORD = regex.compile(r"[\p{L}\p{N}_][\p{L}\p{N}\p{M}_]*")  # India's scripts write vowels as marks
# The stemmer knows these endings only with their accents, which many texts leave out.
PORTUGUESE_ENDINGS = [("coes", "ções"), ("cao", "ção"), ("oes", "ões"), ("ao", "ão")]
PORTUGUESE_ENDINGS += [("encias", "ências"), ("encia", "ência"), ("ancia", "ância")]
PORTUGUESE_ENDINGS += [("avel", "ável"), ("ivel", "ível")]


def words(text: str) -> list[str]:
    """Lower case without accents. One-character words stay: "vitamin D", "art. 5".

    Where no spaces mark the words, each character and each pair of neighbours stands for one.
    """
    return _split(text, _without_accents)


def _without_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def _split(text: str, spelling: Callable[[str], str]) -> list[str]:
    runs = [unicodedata.normalize("NFC", run) for run in UNSPACED.findall(text)]
    spaced = UNSPACED.sub(" ", text) if runs else text
    grams = [run[at : at + n] for run in runs for n in (1, 2) for at in range(len(run) - n + 1)]
    return WORD.findall(spelling(re.sub("[ºª]", "", spaced.casefold()))) + grams


def analyzer(language: str) -> Callable[[str], list[str]]:
    """Return a function from text to terms.

    In English and Portuguese a word gives the same term with or without accents. The other
    stemmers need the accents, which are dropped only from the stem.
    """
    name, stop_list = LANGUAGES[language]
    stemmer, stop_words = Stemmer.Stemmer(name), set(words(" ".join(stop_list)))
    endings = PORTUGUESE_ENDINGS if language == "pt" else []
    accented = partial(unicodedata.normalize, "NFKC")
    spelling = _without_accents if name in ("english", "portuguese") else accented

    @cache
    def term(word: str) -> str:
        if _without_accents(word) in stop_words:
            return ""
        whole = (word.removesuffix(plain) + own for plain, own in endings if word.endswith(plain))
        return _without_accents(stemmer.stemWord(next(whole, word)) or word)

    return lambda text: list(filter(None, map(term, _split(text, spelling))))
