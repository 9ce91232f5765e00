"""Following one face through a clip with MediaPipe's attention mesh: 478 points in each frame."""

import threading
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.networks import face_detector
from tfgeval.networks.boxes import Follower
from tfgeval.networks.face_detector import FaceDetector
from tfgeval.networks.mesh_model import SIDE, carried, load_mesh_model, placement, rotation
from tfgeval.networks.weights import Weights

WEIGHTS = ("face_mesh", *face_detector.WEIGHTS)
EYE_CORNERS = (33, 263)
"""The outer corners; the one on the picture's left comes first."""
ENLARGEMENT = 1.5
SETTLED = 0.08
"""A crop that is off by more than this share of its side, as after a cut, is taken again."""
MOST_PASSES = 3

_loading = threading.Lock()


@dataclass(frozen=True)
class _Region:
    """The turned square that the network looks at."""

    centre: Array
    side: float
    turn: Array

    @classmethod
    def around(cls, points: Array, eyes: Array) -> "_Region":
        low, high = points.min(axis=0), points.max(axis=0)
        return cls((low + high) / 2, ENLARGEMENT * float((high - low).max()), rotation(eyes[1] - eyes[0]))

    def is_near(self, other: "_Region") -> bool:
        error = max(*np.abs(self.centre - other.centre), abs(self.side - other.side))
        return bool(error <= SETTLED * self.side)


class FaceTracker:
    """One per clip; give it the frames in order.

    `face` is the centre of the face to follow, as fractions of the width and height. While that face is
    lost no other takes its place. With None the largest face is taken.
    """

    def __init__(self, weights: Weights, face: tuple[float, float] | None = None) -> None:
        with _loading:
            self._model = load_mesh_model(weights.path("face_mesh"))
        self._weights = weights
        self._follower = Follower(face)
        self._region: _Region | None = None

    def track(self, image: Image) -> Array | None:
        """478 x 3 float32: x and y in pixels, and depth in the same unit. None where no face shows."""
        found = self._fit(image, self._region) if self._region else None
        mesh, self._region = found or self._search(image) or (None, None)
        if self._region:
            self._follower.saw(self._region.centre, image.shape)
        return mesh

    def _search(self, image: Image) -> tuple[Array, _Region] | None:
        faces = FaceDetector(self._weights).detect(image)
        boxes = np.array([face.box for face in faces]).reshape(-1, 4)
        for index in self._follower.candidates(boxes, image.shape):
            if found := self._fit(image, _Region.around(boxes[index].reshape(2, 2), faces[index].points)):
                return found
        return None

    def _fit(self, image: Image, region: _Region) -> tuple[Array, _Region] | None:
        """The mesh, and the region to look at next."""
        from tfgeval.networks.sampling import sample

        for _ in range(MOST_PASSES):
            matrix = placement(region.turn, region.centre, region.side, SIDE)
            mesh = self._model(sample(np.ascontiguousarray(image), matrix, SIDE, 1 / 255, True))
            if mesh is None:
                return None
            mesh[:, :2] = carried(mesh[:, :2], matrix)
            mesh[:, 2] *= region.side / SIDE
            used, region = region, _Region.around(mesh[:, :2], mesh[EYE_CORNERS, :2])
            if region.is_near(used):
                break
        assert mesh is not None
        return mesh.astype(np.float32), region
