"""One metric's rows from many clips, as flat arrays."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from tfgeval.arrays import Array
from tfgeval.stats.series import Series

_MILLISECONDS_PER_CLIP = 2.0**26


@dataclass(frozen=True)
class Sample:
    names: Sequence[str]
    clip: Array
    """Each row's index into `names`."""
    time: Array
    value: Array
    weight: Array

    @classmethod
    def of(cls, clips: Mapping[str, Series], names: Sequence[str] | None = None) -> "Sample":
        """The rows of the clips in `names`, by default of all."""
        names = list(clips) if names is None else names
        held = {index: clips[name] for index, name in enumerate(names) if name in clips}
        clip = np.repeat(np.fromiter(held, int), [len(rows.value) for rows in held.values()])

        def flat(columns: Iterable[list[float]]) -> Array:
            return np.fromiter(chain.from_iterable(columns), float, len(clip))

        weight = np.ones(len(clip))
        if any(rows.weight for rows in held.values()):
            weight = flat(rows.weight or [1.0] * len(rows.value) for rows in held.values())
        time, value = flat(rows.time for rows in held.values()), flat(rows.value for rows in held.values())
        return cls(names, clip, time, value, weight)

    def where(self, keep: Array) -> "Sample":
        return self if keep.all() else self.part(keep)

    def part(self, rows: Array | slice) -> "Sample":
        return Sample(self.names, self.clip[rows], self.time[rows], self.value[rows], self.weight[rows])

    def clip_rows(self, name: str) -> "Sample":
        index = self.names.index(name)
        return self.part(slice(*np.searchsorted(self.clip, [index, index + 1])))

    def by_clip(self) -> Iterator[tuple[str, "Sample"]]:
        """The clips that have rows."""
        ends = np.cumsum(self.counts)
        for index in np.flatnonzero(self.counts).tolist():
            yield self.names[index], self.part(slice(ends[index] - self.counts[index], ends[index]))

    def in_clips(self, kept: Array) -> "Sample":
        """`kept` holds a flag for each clip of `names`."""
        return self.where(kept[self.clip])

    def sizes(self) -> "Sample":
        """With the rows of each clip whose mean is negative turned over, so that its mean is its size."""
        negative = np.bincount(self.clip, self.value * self.weight, len(self.names)) < 0
        return replace(self, value=np.where(negative[self.clip], -self.value, self.value))

    @cached_property
    def mean(self) -> float:
        return float((self.value * self.weight).sum() / self.weight.sum())

    @cached_property
    def counts(self) -> Array:
        """Rows in each clip of `names`."""
        return np.bincount(self.clip, minlength=len(self.names))

    @cached_property
    def amounts(self) -> Array:
        """The weight in each clip of `names`."""
        return np.bincount(self.clip, self.weight, len(self.names))

    @cached_property
    def keys(self) -> Array:
        """Equal for rows of the same clip and millisecond."""
        return self.clip * _MILLISECONDS_PER_CLIP + np.rint(self.time * 1000)

    def pooled(self, unit: Array) -> tuple[Array, Array]:
        """The mean and the weight of each unit that has rows. `unit` numbers the rows from 0."""
        weights = np.bincount(unit, self.weight)
        held = weights > 0
        return np.bincount(unit, self.value * self.weight)[held] / weights[held], weights[held]

    def clip_means(self) -> dict[str, float]:
        held = (self.names[index] for index in np.flatnonzero(self.counts).tolist())
        return dict(zip(held, self.pooled(self.clip)[0].tolist(), strict=True))

    def time_bins(self, seconds: float, most: int) -> Array:
        """Each row's bin: of about `seconds`, or longer where that would make more than `most`."""
        since = self.time - self.time.min()
        count = int(np.clip(np.ceil(since.max() / seconds), 1, most))
        return np.minimum(since * count / (since.max() or 1), count - 1).astype(int)
