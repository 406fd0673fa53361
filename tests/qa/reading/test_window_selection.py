import pytest

from goldless.qa.data.examples import Question
from goldless.qa.reading import window_selection
from goldless.qa.reading.reader import Reader
from goldless.qa.reading.windows import Windowing


@pytest.fixture(scope="module")
def reader(tiny):
    return Reader(tiny("roberta"), Windowing(96, 16))


@pytest.mark.parametrize(
    ("asked", "filler", "fact"),
    [
        ("Who PAINTED the mill?", "The sky was grey. ", "Rui was painting. "),
        ("谁住在波尔图", "天空是灰色的。", "鲁伊住在波尔图。"),
    ],
)
def test_the_window_with_the_questions_rare_words_is_kept(reader, asked, filler, fact):
    question = Question(asked, filler * 300 + fact + filler * 100)
    windows = reader.windows(question)
    kept, start = window_selection.select_windows(windows, question), len(filler) * 300
    assert len(kept) == len(windows) // 5 > 5
    ranges = [(window.chars[0, 0], window.chars[-1, 1]) for window in kept]
    assert any(first <= start and start + len(fact) - 1 <= end for first, end in ranges)
    assert ranges == sorted(ranges)


@pytest.mark.parametrize(("asked", "context"), [("???", "word " * 500), ("Why?", "! " * 500)])
def test_with_nothing_to_go_by_the_first_windows_are_read(reader, asked, context):
    question = Question(asked, context)
    windows = reader.windows(question)
    assert len(windows) > 5
    assert list(map(id, window_selection.select_windows(windows, question))) == list(
        map(id, windows[:5])
    )


def test_up_to_five_windows_are_all_read():
    assert [window_selection.selected_count(count) for count in (1, 5, 6, 29, 30, 500)] == [
        1,
        5,
        5,
        5,
        6,
        100,
    ]
