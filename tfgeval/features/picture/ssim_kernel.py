"""SSIM in one sweep down the picture, with eleven rows of working memory.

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

_ROWS = types.Array(uint8, 2, "C", readonly=True)


@njit(inline="always")
def _down(ring: Array, top: int, out: Array) -> None:
    a, b, c, d = ring[top % 11], ring[(top + 1) % 11], ring[(top + 2) % 11], ring[(top + 3) % 11]
    e, f, g, h = ring[(top + 4) % 11], ring[(top + 5) % 11], ring[(top + 6) % 11], ring[(top + 7) % 11]
    i, j, k = ring[(top + 8) % 11], ring[(top + 9) % 11], ring[(top + 10) % 11]
    for x in range(len(out)):
        near = W0 * f[x] + W1 * (e[x] + g[x]) + W2 * (d[x] + h[x])
        out[x] = near + W3 * (c[x] + i[x]) + W4 * (b[x] + j[x]) + W5 * (a[x] + k[x])


@njit(inline="always")
def _across(row: Array, out: Array) -> None:
    """Neighbours in one channel lie three apart."""
    for x in range(len(out)):
        near = W0 * row[x + 15] + W1 * (row[x + 12] + row[x + 18]) + W2 * (row[x + 9] + row[x + 21])
        far = W3 * (row[x + 6] + row[x + 24]) + W4 * (row[x + 3] + row[x + 27]) + W5 * (row[x] + row[x + 30])
        out[x] = near + far


@njit(float64(_ROWS, _ROWS), nogil=True, cache=True, fastmath={"contract"}, error_model="numpy")
def mean_ssim(reference: Array, generated: Array) -> float:
    """Each picture is rows of interleaved RGB: (height, 3 x width)."""
    height, length = reference.shape
    inner = length - 30
    ring = np.empty((4, 11, length), np.float32)
    column = np.empty(length, np.float32)
    maps = np.empty((4, inner), np.float32)
    totals = np.zeros(inner)
    for y in range(height):
        one, other = reference[y], generated[y]
        s, d, ss, dd = ring[0, y % 11], ring[1, y % 11], ring[2, y % 11], ring[3, y % 11]
        for x in range(length):
            s[x] = np.float32(one[x]) + np.float32(other[x]) - CENTRE
            d[x] = np.float32(one[x]) - np.float32(other[x])
        for x in range(length):
            ss[x], dd[x] = s[x] * s[x], d[x] * d[x]
        if y < 10:
            continue
        for number in range(4):
            _down(ring[number], y - 10, column)
            _across(column, maps[number])
        s, d, ss, dd = maps[0], maps[1], maps[2], maps[3]
        for x in range(inner):
            level, level_gap = (s[x] + CENTRE) * (s[x] + CENTRE) + TWICE_C1, d[x] * d[x]
            spread, spread_gap = ss[x] - s[x] * s[x] + TWICE_C2, dd[x] - level_gap
            totals[x] += (
                (level - level_gap) * (spread - spread_gap) / ((level + level_gap) * (spread + spread_gap))
            )
    return totals.sum() / ((height - 10) * inner)
