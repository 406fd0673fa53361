"""Tell a corpus's language, and say how each language is stemmed, split and encoded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from statistics import mode

import py3langid
from bm25s import stopwords

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
OTHER = "other"
STRETCH = 2000  # characters that get one vote
SAME_AS = {"zxx": "en", "nb": "no", "nn": "no"}  # zxx is no language, as of numbers and codes
SENTENCE_RULES = files("sentence_splitter") / "non_breaking_prefixes"
_STEMMERS = """ar:arabic hy:armenian eu:basque ca:catalan cs:czech da:danish nl:dutch en:english
    eo:esperanto et:estonian fi:finnish fr:french de:german el:greek hi:hindi hu:hungarian
    id:indonesian ga:irish it:italian lt:lithuanian ne:nepali no:norwegian fa:persian pl:polish
    pt:portuguese ro:romanian ru:russian sr:serbian st:sesotho es:spanish sv:swedish ta:tamil
    tr:turkish yi:yiddish"""


@dataclass(frozen=True)
class Language:
    stemmer: str  # PyStemmer's name for it
    stop_words: Sequence[str]  # bm25s's, if it has them
    sentence_rules: str  # whose abbreviations the splitter takes
    encoders: list[str]


def _language(code: str, name: str) -> Language:
    return Language(
        name,
        getattr(stopwords, f"STOPWORDS_{'EN' if code == 'en' else name.upper()}", ()),
        code if (SENTENCE_RULES / f"{code}.txt").is_file() else "en",
        [MINILM, "intfloat/e5-small-v2"] if code == "en" else [MULTILINGUAL, MINILM],
    )


KNOWN = {pair[:2]: _language(*pair.split(":")) for pair in _STEMMERS.split()}
KNOWN[OTHER] = Language("english", stopwords.STOPWORDS_EN, "en", [MULTILINGUAL, MINILM])
ENCODERS = {code: language.encoders for code, language in KNOWN.items()}


def detect(texts: Iterable[str]) -> str:
    """Return the code of a language that has a stemmer, or "other"."""
    joined = " ".join(text[:500] for text in texts)
    stretches = (joined[at : at + STRETCH] for at in range(0, len(joined) or 1, STRETCH))
    codes = (py3langid.classify(stretch)[0] for stretch in stretches)
    found = mode(SAME_AS.get(code, code) for code in codes)
    return found if found in KNOWN else OTHER
