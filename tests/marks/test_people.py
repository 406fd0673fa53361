"""Several people's marks, merged."""

import itertools

import numpy as np
import pytest

from goldless.marks import people
from goldless.marks.people import BOTH_WAYS, Tally
from goldless.marks.sheets import Row, check_of
from goldless.tools.answers.marking import AnswerItems


def blank(number):
    texts = {"question": f"Q{number}?", "context": "C", "answer": "A"}
    return Row({"id": f"q{number}", "source": "", **texts}, check_of(*texts.values()))


ITEMS = AnswerItems([(number, blank(number)) for number in range(400)], {})


def sheet(marker, verdicts):
    """`verdicts` has y, n or a space for each item in turn."""
    return [
        Row(blank(number).cells, blank(number).check, verdict=key == "y", marker=marker)
        for number, key in enumerate(verdicts)
        if key != " "
    ]


def test_alpha_is_that_of_krippendorffs_own_example():
    """Example A of "Computing Krippendorff's Alpha-Reliability" (2011) gives 0.095."""
    summary = Tally([sheet("a", "nynnnnnnyn"), sheet("b", "yyynnynnnn")], ITEMS).summary()
    assert summary["alpha"] == pytest.approx(0.095, abs=5e-4) and summary["agreement"] == 0.6


def test_alpha_and_agreement_are_those_of_listing_every_pair():
    rng = np.random.default_rng(0)
    items = [list(rng.random(rng.integers(2, 6)) < rng.random()) for _ in range(30)]
    pairs = [(a != b, len(marks)) for marks in items for a, b in itertools.permutations(marks, 2)]
    every_mark = [mark for marks in items for mark in marks]
    observed = sum(differs / (size - 1) for differs, size in pairs) / len(every_mark)
    expected = np.mean([a != b for a, b in itertools.permutations(every_mark, 2)])
    yes = np.array([sum(marks) for marks in items])
    no = np.array([len(marks) for marks in items]) - yes
    assert people.krippendorff_alpha(yes, no) == pytest.approx(1 - observed / expected)
    assert people.pairwise_agreement(yes, no) == pytest.approx(np.mean([not d for d, _ in pairs]))


def test_the_majority_counts_and_the_summary_lists_who_said_what():
    tally = Tally([sheet("Ana", "yyn y"), sheet("Ben", "yn"), sheet("Cy", "yn n")], ITEMS)
    assert tally.verdicts == {0: True, 1: False, 2: False, 3: False, 4: True}
    summary = tally.summary()
    assert summary["counts"] == {"Ana": 4, "Ben": 2, "Cy": 3} and summary["in_common"] == 2
    marks = {"Ana": "yes", "Ben": "no", "Cy": "no"}
    assert summary["differing"] == [
        {"id": "q1", "question": "Q1?", "answer": "A", "marks": marks, "counted": "no"}
    ]
    said = " ".join(people.in_words(summary))
    assert "Ana 4, Ben 2, Cy 3" in said and "agree 67% of the time" in said
    assert "q1 | Q1? | A: Ana yes, Ben no, Cy no. Counted: no." in said
    assert "the majority counts" in said and "Ties: 0." in said


def test_a_tie_favours_neither_a_verdict_nor_the_first_sheet():
    ana, ben = sheet("Ana", "y" * 400), sheet("Ben", "n" * 400)
    verdicts = Tally([ana, ben], ITEMS).verdicts
    assert verdicts == Tally([ben, ana], ITEMS).verdicts
    assert 170 < sum(verdicts.values()) < 230


def test_agreement_is_not_claimed_where_it_cannot_be_known():
    apart = Tally([sheet("Ana", "y"), sheet("Ben", " y")], ITEMS).summary()
    assert apart["agreement"] is None and "agreement is unknown" in people.in_words(apart)[0]
    alike = Tally([sheet("Ana", "yy"), sheet("Ben", "yy")], ITEMS).summary()
    assert alike["agreement"] == 1 and alike["alpha"] is None
    assert people.in_words(Tally([sheet("Ana", "yn")], ITEMS).summary()) == []


def test_one_person_counts_once_and_the_later_sheet_is_taken():
    tally = Tally([sheet("Ana", "yy") * 2, sheet("ANA", "yn")], ITEMS)
    assert tally.verdicts == {0: True, 1: False} and tally.summary()["in_common"] == 0
    assert "a later sheet of the same person changed: 1" in tally.notes()[0]


def test_yes_and_no_in_one_sheet_are_set_aside_until_the_row_is_marked_again():
    tally = Tally([sheet("Ana", "yy") + sheet("Ana", "n")], ITEMS)
    assert tally.verdicts == {1: True}
    assert [row.set_aside for row in tally.set_aside] == [BOTH_WAYS] * 2
    again = Tally([sheet("Ana", "n") + tally.set_aside], ITEMS)
    assert again.verdicts == {0: False} and not again.set_aside
