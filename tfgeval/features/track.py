"""Values at an even rate, with gaps that nothing is carried across."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array

LONGEST_STEP = 0.2
"""Seconds between two frames past which the time between them is a gap."""
_NEAR = 1e-6


@dataclass(frozen=True)
class Track:
    values: Array
    """Frames x dimensions. Frame `i` is at `i / rate` seconds; a frame in a gap is NaN."""
    rate: float

    @classmethod
    def from_times(cls, time: Array, values: Array) -> "Track":
        """Frames at any rising times, brought to their usual rate."""
        if len(time) < 2:
            return cls(values, 25.0)
        steps = np.diff(time)
        usual = steps[np.abs(steps / np.median(steps) - 1) < 0.2]  # containers round their timestamps
        rate = 1 / float(usual.mean() if len(usual) else np.median(steps))
        if np.abs(time * rate - np.arange(len(time))).max() < 0.1:
            return cls(values, rate)
        grid = np.arange(round(time[-1] * rate) + 1) / rate
        place = np.interp(grid, time, np.arange(len(time)))
        even = cls(values, 1).at(place)
        before = np.minimum(place.astype(int), len(steps) - 1)
        apart = np.minimum(grid - time[before], time[before + 1] - grid) > 0.25 / rate
        even[apart & (steps[before] > max(LONGEST_STEP, 1.5 / rate))] = np.nan
        return cls(even, rate)

    @property
    def known(self) -> Array:
        return np.all(np.isfinite(self.values), axis=1)

    @property
    def time(self) -> Array:
        return np.arange(len(self.values)) / self.rate

    def at(self, time: Array) -> Array:
        """Linear between frames; NaN beside a gap and beyond the ends."""
        place, last = np.asarray(time) * self.rate, len(self.values) - 1
        low = np.clip(np.floor(place + _NEAR), 0, last).astype(int)
        high = np.clip(np.ceil(place - _NEAR), 0, last).astype(int)
        share = np.clip(place - low, 0, 1)[..., None]
        values = self.values[low] + share * (self.values[high] - self.values[low])
        values[(place < -_NEAR) | (place > last + _NEAR)] = np.nan
        return values

    def resampled(self, rate: float) -> "Track":
        """By cubic splines, which unlike straight lines hardly damp the motion."""
        from scipy.interpolate import CubicSpline

        if abs(rate / self.rate - 1) < _NEAR:
            return self
        time = self.time
        even = np.full((int(time[-1] * rate + _NEAR) + 1, self.values.shape[1]), np.nan)
        for run in self.runs():
            if run.stop - run.start > 1:
                first = int(np.ceil(time[run.start] * rate - _NEAR))
                frames = np.arange(first, int(time[run.stop - 1] * rate + _NEAR) + 1)
                even[frames] = CubicSpline(time[run], self.values[run])(frames / rate)
        return Track(even, rate)

    def smoothed(self, sigma: float) -> "Track":
        """By a Gaussian of `sigma` seconds."""
        from scipy.ndimage import gaussian_filter1d

        return self.by_run(lambda run: gaussian_filter1d(run, sigma * self.rate, axis=0, mode="nearest"))

    def band(self, fine: float, coarse: float) -> "Track":
        """The motion that smoothing by `fine` seconds keeps and smoothing by `coarse` removes."""
        return Track(self.smoothed(fine).values - self.smoothed(coarse).values, self.rate)

    def by_run(self, function: Callable[[Array], Array]) -> "Track":
        values = np.full(self.values.shape, np.nan)
        for run in self.runs():
            values[run] = function(np.asarray(self.values[run], float))
        return Track(values, self.rate)

    def runs(self) -> list[slice]:
        """The stretches without a gap."""
        edges = np.flatnonzero(np.diff(self.known, prepend=False, append=False))
        return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]
