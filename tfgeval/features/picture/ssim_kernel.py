"""SSIM in small tiles of the picture, whose working memory stays in the processor's cache.

It filters the sum s and the difference d of the two pictures and their squares: four maps, not the usual
five, since 2 xy = (s^2 - d^2) / 2 and x^2 + y^2 = (s^2 + d^2) / 2. Identical pictures give exactly 1.
"""

import numpy as np
from numba import float64, njit, types, uint8

from tfgeval.arrays import Array

_BELL = np.exp(-(np.arange(6.0) ** 2) / (2 * 1.5**2))
W0, W1, W2, W3, W4, W5 = (_BELL / (2 * _BELL.sum() - 1)).astype(np.float32)
TWICE_C1 = np.float32(2 * (0.01 * 255) ** 2)
TWICE_C2 = np.float32(2 * (0.03 * 255) ** 2)
CENTRE = np.float32(255)
"""Taken off the sum, to keep its square small enough for float32."""
WIDE = 352
"""The length of a working row. It is a constant so that the compiler can vectorise every loop."""
STRIP, TALL = WIDE - 32, 40
MAP = (TALL + 10) * WIDE

_ROWS = types.Array(uint8, 2, "C", readonly=True)


@njit(inline="always")
def _down(rows: Array, out: Array) -> None:
    """`rows` holds eleven working rows, end to end."""
    for x in range(WIDE):
        near = W0 * rows[x + 5 * WIDE] + W1 * (rows[x + 4 * WIDE] + rows[x + 6 * WIDE])
        near += W2 * (rows[x + 3 * WIDE] + rows[x + 7 * WIDE])
        near += W3 * (rows[x + 2 * WIDE] + rows[x + 8 * WIDE])
        out[x] = near + W4 * (rows[x + WIDE] + rows[x + 9 * WIDE]) + W5 * (rows[x] + rows[x + 10 * WIDE])


@njit(inline="always")
def _across(row: Array, out: Array) -> None:
    """Neighbours in one channel lie three apart."""
    for x in range(STRIP):
        near = W0 * row[x + 15] + W1 * (row[x + 12] + row[x + 18]) + W2 * (row[x + 9] + row[x + 21])
        far = W3 * (row[x + 6] + row[x + 24]) + W4 * (row[x + 3] + row[x + 27]) + W5 * (row[x] + row[x + 30])
        out[x] = near + far


@njit(inline="always")
def _load(one: Array, other: Array, maps: Array) -> None:
    """One row of each of the four maps."""
    difference = maps[MAP:]
    for x in range(len(one)):
        maps[x] = np.float32(one[x]) + np.float32(other[x]) - CENTRE
    for x in range(len(one)):
        difference[x] = np.float32(one[x]) - np.float32(other[x])
    for x in range(WIDE):
        maps[x + 2 * MAP], maps[x + 3 * MAP] = maps[x] * maps[x], maps[x + MAP] * maps[x + MAP]


@njit(inline="always")
def _add_ssim(maps: Array, totals: Array) -> None:
    for x in range(STRIP):
        s, d, ss, dd = maps[x], maps[x + MAP], maps[x + 2 * MAP], maps[x + 3 * MAP]
        level, level_gap = (s + CENTRE) * (s + CENTRE) + TWICE_C1, d * d
        spread, spread_gap = ss - s * s + TWICE_C2, dd - level_gap
        totals[x] += (
            (level - level_gap) * (spread - spread_gap) / ((level + level_gap) * (spread + spread_gap))
        )


@njit(inline="always")
def _aligned(length: int) -> Array:
    """Zeros that start on a cache line, which halves the time of a filter."""
    room = np.zeros(length + 16, np.float32)
    return room[(64 - np.int64(room.ctypes.data) % 64) // 4 :]


@njit(float64(_ROWS, _ROWS), nogil=True, cache=True, fastmath={"contract"}, error_model="numpy")
def mean_ssim(reference: Array, generated: Array) -> float:
    """Each picture is rows of interleaved RGB: (height, 3 x width)."""
    height, inner = len(reference) - 10, reference.shape[1] - 30
    maps, columns, totals = _aligned(4 * MAP), _aligned(MAP), np.zeros(inner + STRIP)
    for top in range(0, height, TALL):
        rows = min(TALL, height - top)
        for left in range(0, inner, STRIP):
            for y in range(rows + 10):
                _load(
                    reference[top + y, left : left + WIDE],
                    generated[top + y, left : left + WIDE],
                    maps[y * WIDE :],
                )
            for start in range(0, 4 * MAP, MAP):
                for y in range(rows):
                    _down(maps[start + y * WIDE :], columns[y * WIDE :])
                for y in range(rows):
                    _across(columns[y * WIDE :], maps[start + y * WIDE :])
            for y in range(rows):
                _add_ssim(maps[y * WIDE :], totals[left:])
    return totals[:inner].sum() / (height * inner)
