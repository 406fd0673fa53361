"""Load question answering data by name or by path."""

from contextlib import suppress
from pathlib import Path

from goldless.errors import InputError, require_unique
from goldless.io.storage import digest
from goldless.paths import SAMPLE
from goldless.qa.data import benchmarks
from goldless.qa.data.examples import Example
from goldless.qa.data.formats import read_squad, read_subjqa, subjqa_rows
from goldless.qa.data.labelled_files import read_examples
from goldless.runtime.downloads import GITHUB, fetch, public
from goldless.runtime.provenance import used

SQUAD_URL = f"{GITHUB}/rajpurkar/SQuAD-explorer/eee5fdbf62f8613a7812b03419e6b29617b74fd1/dataset"
SUBJQA_URL = f"{GITHUB}/megagonlabs/SubjQA/6ea88c77802798b4a09a8218bd6bbde5b9cf4278/SubjQA"
SHIFTS_URL = f"{GITHUB}/modestyachts/squadshifts-website/b7cc4d50af791c36c49417fb94dd739d6a9e7bef"
POLICYQA_URL = f"{GITHUB}/wasiahmad/PolicyQA/775538bc6d932e9d0dd16975d4373659cf8964fe"
BIPAR_URL = f"{GITHUB}/sharejing/BiPaR/f6f01ee166871bf8a9b47afeb5f418f48bc61815"
SLEEPQA_URL = f"{GITHUB}/IvaBojic/SleepQA/abd19e33a08e4d0ee4d868f7d95a50378d8bdc62/data"
MOLWENI_URL = f"{GITHUB}/HIT-SCIR/Molweni/2eb681d7e610ee3fda4ab3b4cc364554bd17ee67"
CLAPNQ_URL = f"{GITHUB}/primeqa/clapnq/eb26840d130f4dcf4c4c5c12a47d0beffc9cc586"
IN_SQUAD_LAYOUT = {
    "squad:train": ("squad/train-v1.1.json", SQUAD_URL),
    "squad:dev": ("squad/dev-v2.0.json", SQUAD_URL),
    "squadshifts:amazon": ("squadshifts/amazon_reviews_v1.0.json", f"{SHIFTS_URL}/datasets"),
    "squadshifts:new-wiki": ("squadshifts/new_wiki_v1.0.json", f"{SHIFTS_URL}/datasets"),
    "policyqa:dev": ("policyqa/dev.json", f"{POLICYQA_URL}/data"),
    "bipar:test": ("bipar/Monolingual_EN_test.json", f"{BIPAR_URL}/Monolingual/EN"),
}
IN_OWN_LAYOUT = {
    "sleepqa:test": (
        benchmarks.read_sleepqa,
        ["sleepqa/sleep-test.json"],
        f"{SLEEPQA_URL}/training/oracle",
    ),
    "molweni:test": (
        benchmarks.read_molweni,
        ["molweni/test.json"],
        f"{MOLWENI_URL}/MRC(withDiscourse)",
    ),
    "clapnq:dev": (
        benchmarks.read_clapnq,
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
FAMILIES = dict.fromkeys(["squad:dev", "squadshifts:new-wiki"], "Wikipedia")  # made the same way
DOMAINS = ("books", "electronics", "grocery", "movies", "restaurants", "tripadvisor")
UNSEEN_DOMAINS = ("books", "movies")
SAMPLE_TESTS = {"source": "sample:encyclopedia-test", "target": "sample:reviews-test"}


def load(source: str) -> list[Example]:
    """Return the answerable questions of a named data set or of a labelled file."""
    examples = _read(source)
    if not examples:
        raise InputError(f"{source} has no answerable question.")
    require_unique((example.id for example in examples), source)
    used.data[source] = fingerprint(examples)
    return examples


def fingerprint(examples: list[Example]) -> str:
    """Hash the records, so that copies which differ only in bytes, order or ids agree."""
    return digest(sorted(digest(example.content, example.gold.texts) for example in examples))


def by_title(sources: list[str], taken: list[str]) -> dict[str, str]:
    """Name the shift sets as the tables will, beside the data sets whose names are `taken`."""
    titles = [TITLES.get(source) or Path(source).stem.removeprefix("sample:") for source in sources]
    if not titles or len({*titles, *taken}) < len(titles + taken):
        raise InputError(
            f"shift_sets needs one or more data sets, named unlike each other and {taken}."
        )
    return dict(zip(titles, sources, strict=True))


def unanswerable(source: str) -> list[Example]:
    """Return the questions that `load` leaves out."""
    return _read(source, answerable=False)


def _read(source: str, answerable: bool = True) -> list[Example]:
    if source in IN_OWN_LAYOUT:
        read, names, folder = IN_OWN_LAYOUT[source]
        paths = [_public(name, f"{folder}/{Path(name).name}") for name in names]
        return [e for path in paths for e in read(path) if bool(e.gold.texts) == answerable]
    match source.split(":"):
        case ["squad", "train"] if answerable:
            # Not every copy of this file says which occurrence of a repeated answer is meant.
            examples = _read_file(source)
            return [e for e in examples if e.question.context.count(e.gold.texts[0]) == 1]
        case ["subjqa", "train"]:
            return _subjqa("train", [d for d in DOMAINS if d not in UNSEEN_DOMAINS], answerable)
        case ["subjqa", "train-all"]:
            return _subjqa("train", list(DOMAINS), answerable)
        case ["subjqa", ("dev" | "test") as split]:
            return _subjqa(split, list(DOMAINS), answerable)
    return _read_file(source, answerable)


def _read_file(source: str, answerable: bool = True) -> list[Example]:
    """A whole file in SQuAD's layout keeps its articles even where they have no titles."""
    path = _file(source)
    with suppress(InputError):
        return read_squad(path, answerable)
    return read_examples(path, answerable)


def _file(source: str) -> Path:
    if source in IN_SQUAD_LAYOUT:
        name, folder = IN_SQUAD_LAYOUT[source]
        return _public(name, f"{folder}/{Path(name).name}")
    bundled = {f"sample:{path.stem}": path for path in sorted(SAMPLE.glob("*.json"))}
    path = bundled.get(source, Path(source).expanduser())
    if not path.is_file():
        subjqa = [f"subjqa:{split}" for split in ("train", "train-all", "dev", "test")]
        names = ", ".join([*IN_SQUAD_LAYOUT, *IN_OWN_LAYOUT, *subjqa, *bundled])
        raise InputError(f"{source!r} is not a file, nor one of {names}.")
    return path


def _public(name: str, url: str) -> Path:
    return fetch(public(name, url))


def _subjqa(split: str, domains: list[str], answerable: bool) -> list[Example]:
    """SubjQA's own splits overlap, so the reviews of dev and test are taken out of train."""
    examples = []
    for domain in domains:
        others = [_subjqa_file(domain, other) for other in ("dev", "test") if split == "train"]
        tested = {review for path in others for review in subjqa_rows(path)["review_id"]}
        found = read_subjqa(_subjqa_file(domain, split), domain, answerable)
        examples += [example for example in found if example.group not in tested]
    return examples


def _subjqa_file(domain: str, split: str) -> Path:
    return _public(f"subjqa/{domain}/{split}.csv", f"{SUBJQA_URL}/{domain}/splits/{split}.csv")
