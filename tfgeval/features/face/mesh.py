"""The face mesh of every frame."""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.base import Extractor, FrameFeature, Frames
from tfgeval.networks import face_mesh
from tfgeval.networks.face_mesh import FaceTracker
from tfgeval.networks.mesh_model import POINTS
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights


@dataclass(frozen=True)
class FaceMeshes:
    time: Array
    points: Array
    """Frames x 478 x 3, float32, in pixels. NaN where no face shows."""

    @property
    def found(self) -> Array:
        return np.isfinite(self.points[:, 0, 0])


class Mesh(FrameFeature[FaceMeshes]):
    id = "mesh"
    version = 2

    def weights(self) -> tuple[str, ...]:
        return face_mesh.WEIGHTS

    def start(self, runtime: Runtime) -> Extractor:
        return _Tracking(runtime.weights)


@dataclass
class _Tracking(Extractor):
    weights: Weights
    tracker: FaceTracker | None = None

    def push(self, frames: Frames) -> FaceMeshes:
        self.tracker = self.tracker or FaceTracker(self.weights, frames.face, frames.pixel_aspect)
        points = np.full((len(frames.pixels), POINTS, 3), np.nan, np.float32)
        for row, image in zip(points, frames.pixels, strict=True):
            if (mesh := self.tracker.track(image)) is not None:
                row[:] = mesh
        return FaceMeshes(frames.time, points)
