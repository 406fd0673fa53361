"""Load question answering data by name or by path."""

from contextlib import suppress
from pathlib import Path

from goldless.errors import InputError, require_unique
from goldless.io.storage import digest
from goldless.paths import SAMPLE
from goldless.qa.data import formats
from goldless.qa.data.examples import Example
from goldless.qa.data.question_files import read_examples
from goldless.runtime.downloads import GITHUB, fetch, public_file
from goldless.runtime.provenance import used

SQUAD_URL = f"{GITHUB}/rajpurkar/SQuAD-explorer/eee5fdbf62f8613a7812b03419e6b29617b74fd1/dataset"
SUBJQA_URL = f"{GITHUB}/megagonlabs/SubjQA/6ea88c77802798b4a09a8218bd6bbde5b9cf4278/SubjQA"
SHIFTS_URL = f"{GITHUB}/modestyachts/squadshifts-website/b7cc4d50af791c36c49417fb94dd739d6a9e7bef"
POLICYQA_URL = f"{GITHUB}/wasiahmad/PolicyQA/775538bc6d932e9d0dd16975d4373659cf8964fe"
BIPAR_URL = f"{GITHUB}/sharejing/BiPaR/f6f01ee166871bf8a9b47afeb5f418f48bc61815"
SLEEPQA_URL = f"{GITHUB}/IvaBojic/SleepQA/abd19e33a08e4d0ee4d868f7d95a50378d8bdc62/data"
MOLWENI_URL = f"{GITHUB}/HIT-SCIR/Molweni/2eb681d7e610ee3fda4ab3b4cc364554bd17ee67"
CLAPNQ_URL = f"{GITHUB}/primeqa/clapnq/eb26840d130f4dcf4c4c5c12a47d0beffc9cc586"
# name -> its path in the data folder, and the folder that it is downloaded from
IN_SQUAD_LAYOUT = {
    "squad:train": ("squad/train-v1.1.json", SQUAD_URL),
    "squad:dev": ("squad/dev-v2.0.json", SQUAD_URL),
    "squadshifts:amazon": ("squadshifts/amazon_reviews_v1.0.json", f"{SHIFTS_URL}/datasets"),
    "squadshifts:new-wiki": ("squadshifts/new_wiki_v1.0.json", f"{SHIFTS_URL}/datasets"),
    "policyqa:dev": ("policyqa/dev.json", f"{POLICYQA_URL}/data"),
    "bipar:test": ("bipar/Monolingual_EN_test.json", f"{BIPAR_URL}/Monolingual/EN"),
}
# name -> the function that reads it, its paths, and the folder that they are downloaded from
IN_OTHER_LAYOUTS = {
    "sleepqa:test": (
        formats.read_sleepqa,
        ["sleepqa/sleep-test.json"],
        f"{SLEEPQA_URL}/training/oracle",
    ),
    "molweni:test": (
        formats.read_molweni,
        ["molweni/test.json"],
        f"{MOLWENI_URL}/MRC(withDiscourse)",
    ),
    "clapnq:dev": (
        formats.read_clapnq,
        ["clapnq/clapnq_dev_answerable.jsonl", "clapnq/clapnq_dev_unanswerable.jsonl"],
        f"{CLAPNQ_URL}/annotated_data/dev",
    ),
}
TITLES = {
    "squad:dev": "SQuAD",
    "subjqa:test": "SubjQA",
    "squadshifts:amazon": "Amazon",
    "squadshifts:new-wiki": "New Wikipedia",
    "policyqa:dev": "PolicyQA",
    "bipar:test": "BiPaR",
    "sleepqa:test": "SleepQA",
    "molweni:test": "Molweni",
    "clapnq:dev": "CLAPNQ",
}
# Data sets that were made in the same way, and so count as one family.
FAMILIES = {"squad:dev": "Wikipedia", "squadshifts:new-wiki": "Wikipedia"}
DOMAINS = ("books", "electronics", "grocery", "movies", "restaurants", "tripadvisor")  # SubjQA's
UNSEEN_DOMAINS = ("books", "movies")  # left out of "subjqa:train"
SAMPLE_TESTS = {"source": "sample:encyclopedia-test", "target": "sample:reviews-test"}


def load(source: str) -> list[Example]:
    """Return the answerable questions of a named data set or of a labelled file."""
    examples = _read(source)
    if not examples:
        raise InputError(f"{source} has no answerable question.")
    require_unique((example.id for example in examples), source)
    used.data[source] = fingerprint(examples)
    return examples


def unanswerable(source: str) -> list[Example]:
    """Return the questions that have no answer in their context, which `load` leaves out."""
    return _read(source, answerable=False)


def fingerprint(examples: list[Example]) -> str:
    """Hash the records, so that copies which differ only in bytes, order or ids agree."""
    return digest(sorted(digest(example.content, example.gold.texts) for example in examples))


def by_title(sources: list[str], taken: list[str]) -> dict[str, str]:
    """Map a title for tables to each of the `sources`. `taken` lists the titles already in use."""
    titles = [TITLES.get(source) or Path(source).stem.removeprefix("sample:") for source in sources]
    all_titles = titles + taken
    if not titles or len(set(all_titles)) < len(all_titles):
        raise InputError(
            f"shift_sets needs one or more data sets, named unlike each other and {taken}."
        )
    return dict(zip(titles, sources, strict=True))


def _read(source: str, answerable: bool = True) -> list[Example]:
    """Read the answerable, or else the unanswerable, questions of any source."""
    if source in IN_OTHER_LAYOUTS:
        read, names, folder_url = IN_OTHER_LAYOUTS[source]
        paths = [_public_file(name, folder_url) for name in names]
        examples = [example for path in paths for example in read(path)]
        return [example for example in examples if bool(example.gold.texts) == answerable]
    match source.split(":"):
        case ["squad", "train"] if answerable:
            # Not every copy of this file says which occurrence of a repeated answer is meant.
            return [example for example in _read_file(source) if _answer_occurs_once(example)]
        case ["subjqa", "train"]:
            seen_domains = [domain for domain in DOMAINS if domain not in UNSEEN_DOMAINS]
            return _subjqa("train", seen_domains, answerable)
        case ["subjqa", "train-all"]:
            return _subjqa("train", list(DOMAINS), answerable)
        case ["subjqa", ("dev" | "test") as split]:
            return _subjqa(split, list(DOMAINS), answerable)
    return _read_file(source, answerable)


def _answer_occurs_once(example: Example) -> bool:
    return example.question.context.count(example.gold.texts[0]) == 1


def _read_file(source: str, answerable: bool = True) -> list[Example]:
    """SQuAD's strict layout is tried first, since it tells articles apart even without titles."""
    path = _path_of(source)
    with suppress(InputError):
        return formats.read_squad(path, answerable)
    return read_examples(path, answerable)


def _path_of(source: str) -> Path:
    if source in IN_SQUAD_LAYOUT:
        return _public_file(*IN_SQUAD_LAYOUT[source])
    bundled = {f"sample:{path.stem}": path for path in sorted(SAMPLE.glob("*.json"))}
    path = bundled.get(source, Path(source).expanduser())
    if not path.is_file():
        subjqa = [f"subjqa:{split}" for split in ("train", "train-all", "dev", "test")]
        names = ", ".join([*IN_SQUAD_LAYOUT, *IN_OTHER_LAYOUTS, *subjqa, *bundled])
        raise InputError(f"{source!r} is not a file, nor one of {names}.")
    return path


def _public_file(name: str, folder_url: str) -> Path:
    """Return the local copy of a public file, which is downloaded if there is none."""
    return fetch(public_file(name, f"{folder_url}/{Path(name).name}"))


def _subjqa(split: str, domains: list[str], answerable: bool) -> list[Example]:
    """SubjQA's own splits overlap, so the reviews of dev and test are taken out of train."""
    examples = []
    for domain in domains:
        held_out_reviews: set[str] = set()
        if split == "train":
            for path in (_subjqa_file(domain, "dev"), _subjqa_file(domain, "test")):
                held_out_reviews.update(formats.subjqa_rows(path)["review_id"])
        in_file = formats.read_subjqa(_subjqa_file(domain, split), domain, answerable)
        examples += [example for example in in_file if example.group not in held_out_reviews]
    return examples


def _subjqa_file(domain: str, split: str) -> Path:
    return _public_file(f"subjqa/{domain}/{split}.csv", f"{SUBJQA_URL}/{domain}/splits")
