"""Whether the generated picture runs in step with the reference: not shifted, restarted or played backwards.

Each stretch of generated frames is laid against stretches of the reference, forwards and backwards. What is
compared is how the picture changes within the stretch, so a steady tint, blur or pasted patch counts for
nothing, and pixels that fit at no shift (a repainted mouth) are outvoted.
"""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array

WINDOW = 16
FEWEST_FRAMES = 6
REACH = 50
"""Frames searched on either side of each stretch. The first stretch is sought in the whole reference."""
PIXELS = 512
IN_STEP = 0.99
"""A stretch that fits this well as it stands needs no search."""
GOOD_FIT = 0.6
CLEAR_GAIN = 0.6
"""A shift must leave at most this share of the misfit that there is without it."""


@dataclass(frozen=True)
class Slip:
    """From generated frame `start` on, frame `i` shows the reference's `offset + step * i`."""

    start: int
    offset: int
    step: int = 1

    def continues(self, earlier: "Slip") -> bool:
        return (self.offset, self.step) == (earlier.offset, earlier.step)


def _changes(frames: Array) -> Array:
    """Each pixel's course over the stretch (axis -2), centred and scaled towards unit length."""
    centred = frames - frames.mean(axis=-2, keepdims=True)
    return centred / np.sqrt((centred**2).sum(axis=-2, keepdims=True) + 0.25 * frames.shape[-2])


def _misfits(made: Array, real: Array, starts: Array, step: int) -> Array:
    """From 0 (the same changes) through 1 (unrelated), for the reference's stretch from each of `starts`."""
    own, found = _changes(made), []
    for some in np.array_split(starts, max(1, len(starts) // 256)):
        theirs = _changes(real[some[:, None] + step * np.arange(len(made))].astype(np.float32))
        gap = ((theirs - own) ** 2).sum(axis=1)
        found.append(
            np.sqrt(gap).sum(axis=1)
            / (np.sqrt((theirs**2).sum(axis=1) + (own**2).sum(axis=0)).sum(axis=1) + 1e-6)
        )
    return np.concatenate(found) ** 2


def _best(made: Array, real: Array, start: int, everywhere: bool) -> tuple[Slip | None, bool]:
    """The stretch's slip if it clearly has one, and whether it moves with the reference at all."""
    length, last = len(made), len(real) - len(made)
    lively = np.argsort(made.std(axis=0))[-PIXELS:]
    made = made[:, lively].astype(np.float32)
    if made.std(axis=0).max() < 0.5:
        return None, False
    plain = (
        _misfits(made, real[start : start + length, lively], np.array([0]), 1)[0] if start <= last else 1.0
    )
    if plain < 1 - IN_STEP:
        return None, True
    near = np.arange(max(0, start - REACH), min(last, start + REACH) + 1)
    starts = np.arange(last + 1) if everywhere else np.union1d(near, np.arange(min(REACH, last) + 1))
    rows = np.unique(starts[:, None] + np.arange(length))
    part, places = real[rows][:, lively], np.searchsorted(rows, starts)
    misfits = np.stack([_misfits(made, part, places, 1), _misfits(made, part, places + length - 1, -1)])
    backwards, place = np.unravel_index(np.argmin(misfits), misfits.shape)
    if misfits[backwards, place] > min(1 - GOOD_FIT, CLEAR_GAIN * plain):
        return None, bool(plain < 1 - GOOD_FIT)
    first = int(starts[place])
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
