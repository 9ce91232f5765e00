"""SyncNet's embedding of the lips in every window of a clip, in one pass."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.features.base import Extractor, FrameFeature, Frames, Option
from tfgeval.features.syncnet.cuts import CutFinder
from tfgeval.features.syncnet.tracks import Joiner, Placed, Sighting, Steadier
from tfgeval.features.timeline import Retimer
from tfgeval.networks import s3fd, syncnet
from tfgeval.networks.runtime import Runtime

WINDOWS_AT_ONCE = 32


@dataclass(frozen=True)
class LipWindows:
    """One row for each window."""

    embedding: Array
    track: Array
    """The first tick of its face track, at 25 fps."""
    face_size: Array
    """The longer side of the face's box; NaN for clips that are crops already."""
    ticks: Array
    """A single number: the clip's length at 25 fps."""


class SyncLips(FrameFeature[LipWindows]):
    id = "synclips"
    cropped: Option[bool] = False

    def weights(self) -> tuple[str, ...]:
        return ("syncnet",) if self.cropped else ("syncnet", "syncnet_s3fd")

    def start(self, runtime: Runtime) -> Extractor:
        return _Embedding(runtime, self.cropped)


@dataclass(frozen=True)
class _Crop:
    pixels: Image
    track: int
    face_size: float


_DueFrames = list[tuple[Image, range]]


class _WholeFrames:
    def push(self, frames: _DueFrames) -> Iterator[_Crop]:
        for image, ticks in frames:
            yield from [_Crop(syncnet.whole(image), 0, np.nan)] * len(ticks)

    def finish(self) -> Iterator[_Crop]:
        return iter(())


class _TrackedFaces:
    def __init__(self, runtime: Runtime, face: tuple[float, float] | None) -> None:
        self._runtime = runtime
        self._cuts, self._joiner, self._steadier = CutFinder(), Joiner(face), Steadier()

    def push(self, frames: _DueFrames) -> Iterator[_Crop]:
        found = s3fd.syncnet_boxes(self._runtime, [image for image, _ in frames]) if frames else []
        for (image, ticks), boxes in zip(frames, found, strict=True):
            for tick in ticks:
                sighting = Sighting(tick, image, boxes, self._cuts.starts_scene(image))
                yield from self._steadied(self._joiner.push(sighting))

    def finish(self) -> Iterator[_Crop]:
        yield from self._steadied(self._joiner.finish())
        yield from (_cropped(placed, *place) for placed, place in self._steadier.finish())

    def _steadied(self, frames: Iterable[Placed]) -> Iterator[_Crop]:
        return (_cropped(placed, *place) for frame in frames for placed, place in self._steadier.push(frame))


def _cropped(placed: Placed, x: float, y: float, half: float) -> _Crop:
    return _Crop(syncnet.crop(placed.image, x, y, half), placed.track, 2 * half)


class _Embedding(Extractor):
    def __init__(self, runtime: Runtime, cropped: bool) -> None:
        self._runtime = runtime
        self._route: _WholeFrames | _TrackedFaces | None = _WholeFrames() if cropped else None
        self._retimer = Retimer()
        self._recent: deque[_Crop] = deque(maxlen=syncnet.WINDOW)

    def push(self, frames: Frames) -> LipWindows:
        self._route = self._route or _TrackedFaces(self._runtime, frames.face)
        moments = zip(frames.pixels, frames.time, strict=True)
        timed = [due for image, time in moments for due in self._retimer.push(image, time)]
        return self._rows(self._route.push(timed))

    def finish(self) -> LipWindows | None:
        if self._route is None:
            return None
        rows = self._rows(chain(self._route.push(list(self._retimer.finish())), self._route.finish()))
        return replace(rows, ticks=np.array([self._retimer.ticks]))

    def _rows(self, crops: Iterable[_Crop]) -> LipWindows:
        windows = self._windows(crops)
        embeddings, track, face_size = [np.zeros((0, syncnet.FEATURES), np.float32)], [], []
        while batch := list(islice(windows, WINDOWS_AT_ONCE)):
            embeddings.append(
                syncnet.embed_lips(self._runtime, [[crop.pixels for crop in five] for five in batch])
            )
            track += [five[0].track for five in batch]
            face_size += [five[0].face_size for five in batch]
        return LipWindows(
            np.concatenate(embeddings), np.array(track, int), np.array(face_size, float), np.zeros(0, int)
        )

    def _windows(self, crops: Iterable[_Crop]) -> Iterator[tuple[_Crop, ...]]:
        for crop in crops:
            self._recent.append(crop)
            if len(self._recent) == syncnet.WINDOW and self._recent[0].track == crop.track:
                yield tuple(self._recent)
