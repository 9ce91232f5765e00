"""The compiled loops behind the looks at a face and its surroundings. Import it where it is used."""

import numba
import numpy as np

from tfgeval.arrays import Array, Image

MOST_TAPS = 4
STEPS = 6


@numba.njit(nogil=True, cache=True, fastmath=True)
def cut_out(image: Image, left: float, top: float, step: float, height: int, width: int) -> Array:
    """Float32 RGB whose pixels are `step` of the image's wide, without aliasing. The edge is repeated."""
    taps = min(max(int(np.ceil(step)), 1), MOST_TAPS)
    columns, across = _taps(left, step / taps, width * taps, image.shape[1])
    rows, down = _taps(top, step / taps, height * taps, image.shape[0])
    first, stop = 3 * columns[0], min(3 * columns[-1] + 6, 3 * image.shape[1])
    lines, line = image.reshape(len(image), -1), np.zeros(stop - first + 3, np.float32)
    patch = np.zeros((height, width, 3), np.float32)
    for row in range(height):
        line[:] = 0
        for tap in range(row * taps, (row + 1) * taps):
            above, below = lines[rows[tap], first:stop], lines[min(rows[tap] + 1, len(image) - 1), first:stop]
            for at in range(stop - first):
                line[at] += above[at] * (1 - down[tap]) + below[at] * down[tap]
        for tap in range(width * taps):
            at = 3 * columns[tap] - first
            for channel in range(3):
                near, far = line[at + channel], line[at + 3 + channel]
                patch[row, tap // taps, channel] += (near + (far - near) * across[tap]) / taps**2
    return patch


@numba.njit(inline="always")
def _taps(start: float, step: float, count: int, length: int) -> tuple[Array, Array]:
    """The pixel before each of `count` places, and how far past it the place lies."""
    places = np.minimum(np.maximum(start + (np.arange(count) + 0.5) * step - 0.5, 0), length - 1)
    before = places.astype(np.int64)
    return before, (places - before).astype(np.float32)


@numba.njit(inline="always")
def _at(grey: Array, y: float, x: float) -> float:
    y, x = min(max(y, 0), grey.shape[0] - 1.001), min(max(x, 0), grey.shape[1] - 1.001)
    row, column = int(y), int(x)
    above = grey[row, column] + (grey[row, column + 1] - grey[row, column]) * (x - column)
    below = grey[row + 1, column] + (grey[row + 1, column + 1] - grey[row + 1, column]) * (x - column)
    return above + (below - above) * (y - row)


@numba.njit(nogil=True, cache=True, fastmath=True)
def shift_of(grey: Array, other: Array, rows: Array, columns: Array, start: Array) -> Array:
    """By how much, down and across, these pixels have moved in `other` (Lucas and Kanade).

    A change of brightness is allowed for. Where the pixels hold no texture, the shift stays at `start`.
    """
    count, shift = len(rows), start.copy()
    slopes = np.empty((2, count))
    for number in range(count):
        y, x = rows[number], columns[number]
        slopes[0, number] = (_at(grey, y + 1, x) - _at(grey, y - 1, x)) / 2
        slopes[1, number] = (_at(grey, y, x + 1) - _at(grey, y, x - 1)) / 2
    down, across = slopes[0] - slopes[0].mean(), slopes[1] - slopes[1].mean()
    damping = 0.25 * count
    a, b, c = (down * down).sum() + damping, (down * across).sum(), (across * across).sum() + damping
    for _ in range(STEPS):
        pull_down, pull_across = 0.0, 0.0
        for number in range(count):
            y, x = rows[number], columns[number]
            error = grey[y, x] - _at(other, y + shift[0], x + shift[1])
            pull_down += down[number] * error
            pull_across += across[number] * error
        step_down = (c * pull_down - b * pull_across) / (a * c - b * b)
        step_across = (a * pull_across - b * pull_down) / (a * c - b * b)
        shift[0] += step_down
        shift[1] += step_across
        if abs(step_down) + abs(step_across) < 0.005:
            break
    return shift


@numba.njit(nogil=True, cache=True, fastmath=True)
def block_shifts(grey: Array, other: Array, side: int, start: Array) -> Array:
    """`shift_of` each square of the picture: rows x columns x 2."""
    shifts = np.empty((grey.shape[0] // side, grey.shape[1] // side, 2))
    down, across = np.arange(side * side) // side, np.arange(side * side) % side
    for row in range(shifts.shape[0]):
        for column in range(shifts.shape[1]):
            shifts[row, column] = shift_of(grey, other, row * side + down, column * side + across, start)
    return shifts


@numba.njit(nogil=True, cache=True, fastmath=True)
def moved_back(grey: Array, shifts: Array, side: int) -> Array:
    """The picture with each square's shift undone."""
    back = np.empty_like(grey)
    for y in range(grey.shape[0]):
        for x in range(grey.shape[1]):
            back[y, x] = _at(grey, y + shifts[y // side, x // side, 0], x + shifts[y // side, x // side, 1])
    return back
