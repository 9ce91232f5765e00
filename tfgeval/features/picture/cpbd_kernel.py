"""CPBD in two sweeps over a grey picture. Importing this loads numba."""

import numba
import numpy as np

from tfgeval.arrays import Array, Image

BLOCK = 64
WIDEST = 101
"""How far an edge is followed on either side."""
_LEANING = np.tan(np.pi / 8)


@numba.njit(nogil=True, cache=True)
def edge_counts(image: Image) -> tuple[int, int]:
    """How many upright edges are too narrow for blur to be noticed, and how many there are."""
    grey = _grey(image)
    strength = _squared_slopes(grey)
    least = 128 * np.sqrt(strength.sum() / strength.size / 64)  # the slopes are 8 times too large
    height, width = grey.shape
    sharp = edges = 0
    for top in range(0, height - BLOCK + 1, BLOCK):
        for left in range(0, width - BLOCK + 1, BLOCK):
            block = grey[top : top + BLOCK, left : left + BLOCK]
            just_noticed = 5 if block.max() - block.min() <= 50 else 3
            for y in range(max(top, 1), min(top + BLOCK, height - 1)):
                for x in range(max(left, 1), min(left + BLOCK, width - 1)):
                    if strength[y, x] > least and _is_ridge(strength, y, x):
                        across = _width(grey, y, x)
                        edges += across > 0
                        sharp += 0 < across <= just_noticed
    return sharp, edges


@numba.njit(inline="always")
def _grey(image: Image) -> Array:
    """As Pillow converts to grey."""
    colours, grey = image.ravel(), np.empty(image.size // 3, np.int16)
    for at in range(len(grey)):
        red, green, blue = (
            np.int32(colours[3 * at]),
            np.int32(colours[3 * at + 1]),
            np.int32(colours[3 * at + 2]),
        )
        grey[at] = (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16
    return grey.reshape(image.shape[:2])


@numba.njit(inline="always")
def _squared_slopes(grey: Array) -> Array:
    """Sobel's filter across, with the edge repeated."""
    height, width = grey.shape
    strength, line = np.empty((height, width), np.int32), np.empty(width + 2, np.int32)
    for y in range(height):
        above, here, below, out = grey[max(y - 1, 0)], grey[y], grey[min(y + 1, height - 1)], strength[y]
        for x in range(width):
            line[x + 1] = above[x] + 2 * here[x] + below[x]
        line[0], line[-1] = line[1], line[-2]
        for x in range(width):
            out[x] = (line[x + 2] - line[x]) * (line[x + 2] - line[x])
    return strength


@numba.njit(inline="always")
def _is_ridge(strength: Array, y: int, x: int) -> bool:
    here = strength[y, x]
    return here > max(strength[y, x - 1], strength[y, x + 1]) or here > max(
        strength[y - 1, x], strength[y + 1, x]
    )


@numba.njit(inline="always")
def _width(grey: Array, y: int, x: int) -> int:
    """From the darkest to the lightest pixel of an edge along its row; 0 for one that is not upright."""
    row = grey[y]
    across, down = row[x + 1] - row[x - 1], grey[y + 1, x] - grey[y - 1, x]
    if across and abs(down) > _LEANING * abs(across):
        return 0
    rising = -1 if across < 0 else 1
    left = right = 1
    while left < WIDEST and x > left and rising * (row[x - left] - row[x - left - 1]) > 0:
        left += 1
    while right < WIDEST and x + right + 1 < len(row) and rising * (row[x + right + 1] - row[x + right]) > 0:
        right += 1
    return left + right
