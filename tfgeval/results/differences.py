"""The paired difference between two systems on one metric."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.results.comparable import has_value
from tfgeval.results.model import MetricResult, Result
from tfgeval.stats.intervals import TOO_FEW, Spread, spread_of
from tfgeval.stats.sample import Sample
from tfgeval.stats.student import holm

LEVEL = 0.05
ROUNDING = 1e-6
"""Values that agree to this share are the same value."""

Verdict = Literal[
    "better", "worse", "higher", "lower", "no clear difference", "too few data", "not comparable"
]


class NotComparable(Exception):
    """The message says why these two values have no difference."""


class System:
    """A result with its rows as arrays, on a numbering of the clips that it shares with others."""

    def __init__(self, result: Result, clips: Sequence[str]) -> None:
        self.result, self._clips = result, clips
        self._samples: dict[str, Sample | None] = {}

    def sample(self, metric: str) -> Sample | None:
        """None for a value without rows, such as a timing."""
        if metric not in self._samples:
            self._samples[metric] = self._checked_sample(metric) if self.result.rows.get(metric) else None
        return self._samples[metric]

    def _checked_sample(self, metric: str) -> Sample:
        rows, value = self.result.rows[metric], self.result.metrics[metric].value
        sample = Sample.of({name: rows[name] for name in rows if name in self.result.clips}, self._clips)
        whole = sample if rows.keys() <= self.result.clips.keys() else Sample.of(rows)
        slack = 1e-4 * float(np.abs(whole.value).max()) + 1e-6
        if value is not None and not math.isclose(whole.mean, value, abs_tol=slack):
            raise InputError(
                f"The result {self.result.name} is damaged: {metric} is {value:.6g}, but its rows give "
                f"{whole.mean:.6g}. Write it again with `score -o`."
            )
        return sample


def systems_of(results: Sequence[Result]) -> list[System]:
    clips = sorted({name for result in results for name in result.clips})
    return [System(result, clips) for result in results]


@dataclass(frozen=True)
class Difference:
    """From `before` to `after`, on the rows that the two have in common."""

    about: MetricResult
    before: float
    after: float
    samples: tuple[Sample, Sample] | None = None
    spread: Spread | None = None

    @property
    def change(self) -> float:
        return 0.0 if math.isclose(self.after, self.before, rel_tol=ROUNDING) else self.after - self.before

    @property
    def clips(self) -> int:
        return int(np.count_nonzero(self.samples[0].counts)) if self.samples else 0

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.spread.around(self.change) if self.spread else None

    @property
    def why_no_interval(self) -> str | None:
        return None if self.spread else TOO_FEW if self.samples else "a single figure has no interval"

    @property
    def loss(self) -> float | None:
        """How much worse `after` is; negative if better, None for a metric without a better side."""
        before, after = badness(self.about, self.before), badness(self.about, self.before + self.change)
        return None if before is None or after is None else after - before

    @property
    def chance(self) -> float | None:
        """The p-value of the loss. A value may cross its target and be as far from it as before."""
        if self.spread is None:
            return None
        return self.spread.chance(self.change if self.loss is None else self.loss)


def badness(about: MetricResult, value: float) -> float | None:
    """A number that is lower for better values."""
    if about.direction in ("higher", "lower"):
        return -value if about.direction == "higher" else value
    target = {"zero": 0.0, "reference": about.reference}.get(about.direction)
    return None if target is None else abs(value - target)


def difference(metric: str, first: System, second: System) -> Difference:
    """Raises `NotComparable`. The caller has checked signatures and references."""
    for result in (first.result, second.result):
        if not has_value(result, metric):
            why = result.metrics[metric].reason if metric in result.metrics else None
            raise NotComparable(f"{result.name} has no value ({(why or 'not scored').rstrip('.')})")
    about, other = first.result.metrics[metric], second.result.metrics[metric]
    if about.conditions != other.conditions:
        raise NotComparable(f"the conditions differ ({about.conditions}, against {other.conditions})")
    before, after = first.sample(metric), second.sample(metric)
    if before is None or after is None:
        if first.result.clips.keys() != second.result.clips.keys() and about.conditions is None:
            raise NotComparable("it has no rows, and the clips differ")
        return Difference(about, about.value or 0.0, other.value or 0.0)
    if about.additive:
        return between(about, *_common_rows(before, after))
    if np.array_equal(before.counts > 0, after.counts > 0):
        return between(about, before, after)
    if not (_mean_of_clips(metric, first.result, before) and _mean_of_clips(metric, second.result, after)):
        raise NotComparable("it is pooled over all clips, and the clips differ")
    return between(
        about, before.where(after.counts[before.clip] > 0), after.where(before.counts[after.clip] > 0)
    )


def _mean_of_clips(metric: str, result: Result, sample: Sample) -> bool:
    """Whether pooling came to the mean of the clips' own values, so that clips may be left out."""
    means = sample.clip_means()
    own = np.array([result.clips[name].metrics.get(metric) for name in means], float)
    return bool(np.allclose(own, list(means.values()), rtol=0, atol=1e-5 * np.abs(sample.value).max()))


def between(about: MetricResult, before: Sample, after: Sample) -> Difference:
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


def _common_rows(before: Sample, after: Sample) -> tuple[Sample, Sample]:
    """Rows at the same times. A clip whose times mostly differ (other tokens or rate) is taken whole."""
    if np.array_equal(before.keys, after.keys):
        return before, after
    matched = _among(before.keys, after.keys), _among(after.keys, before.keys)
    pairs = np.bincount(before.clip[matched[0]], minlength=len(before.names))
    fewer = np.minimum(before.counts, after.counts)
    whole = (fewer > 0) & (pairs < 0.75 * fewer)
    return before.where(matched[0] | whole[before.clip]), after.where(matched[1] | whole[after.clip])


def _among(keys: Array, others: Array) -> Array:
    ordered = np.append(np.sort(others, kind="stable"), np.inf)
    return np.asarray(ordered[np.searchsorted(ordered, keys)] == keys)


def corrected(chances: Sequence[float | None]) -> list[float | None]:
    """Holm's correction over those that could be tested."""
    adjusted = iter(holm([chance for chance in chances if chance is not None]))
    return [None if chance is None else next(adjusted) for chance in chances]


def verdict(found: Difference, chance: float | None) -> Verdict:
    """What a difference shows, given its corrected p-value."""
    if chance is None and found.change:
        return "too few data"
    if chance is None or chance >= LEVEL:
        return "no clear difference"
    if found.loss is None:
        return "higher" if found.change > 0 else "lower"
    return "worse" if found.loss > 0 else "better"
