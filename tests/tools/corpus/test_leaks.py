import pytest

from goldless.search.data.trec import Topics
from goldless.tools.corpus.searching import leaking

IDS = list(map(str, range(30)))
TOPICS = Topics(dict.fromkeys(IDS, "?"), {id_: {id_: 1} for id_ in IDS})


def finding(found):
    return {id_: [id_ if int(id_) in found else "other"] for id_ in IDS}


@pytest.mark.parametrize(
    ("ours", "theirs", "is_leak"),
    [
        (range(20), range(30), True),
        (range(28), range(30), True),  # nothing missed, even where little was left to find
        (range(28), range(1, 29), False),
        (range(20), range(23), False),
        (range(30), range(30), False),
    ],
)
def test_a_run_that_finds_what_no_other_can_is_a_leak(ours, theirs, is_leak):
    assert leaking(TOPICS, {"bm25": finding(ours)}, {"x": finding(theirs)}, []) == ["x"] * is_leak
