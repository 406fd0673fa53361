"""Evaluating question answering and search without gold labels.

The supported surface is the `goldless` command, the notebooks' parameters and the names below.
The modules underneath serve the notebooks and change with them.
"""

import warnings

from goldless.errors import InputError

# Our bars are plain text, but other libraries' ask for Jupyter widgets as they are imported.
warnings.filterwarnings("ignore", message="IProgress not found")

__all__ = ["InputError"]
