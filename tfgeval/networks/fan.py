"""The 68 landmarks of 2D-FAN in a face box, as `face-alignment` gives them with `flip_input=False`."""

from collections.abc import Sequence

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.networks.network import Network
from tfgeval.networks.runtime import Runtime

POINTS = 68
LIPS = np.arange(48, 68)
SIDE = 256
FAN = Network("fan", "fan", winograd=(64, 128))


def landmarks(runtime: Runtime, images: Sequence[Image], boxes: Sequence[Array]) -> Array:
    """n x 68 x 2 for one box in each picture. Like the package's, the points are whole pixels."""
    (heatmaps,) = runtime.run(FAN, list(map(crop, images, boxes)))
    return np.array(list(map(points_of, heatmaps, boxes)), np.float32)


def crop(image: Image, box: Array) -> Image:
    from tfgeval.networks.sampling import resize_region

    corner, side = _square(box)
    low, high = np.trunc(corner + side / SIDE), np.trunc(corner + side)
    return resize_region(image, [*low, *np.maximum(high, low + 1)], (SIDE, SIDE))


def points_of(heatmaps: Array, box: Array) -> Array:
    """Each map's peak, moved a quarter of a cell towards its higher neighbours, in the picture's pixels."""
    count, cells, _ = heatmaps.shape
    y, x = np.divmod(heatmaps.reshape(count, -1).argmax(axis=1), cells)
    each, peak = np.arange(count), np.column_stack([x, y])
    across = heatmaps[each, y, (x + 1) % cells] - heatmaps[each, y, x - 1]
    down = heatmaps[each, (y + 1) % cells, x] - heatmaps[each, y - 1, x]
    inside = ((peak > 0) & (peak < cells - 1)).all(axis=1, keepdims=True)
    corner, side = _square(box)
    return np.trunc(corner + (peak + 0.5 + inside * np.sign([across, down]).T / 4) * side / cells)


def _square(box: Array) -> tuple[Array, float]:
    """The corner and side of what FAN looks at: about twice the box, and a little higher."""
    width, height = box[2:4] - box[:2]
    side = (width + height) * 200 / 195
    return (box[:2] + box[2:4]) / 2 - (0, 0.12 * height) - side / 2, side
