"""How closely each automatic metric rises and falls with the ratings.

Scores are set against the metric for each rated video. Choices are set against the metric's difference for
each pair of videos, taken in both orders, so that it does not matter which system is named first.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean

import numpy as np

from tfgeval.arrays import Array
from tfgeval.ratings.answers import TIE, Answer
from tfgeval.ratings.model import Correlation, Interval
from tfgeval.ratings.scored import Scored
from tfgeval.ratings.votes import Votes

FEWEST_POINTS = 4
FEWEST_SYSTEMS = 3
FEWEST_CLIPS = 5
RESAMPLES = 1000

Rated = Mapping[tuple[str, str, str | None], float]
"""By clip, system and any rival: the mean score, or the lead in the share of votes."""


def mean_scores(answers: Iterable[Answer]) -> Rated:
    scores = defaultdict(list)
    for answer in answers:
        scores[answer.clip, answer.shown[0]].append(answer.points[0])
    return {(clip, system, None): fmean(scores[clip, system]) for clip, system in sorted(scores)}


def vote_leads(votes: Votes) -> Rated:
    leads: dict[tuple[str, str, str | None], float] = {}
    for (clip, one, other), tally in votes.items():
        leads[clip, one, other], leads[clip, other, one] = tally.share - TIE, TIE - tally.share
    return leads


def correlation(metric: str, rated: Rated, scored: Scored) -> Correlation:
    found = Correlation(metric=metric, direction=scored.direction(metric), reason=scored.why_unlike(metric))
    if found.reason:
        return found
    points = _points(metric, rated, scored)
    found.points = len(points) // (2 if any(rival for _, _, rival in rated) else 1)
    if found.points < FEWEST_POINTS:
        return found.model_copy(update={"reason": f"it has under {FEWEST_POINTS} rated values"})
    clips, systems, values, ratings = map(np.array, zip(*points, strict=True))
    found.pearson, found.spearman = pearson(values, ratings), spearman(values, ratings)
    if found.spearman is None:
        return found.model_copy(update={"reason": "the metric or the ratings never vary"})
    found.ci95 = _resampled(values, ratings, np.unique(clips, return_inverse=True)[1])
    found.reason = None if found.ci95 else f"an interval needs {FEWEST_CLIPS} clips"
    if len(names := np.unique(systems)) >= FEWEST_SYSTEMS:
        means = (np.array([track[systems == name].mean() for name in names]) for track in (values, ratings))
        found.system_spearman = spearman(*means)
    return found


def _points(metric: str, rated: Rated, scored: Scored) -> list[tuple[str, str, float, float]]:
    """The clip, the system, the metric and the rating, wherever the metric has its values."""
    points = []
    for (clip, system, rival), rating in rated.items():
        own = scored.value(metric, system, clip)
        base = scored.value(metric, rival, clip) if rival else 0
        if own is not None and base is not None:
            points.append((clip, system, own - base, rating))
    return points


def pearson(first: Array, second: Array, weights: Array | None = None) -> float | None:
    """None where either never varies."""
    counted = slice(None) if weights is None else weights > 0
    if not np.ptp(first[counted]) or not np.ptp(second[counted]):
        return None
    spread = np.cov(first, second, fweights=weights)
    return float(np.clip(spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1]), -1, 1))


def spearman(first: Array, second: Array) -> float | None:
    return pearson(*(_ranks(_order(track), np.ones(len(track), int)) for track in (first, second)))


def _order(values: Array) -> Array:
    """Values that differ only by rounding, as means of whole scores do, are ties."""
    return np.unique(values.astype(np.float32), return_inverse=True)[1]


def _ranks(order: Array, weights: Array) -> Array:
    counts = np.bincount(order, weights)
    return (np.cumsum(counts) - counts / 2)[order]


def _resampled(values: Array, ratings: Array, clip: Array) -> Interval | None:
    if (count := clip.max() + 1) < FEWEST_CLIPS:
        return None
    random, orders, found = np.random.default_rng(0), (_order(values), _order(ratings)), []
    for _ in range(RESAMPLES):
        weights = np.bincount(random.integers(count, size=count), minlength=count)[clip]
        found.append(pearson(_ranks(orders[0], weights), _ranks(orders[1], weights), weights) or 0)
    low, high = np.percentile(found, [2.5, 97.5])
    return low, high
