"""Damage to one stretch of a clip.

A test of the whole clip misses it, because the damage widens its own interval. Here each stretch is set
against the scatter of all the rows outside it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.stats.differences import Difference
from tfgeval.stats.intervals import BLOCK_SECONDS
from tfgeval.stats.sample import Sample
from tfgeval.stats.score import Score
from tfgeval.stats.student import tails

BIN_SECONDS, MOST_BINS = 1.0, 120
FEWEST_INSIDE, FEWEST_OUTSIDE = 2, 3
TOLERANCES = 3
"""What a stretch must lose, in tolerances."""
PLAIN = 30
"""A change of this many times the others needs no test, which a few bins could never pass."""


@dataclass(frozen=True)
class Stretch:
    clip: str
    start: float
    end: float
    change: float
    loss: float


@dataclass(frozen=True)
class _Bins:
    """One clip's means of both sides, about a second at a time."""

    clip: str
    start: Array
    end: Array
    before: Array
    after: Array

    @property
    def changes(self) -> Array:
        return np.asarray(self.after - self.before)


def damaged_stretches(found: Difference, any_change: bool, allowed: float, level: float) -> list[Stretch]:
    """At most one for each clip, worst first. The chance that noise alone gives any is under `level`."""
    if found.samples is None or not found.about.additive or not allowed:
        return []
    clips = list(_binned(*found.samples))
    places = sum(len(bins.start) * (len(bins.start) - 1) / 2 for bins in clips)
    everywhere = np.sum([_scatter(bins.changes) for bins in clips], axis=0)
    stretches = []
    for bins in clips:
        losses = np.abs(bins.changes) if any_change else _losses(found.about, bins)
        inside = _most_unlike_the_rest(losses)
        if _is_gross(bins, losses[inside], allowed):
            elsewhere = everywhere - _scatter(bins.changes)
            if _stands_out(bins, inside, elsewhere, level / places):
                stretches.append(_stretch(bins, inside, losses))
    return sorted(stretches, key=lambda stretch: -stretch.loss)


def _binned(before: Sample, after: Sample) -> Iterator[_Bins]:
    """The clips that have enough bins."""
    for (name, old), (_, new) in zip(before.by_clip(), after.by_clip(), strict=True):
        if len(old.time) < FEWEST_INSIDE + FEWEST_OUTSIDE:
            continue
        width = max(BIN_SECONDS, old.time.max() / MOST_BINS)
        numbers = [(side.time // width).astype(int) for side in (old, new)]
        common, *places = np.intersect1d(*map(np.unique, numbers), return_indices=True)
        if len(common) >= FEWEST_INSIDE + FEWEST_OUTSIDE:
            length = max(width, min(float(np.median(np.diff(old.time))), BLOCK_SECONDS))
            means = old.pooled(numbers[0])[0][places[0]], new.pooled(numbers[1])[0][places[1]]
            yield _Bins(name, common * width, common * width + length, *means)


def _losses(about: Score, bins: _Bins) -> Array:
    before, after = (np.array([about.badness(mean) for mean in side]) for side in (bins.before, bins.after))
    return np.asarray(after - before)


def _most_unlike_the_rest(losses: Array) -> slice:
    """The run of bins whose mean lies furthest above the others', for its length."""
    count, sums = len(losses), np.append(0, np.cumsum(losses - losses.mean()))
    start, stop = np.triu_indices(count + 1, FEWEST_INSIDE)
    short = stop - start <= count - FEWEST_OUTSIDE
    start, stop = start[short], stop[short]
    best = np.argmax((sums[stop] - sums[start]) / np.sqrt((stop - start) * (count - stop + start)))
    return slice(start[best], stop[best])


def _is_gross(bins: _Bins, losses: Array, allowed: float) -> bool:
    """Several tolerances in more than one bin, and more than the baseline varies along the clip."""
    lasting = np.count_nonzero(losses > TOLERANCES * allowed) >= FEWEST_INSIDE
    return bool(lasting and losses.mean() > max(TOLERANCES * allowed, bins.before.std()))


def _stands_out(bins: _Bins, inside: slice, elsewhere: Array, level: float) -> bool:
    """Against the rest of its clip, or the rest of the run. The bins at its edges may be damaged in part."""
    outside = np.delete(bins.changes, slice(max(inside.start - 1, 0), inside.stop + 1))
    if len(outside) < FEWEST_OUTSIDE:
        outside = np.delete(bins.changes, inside)
    contrast = abs(bins.changes[inside].mean() - outside.mean())
    if contrast > PLAIN * np.sqrt(np.mean(outside**2)):
        return True
    bins_a_block = max(1, BLOCK_SECONDS / (bins.end[0] - bins.start[0]))
    inflation = bins_a_block * (1 / (inside.stop - inside.start) + 1 / len(outside))
    for squares, freedom in (_scatter(outside), _scatter(outside) + elsewhere):
        error = np.sqrt(squares / freedom * inflation) or np.finfo(float).tiny
        if tails(contrast / error, freedom) < level / 2:
            return True
    return False


def _scatter(changes: Array) -> Array:
    """The sum of squares, and its degrees of freedom."""
    return np.array([changes.var() * len(changes), len(changes) - 1])


def _stretch(bins: _Bins, inside: slice, losses: Array) -> Stretch:
    start, end = float(bins.start[inside][0]), float(bins.end[inside][-1])
    return Stretch(bins.clip, start, end, float(bins.changes[inside].mean()), float(losses[inside].mean()))
