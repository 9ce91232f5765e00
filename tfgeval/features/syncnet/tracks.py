"""SyncNet's route from frames to steady face boxes, as stages that each hold back a bounded number of frames.

A stage's `push` takes the next item and yields those that are now settled; `finish` yields the rest.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.networks import boxes
from tfgeval.networks.boxes import Follower

JOIN_OVERLAP = 0.5
LONGEST_STEP = 25
"""Frames from one sighting of a face to the next, within a track."""
MEDIAN_REACH = 6


@dataclass(frozen=True)
class Sighting:
    tick: int
    image: Image
    boxes: Array
    starts_scene: bool


@dataclass(frozen=True)
class Placed:
    """A frame of a track."""

    tick: int
    image: Image
    track: int
    """The track's first tick."""
    box: Array


class Joiner:
    """Joins one face's boxes into tracks, and fills short gaps linearly."""

    def __init__(self, face: tuple[float, float] | None) -> None:
        self._follower = Follower(face)
        self._waiting: deque[Sighting] = deque()
        self._last: Placed | None = None

    def push(self, sighting: Sighting) -> Iterator[Placed]:
        self._waiting.append(sighting)
        return self._settle(final=False)

    def finish(self) -> Iterator[Placed]:
        return self._settle(final=True)

    def _settle(self, final: bool) -> Iterator[Placed]:
        while self._waiting:
            if self._last is None:
                yield from self._begin(self._waiting.popleft())
                continue
            scene = list(takewhile(lambda sighting: not sighting.starts_scene, self._waiting))
            if (path := _path_onward(self._last.box, scene)) is not None:
                yield from self._extend(self._last.track, path)
            elif final or len(scene) < len(self._waiting) or len(scene) >= LONGEST_STEP:
                self._last = None
            else:
                return

    def _begin(self, sighting: Sighting) -> Iterator[Placed]:
        if (box := self._follower.pick(sighting.boxes, sighting.image.shape)) is not None:
            self._last = Placed(sighting.tick, sighting.image, sighting.tick, box)
            yield self._last

    def _extend(self, track: int, path: Array) -> Iterator[Placed]:
        for box in path:
            sighting = self._waiting.popleft()
            self._follower.saw(boxes.centres(box), sighting.image.shape)
            self._last = Placed(sighting.tick, sighting.image, track, box)
            yield self._last


def _path_onward(box: Array, sightings: list[Sighting]) -> Array | None:
    """A box for each frame up to the first that shows this face again."""
    for steps, sighting in enumerate(sightings, 1):
        if len(same := sighting.boxes[boxes.overlaps(box, sighting.boxes) > JOIN_OVERLAP]):
            return np.linspace(box, same[0], steps + 1)[1:]
    return None


class Steadier:
    """Median-filters each track's centre and size over 13 frames, with zeros beyond its ends as upstream."""

    def __init__(self) -> None:
        self._waiting: deque[Placed] = deque()
        self._recent = deque([np.zeros(3)] * MEDIAN_REACH, 2 * MEDIAN_REACH + 1)

    def push(self, placed: Placed) -> Iterator[tuple[Placed, Array]]:
        """Frames, each with x, y and half the longer side."""
        if self._waiting and self._waiting[0].track != placed.track:
            yield from self.finish()
        self._waiting.append(placed)
        self._recent.append(np.append(boxes.centres(placed.box), (placed.box[2:] - placed.box[:2]).max() / 2))
        if len(self._waiting) > MEDIAN_REACH:
            yield self._waiting.popleft(), np.median(self._recent, axis=0)

    def finish(self) -> Iterator[tuple[Placed, Array]]:
        for ahead in reversed(range(MEDIAN_REACH)):
            self._recent.append(np.zeros(3))
            if len(self._waiting) > ahead:
                yield self._waiting.popleft(), np.median(self._recent, axis=0)
