"""Which column of a user's table plays which role, such as "question" or "id"."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

from goldless.errors import InputError, suggest


@lru_cache(maxsize=4096)
def _normalize(heading: str) -> str:
    """Drop case, spaces and punctuation, so that "Query ID" matches "query_id"."""
    return re.sub(r"[\W_]+", "", heading.casefold()) or heading


@dataclass(frozen=True)
class Columns:
    """The roles that a kind of table has, and the headings under which each may appear.

    A role is found under its own name or a synonym, whatever the case and spacing. For example,
    `Columns({"question": "query prompt | text"}, required=("question",))` takes a column named
    "question", failing that "query" or "prompt", and failing those "text". A role's own name comes
    first, unless it is listed among the synonyms.
    """

    synonyms: dict[str, str]  # role -> other headings. Those before a | win over those after it
    required: tuple[str, ...]
    chosen: Mapping[str, str] = field(default_factory=dict)  # role -> the heading the user named
    can_choose: bool = False  # whether an error may suggest --column
    headless: tuple[str, ...] = ()  # the roles in a tab-separated file that has no headings
    # Every heading that `find` has seen, with its role or "". Only `choosing` starts this record.
    roles_by_heading: dict[str, str] | None = field(default=None, compare=False)
    names_in_option: Mapping[str, str] = field(default_factory=dict)  # if not the roles' own

    def choosing(self, chosen: Mapping[str, str] | None) -> Self:
        """Return a copy for reading one source, with the user's choice of heading for some roles.

        A chosen role becomes required. The copy records the headings that it sees.
        """
        if not isinstance(chosen, Mapping | None):
            raise InputError('columns must be a dictionary, as {"id": "my column"}.')
        chosen = dict(chosen or {})
        for role in chosen:
            if role not in self.synonyms:
                raise InputError(f"A column cannot be the {role!r}. {suggest(role, self.synonyms)}")
        required = tuple(dict.fromkeys([*self.required, *chosen]))
        return replace(self, required=required, chosen=chosen, can_choose=True, roles_by_heading={})

    @property
    def headings_by_role(self) -> dict[str, str]:
        """The heading that each role was found under. Several are joined by commas."""
        seen = self.roles_by_heading or {}
        headings = {
            role: ", ".join(heading for heading in seen if seen[heading] == role)
            for role in self.synonyms
        }
        return {role: heading for role, heading in headings.items() if heading}

    def count(self, names: Sequence[str]) -> int:
        """How many of the required roles these headings fill."""
        return sum(bool(self._candidates(role, names)) for role in self.required)

    def has(self, role: str, names: Sequence[str]) -> bool:
        """Whether one of these headings fills the role."""
        return role in self.synonyms and bool(self._candidates(role, names))

    def find(self, names: Sequence[str], place: str) -> dict[str, int]:
        """Return each role's position among the headings `names`.

        It is an error, reported at `place`, if a required role has no heading or any role has two.
        """
        positions: dict[str, int] = {}
        for role in self.synonyms:
            candidates = self._candidates(role, names)
            if role not in self.required:
                candidates = [index for index in candidates if index not in positions.values()]
            hint = ""
            if self.can_choose and role.isidentifier():
                hint = f", or name one with --column {self.names_in_option.get(role, role)}=NAME"
            if len(candidates) > 1:
                rivals = " and ".join(repr(names[index]) for index in candidates)
                raise InputError(f"{place}: {rivals} could each be the {role}. Rename one{hint}.")
            if candidates:
                positions[role] = candidates[0]
            elif role in self.required:
                present = ", ".join(repr(name[:30]) for name in names[:12])
                missing = self.chosen.get(role, role)
                raise InputError(f"{place}: no column {missing!r} among {present}. Add it{hint}.")
        self._record(names, positions)
        return positions

    def _record(self, names: Sequence[str], positions: dict[str, int]) -> None:
        if self.roles_by_heading is None:
            return
        roles = {index: role for role, index in positions.items()}
        for index, name in enumerate(names):
            self.roles_by_heading[name] = roles.get(index) or self.roles_by_heading.get(name, "")

    def _candidates(self, role: str, names: Sequence[str]) -> list[int]:
        """The positions of the headings that match the role's best tier of synonyms."""
        choice = self.chosen.get(role)
        if choice in names:
            return [index for index, name in enumerate(names) if name == choice]
        if choice:
            tiers = [[choice]]
        else:
            tiers = [tier.split() for tier in self.synonyms[role].split("|")]
            if not any(role in tier for tier in tiers):
                tiers.insert(0, [role])
        reserved = {_normalize(name) for other, name in self.chosen.items() if other != role}
        for tier in tiers:
            accepted = set(map(_normalize, tier)) - reserved
            matches = [
                index for index, name in enumerate(names) if _normalize(name[:200]) in accepted
            ]
            if matches:
                return matches
        return []
