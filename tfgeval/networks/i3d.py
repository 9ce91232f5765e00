"""I3D on Kinetics-400, as FVD uses it: 400 logits for a window of 16 frames."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.errors import Unmeasurable
from tfgeval.networks.network import Network
from tfgeval.networks.runtime import Runtime

SIDE = 224
WINDOW = 16
FEWEST_FRAMES = 9
CLASSES = 400
NETWORK = Network("i3d", "i3d", winograd=range(96, 385))


def prepare(frame: Image) -> Array:
    """224 x 224 x 3 in [-1, 1]: the middle of the frame, once its shorter side is 224.

    The resizing is bilinear without antialiasing.
    """
    height, width = frame.shape[:2]
    scale = SIDE / min(height, width)
    (top, bottom, down), (left, right, across) = (
        _neighbours(side, SIDE if side == min(height, width) else math.ceil(side * scale))
        for side in (height, width)
    )
    upper, lower = (
        _between(rows.take(left, 1), rows.take(right, 1), across[:, None])
        for rows in (frame[top], frame[bottom])
    )
    return _between(upper, lower, down[:, None, None]) / 127.5 - 1


def _neighbours(length: int, resized: int) -> tuple[Array, Array, Array]:
    """For the middle 224 of `resized` places: the pixel before, the pixel after, and the latter's share."""
    places = (np.arange(SIDE) + (resized - SIDE) // 2 + 0.5) * length / resized - 0.5
    before, share = np.divmod(np.clip(places, 0, length - 1), 1)
    before = before.astype(int)
    return before, np.minimum(before + 1, length - 1), share.astype(np.float32)


def _between(one: Array, other: Array, share: Array) -> Array:
    return one * (1 - share) + other * share


def logits(runtime: Runtime, windows: Sequence[Sequence[Array]]) -> Array:
    """n x 400 for windows of prepared frames, all of one length. Each window takes one thread."""
    if (length := len(windows[0])) < FEWEST_FRAMES:
        raise Unmeasurable(f"I3D needs at least {FEWEST_FRAMES} frames, not {length}")
    return runtime.run(replace(NETWORK, length=length), [np.stack(window) for window in windows])[0]


def window_logits(runtime: Runtime, frames: Sequence[Image]) -> Array:
    """400 for one window of uint8 RGB frames."""
    return logits(runtime, [[prepare(frame) for frame in frames]])[0]
