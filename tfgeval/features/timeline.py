"""Which frames of the two clips belong together, and which show at 25 fps."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.features.base import PairFeature, Pairs
from tfgeval.networks.runtime import Runtime

FPS = 25


@dataclass(frozen=True)
class FramePairs:
    time: Array
    reference: Array
    """The index of each pair's frame in the reference."""
    generated: Array


class Pairing(PairFeature[FramePairs]):
    id = "pairing"

    def extract(self, runtime: Runtime, pairs: Pairs) -> FramePairs:
        return FramePairs(pairs.time, pairs.reference.index, pairs.generated.index)


class Retimer:
    """Brings a clip to 25 fps: each tick takes the frame that is nearest in time."""

    def __init__(self) -> None:
        self._held: Image | None = None
        self._time, self._step, self.ticks = 0.0, 1 / FPS, 0

    def push(self, image: Image, time: float) -> Iterator[tuple[Image, range]]:
        """An earlier frame with its ticks, if it has any."""
        if self._held is not None:
            yield from self._until(int(np.floor((self._time + time) / 2 * FPS + 1e-6)) + 1)
            self._step = time - self._time
        self._held, self._time = image, time

    def finish(self) -> Iterator[tuple[Image, range]]:
        return self._until(round((self._time + self._step) * FPS))

    def _until(self, stop: int) -> Iterator[tuple[Image, range]]:
        if self._held is not None and stop > self.ticks:
            ticks, self.ticks = range(self.ticks, stop), stop
            yield self._held, ticks
