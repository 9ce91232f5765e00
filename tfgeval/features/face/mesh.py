"""The face mesh of every frame."""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Arrays
from tfgeval.features.base import Context, Extractor, FrameFeature, Frames
from tfgeval.networks import face_mesh
from tfgeval.networks.face_mesh import FaceTracker
from tfgeval.networks.mesh_model import POINTS
from tfgeval.networks.weights import Weights
from tfgeval.options import Options


@dataclass(frozen=True)
class Mesh(FrameFeature):
    """`points`: n x 478 x 3 float32 in pixels, NaN where no face shows. `found`: n booleans."""

    def weights(self, options: Options) -> tuple[str, ...]:
        return face_mesh.WEIGHTS

    def start(self, context: Context) -> Extractor:
        return _Tracking(context.runtime.weights)


@dataclass
class _Tracking(Extractor):
    weights: Weights
    tracker: FaceTracker | None = None

    def push(self, frames: Frames) -> Arrays:
        self.tracker = self.tracker or FaceTracker(self.weights, frames.face)
        points = np.full((len(frames.pixels), POINTS, 3), np.nan, np.float32)
        for row, image in zip(points, frames.pixels, strict=True):
            if (mesh := self.tracker.track(image)) is not None:
                row[:] = mesh
        return {"points": points, "found": np.isfinite(points[:, 0, 0])}
