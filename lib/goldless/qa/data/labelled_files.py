"""Examples for the notebooks, from any file that `goldless qa` reads."""

import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from goldless.errors import InputError
from goldless.qa.data import golds, question_files
from goldless.qa.data.examples import NO_GOLD, Example, Gold
from goldless.qa.data.formats import occurrences

COLUMNS = replace(
    question_files.COLUMNS, synonyms=question_files.COLUMNS.synonyms | {"title": "", "domain": ""}
)


def read_examples(path: Path, answerable: bool = True) -> list[Example]:
    """Read either kind of question. A warning names the columns taken, and any rows left out."""
    columns = replace(COLUMNS, met={})
    entries = question_files.read_entries(path, columns)
    taken, ignored = golds.taken_and_ignored(columns)
    if not any(entry.golds for entry in entries):
        unused = f" It has {', '.join(map(repr, ignored))}." * bool(ignored)
        raise InputError(f"{path} has no gold answers. Put them in a column 'answers'.{unused}")
    examples, left_out = [], defaultdict(list)
    for entry in entries:
        asked, context = entry.asked, entry.asked.question.context
        gold = _located(entry.golds, context, entry.start) if entry.golds else NO_GOLD
        if asked.note or entry.golds is None:
            left_out[asked.note or "the answer is blank"].append(asked.id)
        elif gold is None:
            left_out["no gold answer stands in the context"].append(asked.id)
        elif bool(entry.golds) == answerable:
            id_ = asked.id if "id" in columns.taken else f"{path.name}:{asked.id}"
            group, domain = entry.title or context, entry.domain or "all"
            examples.append(Example(id_, group, domain, asked.question, gold))
    roles = {role: name for role, name in columns.taken.items() if role not in golds.ROLES} | taken
    notes = [f"{path.name}: " + ", ".join(f"{role} from {name!r}" for role, name in roles.items())]
    notes += [f"Not taken for gold: {', '.join(map(repr, ignored))}"] * bool(ignored)
    notes += [
        f"Left out, as {why}: {len(ids):,} of {len(entries):,} rows, first {ids[0]!r}"
        for why, ids in left_out.items()
    ]
    warnings.warn(". ".join(notes) + ".", stacklevel=1)
    return examples


def _located(texts: tuple[str, ...], context: str, start: int | None) -> Gold | None:
    """The first answer that the context holds: nearest to `start`, or else as whole words."""

    def misfit(span: tuple[int, int]) -> tuple[int, ...]:
        inside_word = context[: span[0]][-1:].isalnum() or context[span[1] :][:1].isalnum()
        distance = 0 if start is None else abs(span[0] - start)
        return distance, inside_word, context[slice(*span)] not in texts

    for text in texts:
        if spans := occurrences(text, context):
            return Gold(tuple(dict.fromkeys([text, *texts])), *min(spans, key=misfit))
    return None
