"""What this process has used, gathered for the run's manifest."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Usage:
    models: dict[str, str] = field(default_factory=dict)  # name -> revision
    data: dict[str, str] = field(default_factory=dict)  # name -> fingerprint of its records
    files: dict[str, Path] = field(default_factory=dict)  # public ones, by their usual place
    computed: dict[str, float] = field(default_factory=dict)  # cache key -> seconds it took
    reused: dict[str, float] = field(default_factory=dict)  # the same, for earlier processes' work

    def clear(self) -> None:
        for record in vars(self).values():
            record.clear()

    @property
    def seconds_saved(self) -> float:
        """How long the work taken from the cache took when it was first done."""
        return sum(seconds for key, seconds in self.reused.items() if key not in self.computed)


used = Usage()
