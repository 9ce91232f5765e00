"""What shows behind the rendered head. It holds no trace of a frame's real mouth or jaw.

From the back: the background plate; the mean torso of the training frames, which moves with the head; and the
frame's real shoulders. The pose alone decides where the shoulders begin, well to each side of the jaw.
The real neck is left out, since it moves with the jaw and lies in its shadow.
"""

from itertools import product
from typing import NamedTuple

import numba
import numpy as np

from reference_model.footage.camera import DISTANCE, FACE_WIDTH, Camera, cell_centres
from reference_model.footage.masks import HEAD_OVER_NECK, TORSO
from tfgeval.arrays import Array, Image

NECK = np.array([(0, 0.2, -0.6)])
"""The point of the head's frame that the mean torso follows."""
JAW_DEPTHS, JAW_HEIGHTS = (-0.2, 0.05), (-0.3, -0.7)
"""The y and z of a box around the jaw, in the head's frame. The shoulders lie beside it."""
JAW_MARGIN = 0.07
BLEND = 0.05
"""Over how many scene units the real shoulders fade in."""
TORSO_FRAMES = 100


class Training(NamedTuple):
    """What was found in the training frames, which are the first."""

    regions: Array
    necks: Array
    head_shape: Array


class Backdrop:
    def __init__(
        self, camera: Camera, poses: Array, pictures: Array, plate: Array, training: Training
    ) -> None:
        necks = camera.project(poses, NECK)[:, 0, :2]
        shifts = necks - necks[: len(training.regions)].mean(0)
        x, y, _ = camera.project(poses, _jaw_box(training.head_shape)).T
        edges = np.column_stack([x.min(0), x.max(0), y[::2].max(0)])
        torso = _mean_torso(pictures, training, shifts)
        self._size = camera.size
        self._layers = (plate, torso, pictures)
        self._places = (shifts, edges, BLEND * camera.focal / DISTANCE)

    def at(self, rows: Array, y: Array, x: Array) -> Array:
        """(n, 3) from 0 to 255: the colours of some pixels, each in its own frame."""
        return _colours(rows, y, x, *self._layers, *self._places)

    def whole(self, row: int) -> Image:
        y, x = np.indices((self._size, self._size)).reshape(2, -1)
        return self.at(np.full_like(y, row), y, x).round().astype(np.uint8).reshape(self._size, self._size, 3)


def _jaw_box(head_shape: Array) -> Array:
    """Its corners, upper and lower in turn. It is wider than the lower head ever was in training."""
    centres = cell_centres()
    across = centres[(head_shape[1, centres < JAW_HEIGHTS[0]] > 0).any(0)]
    sides = (
        across.min(initial=-FACE_WIDTH / 2) - JAW_MARGIN,
        across.max(initial=FACE_WIDTH / 2) + JAW_MARGIN,
    )
    return np.array(list(product(sides, JAW_DEPTHS, JAW_HEIGHTS)))


def _mean_torso(pictures: Array, training: Training, shifts: Array) -> Array:
    """(size, size, 4): colour times opacity, then opacity. The neck's colour goes on behind the chin."""
    count, size = training.regions.shape[:2]
    rows = range(0, count, max(count // TORSO_FRAMES, 1))
    total = np.zeros((size, size, 4), np.float32)
    for row in rows:
        region = training.regions[row][..., None]
        colour = np.where(region == TORSO, pictures[row], training.necks[row])
        layer = np.dstack([colour, np.ones_like(region)]) * ((region == TORSO) | (region == HEAD_OVER_NECK))
        x, y = (np.arange(size) + shifts[row].round().astype(int)[:, None]).clip(0, size - 1)
        total += layer[y][:, x]
    return total / len(rows)


@numba.njit(cache=True, nogil=True)
def _colours(
    rows: Array,
    ys: Array,
    xs: Array,
    plate: Array,
    torso: Array,
    pictures: Array,
    shifts: Array,
    edges: Array,
    blend: float,
) -> Array:
    colours, layer, last = np.empty((len(rows), 3), np.float32), np.empty(4), len(plate) - 1.001
    for index in range(len(rows)):
        row, y, x = rows[index], ys[index], xs[index]
        u, v = min(max(x - shifts[row, 0], 0), last), min(max(y - shifts[row, 1], 0), last)
        i, j = int(v), int(u)
        for channel in range(4):
            upper = torso[i, j, channel] * (j + 1 - u) + torso[i, j + 1, channel] * (u - j)
            lower = torso[i + 1, j, channel] * (j + 1 - u) + torso[i + 1, j + 1, channel] * (u - j)
            layer[channel] = upper + (lower - upper) * (v - i)
        beside = max(edges[row, 0] - x, x - edges[row, 1])
        real = min(min(beside, y - edges[row, 2]) / blend, 1)
        for channel in range(3):
            colour = layer[channel] + (1 - layer[3]) * plate[y, x, channel]
            if real > 0:
                colour += real * (pictures[row, y, x, channel] - colour)
            colours[index, channel] = colour
    return colours
