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
ROLES = {
    "answers": "ground_truth ground_truths "
    "| answer gold gold_answer gold_answers reference answer_text "
    "| answers_text expected_answer correct_answer reference_answer true_answer golden_answers",
    "is_impossible": "impossible | is_unanswerable | unanswerable",
    "answer_start": "",
    "answer_end": "",
    "text": "",  # the answer's, in a table that has its start
}
YES_OR_NO = dict.fromkeys(["yes", "y", "1", "1.0", "1,0", "true", "t", "sim", "verdadeiro"], True)
YES_OR_NO |= dict.fromkeys(["no", "n", "0", "0.0", "0,0", "false", "f", "não", "falso"], False)
YES_OR_NO |= {"wahr": True, "falsch": False, "vrai": True, "faux": False, "verdadero": True}
GOLD_LIKE = re.compile("answer|gold|truth|reference|expected|label|target|solution|resposta", re.I)
ABOUT_GOLD = re.compile("(id|start|end|category|type|plausible_answers|detected_answers)$", re.I)


def of_row(row: dict[str, Any], context: str, place: str, doubts: list[str]) -> Golds:
    """Gold is optional, so a cell that cannot be read adds to the `doubts` and stops nothing."""
    flag = as_cell(row.get("is_impossible")).strip().casefold()
    if flag and flag not in YES_OR_NO:
        doubts.append(f"{place}: is_impossible must be true or false, not {flag[:30]!r}.")
    if YES_OR_NO.get(flag):
        return ()
    span = {"text": row.get("text"), "start": row.get("answer_start"), "end": row.get("answer_end")}
    try:
        return _golds(span if is_span(row) else row.get("answers"), context, place)
    except InputError as error:
        doubts.append(str(error))
        return None


def is_span(row: Mapping[str, Any]) -> bool:
    """Whether the gold answer comes as a start, with its text or its end."""
    return "answers" not in row and "answer_start" in row


def first_start(row: Mapping[str, Any]) -> int | None:
    """Where the first gold answer begins, if a column or the answer's own object says so."""
    answer = _first(row.get("answers"))
    own = answer.get("answer_start", answer.get("start")) if isinstance(answer, dict) else None
    with suppress(InputError):
        return whole_number(_first(row.get("answer_start", own)), "")
    return None


def _first(value: Any) -> Any:
    value = unpacked(value)
    return value[0] if isinstance(value, list | tuple) and value else value


def taken_and_ignored(columns: Columns) -> tuple[dict[str, str], list[str]]:
    """Once a file is read: the headings that gave gold answers, and others that look like them."""
    taken = {role: name for role, name in columns.taken.items() if role in ROLES}
    if not is_span(taken):
        taken = {role: taken[role] for role in ("answers", "is_impossible") if role in taken}
    unused = (name for name, role in (columns.met or {}).items() if not role)
    return taken, [
        name for name in unused if GOLD_LIKE.search(name) and not ABOUT_GOLD.search(name)
    ]


def unpacked(value: Any) -> Any:
    """Return the list or object that a cell spells out, as JSON or as Python prints it."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")) and len(value) < 2e6:
        for parse in (json.loads, _printed):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _printed(text: str) -> Any:
    """Read what Python prints for lists, and numpy for arrays. Nothing is run."""
    quoted = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
    parts = re.finditer(rf"({quoted})(\s+(?=['\"]))?|array\(|,\s*dtype=[^)]*\)|(.)", text, re.S)
    plain = "".join((found[1] or found[3] or "") + "," * bool(found[2]) for found in parts)
    return ast.literal_eval(plain)


def _golds(value: Any, context: str, place: str) -> Golds:
    """Take text, a list of texts or of spans, or Hugging Face's object of lists."""
    if isinstance(value, Formatted):
        return (*value.shown, str(value))
    value = unpacked(value)
    if isinstance(value, dict) and isinstance(texts := unpacked(value.get("text")), list):
        value = texts
    items = value if isinstance(value, list | tuple) else [value]
    found = tuple(text for item in items if (text := _text(item, context, place)).strip())
    says_none = isinstance(value, list | tuple) and not any(isinstance(i, dict) for i in items)
    return found if found or says_none else None


def _text(item: Any, context: str, place: str) -> str:
    """A span without its text is that part of the context."""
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
