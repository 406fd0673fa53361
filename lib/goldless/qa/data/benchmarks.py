"""Public question sets that each have a layout of their own: Molweni, SleepQA and CLAPNQ."""

from io import StringIO
from pathlib import Path

from goldless.io.files import json_values, read_json, read_text
from goldless.qa.data.examples import NO_GOLD, Example, Gold, Question
from goldless.qa.data.formats import occurrences


def read_molweni(path: Path) -> list[Example]:
    """Each chat log is a group. Its offsets are not reliable, so the answers are looked for."""
    return [
        _example(row["id"], str(number), row["question"], chat["context"], texts)
        for number, chat in enumerate(read_json(path)["data"]["dialogues"])
        for row in chat["qas"]
        for texts in [[] if row["is_impossible"] else [a["text"] for a in row["answers"]]]
    ]


def read_sleepqa(path: Path) -> list[Example]:
    """The questions have no ids, so they are numbered from 1, as its systems' answers are."""
    return [
        _example(str(number), passage["title"], row["question"], passage["text"], row["answers"])
        for number, row in enumerate(read_json(path), start=1)
        for passage in row["ctxs"][:1]
    ]


def read_clapnq(path: Path) -> list[Example]:
    """The gold answers are the sentences that annotators selected, or else what they wrote."""
    examples = []
    for _, row in json_values(StringIO(read_text(path)), path):
        passage, written = row["passages"][0], [own["answer"] for own in row["output"]]
        selected = [text for own in row["output"] for text in own["selected_sentences"]]
        texts = selected or list(filter(None, written))
        examples.append(_example(row["id"], passage["title"], row["input"], passage["text"], texts))
    return examples


def _example(id_: str, group: str, question: str, context: str, texts: list[str]) -> Example:
    spans = occurrences(texts[0], context) if texts else []
    gold = Gold(tuple(dict.fromkeys(texts)), *(spans or [(0, 0)])[0]) if texts else NO_GOLD
    return Example(id_, group, "all", Question(question, context), gold)
