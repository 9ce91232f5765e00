"""Finding faces with MediaPipe's two BlazeFace detectors."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.networks import boxes
from tfgeval.networks.litert import load_graph
from tfgeval.networks.weights import Weights

WEIGHTS = ("face_detector", "face_detector_near")
MERGE_OVERLAP = 0.3
TWIN_OVERLAP = 0.5
SAME_FACE_SHARE = 0.5
"""A box that has this share of the smaller one in common with a face found before is that face again."""
ELONGATED = 1.4
MOST_WINDOWS = 12

Window = tuple[int, int, int, int]


@dataclass(frozen=True)
class Detection:
    box: tuple[float, float, float, float]
    """x0, y0, x1, y1 in pixels. It may reach beyond the picture."""
    score: float
    points: Array
    """6 x 2, in pixels: the eyes (the one on the picture's left first), nose tip, mouth and ears."""


@dataclass(frozen=True)
class _Model:
    weights: str
    side: int
    grids: tuple[tuple[int, int], ...]
    """Cells along a side, and anchors in each cell."""
    threshold: float


_FAR = _Model("face_detector", 192, ((48, 1),), 0.6)
_NEAR = _Model("face_detector_near", 128, ((16, 2), (8, 6)), 0.5)


class FaceDetector:
    """Cheap to make, and safe to share between threads."""

    def __init__(self, weights: Weights) -> None:
        self._graphs = {
            model: load_graph(weights.path(model.weights), (model.side, model.side, 3))
            for model in (_FAR, _NEAR)
        }

    def detect(self, image: Image) -> list[Detection]:
        """Every face, largest first.

        Both detectors see the whole picture. An elongated picture is also searched square by square,
        and one that has shown no face so far in squares of half that side.
        """
        height, width = image.shape[:2]
        whole, side = (0, 0, width, height), min(height, width)
        rows = [*self._search(_FAR, image, whole)]
        if max(height, width) > ELONGATED * side:
            rows += self._search_squares(image, side)
        near = list(self._search(_NEAR, image, whole))
        rows = [_twin(row, near) for row in rows] + near
        if not rows and side >= 2 * _FAR.side:
            rows = self._search_squares(image, side // 2)
        faces = sorted(_distinct(rows), key=lambda row: -boxes.areas(row))
        return [Detection(tuple(row[:4].tolist()), float(row[-1]), row[4:-1].reshape(6, 2)) for row in faces]

    def detect_turned(self, image: Image, quarters: int) -> list[Detection]:
        """The faces that stand upright after this many quarter turns to the left, in `image`'s pixels."""
        turned = np.ascontiguousarray(np.rot90(image, quarters))
        back = np.linalg.matrix_power([[0, 1], [-1, 0]], quarters)
        centre, turned_centre = np.divide(image.shape[1::-1], 2), np.divide(turned.shape[1::-1], 2)
        faces = []
        for face in self.detect(turned):
            points = (np.vstack([np.reshape(face.box, (2, 2)), face.points]) - turned_centre) @ back + centre
            faces.append(Detection(tuple(np.sort(points[:2], axis=0).flat), face.score, points[2:]))
        return faces

    def _search_squares(self, image: Image, side: int) -> list[Array]:
        lefts, tops = _starts(image.shape[1], side), _starts(image.shape[0], side)
        windows = [(left, top, left + side, top + side) for top in tops for left in lefts]
        rows = [row for window in windows for row in self._search(_FAR, image, window)]
        return sorted(rows, key=lambda row: -row[-1])

    def _search(self, model: _Model, image: Image, window: Window) -> Iterator[Array]:
        """Rows of a box, six points and a score."""
        picture, origin, scale = _letterboxed(image, window, model.side)
        offsets, logits = self._graphs[model](picture)
        chosen = np.flatnonzero(logits[:, 0] > np.log(model.threshold / (1 - model.threshold)))
        offsets, anchors = offsets[chosen].reshape(-1, 8, 2), _anchors(model)[chosen, None]
        centre, half = offsets[:, :1], offsets[:, 1:2] / 2
        points = np.concatenate([centre - half, centre + half, offsets[:, 2:]], axis=1) + anchors
        scores = 1 / (1 + np.exp(-logits[chosen]))
        return _merged(np.hstack([(points * scale + origin).reshape(-1, 16), scores]))


def _starts(length: int, side: int) -> list[int]:
    """Where windows begin, so that neighbours share at least a quarter."""
    count = min(int(np.ceil((length - side) / (0.75 * side))) + 1, MOST_WINDOWS)
    return np.linspace(0, length - side, count).astype(int).tolist()


def _letterboxed(image: Image, window: Window, side: int) -> tuple[Array, Array, Array]:
    """The window in [-1, 1] amid a black square, and the origin and scale that lead back to pixels."""
    import PIL.Image

    left, top, right, bottom = window
    size = np.array([right - left, bottom - top])
    width, height = fitted = np.maximum(np.rint(size * side / size.max()).astype(int), 1)
    x, y = margin = (side - fitted) // 2
    piece = PIL.Image.fromarray(image[top:bottom, left:right])
    square = np.zeros((side, side, 3), np.float32)
    small = piece.resize((width, height), PIL.Image.Resampling.BILINEAR, reducing_gap=1.5)
    square[y : y + height, x : x + width] = np.asarray(small)
    scale = size / fitted
    return square / 127.5 - 1, (left, top) - margin * scale, scale


@cache
def _anchors(model: _Model) -> Array:
    layers = []
    for cells, count in model.grids:
        steps = (np.arange(cells) + 0.5) * model.side / cells
        layers.append(np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2).repeat(count, axis=0))
    return np.concatenate(layers)


def _merged(rows: Array) -> Iterator[Array]:
    """Each best row's box and points become the mean of those that overlap it, weighted by score."""
    rows = rows[boxes.areas(rows) > 0]
    while len(rows):
        best = rows[rows[:, -1].argmax()]
        group = boxes.overlaps(best, rows) > MERGE_OVERLAP
        yield np.append(np.average(rows[group, :-1], axis=0, weights=rows[group, -1]), best[-1])
        rows = rows[~group]


def _twin(row: Array, near: list[Array]) -> Array:
    """The near detector's view of the same face, if it has one: the mesh starts better from its box."""
    return next((other for other in near if boxes.overlaps(row, other) > TWIN_OVERLAP), row)


def _distinct(rows: list[Array]) -> list[Array]:
    kept: list[Array] = []
    for row in rows:
        shares = [boxes.common_areas(row, old) / min(boxes.areas(row), boxes.areas(old)) for old in kept]
        if max(shares, default=0) < SAME_FACE_SHARE:
            kept.append(row)
    return kept
