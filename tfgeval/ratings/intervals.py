"""95% intervals for ratings, which are alike within a rater and within a clip."""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.ratings.model import Interval
from tfgeval.stats.intervals import jackknife
from tfgeval.stats.student import critical


def crossed_variance(values: Array, raters: Array, clips: Array, times: Array) -> tuple[float, float] | None:
    """The variance of the mean and its degrees of freedom; None where there is one rater and one clip.

    Leave-one-out variances over raters and over clips, less the part that both count (Cameron, Gelbach and
    Miller, 2011), and never under either alone. The degrees of freedom are Satterthwaite's.
    """
    rater, clip = (np.unique(names, return_inverse=True)[1] for names in (raters, clips))
    parts = [_over(unit, values, times) for unit in (rater, clip) if unit.any()]
    if len(parts) < 2:
        return parts[0] if parts else None
    twice, _ = _over(np.unique(rater * len(values) + clip, return_inverse=True)[1], values, times)
    variances, degrees = np.array(parts).T
    variance = max(variances.sum() - twice, *variances)
    spread = np.sum(variances**2 / degrees)
    freedom = np.clip(variance**2 / spread, min(degrees), max(degrees)) if spread else min(degrees)
    return variance, float(freedom)


def _over(unit: Array, values: Array, times: Array) -> tuple[float, int]:
    weights = np.bincount(unit, times)
    return jackknife(np.bincount(unit, values * times) / weights, weights / weights.sum()), len(weights) - 1


def mean_interval(values: Array, raters: Array, clips: Array, bounds: Interval) -> Interval | None:
    if not (found := crossed_variance(values, raters, clips, np.ones(len(values)))):
        return None
    half = critical(found[1]) * np.sqrt(found[0])
    return max(values.mean() - half, bounds[0]), min(values.mean() + half, bounds[1])


def exact_interval(wins: float, trials: float) -> Interval:
    """Clopper and Pearson's, in percent."""
    from scipy.special import betaincinv

    losses = trials - wins
    low = betaincinv(wins, losses + 1, 0.025) if wins > 0 else 0
    return 100 * float(low), 100 * float(betaincinv(wins + 1, losses, 0.975) if losses > 0 else 1)


def share_interval(won: Array, raters: Array, clips: Array, times: Array | None = None) -> Interval | None:
    """The exact interval for as many independent trials as these are worth (Korn and Graubard, 1998).

    `times` says how many trials each entry stands for.
    """
    times = np.ones(len(won)) if times is None else times
    if not (found := crossed_variance(won, raters, clips, times)):
        return None
    share, (variance, degrees) = float(np.average(won, weights=times)), found
    if share in (0, 1):  # nothing shows how alike the trials are, so each rater or clip counts once
        worth = degrees + 1
    else:
        trials = share * (1 - share) / variance if variance else np.inf
        worth = min(times.sum(), trials * (critical(times.sum() - 1) / critical(degrees)) ** 2)
    return exact_interval(share * worth, worth)
