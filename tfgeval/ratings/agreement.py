"""How well each automatic metric follows the ratings.

Scores are set against the metric for each rated video. Choices are set against the metric's difference for
each pair of videos, taken in both orders, so that it does not matter which system is named first.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PureWindowsPath
from statistics import fmean

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.notices import Notice
from tfgeval.ratings.model import Correlation, Interval
from tfgeval.ratings.table import TIE, Rating, name_key
from tfgeval.results.model import ClipResult, Result

FEWEST_POINTS = 4
FEWEST_SYSTEMS = 3
FEWEST_CLIPS = 5
RESAMPLES = 1000
NAMED = 5


class Scored:
    """The automatic scores of the rated videos."""

    def __init__(self, results: Sequence[Result], ratings: Sequence[Rating]) -> None:
        videos = {(name, row.clip) for row in ratings for name in (row.system, row.other) if name}
        self._results = _by_system(results, {system for system, _ in videos})
        clips = {
            system: {name_key(name): clip for name, clip in result.clips.items()} | result.clips
            for system, result in self._results.items()
        }
        self._videos = {
            (system, clip): found for system, clip in videos if (found := _find(clips.get(system, {}), clip))
        }
        self.notices = []
        if results and (missing := sorted(videos - set(self._videos))):
            examples = ", ".join("/".join(video) for video in missing[:NAMED])
            if not self._videos:
                raise InputError(
                    f"No result holds a rated clip, such as {examples}. Use the same clip names."
                )
            message = (
                f"Rated videos in no result, and so in no correlation: {len(missing)}, such as {examples}."
            )
            self.notices.append(Notice(code="not_scored", message=message))

    def correlations(self, rows: Sequence[Rating]) -> list[Correlation]:
        cells = defaultdict(list)
        for row in rows:
            if row.other is None:
                cells[row.clip, row.system, ""].append(row.value)
            else:
                cells[row.clip, row.system, row.other].append(row.value - TIE)
                cells[row.clip, row.other, row.system].append(TIE - row.value)
        rated = {cell: fmean(cells[cell]) for cell in sorted(cells)}
        metrics = dict.fromkeys(name for result in self._results.values() for name in result.metrics)
        return [self._correlation(metric, rated) for metric in metrics]

    def _correlation(self, metric: str, rated: dict[tuple[str, str, str], float]) -> Correlation:
        stated = [result.metrics[metric] for result in self._results.values() if metric in result.metrics]
        outcome = Correlation(metric=metric, direction=stated[0].direction)
        if len({each.signature for each in stated if each.value is not None}) > 1:
            return outcome.model_copy(update={"reason": "the results measured it under different signatures"})
        points = [
            (clip, system, value, rating)
            for (clip, system, other), rating in rated.items()
            if np.isfinite(
                value := self._value(metric, system, clip)
                - (self._value(metric, other, clip) if other else 0)
            )
        ]
        outcome.points = len(points) // (2 if next(iter(rated))[2] else 1)
        if outcome.points < FEWEST_POINTS:
            return outcome.model_copy(update={"reason": f"it has under {FEWEST_POINTS} rated values"})
        clips, systems, values, ratings = map(np.array, zip(*points, strict=True))
        outcome.pearson, outcome.spearman = pearson(values, ratings), spearman(values, ratings)
        if outcome.spearman is None:
            return outcome.model_copy(update={"reason": "the metric or the ratings never vary"})
        outcome.ci95 = _resampled(values, ratings, np.unique(clips, return_inverse=True)[1])
        outcome.reason = None if outcome.ci95 else f"an interval needs {FEWEST_CLIPS} clips"
        if len(names := np.unique(systems)) >= FEWEST_SYSTEMS:
            means = (
                np.array([track[systems == name].mean() for name in names]) for track in (values, ratings)
            )
            outcome.system_spearman = spearman(*means)
        return outcome

    def _value(self, metric: str, system: str, clip: str) -> float:
        """NaN where there is none. A metric that is best at zero counts by its size."""
        video = self._videos.get((system, clip))
        if video is None or (value := video.metrics.get(metric)) is None:
            return np.nan
        return abs(value) if self._results[system].metrics[metric].direction == "zero" else value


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


def _by_system(results: Sequence[Result], systems: set[str]) -> dict[str, Result]:
    rated, found = {name_key(name): name for name in systems}, {}
    for result in results:
        if (system := rated.get(name_key(result.name))) is None:
            raise InputError(
                f"The result named {result.name!r} is none of the systems {', '.join(sorted(systems))}. "
                "Pass it as SYSTEM=FILE, or leave it out."
            )
        if system in found:
            raise InputError(f"Two results are named {system!r}. Pass each as SYSTEM=FILE.")
        found[system] = result
    return found


def _find(clips: dict[str, ClipResult], typed: str) -> ClipResult | None:
    """A table may give a clip as the file that raters were shown."""
    return clips.get(typed) or clips.get(name_key(typed)) or clips.get(name_key(PureWindowsPath(typed).stem))
