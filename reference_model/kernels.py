"""The CPU's hot loops. `triplane.py` and `marcher.py` hold the same arithmetic in plain torch."""

from typing import Any

import numba
import numpy as np

from tfgeval.arrays import Array

PRIME = 2_654_435_761
ENTRIES = 2**14


@numba.njit(inline="always")
def _corners(u: Any, v: Any, resolution: Any) -> tuple[Any, ...]:
    """The four entries around a place, and how far across its cell it lies."""
    x, y = u * np.float32(resolution), v * np.float32(resolution)
    column, row = min(int(x), resolution - 1), min(int(y), resolution - 1)
    dx, dy = x - np.float32(column), y - np.float32(row)
    if (resolution + 1) ** 2 <= ENTRIES:
        first = column + row * (resolution + 1)
        return first, first + 1, first + resolution + 1, first + resolution + 2, dx, dy
    near, far, mask = row * PRIME, (row + 1) * PRIME, ENTRIES - 1
    return (
        (column ^ near) & mask,
        ((column + 1) ^ near) & mask,
        (column ^ far) & mask,
        ((column + 1) ^ far) & mask,
        dx,
        dy,
    )


@numba.njit(cache=True, parallel=True, fastmath=True)
def look_up(points: Array, table: Array, levels: Array, features: Array) -> None:
    """Fill `features` (levels, n) for `points` (3, n) in [0, 1]. A level is two axes and a resolution."""
    for level in numba.prange(len(levels)):
        us, vs, resolution = points[levels[level, 0]], points[levels[level, 1]], levels[level, 2]
        entries, out = table[level], features[level]
        for index in range(len(us)):
            a, b, c, d, dx, dy = _corners(us[index], vs[index], resolution)
            p, q = entries[np.uint32(a)], entries[np.uint32(c)]
            near, far = p + dx * (entries[np.uint32(b)] - p), q + dx * (entries[np.uint32(d)] - q)
            out[index] = near + dy * (far - near)


@numba.njit(cache=True, parallel=True, fastmath=True)
def scatter(points: Array, gradient: Array, levels: Array, table: Array) -> None:
    """Add the transpose of `look_up` to `table`. One thread owns each level, so the sums are repeatable."""
    for level in numba.prange(len(levels)):
        us, vs, resolution = points[levels[level, 0]], points[levels[level, 1]], levels[level, 2]
        entries, given = table[level], gradient[level]
        for index in range(len(us)):
            a, b, c, d, dx, dy = _corners(us[index], vs[index], resolution)
            far = given[index] * dy
            near = given[index] - far
            entries[np.uint32(a)] += near - near * dx
            entries[np.uint32(b)] += near * dx
            entries[np.uint32(c)] += far - far * dx
            entries[np.uint32(d)] += far * dx


@numba.njit(cache=True, parallel=True)
def march(starts: Array, strides: Array, steps: Array, occupied: Array, found: Array) -> None:
    """Write to `found` (rays, samples) the first steps of each ray that land in occupied cells."""
    cells = len(occupied)
    for ray in numba.prange(len(starts)):
        count = 0
        for step in range(steps[ray]):
            x = int(starts[ray, 0] + np.float32(step) * strides[ray, 0])
            y = int(starts[ray, 1] + np.float32(step) * strides[ray, 1])
            z = int(starts[ray, 2] + np.float32(step) * strides[ray, 2])
            if min(x, y, z) >= 0 and max(x, y, z) < cells and occupied[z, x, y]:
                found[ray, count] = step
                count += 1
                if count == found.shape[1]:
                    break
