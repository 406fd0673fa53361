import threading
import time

import pytest

from goldless.study import steps


def test_two_run_at_once_and_none_before_what_it_needs():
    started, done, running_counts = [], [], []
    first_two = threading.Barrier(2, timeout=20)

    def run(name, stop):
        assert set(steps.NEEDS[name]) <= set(done)
        started.append(name)
        running_counts.append(len(started) - len(done))
        if name.startswith(("00", "01")):
            first_two.wait()
        time.sleep(0.01)
        done.append(name)

    steps.run_two_at_a_time(list(steps.NEEDS), run)
    assert sorted(done) == list(steps.NEEDS) and max(running_counts) == 2


def test_a_failure_stops_the_other_and_starts_no_more():
    was_stopped = []

    def run(name, stop):
        if name == "01_qa_data":
            raise ValueError(name)
        was_stopped.append(stop.wait(20))

    with pytest.raises(ValueError, match="01_qa_data"):
        steps.run_two_at_a_time(list(steps.NEEDS), run)
    assert was_stopped == [True]
