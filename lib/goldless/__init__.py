"""Evaluating question answering and search without gold labels.

The supported surface is the `goldless` command, the notebooks' parameters and the names below.
The modules underneath serve the notebooks and change with them.
"""

from goldless.errors import InputError

__all__ = ["InputError"]
