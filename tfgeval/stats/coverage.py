"""How much of the test each system took: of its references, and of what its rivals delivered."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tfgeval.arrays import Array
from tfgeval.stats.system import Extent, System

LEAST = 0.9
"""The share of a test that a system must cover to be ranked."""
FEWEST_SECONDS = 2.0
"""Systems that all stop early are still compared, if their clips last this long on average."""
LOST_CLIP = ("clip_missing", "unreadable", "ambiguous_clip")
"""The notices that stand for a clip without a score."""
_NEED_A_FACE = ("identity", "sync", "motion")


def coverage(system: System) -> float:
    """The share of its references' time that the run delivered. A lost clip counts as one of mean length."""
    lost = {notice.clip for notice in system.notices if notice.code in LOST_CLIP and notice.clip}
    held = len(system.extents)
    return _within_clips(system) * held / (len(lost | system.extents.keys()) or 1)


def _within_clips(system: System) -> float:
    timed = [extent for extent in system.extents.values() if extent.seconds and extent.due]
    due = sum(extent.due or 0 for extent in timed)
    return sum(map(_counted_seconds, timed)) / due if due else 1.0


def _counted_seconds(extent: Extent) -> float:
    """Running on past the end earns nothing."""
    return min(extent.seconds or 0, extent.due or np.inf)


class Coverage:
    """The systems side by side. Arrays have a row for each system and a column for each clip."""

    def __init__(self, systems: Sequence[System]) -> None:
        self._systems, self._clips = systems, systems[0].numbering
        self._extents = [[system.extents.get(clip) for clip in self._clips] for system in systems]
        self.held = np.array([[extent is not None for extent in row] for row in self._extents], bool)
        self._frames = np.array([[extent.frames if extent else 0 for extent in row] for row in self._extents])
        self._timed = all(extent.seconds for system in systems for extent in system.extents.values())
        lengths = self._lengths()
        self.weights = self._full_lengths(lengths)
        self.cut = np.where(self.held, 1 - np.minimum(lengths / self.weights, 1), 0)
        """The share of each clip's full length that is missing at its end."""

    def delivered(self, system: System) -> float:
        """The share of its clips' full length. An end that all systems leave off is held against none."""
        index = self._systems.index(system)
        seconds = sum(extent.seconds or 0 for extent in system.extents.values())
        by_rivals = self._timed and seconds >= FEWEST_SECONDS * len(system.extents)
        own = 1.0 if by_rivals else _within_clips(system)
        return min(own, 1 - self.share(self.cut[index], self.held[index]))

    def share(self, parts: Array, among: Array) -> float:
        """A mean over the clips flagged in `among`, by their length."""
        return float(np.average(parts[among], weights=self.weights[among])) if among.any() else 0.0

    def holes(self, metric: str, aspect: str) -> Array:
        """The share of each clip's frames that a rival's value rests on, and the system's does not."""
        samples = [system.sample(metric) for system in self._systems]
        amounts = np.array([one.amounts if one else np.zeros(len(self._clips)) for one in samples])
        density = np.minimum(amounts / np.maximum(self._frames, 1), 1)
        best = density.max(axis=0)
        framewise = (best >= 0.5) & (self._frames > 0)
        holes = np.where(framewise, 1 - density / np.maximum(best, 0.5), 0)
        if aspect in _NEED_A_FACE:
            holes = np.maximum(holes, self._faceless)
        return np.where(holes * self._frames > 1.5, holes, 0)

    @cached_property
    def _faceless(self) -> Array:
        """Rows that are tokens or stretches of time do not show the frames that they passed over."""
        samples = [system.sample("face_coverage") for system in self._systems]
        means = [sample.clip_means() if sample else {} for sample in samples]
        found = np.array([[own.get(clip, np.nan) for clip in self._clips] for own in means])
        return np.nan_to_num(np.fmax.reduce(found, axis=0) - found)

    def _lengths(self) -> Array:
        """In seconds, or in frames where a system does not give its seconds."""
        if self._timed:
            return np.array([[_counted_seconds(one) if one else 0 for one in row] for row in self._extents])
        return np.where(self._frames.all(axis=0, where=self.held), self._frames, self.held).astype(float)

    def _full_lengths(self, lengths: Array) -> Array:
        """The longest. Where no reference bounds it, the middle one, so that padding harms no rival."""
        bounded = [any(extent and extent.due for extent in clip) for clip in zip(*self._extents, strict=True)]
        falling = -np.sort(-lengths, axis=0)
        middle = falling[np.maximum(self.held.sum(axis=0) - 1, 0) // 2, np.arange(len(self._clips))]
        return np.maximum(np.where(bounded, falling[0], middle), 1e-9)
