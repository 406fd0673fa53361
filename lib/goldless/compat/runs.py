"""What copies of release 0.1's notebooks ask of their `run`."""

import pandas as pd

from goldless.study import manifest
from goldless.study.notebook import Run
from goldless.study.run_files import intact_path


def read_previous(self: Run, name: str, beside: str) -> pd.DataFrame | None:
    """Read what this same notebook once saved, if it did so from today's input `beside`."""
    folder = self.path(beside).parents[1]
    record = manifest.read(folder)["notebooks"].get(self.name)
    if record and name in record["outputs"] and record["inputs"][beside] == self._inputs[beside]:
        return manifest.read_table(intact_path(folder, name, self.name, record))
    return None
