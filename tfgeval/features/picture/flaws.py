"""Signs that a portrait was pieced together, looked for every 0.4 s with no frame to compare with.

Each look takes three frames, 40 ms apart, of one window around the head and shoulders. The window is brought
to 40 px between the outer eye corners, so the picture's size does not matter.
"""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.features.base import Extractor, Feature, FrameFeature, Frames
from tfgeval.features.face.landmarks import EYE_CORNERS, LIPS_OUTER, eye_distance
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.features.picture.face_look import LUMA
from tfgeval.networks.person_mask import person_probability
from tfgeval.networks.runtime import Runtime

GAP_SECONDS = 0.04
LOOK_SECONDS = 0.4
EYE_PIXELS = 40
HEIGHT, WIDTH, EYE_ROW = 176, 160, 64
BLOCK = 8
SLIP = 0.25
"""The most pixels by which an edge may be off after a motion is undone."""
SEAM_LENGTH, SEAM_SHARE = 14, 0.85
"""A seam is a step that runs straight for this many pixels, and shows along this share of them."""
SEAM_CONTRAST = 0.3
"""A step of more than this share of the brightness is hair, a beard or the face's outline."""
MARGIN = 7
"""Pixels along the picture's edge in which things come and go."""

_CHIN, _NOSE = 152, [98, 327, 2, 1, 4]
_LOWER_FACE = [116, 123, 147, 192, 214, 210, 211, 32, 208, 199, 428, 262, 431, 430, 434, 416, 376, 352, 345]
"""A ring of points inside the face's outline. Brows and glasses, above it, are straight anyway."""
_Y, _X = (np.mgrid[:HEIGHT, :WIDTH] + 0.5 - np.array([EYE_ROW, WIDTH / 2])[:, None, None]) / EYE_PIXELS
"""Each pixel's place in eye distances, from between the eyes."""


@dataclass(frozen=True)
class FlawRows:
    """One row for each look. NaN where the window does not show what a flaw needs."""

    time: Array
    flicker: Array
    """Grey levels by which the person changes from frame to frame, once motion is undone."""
    seam: Array
    """Grey levels of the clearest straight step across the lower face."""
    floating: Array
    """How abruptly the head moves against the body, in percent of the eye distance."""
    tearing: Array
    """Grey levels by which the background changes, once the camera's motion is undone."""


class Flaws(FrameFeature[FlawRows]):
    id = "flaws"
    version = 2

    def inputs(self) -> tuple[Feature, ...]:
        return (Mesh(self.side),)

    def weights(self) -> tuple[str, ...]:
        return ("person_mask",)

    def start(self, runtime: Runtime) -> Extractor[FlawRows]:
        return _Looking(runtime)


class _Moment(NamedTuple):
    time: float
    image: Image
    points: Array


class _Looking(Extractor[FlawRows]):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._recent: deque[_Moment] = deque(maxlen=3)
        self._due = 0.0

    def push(self, frames: Frames, mesh: FaceMeshes) -> FlawRows | None:
        looks = []
        for moment in map(_Moment, frames.time.tolist(), frames.pixels, mesh.points):
            if self._recent and moment.time - self._recent[-1].time < 0.7 * GAP_SECONDS:
                continue
            self._recent.append(moment)
            if len(self._recent) == 3 and self._recent[1].time > self._due:
                self._due = (self._recent[1].time // LOOK_SECONDS + 1) * LOOK_SECONDS + GAP_SECONDS / 4
                looks.append(tuple(self._recent))
        return FlawRows(*np.array(self._runtime.map(self._look, looks)).T) if looks else None

    def _look(self, moments: tuple[_Moment, ...]) -> tuple[float, ...]:
        from tfgeval.features.picture.kernels import cut_out

        middle = moments[1]
        if any(np.isnan(moment.points[0, 0]) for moment in moments):
            return middle.time, np.nan, np.nan, np.nan, np.nan
        size, eyes = float(eye_distance(middle.points)), middle.points[EYE_CORNERS, :2].mean(axis=0)
        step, (x, y) = size / EYE_PIXELS, eyes.tolist()
        place = x - step * WIDTH / 2, y - step * EYE_ROW, step, HEIGHT, WIDTH
        windows = [cut_out(np.ascontiguousarray(moment.image), *place) for moment in moments]
        height, width = middle.image.shape[:2]
        reach = np.array([height, width]) / 2 - MARGIN * step
        shown = (abs(y + size * _Y - height / 2) < reach[0]) & (abs(x + size * _X - width / 2) < reach[1])
        person = person_probability(self._runtime.weights, windows[1].astype(np.uint8))
        points = (middle.points[:, :2] - place[:2]) / step
        return middle.time, *flaws([window @ LUMA for window in windows], person, shown, points)


def flaws(windows: list[Array], person: Array, shown: Array, points: Array) -> tuple[float, ...]:
    """The flicker, seam, floating and tearing of three grey windows.

    `person` is the chance that a pixel shows the person, `shown` whether it lies inside the picture, and
    `points` the face mesh in the window's pixels.
    """
    from scipy.ndimage import gaussian_filter, minimum_filter

    before, now, after = (gaussian_filter(window, 1.0) for window in windows)
    chin = (points[_CHIN, 1] - EYE_ROW) / EYE_PIXELS
    body = minimum_filter(person > 0.5, 5) & shown
    background = minimum_filter(person < 0.5, 9, mode="constant") & shown
    head = body & (abs(_X) < 0.6) & (_Y > -0.5) & (_Y < 0.5)
    torso = (person > 0.1) & shown & (abs(_X) < 1) & (chin + 0.2 < _Y) & (chin + 0.9 > _Y)
    mouth = (abs(_X) < 0.7) & (_Y > 0.5) & (chin + 0.2 > _Y)
    head_moves = [_move(now, other, head) for other in (before, after)]
    torso_moves = [_move(now, other, torso) for other in (before, after)]
    abrupt = 100 * np.linalg.norm(np.sum(head_moves, axis=0) - np.sum(torso_moves, axis=0)) / EYE_PIXELS
    return (
        _flicker(now, (before, after), np.nan_to_num(head_moves), body & ~mouth),
        _seam(windows[1], _smooth_skin(points) & shown),
        float(abrupt),
        _tearing(now, (before, after), background),
    )


def _move(now: Array, other: Array, region: Array) -> Array:
    from tfgeval.features.picture.kernels import shift_of

    rows, columns = np.nonzero(region[::2, ::2])
    if len(rows) < 60:
        return np.full(2, np.nan)
    return shift_of(now, other, 2 * rows, 2 * columns, np.zeros(2))


def _flicker(now: Array, others: tuple[Array, Array], starts: Array, region: Array) -> float:
    from tfgeval.features.picture.kernels import block_shifts, moved_back

    if not region.any():
        return np.nan
    before, after = (
        moved_back(other, block_shifts(now, other, BLOCK, start), BLOCK)
        for other, start in zip(others, starts, strict=True)
    )
    return float(_unexplained(now, (before + after) / 2, np.hypot(*starts.T).max() / 4)[region].mean())


def _tearing(now: Array, others: tuple[Array, Array], region: Array) -> float:
    from tfgeval.features.picture.kernels import moved_back

    changes = []
    for other in others:
        if np.isnan(move := _move(now, other, region)).any():
            return np.nan
        still = moved_back(other, move[None, None], max(HEIGHT, WIDTH))
        changes.append(_unexplained(now, still, np.hypot(*move))[region])
    return float(np.sqrt(np.mean(np.square(changes))))


def _unexplained(now: Array, expected: Array, slip: float) -> Array:
    """The difference, less what edges that are off by so many pixels would cause."""
    return np.maximum(np.abs(now - expected) - min(slip, SLIP) * np.hypot(*np.gradient(now)), 0)


def _smooth_skin(points: Array) -> Array:
    """The lower face without the nostrils and the lips."""
    import PIL.Image
    import PIL.ImageDraw

    pen = PIL.ImageDraw.Draw(mask := PIL.Image.new("1", (WIDTH, HEIGHT)))
    pen.polygon(points[_LOWER_FACE].ravel().tolist(), 1)
    pen.line(points[[*_LOWER_FACE, _LOWER_FACE[0]]].ravel().tolist(), 0, width=3)
    for part in (points[_NOSE], points[LIPS_OUTER]):
        pen.rectangle([*(part.min(axis=0) - 3), *(part.max(axis=0) + 3)], 0)
    return np.asarray(mask)


def _seam(grey: Array, region: Array) -> float:
    if not region.any():
        return np.nan
    box = tuple(slice(max(where.min() - 3, 0), where.max() + 4) for where in np.nonzero(region))
    return max(_straight_step(grey[box], region[box]), _straight_step(grey[box].T, region[box].T))


def _straight_step(grey: Array, region: Array) -> float:
    """The largest step from row to row that lasts along a row. Shading and thin lines are no steps."""
    if len(grey) < 7 or grey.shape[1] < SEAM_LENGTH:
        return 0.0
    near, far = grey[4:-2] - grey[2:-4], grey[6:] - grey[:-6]
    one_skin = region[3:-3] & (abs(far) < SEAM_CONTRAST * np.maximum(grey[6:], grey[:-6]))
    steps = np.sign(near) * np.maximum(abs(near) - abs(far - near), 0) * one_skin
    lines = np.sort(np.lib.stride_tricks.sliding_window_view(steps, SEAM_LENGTH, axis=1)[:, ::2], axis=2)
    weakest = round(SEAM_LENGTH * (1 - SEAM_SHARE))
    return float(max(lines[..., weakest].max(), -lines[..., -1 - weakest].min(), 0))
