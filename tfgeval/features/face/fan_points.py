"""FAN's 68 landmarks in every frame, each found afresh."""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Arrays
from tfgeval.features.base import Context, Extractor, FrameFeature, Frames
from tfgeval.networks import fan, s3fd
from tfgeval.networks.boxes import Follower
from tfgeval.networks.runtime import Runtime
from tfgeval.options import Options


@dataclass(frozen=True)
class FanPoints(FrameFeature):
    """`points`: n x 68 x 2 float32 in pixels, NaN where no face shows."""

    def weights(self, options: Options) -> tuple[str, ...]:
        return ("fan", "fan_s3fd")

    def start(self, context: Context) -> Extractor:
        return _Finding(context.runtime)


@dataclass
class _Finding(Extractor):
    runtime: Runtime
    follower: Follower | None = None

    def push(self, frames: Frames) -> Arrays:
        self.follower = self.follower or Follower(frames.face)
        shape = frames.pixels[0].shape
        chosen = [self.follower.pick(boxes, shape) for boxes in s3fd.fan_boxes(self.runtime, frames.pixels)]
        points = np.full((len(chosen), fan.POINTS, 2), np.nan, np.float32)
        if found := {row: box for row, box in enumerate(chosen) if box is not None}:
            images = [frames.pixels[row] for row in found]
            points[list(found)] = fan.landmarks(self.runtime, images, list(found.values()))
        return {"points": points}
