"""Whether a generated picture follows its reference's motion, or moves in its own way.

What is compared is how each cell of the thumbnails changes from frame to frame, in the fifth of the picture
that moves most. That is mainly the head's outline, so a mouth that speaks the same words decides little.
Both clips are thumbnails at about 25 frames a second, lined up at their start.
"""

import numpy as np

from tfgeval.arrays import Array

FEWEST_FRAMES = 24
"""In less, any two smooth movements can look alike."""
FRAMES = 100
CELLS = 32
LIVELY_SHARE = 0.2
NOISE = 0.1
"""Squared grey levels. A cell that changes less than this counts for less."""

FOLLOWS = 0.38
"""Over 4 s, systems with a motion of their own reach 0.3. Those that follow keep 0.6, or 0.5 under grain."""
SURELY = 0.75
"""Reached by chance not even in a second."""
SLACK = 3
REACH = 25
SHIFTED = 0.55
"""Beyond `SLACK` frames. The more shifts are tried, the higher chance reaches."""
FOLLOWS_ELSEWHERE = 0.65
"""Over 4 s chance reaches 0.6, and over 2 s 0.8."""


def _changes(grey: Array) -> Array:
    """Frames x cells, smoothed a little against grain. Flicker is taken out, and a glitch is held down."""
    cells: Array = grey[:FRAMES].astype(np.float32)
    if cells.shape[1] > CELLS:
        rows = cells[:, ::2] + cells[:, 1::2]
        cells = (rows[..., ::2] + rows[..., 1::2]) / 4
    smooth = (cells[1:] + cells[:-1]).reshape(len(cells) - 1, -1) / 2
    changes = smooth[2:] - smooth[:-2]
    changes -= changes.mean(axis=1, keepdims=True)
    sizes = np.square(changes).mean(axis=1, keepdims=True) + NOISE
    changes *= np.sqrt(np.minimum(2 * np.median(sizes) / sizes, 1))
    return changes - changes.mean(axis=0)


def _lively(changes: Array, share: float) -> Array:
    return np.argsort(changes.var(axis=0), kind="stable")[-round(share * changes.shape[1]) :]


def _scaled(changes: Array) -> Array:
    return changes / np.sqrt(changes.var(axis=0) + NOISE)


def agreement(real: Array, made: Array, reach: int = 0) -> Array:
    """The mean correlation of the lively cells, at each shift from `-reach` to `reach` frames."""
    theirs, own = _changes(real), _changes(made)
    lively = _lively(theirs, LIVELY_SHARE)
    theirs, own = _scaled(theirs[:, lively]), _scaled(own[:, lively])
    products, enough = own @ theirs.T / max(np.square(theirs).sum(axis=1).mean(), 1e-6), 2 * len(own) / 3
    diagonals = (products.diagonal(shift) for shift in range(-reach, reach + 1))
    return np.array([diagonal.mean() if len(diagonal) >= enough else 0.0 for diagonal in diagonals])


def surely_follows(real: Array, made: Array) -> bool:
    """From the first second alone."""
    return bool(agreement(real[:FEWEST_FRAMES], made[:FEWEST_FRAMES])[0] > SURELY)


def follows(real: Array, made: Array) -> bool:
    """Also a little early or late."""
    found = agreement(real, made, REACH)
    near = found[REACH - SLACK : REACH + SLACK + 1]
    return bool(near.max() > FOLLOWS or found.max() > SHIFTED) or surely_follows(real, made)


def follows_elsewhere(real: Array, made: Array) -> bool:
    """Whether the lively generated cells change as some cell of the reference does: another crop of it."""
    theirs, own = _changes(real), _changes(made)
    own = own[:, _lively(own, LIVELY_SHARE / 2)]
    best = (_scaled(own).T @ _scaled(theirs)).max(axis=1) / len(own)
    return bool(np.median(best) > FOLLOWS_ELSEWHERE + 0.4 * (1 - min(len(real), FRAMES) / FRAMES))
