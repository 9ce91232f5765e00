"""Bilinear sampling and resizing, compiled and free of the GIL. Import it where it is used."""

from collections.abc import Sequence

import numba
import numpy as np

from tfgeval.arrays import Array, Image


@numba.njit(nogil=True, cache=True, fastmath=True)
def sample(source: Array, matrix: Array, side: int, gain: float, repeat_edge: bool) -> Array:
    """A square float32 patch: element (x, y) is `gain` times `source` at the index `matrix @ (x, y, 1)`.

    `source` is height x width x channels. Beyond its edge lie zeros, or the edge's own values.
    """
    height, width, channels = source.shape
    patch = np.empty((side, side, channels), np.float32)
    for row in range(side):
        for column in range(side):
            x = matrix[0, 0] * column + matrix[0, 1] * row + matrix[0, 2]
            y = matrix[1, 0] * column + matrix[1, 1] * row + matrix[1, 2]
            left, right, to_left, to_right = _neighbours(x, width, repeat_edge)
            top, bottom, to_top, to_bottom = _neighbours(y, height, repeat_edge)
            to_top, to_bottom = np.float32(gain * to_top), np.float32(gain * to_bottom)
            for channel in range(channels):
                above = to_left * source[top, left, channel] + to_right * source[top, right, channel]
                below = to_left * source[bottom, left, channel] + to_right * source[bottom, right, channel]
                patch[row, column, channel] = to_top * above + to_bottom * below
    return patch


@numba.njit(nogil=True, cache=True, fastmath=True)
def sample_picture(image: Image, matrix: Array, side: int) -> Array:
    """As `sample`, for contiguous RGB: in [0, 1], with the edge repeated. It takes half the time."""
    height, width = image.shape[:2]
    source, patch = image.ravel(), np.empty((side, side, 3), np.float32)
    corners, shares = np.empty((3, side), np.uintp), np.empty((2, side), np.float32)
    for row in range(side):
        for column in range(side):  # a loop of its own, so that it is vectorised
            x = min(max(matrix[0, 0] * column + matrix[0, 1] * row + matrix[0, 2], 0), width - 1)
            y = min(max(matrix[1, 0] * column + matrix[1, 1] * row + matrix[1, 2], 0), height - 1)
            left, top = int(x), int(y)
            corners[0, column] = 3 * (top * width + left)
            corners[1, column] = 3 * (left < width - 1)
            corners[2, column] = 3 * width * (top < height - 1)
            shares[0, column], shares[1, column] = x - left, y - top
        for column in range(side):
            right, down = corners[1, column], corners[2, column]
            across, below = shares[0, column], shares[1, column]
            for channel in range(3):
                at = corners[0, column] + np.uintp(channel)
                upper = _between(source[at], source[at + right], across)
                lower = _between(source[at + down], source[at + down + right], across)
                patch[row, column, channel] = _between(upper, lower, below) * np.float32(1 / 255)
    return patch


@numba.njit(inline="always")
def _between(first: float, second: float, share: float) -> np.float32:
    return np.float32(first) + (np.float32(second) - np.float32(first)) * np.float32(share)


@numba.njit(inline="always")
def _neighbours(place: float, length: int, repeat_edge: bool) -> tuple:
    """The indices on either side of a place, and their weights."""
    low = int(np.floor(place))
    share = place - low
    first = 1 - share if repeat_edge or 0 <= low < length else 0.0
    second = share if repeat_edge or -1 <= low < length - 1 else 0.0
    before, after = min(max(low, 0), length - 1), min(max(low + 1, 0), length - 1)
    return np.uintp(before), np.uintp(after), np.float32(first), np.float32(second)


def resize_region(image: Image, region: Sequence[int], size: tuple[int, int], fill: int = 0) -> Image:
    """The region (x0, y0, x1, y1) at `size` (width, height), by the fixed-point linear filter of OpenCV.

    It does not antialias. Where the region leaves the picture it holds `fill`.
    """
    left, top, right, bottom = map(int, region)
    columns = _taps(left, right - left, size[0], (right - left) / size[0])
    rows = _taps(top, bottom - top, size[1], (bottom - top) / size[1])
    return _blend(np.ascontiguousarray(image), columns, rows, fill)


def rescale(image: Image, factor: float) -> Image:
    """The same for a whole picture and a factor, which holds exactly though the size is rounded."""
    rows, columns = (_taps(0, side, max(round(side * factor), 1), 1 / factor) for side in image.shape[:2])
    return _blend(np.ascontiguousarray(image), columns, rows, 0)


def _taps(start: int, length: int, count: int, step: float) -> Array:
    """For each of `count` places: the two source indices, and their weights out of 2048."""
    place = ((np.arange(count) + 0.5) * step - 0.5).astype(np.float32)
    low = np.floor(place)
    weights = np.rint(2048 * np.stack([1 - (place - low), place - low]))
    indices = start + np.clip([low, low + 1], 0, length - 1).astype(np.int64)
    return np.column_stack([*indices, *weights.astype(np.int64)])


@numba.njit(nogil=True, cache=True)
def _blend(image: Image, columns: Array, rows: Array, fill: int) -> Image:
    height, width, channels = image.shape
    result = np.empty((len(rows), len(columns), channels), np.uint8)
    for row in range(len(rows)):
        for column in range(len(columns)):
            for channel in range(channels):
                total = 2
                for down in range(2):
                    y, line = rows[row, down], 0
                    for across in range(2):
                        x = columns[column, across]
                        inside = 0 <= y < height and 0 <= x < width
                        line += columns[column, across + 2] * (image[y, x, channel] if inside else fill)
                    total += (rows[row, down + 2] * (line >> 4)) >> 16
                result[row, column, channel] = total >> 2
    return result
