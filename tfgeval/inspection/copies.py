"""Pictures that no system generated: the real video again, or one frozen frame.

A codec or grain disturbs a picture a little, and all over. A mouth that was drawn anew changes it much, in
one place. So both tests look at the cell of the thumbnails that changes most, in itself and against the rest.
"""

import numpy as np

from tfgeval.arrays import Array

FEWEST_FRAMES = 20
"""A real speaker may keep still for less, and then an honest system matches the real video."""
WINDOW = 50
CELL_PIXELS = 8
"""A small face is lost in larger cells."""

STILL = 4.5
"""Grey levels. Heavy grain or compression reaches 3.9; a talking face has 8 or more."""
STILL_PEAK = 3.0
"""The cell that changes most, against the usual one. Stills reach 2.4; talking faces have 3.9 or more."""
COPIED = 6.0
"""Grey levels. H.264 at CRF 30 leaves up to 4.3, and a model of one speaker as little as 5.5."""
COPIED_PEAK = 2.9
"""The cell that differs most, against the lively ones. Copies reach 2.8; lip-sync systems have 4.1."""
DOUBTFUL, COPIED_STRAY = 4.5, 1.6
"""Above the first, in grey levels, a copy's errors must also lie where things move, as a codec's do.
The second is that peak, times the largest difference as a share of its cell's real motion. H.264 at CRF 28
reaches 1.6, and good models of one speaker have 1.7 or more."""
RESTING = 3.0
"""Grey levels that are added to each cell's motion in that share."""


def is_still(grey: Array) -> bool:
    """Whether nothing moves but noise, from the first frame to the last."""
    if len(grey) < FEWEST_FRAMES:
        return False
    first, worst = grey[:WINDOW].mean(axis=0, dtype=np.float32), np.zeros(grey.shape[1:])
    for window in _windows(len(grey)):
        worst = np.maximum(worst, _spread(grey[window] - first))
        if worst.max() > STILL:
            return False
    return bool(worst.max() < STILL_PEAK * (np.median(worst) + 0.5))


def is_copy(real: Array, made: Array, anywhere: bool = False) -> bool:
    """Whether lined-up thumbnails differ by no more than a codec, a resize, blur or grain would make them.

    With `anywhere` it asks only that the difference is small, not that it is even: for finer cells.
    """
    if len(made) < FEWEST_FRAMES:
        return False
    glance = slice(0, WINDOW, min(len(made), WINDOW) // 8)  # it rules out most honest clips for little work
    if _spread(_unexplained(_centred(real[glance]), _centred(made[glance]))).max() > 1.5 * COPIED:
        return False
    if is_still(real):
        return False
    windows, difference, motion = _windows(len(made)), np.zeros(made.shape[1:]), np.zeros(made.shape[1:])
    for window in windows:
        theirs, own = _centred(real[window]), _centred(made[window])
        if (spread := _spread(_unexplained(theirs, own))).max() > COPIED:
            return False
        moving = _spread(theirs)
        if not anywhere and spread.max() > DOUBTFUL:
            stray = _peak(spread, moving) * (spread / (moving + RESTING)).max()
            if stray > COPIED_STRAY:
                return False
        difference += spread**2 / len(windows)
        motion += moving**2
    return anywhere or _peak(np.sqrt(difference), motion) < COPIED_PEAK


def _peak(difference: Array, motion: Array) -> float:
    return float(difference.max() / (np.median(difference[motion >= np.quantile(motion, 0.8)]) + 0.1))


def _windows(frames: int) -> list[slice]:
    edges = np.linspace(0, frames, max(1, round(frames / WINDOW)) + 1).astype(int).tolist()
    return list(map(slice, edges, edges[1:]))


def _centred(grey: Array) -> Array:
    return grey - grey.mean(axis=0, dtype=np.float32)


def _spread(changes: Array) -> Array:
    """Each cell's root mean square, shared with its neighbours."""
    power = np.pad(np.square(changes).mean(axis=0), 1, "edge")
    power = power[:-2] + 2 * power[1:-1] + power[2:]
    return np.sqrt((power[:, :-2] + 2 * power[:, 1:-1] + power[:, 2:]) / 16)


def _unexplained(real: Array, made: Array) -> Array:
    """The difference that one slight filter, the same for the whole picture, does not account for."""
    padded = np.pad(real, ((0, 0), (1, 1), (1, 1)), "edge")
    around = [padded[:, :-2, 1:-1], padded[:, 2:, 1:-1], padded[:, 1:-1, :-2], padded[:, 1:-1, 2:]]
    terms, difference = np.stack([real, *around]).reshape(5, -1), (made - real).ravel()
    weights = np.linalg.lstsq(terms @ terms.T, terms @ difference)[0]
    if abs(weights.sum()) > 0.35:  # that is no longer the real motion, a little fainter or stronger
        return made - real
    return (difference - weights @ terms).reshape(made.shape)
