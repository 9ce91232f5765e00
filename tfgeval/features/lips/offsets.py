"""From sync curves to milliseconds by which the sound is late: at a clear peak, or along a drift."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Feature, Side
from tfgeval.features.facts import SAME_SPEECH, Fact
from tfgeval.features.lips.sync import SHIFTS, Curves, SyncCurve
from tfgeval.features.speech.acoustics import STEP
from tfgeval.networks.runtime import Runtime
from tfgeval.notices import Notice

MILLISECONDS = 1000 * SHIFTS
STEP_MS = 1000 * STEP
OUT_OF_SYNC = 100
"""Milliseconds from which a real clip is no model of timing."""
CHANCE = 0.19
"""The spread of the correlation with other speech, over one second. It falls with the root of the seconds."""
REAL_FIT, REAL_SPREAD = 0.5, 0.1
"""The correlation of real speakers at their true offset, and how they differ in it."""
LEAST_DRIFT, FASTEST_DRIFT = 100, 60
"""In milliseconds over the whole clip, and in milliseconds a second."""
_DRIFT_SECONDS, _SIDE_SECONDS = 3, 2
_DRIFT_LEAD = 0.025, 0.1
"""Over the best constant offset, in the form of `Clarity`."""
_JUMP_HANDICAP = 0.02
"""A jump has one more number to choose than a slope, and gains about this much by it."""


@dataclass(frozen=True)
class Clarity:
    """What a peak needs: a part that stays, and one that like chance falls with the root of the seconds."""

    height: tuple[float, float]
    lead: tuple[float, float]
    """Over the next peak."""


WITH_SOUND = Clarity(height=(0.2, 0.26), lead=(0.05, 0.05))
WITH_LIPS = Clarity(height=(0.25, 0.45), lead=(0.05, 0.15))


def peaks(curve: Array) -> Array:
    """Whether each point is at least as high as its neighbours."""
    padded = np.pad(curve, 1, constant_values=-np.inf)
    return (curve >= padded[:-2]) & (curve >= padded[2:])


def clear_offset(curve: Array, seconds: float, clarity: Clarity = WITH_SOUND) -> float:
    """The peak of a curve over `SHIFTS`. Raises `Unmeasurable` where it does not stand out."""
    best = int(curve.argmax())
    rival = curve[peaks(curve) & (np.abs(SHIFTS - SHIFTS[best]) > 0.045)].max(initial=0)
    height, lead = np.array([clarity.height, clarity.lead]) @ [1, seconds**-0.5]
    if not (curve[best] >= max(height, rival + lead) and 0 < best < len(curve) - 1):
        raise Unmeasurable(
            f"no shift within 600 ms stands out: over {seconds:.1f} s the best correlates at "
            f"{curve[best]:.2f} and the next at {rival:.2f}"
        )
    return between_steps(curve, best)


def between_steps(curve: Array, peak: int) -> float:
    """The top of the parabola through a peak and its neighbours."""
    before, top, after = np.pad(curve, 1, "reflect")[peak : peak + 3]
    return float(MILLISECONDS[peak] + STEP_MS * (after - before) / (2 * (2 * top - before - after) or 1))


@dataclass(frozen=True)
class Drift:
    """An offset that changes within a clip: steadily, or in one jump."""

    offsets: Array
    """In each block of the curves."""
    fit: float
    """The correlation along them."""
    rate: float | None = None
    """Milliseconds by which the sound gets later each second."""
    jump: float | None = None
    """The second of the jump."""


def find_drift(blocks: Curves, clarity: Clarity = WITH_SOUND) -> Drift | None:
    """The slope or the jump that fits best, where that is clearly better than any constant offset."""
    if (seconds := blocks.seconds.sum()) < _DRIFT_SECONDS:
        return None
    needed, found = blocks.mean().max() + np.dot(_DRIFT_LEAD, [1, seconds**-0.5]), []
    for kind in (_slope, _jump):
        with suppress(Unmeasurable):
            found.append(kind(blocks, clarity))
    clear = [drift for drift in found if drift.fit >= needed and np.ptp(drift.offsets) >= LEAST_DRIFT]
    return max(clear, key=lambda drift: drift.fit - _JUMP_HANDICAP * (drift.rate is None), default=None)


def _slope(blocks: Curves, clarity: Clarity) -> Drift:
    rates, elapsed = _rates(np.ptp(blocks.time)), blocks.time - blocks.time[0]
    lines = np.stack([_along(blocks, rate) for rate in rates])
    best = int(lines.max(axis=1).argmax())
    first = clear_offset(lines[best], blocks.seconds.sum(), clarity)
    return Drift(first + rates[best] * elapsed, float(lines[best].max()), rate=float(rates[best]))


def _jump(blocks: Curves, clarity: Clarity) -> Drift:
    so_far, seconds = np.cumsum(blocks.seconds[:, None] * blocks.curve, axis=0), np.cumsum(blocks.seconds)
    fits = (so_far.max(axis=1) + (so_far[-1] - so_far).max(axis=1)) / seconds[-1]
    last = int(fits[:-1].argmax())
    sides = (so_far[last], seconds[last]), (so_far[-1] - so_far[last], seconds[-1] - seconds[last])
    if min(length for _, length in sides) < _SIDE_SECONDS:
        raise Unmeasurable("one side of the jump is too short")
    before, after = (clear_offset(total / length, length, clarity) for total, length in sides)
    offsets = np.where(blocks.time <= blocks.time[last], before, after)
    return Drift(offsets, float(fits[last]), jump=float(blocks.time[last + 1]))


def _rates(span: float) -> Array:
    """Neighbours part by at most 15 ms before the clip ends or the offset is out of reach."""
    rates = [0.0]
    while rates[-1] < FASTEST_DRIFT:
        rates.append(rates[-1] + 15 * max(1 / span, rates[-1] / np.ptp(MILLISECONDS)))
    return np.concatenate([rates, np.negative(rates[1:])])


def _along(blocks: Curves, rate: float) -> Array:
    """The clip's curve by the offset at its first block, were the sound to drift at this rate."""
    moved = np.rint(rate * (blocks.time - blocks.time[0]) / STEP_MS).astype(int)
    near = np.abs(moved) < len(SHIFTS)
    places = moved[near, None] + np.arange(len(SHIFTS))
    curves = np.take_along_axis(blocks.curve[near], places.clip(0, len(SHIFTS) - 1), axis=1)
    return blocks.seconds[near] @ (curves * (places >= 0) * (places < len(SHIFTS))) / blocks.seconds.sum()


class SoundDrift(Feature[Drift]):
    id = "sounddrift"
    version = 2
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return (SyncCurve(self.side),)

    def compute(self, runtime: Runtime, blocks: Curves) -> Drift:
        if (drift := find_drift(blocks)) is None:
            raise Unmeasurable("the sound does not drift")
        return drift

    def notices(self, drift: Drift) -> list[Notice]:
        sound = "The sound" if self.side == GENERATED else "The real clip's sound"
        ends = f"from {_in_words(drift.offsets[0])} to {_in_words(drift.offsets[-1])}"
        if drift.rate is None:
            message = f"{sound} jumps at about {drift.jump:.0f} s, {ends}. Look for lost or added frames."
        else:
            message = (
                f"{sound} drifts by {drift.rate:+.0f} ms a second ({drift.rate / 1000:+.1%}), "
                f"{ends}. Check the video's frame rate and the sound's sample rate."
            )
        return [Notice(code="av_drift", message=message)]


class RealOffset(Feature[float]):
    """Of a reference that speaks the generated clip's sound, where it is clear."""

    id = "realoffset"

    def requires(self) -> tuple[Fact, ...]:
        return (SAME_SPEECH,)

    def inputs(self) -> tuple[Feature, ...]:
        return (SyncCurve(REFERENCE),)

    def compute(self, runtime: Runtime, blocks: Curves) -> float:
        return clear_offset(blocks.mean(), blocks.seconds.sum())

    def notices(self, offset: float) -> list[Notice]:
        message = (
            f"The real clip's own sound is {_in_words(offset)}, so lips that keep to the sound differ "
            "from the real ones. Judge sync by av_offset_error, or move the real clip's sound."
        )
        return [Notice(code="reference_out_of_sync", message=message)] if abs(offset) > OUT_OF_SYNC else []


def _in_words(offset: float) -> str:
    return f"{abs(offset):.0f} ms {'early' if offset < 0 else 'late'}"
