"""Merge several people's marks into one verdict for each item, and say how far they agree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Generic

import numpy as np

from goldless.io.storage import digest
from goldless.marks.items import Items, Key, Misfit
from goldless.marks.sheets import WORDS, Row

BOTH_WAYS = "one person marked it both yes and no in one sheet"
RULE = "Where people differ, the majority counts. A tie is settled by lot, which favours neither."
_SHOWN_DIFFERENCES, _SHOWN_CHARACTERS = 10, 60


class Tally(Generic[Key]):
    """The marks of some sheets, sorted by item and by person.

    A person has one mark for an item: a later sheet's replaces an earlier one's.

    Attributes:
        marks: for each item that has any, its marks by the marker's casefolded name.
        set_aside: the marks that cannot be used, each with the reason.
        changed: how many marks a later sheet turned from yes to no, or from no to yes.
    """

    def __init__(self, sheets: Iterable[Sequence[Row]], items: Items[Key], seed: int = 0) -> None:
        self.items, self.seed = items, seed
        self.changed = 0
        latest: dict[tuple[Key, str], list[Row]] = {}
        misfits: dict[tuple[object, ...], Row] = {}
        for sheet in sheets:
            in_this_sheet = defaultdict(list)
            for row in sheet:
                if row.verdict is None:
                    continue
                try:
                    in_this_sheet[items.key_of(row), row.marker.casefold()].append(row)
                except Misfit as reason:
                    identity = row.check or tuple(row.cells.values())
                    mark = replace(row, set_aside=row.set_aside or str(reason))
                    misfits.setdefault((identity, row.marker.casefold(), row.verdict), mark)
            for item_and_person, rows in in_this_sheet.items():
                # A fresh mark settles a contradiction that an earlier run set aside.
                rows = [row for row in rows if row.set_aside != BOTH_WAYS] or rows
                if (
                    item_and_person in latest
                    and latest[item_and_person][0].verdict != rows[0].verdict
                ):
                    self.changed += 1
                latest[item_and_person] = rows

        self.marks: dict[Key, dict[str, Row]] = {}
        self.set_aside = list(misfits.values())
        for (key, person), rows in latest.items():
            if len({row.verdict for row in rows}) > 1:
                self.set_aside += [replace(row, set_aside=BOTH_WAYS) for row in rows]
            else:
                self.marks.setdefault(key, {})[person] = replace(rows[0], set_aside="")

    @property
    def verdicts(self) -> dict[Key, bool]:
        """Each marked item's verdict, by `RULE`."""
        return {key: self._verdict(key) for key in self.marks}

    def draws(self, key: Key) -> set[str]:
        """The draws under which the item was marked."""
        return {row.draw for row in self.marks[key].values()}

    def summary(self) -> dict[str, Any]:
        """summary.json's `markers`. docs/marking.md describes it."""
        names: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for marks in self.marks.values():
            for person, row in marks.items():
                counts[names.setdefault(person, row.marker)] += 1
        in_common = {
            key: {names[person]: bool(row.verdict) for person, row in marks.items()}
            for key, marks in self.marks.items()
            if len(marks) > 1
        }
        yes = np.array([sum(verdicts.values()) for verdicts in in_common.values()])
        no = np.array([len(verdicts) for verdicts in in_common.values()]) - yes
        return {
            "counts": dict(counts),
            "in_common": len(in_common),
            "agreement": pairwise_agreement(yes, no),
            "alpha": krippendorff_alpha(yes, no),
            "differing": [
                self._difference(key, verdicts)
                for key, verdicts in in_common.items()
                if len(set(verdicts.values())) > 1
            ],
            "rule": RULE,
            "set_aside": len(self.set_aside),
        }

    def notes(self) -> list[str]:
        """Say which marks are not used as they were given."""
        notes = []
        if self.set_aside:
            first = self.set_aside[0]
            notes.append(
                f"Marks that are set aside and not used: {len(self.set_aside):,}. The first is "
                f"{first.place}: {first.set_aside}. They are kept at the end of "
                f"{self.items.layout.file}, and count again if they come to fit."
            )
        if self.changed:
            notes.append(
                f"Marks that a later sheet of the same person changed: {self.changed:,}. The later "
                "one counts. If the sheets are different people's, name them under 'marker'."
            )
        return notes

    def _verdict(self, key: Key) -> bool:
        verdicts = [bool(row.verdict) for row in self.marks[key].values()]
        if 2 * sum(verdicts) == len(verdicts):
            return int(digest(self.seed, "tie", self.items.row(key).check), 16) % 2 == 0
        return 2 * sum(verdicts) > len(verdicts)

    def _difference(self, key: Key, verdicts: dict[str, bool]) -> dict[str, Any]:
        layout, cells = self.items.layout, self.items.row(key).cells
        return {
            **{column: cells[column] for column in (*layout.ids, *layout.short_texts)},
            "marks": {name: WORDS[verdict] for name, verdict in verdicts.items()},
            "counted": WORDS[self._verdict(key)],
        }


def pairwise_agreement(yes: np.ndarray, no: np.ndarray) -> float | None:
    """Of all pairs of marks that two people gave one item, the share that is alike.

    `yes` and `no` (items,) count the marks of each item that has two or more.
    """
    if not len(yes):
        return None
    pairs = (yes + no) * (yes + no - 1) / 2
    return float(1 - (yes * no).sum() / pairs.sum())


def krippendorff_alpha(yes: np.ndarray, no: np.ndarray) -> float | None:
    """Agreement beyond chance: 1 if it is perfect, and 0 at chance (Krippendorff, 2011).

        alpha = 1 - (Y + N - 1) * (sum of yes * no / (yes + no - 1)) / (Y * N)

    The arrays are those of `pairwise_agreement`, and Y and N their sums. If every mark is the same
    there is no telling agreement from chance, and the result is None.
    """
    all_yes, all_no = yes.sum(), no.sum()
    if not all_yes * all_no:
        return None
    disagreement = (yes * no / (yes + no - 1)).sum()
    return float(1 - (all_yes + all_no - 1) * disagreement / (all_yes * all_no))


def in_words(markers: dict[str, Any] | None) -> list[str]:
    """A summary's `markers` as sentences. There are none for one person."""
    if not markers or len(markers["counts"]) < 2:
        return []
    counts = ", ".join(f"{name} {count:,}" for name, count in markers["counts"].items())
    if not markers["in_common"]:
        return [f"Marks by person: {counts}. No two marked the same row, so agreement is unknown."]
    line = (
        f"Marks by person: {counts}. Rows in common: {markers['in_common']:,}, on which two people "
        f"agree {markers['agreement']:.0%} of the time"
    )
    if markers["alpha"] is not None:
        line += f" (Krippendorff's alpha {markers['alpha']:.2f})"
    if not markers["differing"]:
        return [f"{line}."]
    differing = markers["differing"]
    ties = sum(2 * [*row["marks"].values()].count("yes") == len(row["marks"]) for row in differing)
    lines = [f"{line}.", f"They differ on {len(differing):,}. {markers['rule']} Ties: {ties:,}."]
    lines += map(_difference_in_words, differing[:_SHOWN_DIFFERENCES])
    if len(differing) > _SHOWN_DIFFERENCES:
        lines.append("summary.json lists the others.")
    return lines


def _difference_in_words(difference: dict[str, Any]) -> str:
    """As in: q7 | When did it open? | 1987: Ana yes, Ben no. Counted: no."""
    cells = [cell for column, cell in difference.items() if column not in ("marks", "counted")]
    item = " | ".join(_shortened(cell) for cell in cells)
    marks = ", ".join(f"{name} {verdict}" for name, verdict in difference["marks"].items())
    return f"{item}: {marks}. Counted: {difference['counted']}."


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"
