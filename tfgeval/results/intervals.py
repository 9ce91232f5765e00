"""95% intervals for a weighted mean of correlated rows."""

from collections.abc import Mapping

import numpy as np

from tfgeval.results.model import Estimate, Series

BLOCK_SECONDS = 2.0
FEWEST_BLOCKS = 4


def estimate(
    clips: Mapping[str, Series], bounds: tuple[float | None, float | None] = (None, None)
) -> Estimate:
    """The mean of all rows, with a jackknife interval over clips, or over blocks of a lone clip."""
    from scipy.special import stdtrit

    value = np.concatenate([rows.value for rows in clips.values()])
    weight = np.concatenate([rows.weight or np.ones(len(rows.value)) for rows in clips.values()])
    if len(clips) > 1:
        unit = np.repeat(np.arange(len(clips)), [len(rows.value) for rows in clips.values()])
    else:
        unit = np.unique(np.array(next(iter(clips.values())).time) // BLOCK_SECONDS, return_inverse=True)[1]
    mean, count = float(np.average(value, weights=weight)), int(unit.max()) + 1
    if len(clips) == 1 and count < FEWEST_BLOCKS:
        return Estimate(value=mean, clips=1, ci_reason="one short clip is too little for an interval")
    sums, weights = np.bincount(unit, value * weight), np.bincount(unit, weight)
    without = (sums.sum() - sums) / (weights.sum() - weights)
    half = float(stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * np.var(without)))
    low, high = np.clip([mean - half, mean + half], *bounds)
    return Estimate(value=mean, ci95=(low, high), clips=len(clips))
