"""Reading a user's questions as two lists, which the tools do with `read_entries` instead."""

from collections.abc import Mapping

from goldless.io.columns import Columns
from goldless.qa.data.golds import Golds
from goldless.qa.data.question_files import COLUMNS, AskedQuestion, golds_of, read_entries


def read_questions(
    source: object, columns: Mapping[str, str] | Columns | None = None
) -> tuple[list[AskedQuestion], list[Golds]]:
    """Return every row's question, in order, and every row's gold answers."""
    roles = columns if isinstance(columns, Columns) else COLUMNS.choosing(columns)
    entries = read_entries(source, roles)
    return [entry.asked for entry in entries], golds_of(entries)
