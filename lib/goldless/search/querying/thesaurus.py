"""Read a thesaurus in MyThes format, the one that LibreOffice uses."""

from pathlib import Path

from goldless.errors import InputError
from goldless.io.storage import digest
from goldless.paths import SAMPLE
from goldless.runtime.downloads import GITHUB, fetch, public
from goldless.runtime.provenance import used
from goldless.search.text.terms import words

Thesaurus = dict[str, list[str]]
PORTUGUESE = public(
    "thesaurus/th_pt_PT_v2.dat",
    f"{GITHUB}/LibreOffice/dictionaries/79fa1eebb4d852b0e933eef52e2d69da3bc850de/pt_PT/th_pt_PT.dat",
)


def load(source: str) -> Thesaurus:
    """Map each word, without case or accents, to the synonyms of its first sense.

    `source` is "bundled", "libreoffice-pt", the path of a .dat file, or empty for none.
    """
    if not source:
        return {}
    if source == "libreoffice-pt":
        path = fetch(PORTUGUESE)
    else:
        path = SAMPLE / "thesaurus.dat" if source == "bundled" else Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"{source!r} is not a file, nor one of bundled, libreoffice-pt.")
    thesaurus = _parse(path)
    used.data[f"thesaurus:{source}"] = digest(thesaurus)
    return thesaurus


def _parse(path: Path) -> Thesaurus:
    encoding, _, body = path.read_bytes().partition(b"\n")
    try:
        lines = body.decode(encoding.decode("utf-8-sig").strip()).rstrip().split("\n")
    except (LookupError, ValueError) as error:
        raise InputError(f"{path}: a MyThes file's first line names its encoding.") from error
    thesaurus: Thesaurus = {}
    at = 0
    while at < len(lines):
        entry, _, count = lines[at].strip().partition("|")
        if not count.isdecimal() or at + int(count) >= len(lines):
            raise InputError(
                f"{path}, line {at + 2}: expected `word|N` and then N lines of senses."
            )
        first_sense = lines[at + 1].strip().split("|")[1:] if int(count) else []
        key = " ".join(words(entry))
        # Antonyms and broader terms are marked in brackets.
        synonyms = [s for s in first_sense if "(" not in s and " ".join(words(s)) not in (key, "")]
        if synonyms:
            thesaurus.setdefault(key, synonyms)
        at += 1 + int(count)
    return thesaurus
