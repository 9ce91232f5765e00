"""By how many milliseconds the sound is late, and how well the lips follow it.

`av_offset` is the shift, within 600 ms, at which the lips correlate best with the motion that the sound calls
for; `sync_corr` is that correlation. `av_offset_change` compares lips with the reference's lips and sound
with its sound, which is far more precise.

Where most clips have a clear peak, the run's offset is the mean of those. Otherwise it is the peak of all the
clips' curves together, if that is clear.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED
from tfgeval.features.lips.sync import SHIFTS, Curves, LagCurve, SyncCurve
from tfgeval.figures import Line, Plot
from tfgeval.metrics.base import Metric, Pooled, Rows

_MILLISECONDS = 1000 * SHIFTS
_STEP = _MILLISECONDS[1] - _MILLISECONDS[0]


@dataclass(frozen=True)
class Clarity:
    """What a peak needs: a part that stays, and one that like chance falls with the root of the seconds."""

    height: tuple[float, float]
    lead: tuple[float, float]
    """Over the next peak."""


WITH_SOUND = Clarity(height=(0.2, 0.26), lead=(0.05, 0.05))
WITH_LIPS = Clarity(height=(0.25, 0.45), lead=(0.05, 0.15))


def av_offset(curve: Array, seconds: float, clarity: Clarity = WITH_SOUND) -> float:
    """The peak of a curve over `SHIFTS`, between its steps. Raises `Unmeasurable` where it is not clear."""
    best = int(curve.argmax())
    padded = np.pad(curve, 1, constant_values=-np.inf)
    peaks = (curve >= padded[:-2]) & (curve >= padded[2:]) & (np.abs(SHIFTS - SHIFTS[best]) > 0.045)
    rival = curve[peaks].max(initial=0)
    height, lead = np.array([clarity.height, clarity.lead]) @ [1, seconds**-0.5]
    if not (curve[best] >= max(height, rival + lead) and 0 < best < len(curve) - 1):
        raise Unmeasurable(
            f"no shift within 600 ms stands out: over {seconds:.1f} s the best correlates at "
            f"{curve[best]:.2f} and the next at {rival:.2f}"
        )
    before, top, after = curve[best - 1 : best + 2]
    return float(_MILLISECONDS[best] + _STEP * (after - before) / (2 * (2 * top - before - after)))


def _pool(clarity: Clarity, clips: Mapping[str, Curves]) -> Pooled:
    own, left_out, total, seconds = {}, {}, np.zeros(len(SHIFTS)), 0.0
    for name, blocks in clips.items():
        total, seconds = total + blocks.seconds @ blocks.curve, seconds + blocks.seconds.sum()
        try:
            own[name] = av_offset(blocks.mean(), blocks.seconds.sum(), clarity)
        except Unmeasurable as failure:
            left_out[name] = str(failure)
    curve = total / seconds
    if len(own) > len(left_out):
        rows = {name: _around(offset, clips[name], clips[name].mean()) for name, offset in own.items()}
        return Pooled(rows, left_out, own, [_plot(curve)])
    try:
        offset = av_offset(curve, seconds, clarity)
    except Unmeasurable as failure:
        return Pooled({}, left_out, own, [_plot(curve)], str(failure))
    rows = {name: _around(offset, blocks, curve) for name, blocks in clips.items()}
    return Pooled(rows, left_out, own, [_plot(curve)])


def _around(offset: float, blocks: Curves, curve: Array) -> Rows:
    return Rows(blocks.time, offset + _influence(blocks.curve, curve), blocks.seconds)


def _influence(curves: Array, pooled: Array) -> Array:
    """How far each curve pulls the pooled peak: its slope there, over the pooled curvature."""
    best = int(pooled.argmax())
    before, after = max(best - 2, 0), min(best + 2, len(pooled) - 1)
    slope = (curves[:, after] - curves[:, before] - pooled[after] + pooled[before]) / (4 * _STEP)
    return slope * (2 * _STEP) ** 2 / (2 * pooled[best] - pooled[before] - pooled[after])


def _plot(curve: Array) -> Plot:
    x, y = _MILLISECONDS.round().tolist(), curve.round(3).tolist()
    line = Line(label="All clips", x=x, y=y, marks=[int(curve.argmax())])
    return Plot(
        title="Correlation by shift", x_label="Sound late by (ms)", y_label="Correlation", lines=[line]
    )


def _at_peak(blocks: Curves) -> Rows:
    return Rows(blocks.time, blocks.curve[:, blocks.mean().argmax()], blocks.seconds)


_offset = partial(
    Metric,
    aspect="sync",
    unit="ms",
    direction="zero",
    measure=lambda curves: curves,
    additive=False,
    gate="change",
    digits=0,
)

METRICS = (
    _offset(
        name="av_offset",
        label="Sound offset",
        summary="How late the sound is against the lips",
        inputs=(SyncCurve(GENERATED),),
        pool=partial(_pool, WITH_SOUND),
        beside_reference=True,
        tolerance=30,
    ),
    _offset(
        name="av_offset_change",
        label="Offset against real",
        summary="How much later the sound is against the lips than in the reference",
        inputs=(LagCurve(),),
        pool=partial(_pool, WITH_LIPS),
        tolerance=20,
    ),
    Metric(
        name="sync_corr",
        label="Sync correlation",
        aspect="sync",
        summary="Correlation of the lips with the motion that the sound calls for, at the best shift",
        direction="higher",
        inputs=(SyncCurve(GENERATED),),
        measure=_at_peak,
        beside_reference=True,
        tolerance=0.03,
        bounds=(-1, 1),
    ),
)
