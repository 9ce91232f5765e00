"""The paired difference between two samples of one metric."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tfgeval.arrays import Array
from tfgeval.stats.intervals import TOO_FEW, Spread, spread_of
from tfgeval.stats.sample import Sample
from tfgeval.stats.score import Score
from tfgeval.stats.student import LEVEL

ROUNDING = 1e-6
"""Values that agree to this share are the same value."""
PAIRED_SHARE = 0.75

Verdict = Literal[
    "better", "worse", "higher", "lower", "no clear difference", "too few data", "not comparable"
]


class NotComparable(Exception):
    """The message says why these two values have no difference."""


@dataclass(frozen=True)
class Difference:
    """From `before` to `after`, on the rows that the two have in common."""

    about: Score
    before: float
    after: float
    samples: tuple[Sample, Sample] | None = None
    spread: Spread | None = None
    doubts: tuple[float, float] = (0.0, 0.0)
    """How much worse than it looks each side may be, for the rows that it lacks."""
    withheld: str | None = None
    """Why the difference, though it can be stated, gives no verdict."""

    @property
    def change(self) -> float:
        return 0.0 if math.isclose(self.after, self.before, rel_tol=ROUNDING) else self.after - self.before

    @property
    def clips(self) -> int:
        return int(np.count_nonzero(self.samples[0].counts)) if self.samples else 0

    @property
    def loss(self) -> float | None:
        """How much worse `after` is; negative if better, None for a metric without a better side."""
        before, after = self.about.badness(self.before), self.about.badness(self.before + self.change)
        return None if before is None or after is None else after - before

    @property
    def crosses(self) -> bool:
        """Whether the two lie on either side of the metric's target, or one lies past its ceiling."""
        target, ceiling = self.about.target, self.about.ceiling
        if ceiling is not None:
            return max(self.before, self.after) > ceiling
        return target is not None and (self.before - target) * (self.after - target) < 0

    @property
    def tested(self) -> float:
        """What the interval and the p-value speak of: the change; across a target, that in distance to it."""
        return self.loss or 0.0 if self.crosses else self.change

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.interval_at(LEVEL)

    def interval_at(self, level: float) -> tuple[float, float] | None:
        """It leaves out zero just when `chance` is under `level`."""
        if self.spread is None or self.withheld:
            return None
        low, high = self.spread.around(self.tested, level)
        rises_with_loss = self.tested * (self.loss or 0) >= 0
        down, up = self.doubts if rises_with_loss else self.doubts[::-1]
        return low - down, high + up

    @property
    def why_no_interval(self) -> str | None:
        few = TOO_FEW if self.samples else "a single figure has no interval"
        return self.withheld or (None if self.spread else few)

    @property
    def chance(self) -> float | None:
        """The p-value of as much of the lead as the leader's doubt cannot explain."""
        if self.spread is None or self.withheld:
            return None
        doubt = self.doubts[0 if (self.loss or 0) > 0 else 1]
        return self.spread.chance(max(abs(self.tested) - doubt, 0))

    def verdict(self, chance: float | None) -> Verdict:
        """What it shows, given its corrected p-value."""
        if self.withheld:
            return "not comparable"
        if chance is None and self.change:
            return "too few data"
        if chance is None or chance >= LEVEL:
            return "no clear difference"
        if self.loss is None:
            return "higher" if self.change > 0 else "lower"
        return "worse" if self.loss > 0 else "better"


def between(about: Score, before: Sample, after: Sample) -> Difference:
    """The rows' influences on the difference form one sample, so clips and blocks pair by themselves."""
    if not len(before.value):
        raise NotComparable("no clip has it in both")
    joint = Sample(
        before.names,
        np.concatenate([before.clip, after.clip]),
        np.concatenate([before.time, after.time]),
        2 * np.concatenate([before.mean - before.value, after.value - after.mean]),
        np.concatenate([before.weight / before.weight.sum(), after.weight / after.weight.sum()]),
    )
    return Difference(about, before.mean, after.mean, (before, after), spread_of(joint))


def common_rows(before: Sample, after: Sample) -> tuple[Sample, Sample]:
    """Rows at the same times. A clip whose times mostly differ (other tokens or rate) is taken whole."""
    if np.array_equal(before.keys, after.keys):
        return before, after
    paired = _among(before.keys, after.keys), _among(after.keys, before.keys)
    shares = [
        side.where(own).amounts / np.maximum(side.amounts, 1e-30)
        for side, own in zip((before, after), paired, strict=True)
    ]
    whole = (before.counts > 0) & (after.counts > 0) & (np.maximum(*shares) < PAIRED_SHARE)
    return before.where(paired[0] | whole[before.clip]), after.where(paired[1] | whole[after.clip])


def _among(keys: Array, others: Array) -> Array:
    ordered = np.append(np.sort(others, kind="stable"), np.inf)
    return np.asarray(ordered[np.searchsorted(ordered, keys)] == keys)
