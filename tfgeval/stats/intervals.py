"""95% intervals for a weighted mean of correlated rows.

Frames of a clip are never taken as independent. With several clips, the units are whole clips, and the
interval speaks of more clips like them. With one, the units are blocks of at least 2 s, and it speaks of
more footage like this clip. `benchmarks/calibration.py` measures how often the intervals hold.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.stats.sample import Sample
from tfgeval.stats.series import Estimate, Series
from tfgeval.stats.student import LEVEL, critical, tails

BLOCK_SECONDS = 2.0
BLOCK_MEMORIES = 8
"""A block should last this many correlation times."""
FEWEST_BLOCKS, MOST_BLOCKS = 3, 20
BIN_SECONDS, FEWEST_BINS, MOST_BINS = 0.5, 8, 240
FEWEST_SECONDS = 7.5
TOO_FEW = "too few data for an interval: it takes two clips, or one of 8 s with values throughout"


@dataclass(frozen=True)
class Spread:
    """A mean's standard error, and the degrees of freedom behind it."""

    error: float
    freedom: int

    def around(self, value: float, level: float = LEVEL) -> tuple[float, float]:
        half = self.error * critical(self.freedom, level)
        return value - half, value + half

    def chance(self, distance: float) -> float:
        """The two-sided p-value of a mean that lies `distance` from its hypothesis."""
        return tails(distance / self.error, self.freedom) if self.error else float(distance == 0)


def estimate(
    clips: Mapping[str, Series], bounds: tuple[float | None, float | None] = (None, None)
) -> Estimate:
    """The mean of all rows, with its interval or the reason why it has none."""
    return estimate_of(Sample.of(clips), bounds)


def estimate_of(sample: Sample, bounds: tuple[float | None, float | None]) -> Estimate:
    clips = int(np.count_nonzero(sample.counts))
    if (spread := spread_of(sample)) is None:
        return Estimate(value=sample.mean, clips=clips, ci_reason=TOO_FEW)
    low, high = np.clip(spread.around(sample.mean), *bounds).tolist()
    return Estimate(value=sample.mean, ci95=(min(low, sample.mean), max(high, sample.mean)), clips=clips)


def spread_of(sample: Sample) -> Spread | None:
    """None where the data are too few."""
    means, weights = sample.pooled(sample.clip)
    if len(means) == 1:
        return _along_one_clip(sample)
    shares = weights / weights.sum()
    # Alone, the jackknife covers 87% where one long clip outweighs the rest, and the model up to 100%.
    variance = 0.7 * jackknife(means, shares) + 0.3 * _random_effects(means, shares)
    return Spread(float(np.sqrt(variance)), len(means) - 1)


def jackknife(means: Array, shares: Array) -> float:
    """The variance of a weighted mean, from leaving out one unit at a time. The shares sum to 1."""
    moves = shares * (means - shares @ means) / np.maximum(1 - shares, 1e-15)
    return float((len(means) - 1) * moves.var())


def _random_effects(means: Array, shares: Array) -> float:
    """The same, if one part of a clip's variance is its own and the other falls with its length.

    The split is unknown: several are averaged by their restricted likelihood.
    """
    own = np.array([[0], [0.1], [0.3], [0.6], [1]])
    shape = own + (1 - own) / (len(means) * shares)
    precision = (1 / shape).sum(1)
    centre = (means / shape).sum(1) / precision
    scale = ((means - centre[:, None]) ** 2 / shape).sum(1) / (len(means) - 1)
    if not scale.all():
        return 0.0
    fit = -(np.log(shape).sum(1) + np.log(precision) + (len(means) - 1) * np.log(scale)) / 2
    return float(np.average(scale * (shape @ shares**2), weights=np.exp(fit - fit.max())))


def _along_one_clip(sample: Sample) -> Spread | None:
    """From blocks, which lengthen with the rows' memory; corrected for the memory that is left."""
    seconds = float(np.ptp(sample.time))
    means, weights = sample.pooled(sample.time_bins(BIN_SECONDS, MOST_BINS))
    bins = len(means)
    if seconds < FEWEST_SECONDS or bins < FEWEST_BINS:
        return None
    link = _neighbour_correlation((means - sample.mean) * np.sqrt(weights))
    fitting = min(round(seconds / BLOCK_SECONDS), bins / (BLOCK_MEMORIES * _inflation(link, np.inf)))
    count = int(np.clip(fitting, FEWEST_BLOCKS, MOST_BLOCKS))
    block = np.arange(bins) * count // bins
    totals = np.bincount(block, weights)
    variance = jackknife(np.bincount(block, means * weights) / totals, totals / totals.sum())
    whole, part = _inflation(link, bins), _inflation(link, bins / count)
    return Spread(float(np.sqrt(variance * whole * (count - 1) / (count * part - whole))), count - 1)


def _neighbour_correlation(residuals: Array) -> float:
    """At a lag of one bin, less the bias of (1 + 3 r) / n that a short series has."""
    plain = residuals[1:] @ residuals[:-1] / (residuals @ residuals or 1)
    return float(np.clip(plain + (1 + 3 * plain) / len(residuals), 0, 1 - 2 / len(residuals)))


def _inflation(link: float, length: float) -> float:
    """The variance of the mean of `length` steps of an AR(1) series, over that of independent steps."""
    return float((1 + link) / (1 - link) - 2 * link * (1 - link**length) / (length * (1 - link) ** 2))
