"""What this process has used, gathered for the run's manifest."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Usage:
    """The models, data and cached work that were used. Loaders add to the one instance, `used`."""

    models: dict[str, str] = field(default_factory=dict)  # name -> revision
    data: dict[str, str] = field(default_factory=dict)  # name -> fingerprint of its records
    files: dict[str, Path] = field(default_factory=dict)  # name below GOLDLESS_DATA -> path
    computed: dict[str, float] = field(default_factory=dict)  # cache key -> seconds it took
    reused: dict[str, float] = field(default_factory=dict)  # the same, for earlier processes' work

    def clear(self) -> None:
        for record in vars(self).values():
            record.clear()

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """Start the block with empty records. After it, add the earlier ones back."""
        before = deepcopy(vars(self))
        self.clear()
        try:
            yield
        finally:
            for name, record in before.items():
                setattr(self, name, record | getattr(self, name))

    @property
    def seconds_saved(self) -> float:
        """How long the work taken from the cache took when it was first done."""
        return sum(seconds for key, seconds in self.reused.items() if key not in self.computed)


used = Usage()
