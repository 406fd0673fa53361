import threading
import time

import pytest

from goldless.study import schedule, steps


def test_two_run_at_once_and_none_before_what_it_needs():
    started, done, most = [], [], []
    first_two = threading.Barrier(2, timeout=20)

    def run(name, stop):
        assert set(steps.NEEDS[name]) <= set(done)
        started.append(name)
        most.append(len(started) - len(done))
        if name.startswith(("00", "01")):
            first_two.wait()
        time.sleep(0.01)
        done.append(name)

    schedule.in_pairs(list(steps.NEEDS), run)
    assert sorted(done) == list(steps.NEEDS) and max(most) == 2


def test_a_failure_stops_the_other_and_starts_no_more():
    told = []

    def run(name, stop):
        if name == "01_qa_data":
            raise ValueError(name)
        told.append(stop.wait(20))

    with pytest.raises(ValueError, match="01_qa_data"):
        schedule.in_pairs(list(steps.NEEDS), run)
    assert told == [True]
