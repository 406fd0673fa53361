"""Which column of a user's table plays which role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

from goldless.errors import InputError, suggest


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()) or name


@dataclass(frozen=True)
class Columns:
    """Each role is found under its own name or a synonym, whatever the case and spacing."""

    synonyms: dict[str, str]  # role -> other names, with spaces between them
    required: tuple[str, ...]
    chosen: Mapping[str, str] = field(default_factory=dict)  # role -> the name that the user gave
    can_choose: bool = False

    def choosing(self, chosen: Mapping[str, str] | None) -> Self:
        chosen = dict(chosen or {})
        for role in chosen.keys() - self.synonyms.keys():
            raise InputError(f"A column cannot be the {role!r}. {suggest(role, self.synonyms)}")
        required = tuple(dict.fromkeys([*self.required, *chosen]))
        return replace(self, required=required, chosen=chosen, can_choose=True)

    def count(self, names: Sequence[str]) -> int:
        """How many of the required roles these headings fill."""
        return sum(bool(self._candidates(role, names)) for role in self.required)

    def find(self, names: Sequence[str], place: str) -> dict[str, int]:
        """Return each role's position among the headings, unless one is missing or in doubt."""
        found = {}
        for role in self.synonyms:
            candidates = self._candidates(role, names)
            option = f", or name one with --column {role}=NAME" if self.can_choose else ""
            if len(candidates) > 1:
                rivals = " and ".join(repr(names[index]) for index in candidates)
                raise InputError(f"{place}: {rivals} could each be the {role}. Rename one{option}.")
            if candidates:
                found[role] = candidates[0]
            elif role in self.required:
                seen = ", ".join(repr(name[:30]) for name in names[:12])
                wanted = self.chosen.get(role, role)
                raise InputError(f"{place}: no column {wanted!r} among {seen}. Add it{option}.")
        return found

    def _candidates(self, role: str, names: Sequence[str]) -> list[int]:
        if (choice := self.chosen.get(role)) in names:
            return [index for index, name in enumerate(names) if name == choice]
        taken = {_plain(name) for other, name in self.chosen.items() if other != role}
        for wanted in [[choice]] if choice else [[role], self.synonyms[role].split()]:
            plain = set(map(_plain, wanted)) - taken
            if found := [i for i, name in enumerate(names) if _plain(name[:200]) in plain]:
                return found
        return []
