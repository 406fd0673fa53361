"""Keep what the reader trains on, what the classifier trains on and what is tested apart."""

from collections import Counter
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any

import pandas as pd

from goldless.errors import InputError, require_unique
from goldless.io.storage import digest
from goldless.qa.data.datasets import fingerprint, load
from goldless.qa.data.examples import Example

MIN_ARTICLES = 12


def draw(examples: list[Example], count: int | None = None, seed: int = 0) -> list[Example]:
    """Shuffle by a hash of the content and take `count`: alike in every copy of the data."""
    return sorted(examples, key=lambda example: digest(seed, example.content))[:count]


def halves(examples: list[Example], seed: int = 0) -> tuple[list[Example], list[Example]]:
    """Split into two parts of about equal size that share no article."""
    sizes = Counter(example.group for example in examples)
    if len(sizes) < 2:
        raise InputError("Splitting by article needs two or more titles. Give a dev file as well.")
    in_first, lead = {}, 0
    for group in sorted(sizes, key=lambda group: digest(seed, group)):
        in_first[group] = lead <= 0
        lead += sizes[group] if in_first[group] else -sizes[group]
    first = [example for example in examples if in_first[example.group]]
    return first, [example for example in examples if not in_first[example.group]]


def three_parts(examples: list[Example], seed: int = 0) -> list[list[Example]]:
    """Half of one file to train on, and a quarter each for dev and test.

    Articles stay whole if there are enough of them, and contexts always do.
    """
    if len({example.group for example in examples}) < MIN_ARTICLES:
        examples = [replace(example, group=example.question.context) for example in examples]
    if len({example.group for example in examples}) >= 3:
        parts = sorted(halves(examples, seed), key=lambda part: len({e.group for e in part}))
        return [parts[0], *halves(parts[1], seed)]
    raise InputError("Splitting one file in three needs three or more different contexts.")


def contexts(examples: list[Example]) -> set[str]:
    return {example.question.context for example in examples}


@dataclass(frozen=True)
class DataSet:
    """The reader trains on `train`, the classifier on `dev`, and both are scored on `test`.

    One file that is named for training and test, with none for dev, is split in three.
    """

    name: str
    train_file: str
    dev_file: str  # if empty, half of the test file's articles
    test_file: str
    max_questions: int | None = None  # in each of dev and test
    seed: int = 0

    @property
    def is_one_file(self) -> bool:
        return self.train_file == self.test_file and not self.dev_file

    @cached_property
    def _whole(self) -> tuple[list[Example], list[Example]]:
        if self.is_one_file:
            _, dev, test = three_parts(load(self.test_file), self.seed)
            return dev, test
        if not self.dev_file:
            return halves(load(self.test_file), self.seed)
        dev, test = load(self.dev_file), load(self.test_file)
        require_unique((e.id for e in dev + test), f"{self.dev_file} and {self.test_file}")
        return dev, test

    @cached_property
    def dev(self) -> list[Example]:
        return draw(self._whole[0], self.max_questions, self.seed)

    @cached_property
    def test(self) -> list[Example]:
        return draw(self._whole[1], self.max_questions, self.seed)

    @cached_property
    def train(self) -> list[Example]:
        """The training file, less every question whose context stands in dev or test."""
        seen = contexts(self._whole[0] + self._whole[1])
        kept = [e for e in load(self.train_file) if e.question.context not in seen]
        if not kept:
            raise InputError(f"Every context of {self.train_file} is also in dev or test.")
        return draw(kept, None, self.seed)

    @property
    def by_split(self) -> dict[str, list[Example]]:
        return {"train": self.train, "dev": self.dev, "test": self.test}

    def questions(self, **more: list[Example]) -> pd.DataFrame:
        """Describe dev, test and any `more` splits, without their text.

        `shared` marks the dev questions whose context is also in test.
        """
        tested = contexts(self.test)
        return pd.DataFrame(
            _describe(e, split) | {"shared": split == "dev" and e.question.context in tested}
            for split, examples in {"dev": self.dev, "test": self.test, **more}.items()
            for e in examples
        )

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.dev + self.test)


def by_role(source: DataSet, target: DataSet) -> dict[str, DataSet]:
    if source.name == target.name:
        raise InputError(f"Both data sets are called {source.name!r}. Give them different names.")
    return {"source": source, "target": target}


def sizes(data_sets: dict[str, DataSet]) -> pd.DataFrame:
    """Count each split's questions and contexts."""
    rows = (
        (role, data.name, split, len(examples), len(contexts(examples)))
        for role, data in data_sets.items()
        for split, examples in data.by_split.items()
    )
    return pd.DataFrame(rows, columns=["role", "data_set", "split", "questions", "contexts"])


def by_domain(data: DataSet) -> pd.DataFrame:
    """Count each domain's questions, with a column per split."""
    counts = {split: Counter(e.domain for e in own) for split, own in data.by_split.items()}
    table = pd.DataFrame(counts).fillna(0).astype(int)
    return table.sort_index().rename_axis("domain").reset_index()


def to_table(data_sets: dict[str, DataSet]) -> pd.DataFrame:
    """Say where each role's questions come from, so that later notebooks can load them."""
    return pd.DataFrame(
        {"role": role, **asdict(data), "fingerprint": data.fingerprint}
        | {"train_fingerprint": fingerprint(data.train) if data.train_file else ""}
        for role, data in data_sets.items()
    )


def from_table(table: pd.DataFrame) -> dict[str, DataSet]:
    data_sets = {}
    for row in table.to_dict("records"):
        data = DataSet(**{field.name: row[field.name] for field in fields(DataSet)})
        if data.fingerprint != row["fingerprint"]:
            raise InputError(f"The files of {data.name} have changed. Run notebook 01 again.")
        data_sets[row["role"]] = data
    return data_sets


def _describe(example: Example, split: str) -> dict[str, Any]:
    context = example.question.context
    return {
        "id": example.id,
        "split": split,
        "domain": example.domain,
        "group": digest(example.group)[:12],
        "context": digest(context)[:12],
        "context_words": len(context.split()),
        "gold_words": len(example.gold.texts[0].split()),
        "gold_answers": len(example.gold.texts),
    }
