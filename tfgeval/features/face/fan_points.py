"""FAN's 68 landmarks in every frame, each found afresh."""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.base import Extractor, FrameFeature, Frames
from tfgeval.networks import fan, s3fd
from tfgeval.networks.boxes import Follower
from tfgeval.networks.runtime import Runtime


class FanPoints(FrameFeature[Array]):
    """Frames x 68 x 2 float32 in pixels, NaN where no face shows."""

    id = "fanpoints"

    def weights(self) -> tuple[str, ...]:
        return ("fan", "fan_s3fd")

    def start(self, runtime: Runtime) -> Extractor:
        return _Finding(runtime)


@dataclass
class _Finding(Extractor):
    runtime: Runtime
    follower: Follower | None = None

    def push(self, frames: Frames) -> Array:
        self.follower = self.follower or Follower(frames.face)
        shape = frames.pixels[0].shape
        chosen = [self.follower.pick(boxes, shape) for boxes in s3fd.fan_boxes(self.runtime, frames.pixels)]
        points = np.full((len(chosen), fan.POINTS, 2), np.nan, np.float32)
        if found := {row: box for row, box in enumerate(chosen) if box is not None}:
            images = [frames.pixels[row] for row in found]
            points[list(found)] = fan.landmarks(self.runtime, images, list(found.values()))
        return points
