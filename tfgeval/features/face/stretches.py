"""The stretches of a clip in which the face shows without a break."""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable

SHORTEST_SECONDS = 0.5
LONGEST_STEP = 0.11
"""Between frames. At under 10 frames a second a blink can pass unseen."""


def stretches(time: Array, found: Array) -> list[Array]:
    """The frame indices of each stretch that is long enough to show motion."""
    frames = np.flatnonzero(found)
    breaks = np.flatnonzero((np.diff(frames) > 1) | (np.diff(time[frames]) > LONGEST_STEP)) + 1
    parts = [
        part for part in np.split(frames, breaks) if len(part) and np.ptp(time[part]) >= SHORTEST_SECONDS
    ]
    if not parts:
        raise too_brief()
    return parts


def too_brief() -> Unmeasurable:
    return Unmeasurable(f"no face shows for {SHORTEST_SECONDS:g} s on end, at 10 frames a second or more")
