"""Damage to one stretch of a clip.

A test of the whole clip misses it, because the damage widens its own interval. Here each stretch is set
against the scatter of all the rows outside it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tfgeval.arrays import Array
from tfgeval.stats.differences import Difference
from tfgeval.stats.intervals import BLOCK_SECONDS, Spread
from tfgeval.stats.sample import Sample
from tfgeval.stats.score import Score

BIN_SECONDS, MOST_BINS = 1.0, 120
FEWEST_INSIDE, FEWEST_OUTSIDE = 2, 3
TOLERANCES = 3
"""What a stretch must lose, in tolerances."""
QUIET, PLAIN = 2, 6
"""Bins of a whole block each are too few to pass a test. Where they repeat the baseline's to within `QUIET`
tolerances, a step of `PLAIN` times that scatter needs none.
"""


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
    width: float
    before: Array
    after: Array

    @property
    def changes(self) -> Array:
        return np.asarray(self.after - self.before)


@dataclass(frozen=True)
class _Suspect:
    """The stretch of a clip that lost most."""

    bins: _Bins
    losses: Array
    inside: slice

    @cached_property
    def outside(self) -> Array:
        """The other bins' changes. Those at the stretch's edges may be damaged in part."""
        apart = np.delete(self.bins.changes, slice(max(self.inside.start - 1, 0), self.inside.stop + 1))
        return apart if len(apart) >= FEWEST_OUTSIDE else np.delete(self.bins.changes, self.inside)

    @property
    def step(self) -> float:
        return float(abs(self.bins.changes[self.inside].mean() - self.outside.mean()))

    def is_gross(self, allowed: float) -> bool:
        """Several tolerances in more than one bin, and more than the baseline varies along the clip."""
        losses = self.losses[self.inside]
        lasting = np.count_nonzero(losses > TOLERANCES * allowed) >= FEWEST_INSIDE
        return bool(lasting and losses.mean() > max(TOLERANCES * allowed, self.bins.before.std()))

    def is_plain(self, allowed: float, usual_scatter: float) -> bool:
        scatter = max(self.outside.std(ddof=1), usual_scatter, allowed)
        return bool(
            self.bins.width >= BLOCK_SECONDS and scatter <= QUIET * allowed and self.step > PLAIN * scatter
        )

    def chance(self, whole_run: Array) -> float:
        """The p-value of its step, against the rest of its clip or against the rest of the run."""
        bins_a_block = max(1, BLOCK_SECONDS / self.bins.width)
        inflation = bins_a_block * (1 / len(self.losses[self.inside]) + 1 / len(self.outside))
        own = _squares(self.outside)
        return 2 * min(
            Spread(float(np.sqrt(squares / freedom * inflation)), freedom).chance(self.step)
            for squares, freedom in (own, own + whole_run - _squares(self.bins.changes))
        )

    def stretch(self) -> Stretch:
        bins, inside = self.bins, self.inside
        change, loss = float(bins.changes[inside].mean()), float(self.losses[inside].mean())
        return Stretch(
            bins.clip, float(bins.start[inside][0]), float(bins.start[inside][-1] + bins.width), change, loss
        )


def damaged_stretches(found: Difference, any_change: bool, allowed: float, level: float) -> list[Stretch]:
    """At most one for each clip, worst first. `level` is shared by all the places where one could lie."""
    if found.samples is None or not found.about.additive or not allowed:
        return []
    clips = list(_binned(*found.samples))
    losses = [np.abs(bins.changes) if any_change else _losses(found.about, bins) for bins in clips]
    suspects = [
        _Suspect(bins, own, _most_unlike_the_rest(own)) for bins, own in zip(clips, losses, strict=True)
    ]
    if not (gross := [suspect for suspect in suspects if suspect.is_gross(allowed)]):
        return []
    places = sum(math.comb(len(own), 2) for own in losses)
    whole_run = np.sum([_squares(bins.changes) for bins in clips], axis=0)
    usual = float(np.median([suspect.outside.std(ddof=1) for suspect in suspects]))
    clear = [one for one in gross if one.is_plain(allowed, usual) or one.chance(whole_run) * places < level]
    return sorted((suspect.stretch() for suspect in clear), key=lambda stretch: -stretch.loss)


def _binned(before: Sample, after: Sample) -> Iterator[_Bins]:
    """The clips that have enough bins."""
    for (name, old), (_, new) in zip(before.by_clip(), after.by_clip(), strict=True):
        if len(old.time) < FEWEST_INSIDE + FEWEST_OUTSIDE:
            continue
        coarse = np.median(np.diff(old.time)) > BIN_SECONDS - 1e-3
        width = max(BLOCK_SECONDS if coarse else BIN_SECONDS, old.time.max() / MOST_BINS)
        numbers = [(side.time.clip(0) // width).astype(int) for side in (old, new)]
        common, *places = np.intersect1d(np.unique(numbers[0]), np.unique(numbers[1]), return_indices=True)
        if len(common) >= FEWEST_INSIDE + FEWEST_OUTSIDE:
            means = old.pooled(numbers[0])[0][places[0]], new.pooled(numbers[1])[0][places[1]]
            yield _Bins(name, common * width, width, *means)


def _losses(about: Score, bins: _Bins) -> Array:
    return np.asarray(about.badness(bins.after)) - np.asarray(about.badness(bins.before))


def _most_unlike_the_rest(losses: Array) -> slice:
    """The run of bins whose mean lies furthest above the others', for its length."""
    count, sums = len(losses), np.append(0, np.cumsum(losses - losses.mean()))
    start, stop = np.triu_indices(count + 1, FEWEST_INSIDE)
    short = stop - start <= count - FEWEST_OUTSIDE
    start, stop = start[short], stop[short]
    best = np.argmax((sums[stop] - sums[start]) / np.sqrt((stop - start) * (count - stop + start)))
    return slice(start[best], stop[best])


def _squares(changes: Array) -> Array:
    """The sum of squares, and its degrees of freedom."""
    return np.array([changes.var() * len(changes), len(changes) - 1])
