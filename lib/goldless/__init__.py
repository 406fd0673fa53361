"""Evaluating question answering and search without gold labels.

The supported surface is the `goldless` command, the notebooks' parameters and the names below.
The modules underneath serve the notebooks and change with them.
"""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

from goldless.errors import InputError

if TYPE_CHECKING:
    from goldless.tools.outcomes import AnswerAssessment, SearchComparison
    from goldless.tools.qa import assess_answers
    from goldless.tools.search import compare_search

# Our bars are plain text, but other libraries' ask for Jupyter widgets as they are imported.
warnings.filterwarnings("ignore", message="IProgress not found")

__all__ = ["AnswerAssessment", "InputError", "SearchComparison", "assess_answers", "compare_search"]


def __getattr__(name: str) -> Any:
    """Import a tool on first use: torch takes seconds, and `goldless --help` should not."""
    if name not in __all__:
        raise AttributeError(f"module 'goldless' has no attribute {name!r}")
    module = {"assess_answers": "qa", "compare_search": "search"}.get(name, "outcomes")
    return getattr(import_module(f"goldless.tools.{module}"), name)


def __dir__() -> list[str]:
    return __all__
