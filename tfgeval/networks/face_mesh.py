"""Following one face through a clip with MediaPipe's attention mesh: 478 points in each frame.

The network sees a crop that is placed around the last mesh, and its answer wavers with the crop. Left to
follow itself it never settles, so the crop moves only when the picture in it does. Nothing is smoothed.
"""

import threading
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.networks import face_detector
from tfgeval.networks.boxes import Follower
from tfgeval.networks.face_detector import Detection, FaceDetector
from tfgeval.networks.mesh_model import SIDE, carried, load_mesh_model, placement, rotation
from tfgeval.networks.weights import Weights

WEIGHTS = ("face_mesh", *face_detector.WEIGHTS)
EYE_CORNERS = (33, 263)
"""The outer corners; the one on the picture's left comes first."""
ENLARGEMENT = 1.5
SETTLED = 0.08
"""A crop that is off by more than this share of its side, as after a cut, is taken again."""
MOST_PASSES = 3
SURE = 20.0
"""The logit of most faces that are fitted the right way up. Upside down they reach 18."""
CLEARLY_SURER = 8.0
STILL, MOVED = 0.1, 1.5
"""In the crop's pixels: a picture that changes by less than the first holds the crop, until the second."""
_GLIMPSE, _POOL = 48, 2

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

    @classmethod
    def of(cls, face: Detection) -> "_Region":
        return cls.around(np.reshape(face.box, (2, 2)), face.points)

    def matrix(self, side: int) -> Array:
        return placement(self.turn, self.centre, self.side, side)

    def holds(self, other: "_Region") -> bool:
        return bool(np.linalg.norm(self.centre - other.centre) < self.side / 2)

    def is_near(self, other: "_Region") -> bool:
        error = max(*np.abs(self.centre - other.centre), abs(self.side - other.side))
        return bool(error <= SETTLED * self.side)


@dataclass(frozen=True)
class _Fit:
    mesh: Array
    presence: float
    used: _Region
    wanted: _Region


class FaceTracker:
    """One per clip; give it the frames in order.

    `face` is the centre of the face to follow, as fractions of the width and height. While that face is
    lost no other takes its place. With None the largest face is taken. `pixel_aspect` is a pixel's width
    over its height: the network sees the face as it is displayed.
    """

    def __init__(
        self, weights: Weights, face: tuple[float, float] | None = None, pixel_aspect: float = 1.0
    ) -> None:
        with _loading:
            self._model = load_mesh_model(weights.path("face_mesh"))
        self._weights = weights
        self._follower = Follower(face)
        self._aspect = pixel_aspect
        self._last: _Fit | None = None
        self._anchor = np.empty(0)
        """A glimpse of the picture for which the crop was placed."""
        self._patience = 0.0
        """How much the picture may change before the crop moves."""

    def track(self, image: Image) -> Array | None:
        """478 x 3 float32: x and y in the image's pixels, and depth in the unit of y. None without a face."""
        image, last = np.ascontiguousarray(image), self._last
        self._last = fit = (last and self._follow(image, last)) or self._search(image)
        if not fit:
            return None
        if not last or fit.used is not last.used:
            self._anchor = self._glimpse(image, fit.used)
        self._follower.saw(fit.wanted.centre, (len(image), self._displayed_width(image)))
        return (fit.mesh / (self._aspect, 1, 1)).astype(np.float32)

    def detect(self, image: Image) -> list[Detection]:
        """Every face, largest first. Of several, only those that take a mesh: a hand or a lamp does not."""
        image = np.ascontiguousarray(image)
        faces = FaceDetector(self._weights).detect(image)
        if len(faces) < 2:
            return faces
        return [face for face in faces if self._fit(image, _Region.of(face))] or faces

    def _follow(self, image: Image, last: _Fit) -> _Fit | None:
        """One repeated frame, as a change of frame rate leaves, is not yet a still picture."""
        change = _change(self._anchor, self._glimpse(image, last.used))
        if change < self._patience:
            self._patience = MOVED
            return self._fit(image, last.used)
        self._patience = STILL if change < STILL else 0.0
        return self._fit(image, last.wanted)

    def _search(self, image: Image) -> _Fit | None:
        """A face that is upside down passes for a poor upright one, so a poor one is tried in every way."""
        self._patience = STILL
        detector, displayed = FaceDetector(self._weights), self._displayed(image)
        fit = self._first_fit(image, detector.detect(displayed), displayed.shape)
        if not fit or fit.presence >= SURE:
            return fit
        for quarters in (2, 1, 3):
            turned = self._first_fit(image, detector.detect_turned(displayed, quarters), displayed.shape)
            if turned and turned.presence > fit.presence + CLEARLY_SURER and turned.wanted.holds(fit.wanted):
                fit = turned
        return fit

    def _first_fit(self, image: Image, faces: list[Detection], shape: tuple[int, ...]) -> _Fit | None:
        boxes = np.array([face.box for face in faces]).reshape(-1, 4)
        for index in self._follower.candidates(boxes, shape):
            if fit := self._fit(image, _Region.of(faces[index])):
                return fit
        return None

    def _fit(self, image: Image, region: _Region) -> _Fit | None:
        for _ in range(MOST_PASSES):
            if not (found := self._model(self._crop(image, region, SIDE))):
                return None
            mesh, presence = found
            mesh[:, :2] = carried(mesh[:, :2], region.matrix(SIDE))
            mesh[:, 2] *= region.side / SIDE
            used, region = region, _Region.around(mesh[:, :2], mesh[EYE_CORNERS, :2])
            if region.is_near(used):
                break
        return _Fit(mesh, presence, used, region)

    def _crop(self, image: Image, region: _Region, side: int) -> Array:
        from tfgeval.networks.sampling import sample_picture

        return sample_picture(image, region.matrix(side) / [[self._aspect], [1]], side)

    def _glimpse(self, image: Image, region: _Region) -> Array:
        """The crop, small and grey."""
        cells = _GLIMPSE // _POOL
        return self._crop(image, region, _GLIMPSE).reshape(cells, _POOL, cells, -1).sum(axis=1).sum(axis=2)

    def _displayed_width(self, image: Image) -> int:
        return max(round(image.shape[1] * self._aspect), 1)

    def _displayed(self, image: Image) -> Image:
        from tfgeval.networks.sampling import resize_region

        if self._aspect == 1:
            return image
        height, width = image.shape[:2]
        return resize_region(image, (0, 0, width, height), (self._displayed_width(image), height))


def _change(before: Array, now: Array) -> float:
    """The shift, in the crop's pixels, that would change a glimpse about as much."""
    slope = (np.abs(np.diff(before, axis=0)).mean() + np.abs(np.diff(before, axis=1)).mean()) / 2
    return float(np.abs(now - before).mean() / max(slope, 1e-6)) * SIDE / len(before)
