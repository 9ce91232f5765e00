"""The face mesh of every frame."""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.base import Extractor, FrameFeature, Frames
from tfgeval.features.face.mouth_clarity import mouth_clarity
from tfgeval.networks import face_mesh
from tfgeval.networks.face_mesh import FaceTracker
from tfgeval.networks.mesh_model import POINTS
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights


@dataclass(frozen=True)
class FaceMeshes:
    time: Array
    points: Array
    """Frames x 478 x 3, float32, in the stored picture's pixels. NaN where no face shows."""
    pixel_aspect: Array | None = None
    """Of each frame. None stands for square pixels."""
    mouth: Array | None = None
    """The `mouth_clarity` of each frame."""

    @property
    def shapes(self) -> Array:
        """The points as they are displayed. Measure lengths and angles on these."""
        if self.pixel_aspect is None or (self.pixel_aspect == 1).all():
            return self.points
        shapes = self.points.copy()
        shapes[..., 0] *= self.pixel_aspect[:, None]
        return shapes

    @property
    def found(self) -> Array:
        return np.isfinite(self.points[:, 0, 0])


class Mesh(FrameFeature[FaceMeshes]):
    id = "mesh"
    version = 3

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
        mouth = np.full(len(points), np.nan, np.float32)
        for row, image in enumerate(map(np.ascontiguousarray, frames.pixels)):
            if (mesh := self.tracker.track(image)) is not None:
                points[row] = mesh
                mouth[row] = mouth_clarity(image, mesh * (frames.pixel_aspect, 1, 1), frames.pixel_aspect)
        return FaceMeshes(frames.time, points, np.full(len(points), frames.pixel_aspect), mouth)
