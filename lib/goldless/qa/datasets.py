"""Load question answering data by name or by path."""

import json
from pathlib import Path

from goldless.downloads import GITHUB, PublicFile, fetch
from goldless.errors import InputError, require_unique
from goldless.paths import SAMPLE
from goldless.provenance import used
from goldless.qa.examples import Example
from goldless.qa.formats import read_squad, read_subjqa, subjqa_rows
from goldless.storage import digest

SQUAD_URL = "https://rajpurkar.github.io/SQuAD-explorer/dataset"
SUBJQA_URL = f"{GITHUB}/megagonlabs/SubjQA/6ea88c77802798b4a09a8218bd6bbde5b9cf4278/SubjQA"
DOMAINS = ("books", "electronics", "grocery", "movies", "restaurants", "tripadvisor")
UNSEEN_DOMAINS = ("books", "movies")
SAMPLE_TESTS = {"source": "sample:encyclopedia-test", "target": "sample:reviews-test"}
CHECKSUMS = json.loads(Path(__file__).with_name("checksums.json").read_text())


def load(source: str) -> list[Example]:
    """Return the answerable questions of a named data set or of a file in SQuAD's layout."""
    examples = _read(source)
    if not examples:
        raise InputError(f"{source} has no answerable question.")
    require_unique((example.id for example in examples), source)
    used.data[source] = fingerprint(examples)
    return examples


def fingerprint(examples: list[Example]) -> str:
    """Hash the records, so that copies which differ only in bytes, order or ids agree."""
    return digest(sorted(digest(example.content, example.gold.texts) for example in examples))


def _read(source: str) -> list[Example]:
    match source.split(":"):
        case ["squad", "dev"]:
            return _squad("dev-v2.0.json")
        case ["squad", "train"]:
            # Not every copy of this file says which occurrence of a repeated answer is meant.
            examples = _squad("train-v1.1.json")
            return [e for e in examples if e.question.context.count(e.gold.texts[0]) == 1]
        case ["subjqa", "train"]:
            return _subjqa("train", [d for d in DOMAINS if d not in UNSEEN_DOMAINS])
        case ["subjqa", "train-all"]:
            return _subjqa("train", list(DOMAINS))
        case ["subjqa", ("dev" | "test") as split]:
            return _subjqa(split, list(DOMAINS))
        case ["sample", name] if (SAMPLE / f"{name}.json").is_file():
            return read_squad(SAMPLE / f"{name}.json")
    if not Path(source).expanduser().is_file():
        names = ["squad:train", "squad:dev", "subjqa:train", "subjqa:train-all", "subjqa:dev"]
        names += ["subjqa:test", *(f"sample:{path.stem}" for path in sorted(SAMPLE.glob("*.json")))]
        raise InputError(f"{source!r} is not a file, nor one of {', '.join(names)}.")
    return read_squad(Path(source).expanduser())


def _public(name: str, url: str) -> Path:
    return fetch(PublicFile(name, url, CHECKSUMS.get(name)))


def _squad(file: str) -> list[Example]:
    return read_squad(_public(f"squad/{file}", f"{SQUAD_URL}/{file}"))


def _subjqa(split: str, domains: list[str]) -> list[Example]:
    """SubjQA's own splits overlap, so the reviews of dev and test are taken out of train."""
    examples = []
    for domain in domains:
        others = [_subjqa_file(domain, other) for other in ("dev", "test") if split == "train"]
        held_out = {review for path in others for review in subjqa_rows(path)["review_id"]}
        found = read_subjqa(_subjqa_file(domain, split), domain)
        examples += [example for example in found if example.group not in held_out]
    return examples


def _subjqa_file(domain: str, split: str) -> Path:
    return _public(f"subjqa/{domain}/{split}.csv", f"{SUBJQA_URL}/{domain}/splits/{split}.csv")
