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

MIN_ARTICLES = 12  # a file with fewer is split by context, and not by article


def draw(examples: list[Example], count: int | None = None, seed: int = 0) -> list[Example]:
    """Shuffle the examples and take `count` of them, or all.

    They are ordered by a hash of their content, so every copy of the data gives the same draw.
    """
    return sorted(examples, key=lambda example: digest(seed, example.content))[:count]


def halves(examples: list[Example], seed: int = 0) -> tuple[list[Example], list[Example]]:
    """Split into two parts of about equal size that share no article.

    The articles are shuffled, and each in turn joins the part that has fewer questions so far.
    """
    group_sizes = Counter(example.group for example in examples)
    if len(group_sizes) < 2:
        raise InputError("Splitting by article needs two or more titles. Give a dev file as well.")
    first_groups = set()
    first_size = second_size = 0
    for group in sorted(group_sizes, key=lambda group: digest(seed, group)):
        if first_size <= second_size:
            first_groups.add(group)
            first_size += group_sizes[group]
        else:
            second_size += group_sizes[group]
    first = [example for example in examples if example.group in first_groups]
    second = [example for example in examples if example.group not in first_groups]
    return first, second


def three_parts(examples: list[Example], seed: int = 0) -> list[list[Example]]:
    """Split one file into a half to train on, and a quarter each for dev and test.

    Articles stay whole if there are enough of them, and contexts always do.
    """
    if _group_count(examples) < MIN_ARTICLES:
        examples = [replace(example, group=example.question.context) for example in examples]
    if _group_count(examples) < 3:
        raise InputError("Splitting one file in three needs three or more different contexts.")
    train, held_out = sorted(halves(examples, seed), key=_group_count)
    return [train, *halves(held_out, seed)]


def _group_count(examples: list[Example]) -> int:
    return len({example.group for example in examples})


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
    def _held_out(self) -> tuple[list[Example], list[Example]]:
        """All of dev and all of test, before `max_questions` are drawn from each."""
        if self.is_one_file:
            _, dev, test = three_parts(load(self.test_file), self.seed)
            return dev, test
        if not self.dev_file:
            return halves(load(self.test_file), self.seed)
        dev, test = load(self.dev_file), load(self.test_file)
        ids = (example.id for example in dev + test)
        require_unique(ids, f"{self.dev_file} and {self.test_file}")
        return dev, test

    @cached_property
    def dev(self) -> list[Example]:
        dev, _ = self._held_out
        return draw(dev, self.max_questions, self.seed)

    @cached_property
    def test(self) -> list[Example]:
        _, test = self._held_out
        return draw(test, self.max_questions, self.seed)

    @cached_property
    def train(self) -> list[Example]:
        """The training file, less every question whose context stands in dev or test."""
        dev, test = self._held_out
        held_out = contexts(dev + test)
        in_file = load(self.train_file)
        kept = [example for example in in_file if example.question.context not in held_out]
        if not kept:
            raise InputError(f"Every context of {self.train_file} is also in dev or test.")
        return draw(kept, None, self.seed)

    @property
    def by_split(self) -> dict[str, list[Example]]:
        return {"train": self.train, "dev": self.dev, "test": self.test}

    def questions(self, **more: list[Example]) -> pd.DataFrame:
        """Describe dev, test and any `more` splits, without their text.

        The columns are `id`, `split`, `domain`, hashes of the `group` and the `context`, the counts
        `context_words`, `gold_words` and `gold_answers`, and `shared`, which marks the dev
        questions whose context is also in test.
        """
        test_contexts = contexts(self.test)
        return pd.DataFrame(
            _describe(example, split, test_contexts)
            for split, examples in {"dev": self.dev, "test": self.test, **more}.items()
            for example in examples
        )

    @property
    def fingerprint(self) -> str:
        """A hash of the dev and test questions."""
        return fingerprint(self.dev + self.test)


def all_for_testing(examples: list[Example]) -> pd.DataFrame:
    """Describe the examples as `DataSet.questions` does, with every one in the split "test"."""
    return pd.DataFrame(_describe(example, "test", set()) for example in examples)


def by_role(source: DataSet, target: DataSet) -> dict[str, DataSet]:
    """Key the two data sets by role: a reader learns on the source, and moves to the target."""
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
    counts = {
        split: Counter(example.domain for example in examples)
        for split, examples in data.by_split.items()
    }
    table = pd.DataFrame(counts).fillna(0).astype(int)
    return table.sort_index().rename_axis("domain").reset_index()


def to_table(data_sets: dict[str, DataSet]) -> pd.DataFrame:
    """Say where each role's questions come from, so that later notebooks can load them."""
    return pd.DataFrame(
        {
            "role": role,
            **asdict(data),
            "fingerprint": data.fingerprint,
            "train_fingerprint": fingerprint(data.train) if data.train_file else "",
        }
        for role, data in data_sets.items()
    )


def from_table(table: pd.DataFrame) -> dict[str, DataSet]:
    """Load the data sets that `to_table` described, and refuse any whose questions have changed."""
    data_sets = {}
    for row in table.to_dict("records"):
        data = DataSet(**{field.name: row[field.name] for field in fields(DataSet)})
        if data.fingerprint != row["fingerprint"]:
            raise InputError(f"The files of {data.name} have changed. Run notebook 01 again.")
        data_sets[row["role"]] = data
    return data_sets


def _describe(example: Example, split: str, test_contexts: set[str]) -> dict[str, Any]:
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
        "shared": split == "dev" and context in test_contexts,
    }
