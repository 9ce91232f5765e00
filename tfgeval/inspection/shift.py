"""Whether the generated picture runs in step with the reference: not shifted, restarted or played backwards.

Each stretch of generated frames is laid against stretches of the reference, forwards and backwards. What is
compared is how the picture changes within the stretch, so a steady tint, blur or pasted patch counts for
nothing, and pixels that fit at no shift (a repainted mouth) are outvoted.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tfgeval.arrays import Array

WINDOW = 16
FEWEST_FRAMES = 6
REACH = 50
"""Frames searched on either side of each stretch. The first stretch is sought in the whole reference."""
LIVELY_SHARE = 1 / 8
STRETCHES = 128
"""Of the reference, compared at a time."""
QUIET = 0.25
"""Squared grey levels. A pixel that changes less than this counts for less."""
IN_STEP = 0.75
"""A stretch that fits this well as it stands, and no better a frame away, needs no search."""
GOOD_FIT = 0.6
CLEAR_GAIN = 0.6
"""A shift must leave at most this share of the misfit that there is without it.

In a stretch shorter than `WINDOW`, which chance fits better, it must leave that much less.
"""


@dataclass(frozen=True)
class Slip:
    """From generated frame `start` on, frame `i` shows the reference's `offset + step * i`."""

    start: int
    offset: int
    step: int = 1

    def continues(self, earlier: "Slip") -> bool:
        return (self.offset, self.step) == (earlier.offset, earlier.step)


def _misfits(made: Array, real: Array) -> Array:
    """From 0 (the same changes) through 1 (unrelated), for each stretch of `real`: forwards, then backwards.

    Each pixel's course over a stretch is centred, and scaled towards unit length.
    """
    length = len(made)
    own = made - made.mean(axis=0)
    own /= np.sqrt((own**2).sum(axis=0) + QUIET * length)
    own_size, found = (own**2).sum(axis=0), []
    for first in range(0, len(real) - length + 1, STRETCHES):
        part = real[first : first + STRETCHES + length - 1].astype(np.float32)
        part -= part.mean(axis=0)
        courses = sliding_window_view(part, length, axis=0).transpose(1, 0, 2)
        sums = np.ascontiguousarray(courses) @ np.stack([own, own[::-1], np.ones_like(own)]).T
        squares = sum(part[step : len(part) - length + 1 + step] ** 2 for step in range(length))
        power = np.maximum(squares - sums[..., 2].T ** 2 / length, 0)
        sizes = power / (power + QUIET * length) + own_size
        gaps = sizes - 2 * sums[..., :2].T / np.sqrt(power + QUIET * length)
        found.append(np.sqrt(np.maximum(gaps, 0)).sum(axis=2) / (np.sqrt(sizes).sum(axis=1) + 1e-6))
    return np.concatenate(found, axis=1) ** 2


def _best(made: Array, real: Array, start: int, everywhere: bool) -> tuple[Slip | None, bool]:
    """The stretch's slip if it clearly has one, and whether it moves with the reference at all."""
    length, last = len(made), len(real) - len(made)
    made = made.astype(np.float32)
    lively = np.argsort(spread := made.std(axis=0))[-round(LIVELY_SHARE * made.shape[1]) :]
    if spread.max() < 0.5:
        return None, False

    def misfits(first: int, final: int) -> Array:
        return _misfits(made[:, lively], real[first : final + length][:, lively])

    close = misfits(max(0, start - 1), min(last, start + 1))[0]
    plain = close[min(start, 1)]
    if plain < 1 - IN_STEP and plain == close.min():
        return None, True
    near = max(0, start - REACH), min(last, start + REACH)
    spans = [(0, last)] if everywhere else [(0, min(REACH, last)), near]
    found = np.concatenate([misfits(*span) for span in spans], axis=1)
    backwards, place = np.unravel_index(np.argmin(found), found.shape)
    if found[backwards, place] > min(1 - GOOD_FIT, CLEAR_GAIN * plain * length / WINDOW):
        return None, bool(plain < 1 - GOOD_FIT)
    first = int(np.concatenate([np.arange(low, high + 1) for low, high in spans])[place])
    return Slip(start, first + length - 1 + start, -1) if backwards else Slip(start, first - start), True


def find_slip(reference: Array, generated: Array, lead: int = 0) -> tuple[Slip | None, bool]:
    """The first slip that lasts, and whether the two clips share most of their motion.

    Both are thumbnails at one rate; generated frame `i` is meant to show the reference's `i + lead`.
    """
    real, made = reference.reshape(len(reference), -1), generated.reshape(len(generated), -1)
    skipped = max(0, -lead)
    made, lead = made[skipped:], lead + skipped
    common = min(len(made), len(real) - lead)
    if common < FEWEST_FRAMES:
        return None, False
    length = min(WINDOW, max(FEWEST_FRAMES, common // 2))
    starts = np.unique([*range(0, common - length, length // 2), common - length]).tolist()
    fitting, previous = 0, None
    for start in starts:
        slip, fits = _best(made[start : start + length], real, start + lead, everywhere=start <= length // 2)
        if slip and (len(starts) == 1 or (previous and slip.continues(previous))):
            first = previous or slip
            begins = _onset(made, real, first, lead, length) if fitting else 0
            return Slip(begins + skipped, first.offset + first.step * (lead - skipped), first.step), True
        fitting += fits and slip is None
        previous = slip
    return None, 2 * fitting > len(starts)


def _onset(made: Array, real: Array, slip: Slip, lead: int, length: int) -> int:
    """The frame from which following the slip fits better than staying in step."""
    frames = np.arange(max(0, slip.start - lead - 2 * length), slip.start - lead + length)
    errors = []
    for shown in (frames + lead, slip.offset + slip.step * (frames + lead)):
        difference = made[frames].astype(np.float32) - real[shown.clip(0, len(real) - 1)]
        errors.append(np.abs(difference).mean(axis=1))
    gain = np.cumsum((errors[0] - errors[1])[::-1])[::-1]
    return int(frames[np.argmax(gain)])
