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

    synonyms: dict[str, str]  # role -> other names. Those before a | win over those after it
    required: tuple[str, ...]
    chosen: Mapping[str, str] = field(default_factory=dict)  # role -> the name that the user gave
    can_choose: bool = False
    headless: tuple[str, ...] = ()  # the roles in a tab-separated file that has no headings
    met: dict[str, str] | None = field(default=None, compare=False)  # heading -> its role, or ""

    def choosing(self, chosen: Mapping[str, str] | None) -> Self:
        """Return columns for reading one source, which keep a record of the headings `met`."""
        if not isinstance(chosen, Mapping | None):
            raise InputError('columns must be a dictionary, as {"id": "my column"}.')
        chosen = dict(chosen or {})
        for role in chosen.keys() - self.synonyms.keys():
            raise InputError(f"A column cannot be the {role!r}. {suggest(role, self.synonyms)}")
        required = tuple(dict.fromkeys([*self.required, *chosen]))
        return replace(self, required=required, chosen=chosen, can_choose=True, met={})

    @property
    def taken(self) -> dict[str, str]:
        """The heading that each role was found under."""
        met = self.met or {}
        found = {role: ", ".join(h for h in met if met[h] == role) for role in self.synonyms}
        return {role: headings for role, headings in found.items() if headings}

    def count(self, names: Sequence[str]) -> int:
        """How many of the required roles these headings fill."""
        return sum(bool(self._candidates(role, names)) for role in self.required)

    def has(self, role: str, names: Sequence[str]) -> bool:
        return role in self.synonyms and bool(self._candidates(role, names))

    def find(self, names: Sequence[str], place: str) -> dict[str, int]:
        """Return each role's position among the headings, unless one is missing or in doubt."""
        found: dict[str, int] = {}
        for role in self.synonyms:
            candidates = self._candidates(role, names)
            if role not in self.required:
                candidates = [index for index in candidates if index not in found.values()]
            can_name = self.can_choose and role.isidentifier()
            option = f", or name one with --column {role}=NAME" if can_name else ""
            if len(candidates) > 1:
                rivals = " and ".join(repr(names[index]) for index in candidates)
                raise InputError(f"{place}: {rivals} could each be the {role}. Rename one{option}.")
            if candidates:
                found[role] = candidates[0]
            elif role in self.required:
                seen = ", ".join(repr(name[:30]) for name in names[:12])
                wanted = self.chosen.get(role, role)
                raise InputError(f"{place}: no column {wanted!r} among {seen}. Add it{option}.")
        if self.met is not None:
            roles = {index: role for role, index in found.items()}
            for index, name in enumerate(names):
                self.met[name] = roles.get(index) or self.met.get(name, "")
        return found

    def _candidates(self, role: str, names: Sequence[str]) -> list[int]:
        if (choice := self.chosen.get(role)) in names:
            return [index for index, name in enumerate(names) if name == choice]
        taken = {_plain(name) for other, name in self.chosen.items() if other != role}
        tiers = [[role], *(tier.split() for tier in self.synonyms[role].split("|"))]
        for wanted in [[choice]] if choice else tiers:
            plain = set(map(_plain, wanted)) - taken
            if found := [i for i, name in enumerate(names) if _plain(name[:200]) in plain]:
                return found
        return []
