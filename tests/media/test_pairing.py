"""Properties of pairing by timestamp."""

import math
from itertools import accumulate, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tfgeval.inspection.strips import Strip
from tfgeval.media.pairing import Clocks, merged, pairs

RATES = st.sampled_from([12, 15, 24000 / 1001, 24, 25, 30000 / 1001, 30, 50, 60])
COUNTS = st.integers(1, 200)


def spans(time, tick, held):
    return Strip(None, time, tick, 1, held).spans


def even(count, rate):
    """With timestamps rounded to a millisecond, as in Matroska."""
    return spans((np.arange(count) / rate).round(3), 1 / rate, held=True)


def numbers(reference, generated, clocks):
    return [(real.number, made.number) for real, made in pairs(reference, generated, clocks)]


@given(RATES, COUNTS, COUNTS, st.integers(-20, 20))
def test_at_one_rate_frame_i_goes_with_frame_i_plus_shift(rate, real, made, shift):
    found = numbers(even(real, rate), even(made, rate), Clocks(1 / rate, 1 / rate, shift))
    assert found == [(number + shift, number) for number in range(made) if 0 <= number + shift < real]


@given(RATES, RATES, COUNTS, COUNTS)
def test_pairs_are_close_in_time_in_order_and_symmetric(one, other, first, second):
    real, made, clocks = even(first, one), even(second, other), Clocks(1 / one, 1 / other)
    found = numbers(real, made, clocks)
    assert all(abs(i / one - j / other) <= clocks.tick / 2 + 0.002 for i, j in found)
    assert all(a < c and b <= d if one <= other else a <= c and b < d for (a, b), (c, d) in pairwise(found))
    assert abs(len(found) - min(first / one, second / other) / clocks.tick) <= 1
    assert [(i, j) for j, i in numbers(made, real, Clocks(1 / other, 1 / one))] == found


@given(st.sampled_from([24, 25, 30, 50, 60]), st.sampled_from([24, 25, 30, 50, 60]), st.integers(5, 200))
def test_a_change_of_rate_by_ffmpeg_is_undone(source, target, count):
    """FFmpeg rounds each frame to the nearest tick of the new rate, and shows the latest at each tick."""
    ticks = [math.floor(number * target / source + 0.5) for number in range(count + 1)]
    shown = np.searchsorted(ticks[:-1], np.arange(ticks[-1]), side="right") - 1
    real, made = (
        spans(np.arange(n) / rate, 1 / rate, True) for n, rate in ((count, source), (len(shown), target))
    )
    found = numbers(real, made, Clocks(1 / source, 1 / target))
    assert len(found) >= min(count, len(shown)) - 1
    assert all(shown[j] == i for i, j in found)


@given(st.lists(st.integers(1, 4), min_size=1, max_size=60), COUNTS, st.booleans())
def test_every_frame_arrives_once_and_a_gap_in_stills_pairs_nothing(steps, count, held):
    slots = [0, *accumulate(steps)]
    real, made, clocks = even(count, 25), spans(np.array(slots) / 25, 0.04, held), Clocks(0.04, 0.04)
    arrivals = list(merged(real, made, clocks))
    assert [arrival.frame for arrival in arrivals if arrival.is_reference] == real
    assert [arrival.frame for arrival in arrivals if not arrival.is_reference] == made
    covered = range(slots[-1] + 1) if held else slots
    assert [i for i, _ in numbers(real, made, clocks)] == [slot for slot in covered if slot < count]
