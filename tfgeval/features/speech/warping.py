"""Dynamic time warping in time and memory that grow with the length. Importing this loads numba."""

import numba
import numpy as np

from tfgeval.arrays import Array

EXACT_CELLS = 4096**2
SHRINK = 4
RADIUS = 100


def warp(first: Array, second: Array, exact_cells: int = EXACT_CELLS) -> tuple[Array, Array]:
    """The indices, into each sequence of vectors, of the path with the least sum of Euclidean distances.

    A step moves on in either sequence or in both, at equal weight. Up to `exact_cells` pairs all are tried;
    past that, only those within `RADIUS` steps of the path found for the sequences at a quarter the rate.
    """
    first, second = (np.ascontiguousarray(track, np.float32) for track in (first, second))
    low, high = np.zeros(len(first), np.int64), np.full(len(first), len(second), np.int64)
    if len(first) * len(second) > exact_cells:
        rows, columns = warp(_shrunk(first), _shrunk(second), exact_cells)
        row = np.arange(len(first))
        before = np.searchsorted(rows, (row - RADIUS) // SHRINK)
        after = np.searchsorted(rows, (row + RADIUS) // SHRINK, side="right") - 1
        low = np.maximum(columns[before] * SHRINK - RADIUS, 0)
        high = np.minimum((columns[after] + 1) * SHRINK + RADIUS, len(second))
    return _best_path(first, second, low, high)


def _shrunk(track: Array) -> Array:
    starts = np.arange(0, len(track), SHRINK)
    return np.add.reduceat(track, starts) / np.diff(starts, append=len(track))[:, None]


@numba.njit(cache=True, nogil=True, fastmath={"reassoc"})
def _best_path(first: Array, second: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Row `i` may meet columns `low[i]` to `high[i] - 1`; neither bound ever falls."""
    ends = np.cumsum(high - low)
    steps = np.empty(ends[-1], np.uint8)  # bit 0: came from the row before; bit 1: from the column before
    cost = np.full(len(second) + 1, np.inf)  # of the latest row, one place to the right
    cost[0] = 0
    for row in range(len(first)):
        diagonal, left = cost[low[row]], np.inf
        cost[low[row]] = np.inf
        for column in range(low[row], high[row]):
            square = np.float32(0)
            for axis in range(first.shape[1]):
                square += (first[row, axis] - second[column, axis]) ** 2
            above = cost[column + 1]
            best = min(diagonal, above, left)
            steps[ends[row] - high[row] + column] = 3 if best == diagonal else 1 if best == above else 2
            left = best + np.sqrt(square)
            diagonal, cost[column + 1] = above, left
    path = np.empty((2, len(first) + len(second)), np.int64)
    row, column, place = len(first) - 1, len(second) - 1, path.shape[1]
    while row >= 0 and column >= 0:
        place -= 1
        path[0, place], path[1, place] = row, column
        step = steps[ends[row] - high[row] + column]
        row, column = row - (step & 1), column - (step >> 1)
    return path[0, place:], path[1, place:]
