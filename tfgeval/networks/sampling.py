"""Bilinear sampling through an affine map, compiled and free of the GIL. Import it where it is used."""

import numba
import numpy as np

from tfgeval.arrays import Array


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


@numba.njit(inline="always")
def _neighbours(place: float, length: int, repeat_edge: bool) -> tuple:
    """The indices on either side of a place, and their weights."""
    low = int(np.floor(place))
    share = place - low
    first = 1 - share if repeat_edge or 0 <= low < length else 0.0
    second = share if repeat_edge or -1 <= low < length - 1 else 0.0
    before, after = min(max(low, 0), length - 1), min(max(low + 1, 0), length - 1)
    return np.uintp(before), np.uintp(after), np.float32(first), np.float32(second)
