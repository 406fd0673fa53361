"""Which answers to ask people about, and which of their marks are a random sample.

The questions stand in a random order that depends only on their ids and the seed. Those on which
the systems differ are one stratum, and the rest another. A sheet asks for the start of each
stratum, so the marks are a random sample of it for as far as they follow that order.

They may not follow it: a row was skipped, the file has grown, or a system was added or dropped and
the strata have changed. `Sample.of` takes the marks that still do, and says what is missing.

The `table` has a row for each question and system. Its `row` is the question's position.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from goldless.errors import InputError
from goldless.io.storage import digest
from goldless.marks.sheets import USERS_DRAW

SIZE = 100  # rows in a sheet
DIFFERING = 2  # questions on which the systems differ, for each one on which they agree
_MARKS_PER_GAP = 3  # a sample goes on past an unmarked question if this many marked ones follow
_MIN_QUESTIONS = 20  # a smaller sample gives no verdict if most of the marks lie outside it
_MAX_UNMARKED = 2  # answers of one system, to drawn questions whose other answers are marked
_DRAW = re.compile(r"seed(?P<seed>-?\d+)(/(?P<share>[1-9]\d*)of(?P<shares>[1-9]\d*))?")


def same_answer(table: pd.DataFrame) -> pd.Series:
    """Number the rows, so that the systems which give a question one answer share a number.

    Those that brought different passages do not, since a person is shown the passages too.
    """
    plain = table["answer"].map(lambda text: " ".join(text.casefold().split()).rstrip("."))
    own_passages = (
        table["context"].where(table["own_passages"], "") if "own_passages" in table else ""
    )
    keys = pd.DataFrame({"row": table["row"], "answer": plain, "passages": own_passages})
    return keys.groupby(list(keys), sort=False).ngroup()


def differing(table: pd.DataFrame) -> pd.Series:
    """True in the rows of each question that has more than one `item`."""
    return table["item"].groupby(table["row"]).transform("nunique") > 1


def number_items(table: pd.DataFrame) -> None:
    """Add `item`, by which a distinct answer is marked, and `differs`, which is the stratum."""
    if table["note"].ne("").all():
        raise InputError(
            f"No question can be answered: in the first, {table['note'].iloc[0]}. Check the "
            "columns."
        )
    table["item"] = same_answer(table)
    table["differs"] = differing(table)


def in_order(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The distinct answers in the order of a sheet, with each question's `turn` in its stratum.

    A question's answers stand together. They are shuffled, so their order shows no system.
    """
    answers = table[table["note"] == ""].drop_duplicates("item")
    turns = {row: turn for stratum in _strata(table, seed) for turn, row in enumerate(stratum)}
    answers = answers.assign(turn=answers["row"].map(turns))
    keys = pd.DataFrame(
        {
            "round": answers["turn"] // np.where(answers["differs"], DIFFERING, 1),
            "agrees": ~answers["differs"],
            "turn": answers["turn"],
            "lot": [digest(seed, row.id, row.answer) for row in answers.itertuples()],
        }
    )
    return answers.loc[keys.sort_values(list(keys)).index]


def name_of_draw(seed: int) -> str:
    """What a sheet has under `draw`. A share's rows add "/2of3" for the second of three."""
    return f"seed{seed}"


@dataclass(frozen=True)
class Sample:
    """The drawn questions, and their marks. Each index holds labels of the table's rows.

    Attributes:
        marked: the verdict on every marked row, drawn or not.
        drawn: the rows of the drawn questions.
        plain: those of them that are a simple random sample, and not one by strata.
        waiting: the systems on which there can be no verdict until more is marked.
        missing: the items that must be marked to fill the sample's gaps.
        outside: how many marked questions are not drawn.
        passed_over: how many questions of the random order a user's own table of marks skips.
    """

    marked: pd.Series
    drawn: pd.Index
    plain: pd.Index
    waiting: list[str]
    missing: list[int]
    outside: int
    passed_over: int

    @property
    def known(self) -> pd.Series:
        """The verdicts on the drawn rows."""
        return self.marked[self.marked.index.isin(self.drawn)]

    @property
    def gaps(self) -> pd.Index:
        """The drawn rows that have no mark."""
        return self.drawn.difference(self.marked.index)

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        verdicts: Mapping[int, bool],
        draws: Mapping[int, Collection[str]],
        seed: int,
    ) -> Self:
        """`verdicts` are by `item`, and `draws` says under which draws each item was marked."""
        answered = table[table["note"] == ""]
        marked = answered["item"].map(verdicts).dropna().astype(bool)
        is_marked = answered["item"].isin(verdicts)
        begun = set(answered.loc[is_marked, "row"])
        unfinished = begun & set(answered.loc[~is_marked, "row"])
        questions_by_draw = defaultdict(set)
        for answer in answered[is_marked].itertuples():
            for draw in draws[answer.item]:
                questions_by_draw[draw].add(answer.row)

        # A user's own table is taken on trust: nothing shows how its rows were chosen.
        on_trust = questions_by_draw.pop(USERS_DRAW, set())
        drawn, under_way = set(on_trust), set()
        for draw, questions in questions_by_draw.items():
            for order in _orders_of(draw, table, seed):
                reached = _up_to_the_last(order, questions)
                if reached and reached[-1] in unfinished:  # the marking stopped within it
                    under_way.add(reached.pop())
                drawn.update(_marked_start(reached, begun))
        outside = begun - drawn - under_way

        is_drawn = answered["row"].isin(drawn)
        lacking = answered[is_drawn & ~is_marked & answered["row"].isin(begun)]
        tolerated = min(_MAX_UNMARKED, len(drawn) // (_MARKS_PER_GAP + 1))
        waiting = [name for name, rows in lacking.groupby("system") if len(rows) > tolerated]
        if len(drawn & begun) < min(_MIN_QUESTIONS, len(outside)):
            waiting = list(answered["system"].unique())
        to_finish = drawn | (begun if waiting else under_way)
        missing = answered.loc[answered["row"].isin(to_finish) & ~is_marked, "item"]

        plain = drawn
        if drawn and answered["differs"].nunique() > 1:
            order = _random_order(answered, seed)
            plain = set(order[np.logical_and.accumulate(order.isin(drawn))])
        skipped = [_up_to_the_last(order, on_trust) for order in _strata(table, seed) if on_trust]
        return cls(
            marked,
            drawn=answered.index[is_drawn],
            plain=answered.index[answered["row"].isin(plain)],
            waiting=waiting,
            missing=list(dict.fromkeys(missing)),
            outside=len(outside),
            passed_over=sum(len(set(order) - begun) for order in skipped),
        )


def _random_order(answered: pd.DataFrame, seed: int) -> pd.Index:
    """The questions' positions, shuffled by a hash of their ids."""
    ids = answered.drop_duplicates("row").set_index("row")["id"]
    return ids.map(lambda id_: digest(seed, id_)).sort_values(kind="stable").index


def _strata(table: pd.DataFrame, seed: int) -> list[list[int]]:
    answered = table[table["note"] == ""]
    return [list(_random_order(rows, seed)) for _, rows in answered.groupby("differs")]


def _orders_of(draw: str, table: pd.DataFrame, seed: int) -> list[list[int]]:
    """The order in which a draw asks for each stratum. Sheets of format 2 do not name theirs."""
    named = _DRAW.fullmatch(draw)
    strata = _strata(table, int(named["seed"]) if named else seed)
    if named and named["share"]:
        return [order[int(named["share"]) - 1 :: int(named["shares"])] for order in strata]
    return strata


def _up_to_the_last(order: list[int], questions: set[int]) -> list[int]:
    positions = [position for position, row in enumerate(order) if row in questions]
    return order[: max(positions, default=-1) + 1]


def _marked_start(order: list[int], marked: set[int]) -> list[int]:
    """The start of `order` over which marks most outweigh gaps, at `_MARKS_PER_GAP` to one.

    So a stray gap does not end the sample, and a stretch where only some kind of question was
    marked does.
    """
    steps = [1 if row in marked else -_MARKS_PER_GAP for row in order]
    balance = np.cumsum([0, *steps])
    return order[: np.flatnonzero(balance == balance.max())[-1]]
