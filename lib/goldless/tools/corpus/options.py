"""Refuse options of `goldless search` that do not fit together, before anything is read."""

from collections.abc import Mapping
from typing import Any

from goldless.errors import InputError, require_count
from goldless.io.files import has_value
from goldless.io.named_sources import by_name
from goldless.search.engines.base import DEPTH


def require_top(top: int) -> None:
    require_count(top=top)
    if top is None or top > DEPTH:
        raise InputError(f"--top must be from 1 to {DEPTH}, not {top}.")


def require_log(values: Mapping[str, object], queries: object, qrels: object) -> None:
    """`values` are those of the options that mean nothing without one, by their flags."""
    for option, value in values.items():
        if value and (has_value(qrels) or not has_value(queries)):
            raise InputError(f"{option} is for a log: give --queries, and no --qrels.")


def require_fitting(
    corpus: object,
    queries: object,
    qrels: object,
    judgments: object,
    has_own_systems: bool,
    on_corpus: list[Any],
) -> None:
    """`on_corpus` are the options that mean nothing without one."""
    if not has_value(queries) and (has_value(qrels) or has_value(judgments)):
        raise InputError("Give --queries together with --qrels or --judgments.")
    if corpus is None and not (has_own_systems and has_value(queries)):
        raise InputError(
            "Name a corpus. Or, to compare your systems alone, give --queries, and --run or "
            "--engine."
        )
    if corpus is None and any(on_corpus):
        raise InputError(
            "Only engines and runs are compared without a corpus. Name one for the other systems."
        )


def judges_by_name(judges: Any) -> dict[str, Any]:
    """A dictionary holds judges by name, unless it is one judge's {query: {document: grade}}."""
    if isinstance(judges, Mapping):
        inner = [
            value for own in judges.values() if isinstance(own, Mapping) for value in own.values()
        ]
        if inner and not any(isinstance(value, Mapping | list) for value in inner):
            return {"recorded": judges}
    return by_name(judges, "--judge", "recorded")
