"""Evaluating question answering and search without gold labels.

The names below are the two tools. `qa` and `search` hold the study's data and methods, `reporting`
what each notebook shows, and `study` runs the notebooks. `io` and `runtime` serve all of these.
"""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

from goldless.compat import old_names
from goldless.errors import InputError

if TYPE_CHECKING:
    from goldless.tools.answers.assess import assess_answers
    from goldless.tools.changes import compare_results
    from goldless.tools.corpus.compare import compare_search
    from goldless.tools.outcomes import AnswerAssessment, SearchComparison

old_names.install()
# Our bars are plain text, but other libraries' ask for Jupyter widgets as they are imported.
warnings.filterwarnings("ignore", message="IProgress not found")

__all__ = [
    "AnswerAssessment",
    "InputError",
    "SearchComparison",
    "assess_answers",
    "compare_results",
    "compare_search",
]


def __getattr__(name: str) -> Any:
    """Import a tool on first use: torch takes seconds, and `goldless --help` should not."""
    if name not in __all__:
        raise AttributeError(f"module 'goldless' has no attribute {name!r}")
    homes = {"assess_answers": "answers.assess", "compare_search": "corpus.compare"}
    homes["compare_results"] = "changes"
    return getattr(import_module(f"goldless.tools.{homes.get(name, 'outcomes')}"), name)


def __dir__() -> list[str]:
    return __all__
