"""I3D's description of each window of 16 frames at 25 fps. Windows do not overlap."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.features.base import Extractor, FrameFeature, Frames, Timed
from tfgeval.features.facts import SAME_FRAMING, Fact
from tfgeval.features.timeline import FPS, Retimer
from tfgeval.networks import i3d
from tfgeval.networks.runtime import Runtime


class VideoWindows(FrameFeature[Timed]):
    """400 logits for each window, at the time of its first frame. A short clip has none."""

    id = "videowindows"
    one_face: ClassVar[bool] = False

    def requires(self) -> tuple[Fact, ...]:
        return SAME_FRAMING, *super().requires()

    def weights(self) -> tuple[str, ...]:
        return ("i3d",)

    def start(self, runtime: Runtime) -> Extractor[Timed]:
        return _Windowing(runtime)


class _Windowing(Extractor[Timed]):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._retimer = runtime, Retimer()
        self._waiting: list[Array] = []
        self._done = 0

    def push(self, frames: Frames) -> Timed | None:
        for image, time in zip(frames.pixels, frames.time, strict=True):
            self._take(self._retimer.push(image, time))
        return self._windows() if len(self._waiting) >= i3d.WINDOW * self._runtime.threads else None

    def finish(self) -> Timed:
        self._take(self._retimer.finish())
        return self._windows()

    def _take(self, due: Iterable[tuple[Image, range]]) -> None:
        for image, ticks in due:
            self._waiting += [i3d.prepare(image)] * len(ticks)

    def _windows(self) -> Timed:
        count = len(self._waiting) // i3d.WINDOW
        windows = [self._waiting[number * i3d.WINDOW :][: i3d.WINDOW] for number in range(count)]
        logits = i3d.logits(self._runtime, windows) if count else np.zeros((0, i3d.CLASSES), np.float32)
        time = (self._done + np.arange(count)) * i3d.WINDOW / FPS
        self._waiting, self._done = self._waiting[count * i3d.WINDOW :], self._done + count
        return Timed(time, logits)
