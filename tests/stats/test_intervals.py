import numpy as np
import pytest
from scipy import stats

from tests.results.made import noisy, series
from tfgeval.stats.intervals import estimate
from tfgeval.stats.student import critical, holm_factors, tails


def test_student_gives_the_values_of_printed_tables():
    assert [critical(4), critical(10, 0.01)] == pytest.approx([2.776, 3.169], abs=1e-3)
    assert tails(-2.228, 10) == pytest.approx(0.05, abs=1e-4)


def test_holm_by_hand():
    chances = [0.01, 0.04, 0.03, 0.005, 0.6]
    assert np.multiply(chances, holm_factors(chances)) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])
    assert holm_factors([None, 0, 0.5]) == [1, 2, 1]


def test_equal_clips_give_the_t_interval_of_their_means():
    clips = noisy(np.random.default_rng(0), [50] * 6, clip_sd=2)
    expected = stats.ttest_1samp([values.mean() for values in clips.values()], 0).confidence_interval()
    assert estimate({name: series(values) for name, values in clips.items()}).ci95 == pytest.approx(expected)


@pytest.mark.parametrize("link", [0.5, 0.95])
@pytest.mark.parametrize(("clips", "clip_sd"), [(1, 0), (5, 0), (5, 1), (30, 1)])
def test_intervals_cover_92_to_98_percent(clips, clip_sd, link):
    random, held = np.random.default_rng(3), []
    for _ in range(600):
        lengths = [750] if clips == 1 else random.integers(25, 1500 // clips + 50, clips)
        found = noisy(random, lengths, 0, 1, clip_sd, link)
        low, high = estimate({name: series(values) for name, values in found.items()}).ci95
        held.append(low <= 0 <= high)
    assert 0.92 <= np.mean(held) <= 0.98


@pytest.mark.parametrize("rows", [series([3.0]), series(np.arange(75.0)), series([1, 2, 3], [0, 20, 40])])
def test_too_few_data_say_so(rows):
    found = estimate({"only": rows})
    assert found.value == pytest.approx(np.mean(rows.value))
    assert found.ci95 is None
    assert "too few" in found.ci_reason


def test_weights_and_bounds():
    found = estimate({"a": series([1, 0], weight=[3, 1]), "b": series([1.0])}, (0, 1))
    assert (found.value, found.ci95, found.clips) == (pytest.approx(0.8), (0, 1), 2)


@pytest.mark.parametrize("lengths", [[500], [20, 70, 30]])
def test_a_constant_has_no_width(lengths):
    found = estimate({str(count): series(np.ones(count)) for count in lengths})
    assert found.ci95 == pytest.approx((1, 1))
