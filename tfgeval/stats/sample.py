"""One metric's rows from many clips, as flat arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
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
        if keep.all():
            return self
        return Sample(self.names, self.clip[keep], self.time[keep], self.value[keep], self.weight[keep])

    @cached_property
    def mean(self) -> float:
        return float((self.value * self.weight).sum() / self.weight.sum())

    @cached_property
    def counts(self) -> Array:
        """Rows in each clip of `names`."""
        return np.bincount(self.clip, minlength=len(self.names))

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
