"""The time that is left."""

import pytest

from tfgeval.cli.progress import Pace


def test_a_slow_start_does_not_stretch_the_estimate():
    pace, start, steps = Pace(), 25, 20
    assert pace.seconds_left(0, 0, steps) is None
    left = [pace.seconds_left(start + 2 * done, done, steps) for done in range(1, steps + 1)]
    assert left[:3] == [None] * 3
    assert left[3:] == pytest.approx([2 * (steps - done) for done in range(4, steps + 1)])


def test_a_long_job_gets_an_estimate_long_before_much_of_it_is_done():
    pace = Pace()
    assert [pace.seconds_left(30 * done, done, 1001) for done in (1, 2)] == [None, 30 * 999]
