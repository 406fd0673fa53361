"""Gold answers, as data sets, labelling tools and spreadsheets write them."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from goldless.errors import InputError
from goldless.io.cells import Formatted, as_cell
from goldless.io.columns import Columns
from goldless.io.files import whole_number

Golds = tuple[str, ...] | None  # empty if the question has no answer; None if the file does not say
# role -> the other headings that it goes by, written as `Columns.synonyms` takes them
ROLES = {
    "answers": "ground_truth ground_truths "
    "| answer gold gold_answer gold_answers reference answer_text "
    "| answers_text expected_answer correct_answer reference_answer true_answer golden_answers "
    "| expected_output",
    "is_impossible": "impossible | is_unanswerable | unanswerable",
    "answer_start": "",
    "answer_end": "",
    "text": "",  # the answer's, in a table that has its start
}
YES_OR_NO = dict.fromkeys(["yes", "y", "1", "1.0", "1,0", "true", "t", "sim", "verdadeiro"], True)
YES_OR_NO |= dict.fromkeys(["no", "n", "0", "0.0", "0,0", "false", "f", "não", "falso"], False)
YES_OR_NO |= {"wahr": True, "falsch": False, "vrai": True, "faux": False, "verdadero": True}
# A heading looks like that of gold answers if it matches the first of these and not the second.
GOLD_LIKE = re.compile("answer|gold|truth|reference|expected|label|target|solution|resposta", re.I)
GOLD_METADATA = re.compile("(id|start|end|category|type|plausible_answers|detected_answers)$", re.I)
_MAX_PARSED_CHARACTERS = 2_000_000  # a longer cell is taken as plain text
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_PRINTED_PART = re.compile(
    rf"(?P<string>{_QUOTED})(?P<gap_before_string>\s+(?=['\"]))?"
    r"|array\(|,\s*dtype=[^)]*\)"  # numpy's wrapping, which is dropped
    r"|(?P<other>.)",
    re.S,
)


def read_golds(row: dict[str, Any], context: str, place: str, problems: list[str]) -> Golds:
    """Return the gold answers of a row whose keys are roles.

    Gold answers are optional, so a cell that cannot be read raises no error. A message that names
    its `place` is appended to `problems` instead.
    """
    flag = as_cell(row.get("is_impossible")).strip().casefold()
    if flag and flag not in YES_OR_NO:
        problems.append(f"{place}: is_impossible must be true or false, not {flag[:30]!r}.")
    if YES_OR_NO.get(flag):
        return ()
    answers = row.get("answers")
    if is_span(row):
        start, end = row.get("answer_start"), row.get("answer_end")
        answers = {"text": row.get("text"), "start": start, "end": end}
    try:
        return _answer_texts(answers, context, place)
    except InputError as error:
        problems.append(str(error))
        return None


def is_span(row: Mapping[str, Any]) -> bool:
    """Whether the gold answer comes as a start, with its text or its end."""
    return "answers" not in row and "answer_start" in row


def first_start(row: Mapping[str, Any]) -> int | None:
    """Where the first gold answer begins, if a column or the answer's object says so."""
    answer = _first_item(row.get("answers"))
    start = None
    if "answer_start" in row:
        start = row["answer_start"]
    elif isinstance(answer, dict):
        start = answer.get("answer_start", answer.get("start"))
    try:
        return whole_number(_first_item(start), "")
    except InputError:
        return None


def _first_item(cell: Any) -> Any:
    """The first item if the cell holds a list, and else all that it holds."""
    value = parse_cell(cell)
    return value[0] if isinstance(value, list | tuple) and value else value


def taken_and_ignored(columns: Columns) -> tuple[dict[str, str], list[str]]:
    """Say which headings of a file gave its gold answers, after `columns` has read that file.

    Return those headings by role, and the unused headings that look as if they held gold answers.
    """
    taken = {role: heading for role, heading in columns.headings_by_role.items() if role in ROLES}
    if not is_span(taken):
        taken = {role: taken[role] for role in ("answers", "is_impossible") if role in taken}
    unused = [heading for heading, role in (columns.roles_by_heading or {}).items() if not role]
    return taken, [heading for heading in unused if _looks_like_gold(heading)]


def _looks_like_gold(heading: str) -> bool:
    return bool(GOLD_LIKE.search(heading)) and not GOLD_METADATA.search(heading)


def parse_cell(value: Any) -> Any:
    """Return the list or object that a cell spells out, as JSON or as Python prints it.

    An array becomes a list. Any other value is returned as it is.
    """
    looks_nested = isinstance(value, str) and value.lstrip().startswith(("[", "{"))
    if looks_nested and len(value) < _MAX_PARSED_CHARACTERS:
        for parse in (json.loads, _parse_printed):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _parse_printed(text: str) -> Any:
    """Read what Python prints for lists, and numpy for arrays. No code is run."""
    parts = []
    for match in _PRINTED_PART.finditer(text):
        parts.append(match["string"] or match["other"] or "")
        if match["gap_before_string"]:  # numpy prints ['a' 'b'], with no comma
            parts.append(",")
    return ast.literal_eval("".join(parts))


def _answer_texts(cell: Any, context: str, place: str) -> Golds:
    """Read a text, a list of texts or of spans, or Hugging Face's object of lists."""
    if isinstance(cell, Formatted):
        return (*cell.shown, str(cell))
    value = parse_cell(cell)
    if isinstance(value, dict):
        listed_texts = parse_cell(value.get("text"))
        if isinstance(listed_texts, list):
            value = listed_texts
    is_list = isinstance(value, list | tuple)
    items = value if is_list else [value]
    texts = [_answer_text(item, context, place) for item in items]
    if answers := tuple(text for text in texts if text.strip()):
        return answers
    # A list with no text in it says "no answer". A blank cell or a blank span says nothing.
    if is_list and not any(isinstance(item, dict) for item in items):
        return ()
    return None


def _answer_text(item: Any, context: str, place: str) -> str:
    """The text of one answer. A span that has only offsets is that part of the context."""
    if not isinstance(item, dict):
        return as_cell(item)
    if text := as_cell(item.get("text")):
        return text
    offsets = item.get("start", item.get("answer_start")), item.get("end", item.get("answer_end"))
    if not all(map(as_cell, offsets)):
        return ""
    start, end = (whole_number(offset, f"{place}: the answer's offset") for offset in offsets)
    if not (0 <= start <= end <= len(context) or start == end):
        raise InputError(f"{place}: the answer's offsets {start} to {end} are outside its context.")
    return context[start:end]
