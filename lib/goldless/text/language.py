"""Tell a corpus's language, and turn its text into words and terms.

A word is a run of letters or digits, without case or accents. A term is the stem of a word that is
not a stop word: terms are what BM25 and the other lexical methods see.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from statistics import mode

import py3langid
import regex
import Stemmer
from bm25s import stopwords

from goldless.writing_systems import UNSPACED

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
OTHER = "other"  # the code of every language that has no stemmer
CHARACTERS_PER_VOTE = 2000
SAME_AS = {"zxx": "en", "nb": "no", "nn": "no"}  # zxx is no language, as of numbers and codes
SENTENCE_RULES = files("sentence_splitter") / "non_breaking_prefixes"
WORD = regex.compile(r"[\p{L}\p{N}_][\p{L}\p{N}\p{M}_]*")  # India's scripts write vowels as marks
# The stemmer knows these endings only with their accents, which many texts leave out.
PORTUGUESE_ENDINGS = [
    ("coes", "ções"),
    ("cao", "ção"),
    ("oes", "ões"),
    ("ao", "ão"),
    ("encias", "ências"),
    ("encia", "ência"),
    ("ancia", "ância"),
    ("avel", "ável"),
    ("ivel", "ível"),
]
# Each language's code, and PyStemmer's name for it.
_STEMMERS = """ar:arabic hy:armenian eu:basque ca:catalan cs:czech da:danish nl:dutch en:english
    eo:esperanto et:estonian fi:finnish fr:french de:german el:greek hi:hindi hu:hungarian
    id:indonesian ga:irish it:italian lt:lithuanian ne:nepali no:norwegian fa:persian pl:polish
    pt:portuguese ro:romanian ru:russian sr:serbian st:sesotho es:spanish sv:swedish ta:tamil
    tr:turkish yi:yiddish"""


@dataclass(frozen=True)
class Language:
    """How a language's text is stemmed, split into sentences and encoded."""

    stemmer: str  # PyStemmer's name for it
    stop_words: Sequence[str]  # bm25s's, if it has them
    sentence_rules: str  # the code of the language whose abbreviations the splitter takes
    encoders: list[str]  # the models that are compared by default


def _languages() -> dict[str, Language]:
    languages = {}
    for entry in _STEMMERS.split():
        code, stemmer = entry.split(":")
        if code == "en":
            stop_words = stopwords.STOPWORDS_EN
            encoders = [MINILM, "intfloat/e5-small-v2"]
        else:
            stop_words = getattr(stopwords, f"STOPWORDS_{stemmer.upper()}", ())
            encoders = [MULTILINGUAL, MINILM]
        sentence_rules = code if (SENTENCE_RULES / f"{code}.txt").is_file() else "en"
        languages[code] = Language(stemmer, stop_words, sentence_rules, encoders)
    languages[OTHER] = Language("english", stopwords.STOPWORDS_EN, "en", [MULTILINGUAL, MINILM])
    return languages


LANGUAGES = _languages()  # by code
ENCODERS = {code: language.encoders for code, language in LANGUAGES.items()}
STEMMER_AND_STOP_WORDS = {
    code: (language.stemmer, language.stop_words) for code, language in LANGUAGES.items()
}


def detect(texts: Iterable[str]) -> str:
    """Return the code of the texts' language if it has a stemmer, and otherwise "other".

    The first 500 characters of each text are joined and cut into chunks. py3langid names each
    chunk's language, and the most frequent one wins.
    """
    joined = " ".join(text[:500] for text in texts)
    votes = []
    for start in range(0, max(len(joined), 1), CHARACTERS_PER_VOTE):
        code, _ = py3langid.classify(joined[start : start + CHARACTERS_PER_VOTE])
        votes.append(SAME_AS.get(code, code))
    winner = mode(votes)
    return winner if winner in LANGUAGES else OTHER


def words(text: str) -> list[str]:
    """Split text into words, in lower case and without accents.

    One-character words stay: "vitamin D", "art. 5". In scripts with no spaces between words, such
    as Chinese, each character and each pair of neighbours stands for a word. Those come last.
    """
    return _split(text, _without_accents)


def analyzer(language: str) -> Callable[[str], list[str]]:
    """Return a function from text to terms: the stems of its words, stop words left out.

    In English and Portuguese a word gives the same term with or without accents. The other
    stemmers need the accents, which are dropped only from the stem.
    """
    stemmer_name, stop_list = STEMMER_AND_STOP_WORDS[language]
    stemmer = Stemmer.Stemmer(stemmer_name)
    stop_words = set(words(" ".join(stop_list)))
    with_accents = partial(unicodedata.normalize, "NFKC")
    normalize = _without_accents if stemmer_name in ("english", "portuguese") else with_accents

    @cache
    def term_of(word: str) -> str:
        """Empty for a stop word."""
        if _without_accents(word) in stop_words:
            return ""
        spelling = _with_accented_ending(word) if language == "pt" else word
        return _without_accents(stemmer.stemWord(spelling) or word)

    def terms(text: str) -> list[str]:
        return [term for term in map(term_of, _split(text, normalize)) if term]

    return terms


def _split(text: str, normalize: Callable[[str], str]) -> list[str]:
    """Split as `words` does, with `normalize` deciding what becomes of accents."""
    unspaced_runs = [unicodedata.normalize("NFC", run) for run in UNSPACED.findall(text)]
    ngrams = [
        run[start : start + length]
        for run in unspaced_runs
        for length in (1, 2)
        for start in range(len(run) - length + 1)
    ]
    spaced = UNSPACED.sub(" ", text) if unspaced_runs else text
    without_ordinals = re.sub("[ºª]", "", spaced.casefold())
    return WORD.findall(normalize(without_ordinals)) + ngrams


def _without_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def _with_accented_ending(word: str) -> str:
    for plain, accented in PORTUGUESE_ENDINGS:
        if word.endswith(plain):
            return word.removesuffix(plain) + accented
    return word
