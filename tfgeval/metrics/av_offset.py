"""By how many milliseconds the sound is late, and how well the lips follow it.

`av_offset` is the shift, within 600 ms, at which the lips correlate best with the motion that the sound calls
for; `sync_corr` is that correlation. `av_offset_change` compares lips with the reference's lips and sound
with its sound, which is far more precise. A clip whose sound drifts has its mean offset.

Where most clips have a clear peak, the run's offset is the mean of those. Otherwise it is the peak of all the
clips' curves together, if that is clear.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, Maybe
from tfgeval.features.lips.offsets import (
    MILLISECONDS,
    STEP_MS,
    WITH_LIPS,
    WITH_SOUND,
    Clarity,
    Drift,
    RealOffset,
    SoundDrift,
    clear_offset,
    find_drift,
)
from tfgeval.features.lips.sync import Curves, LagCurve, SyncCurve
from tfgeval.figures import Line, Plot
from tfgeval.metrics.base import Metric, Pooled, Rows


@dataclass(frozen=True)
class _Clip:
    blocks: Curves
    drift: Drift | None

    def offset(self, clarity: Clarity) -> Rows:
        if self.drift:
            return Rows(self.blocks.time, self.drift.offsets, self.blocks.seconds)
        curve = self.blocks.mean()
        return _around(clear_offset(curve, self.blocks.seconds.sum(), clarity), self.blocks, curve)


def _with_sound(blocks: Curves, drift: Drift | None, _for_its_notice: float | None) -> _Clip:
    return _Clip(blocks, drift)


def _with_lips(blocks: Curves, _for_its_notice: float | None) -> _Clip:
    return _Clip(blocks, find_drift(blocks, WITH_LIPS))


def _pool(clarity: Clarity, caption: str, clips: Mapping[str, _Clip]) -> Pooled:
    own, left_out, total, seconds = {}, {}, np.zeros(len(MILLISECONDS)), 0.0
    for name, clip in clips.items():
        total, seconds = total + clip.blocks.seconds @ clip.blocks.curve, seconds + clip.blocks.seconds.sum()
        try:
            own[name] = clip.offset(clarity)
        except Unmeasurable as failure:
            left_out[name] = str(failure)
    curve, values = total / seconds, {name: rows.mean() for name, rows in own.items()}
    pooled = Pooled(own, left_out, values, [_plot(curve, caption)])
    if len(own) > len(left_out):
        return pooled
    try:
        offset = clear_offset(curve, seconds, clarity)
    except Unmeasurable as failure:
        return replace(pooled, rows={}, reason=str(failure))
    return replace(pooled, rows={name: _around(offset, clip.blocks, curve) for name, clip in clips.items()})


def _around(offset: float, blocks: Curves, curve: Array) -> Rows:
    return Rows(blocks.time, offset + _influence(blocks.curve, curve), blocks.seconds)


def _influence(curves: Array, pooled: Array) -> Array:
    """How far each curve pulls the pooled peak: its slope there, over the pooled curvature."""
    best = int(pooled.argmax())
    before, after = max(best - 2, 0), min(best + 2, len(pooled) - 1)
    slope = (curves[:, after] - curves[:, before] - pooled[after] + pooled[before]) / (4 * STEP_MS)
    return slope * (2 * STEP_MS) ** 2 / (2 * pooled[best] - pooled[before] - pooled[after])


def _plot(curve: Array, caption: str) -> Plot:
    return Plot(
        title="Correlation by shift",
        caption=f"{caption} The dotted line is the value in the tables. As a mean of the clips' own peaks, "
        "it can lie beside the peak of this curve.",
        x_label="Sound late by (ms)",
        y_label="Correlation",
        lines=[Line(label="All clips", x=MILLISECONDS.round().tolist(), y=curve.round(3).tolist())],
        value_on_x=True,
    )


def _at_peak(blocks: Curves) -> Rows:
    return Rows(blocks.time, blocks.curve[:, blocks.mean().argmax()], blocks.seconds)


_offset = partial(Metric, aspect="sync", unit="ms", direction="zero", additive=False, gate="change", digits=0)

METRICS = (
    _offset(
        name="av_offset",
        label="Sound offset",
        summary="How late the sound is against the lips; positive is late and negative is early",
        inputs=(SyncCurve(GENERATED), Maybe(SoundDrift(GENERATED)), Maybe(RealOffset())),
        measure=_with_sound,
        pool=partial(
            _pool,
            WITH_SOUND,
            "How well the lips fit the sound at each shift. One tall peak at 0 means that they are in sync. "
            "A low or wide peak means a poor fit, or clips that are out by different amounts.",
        ),
        beside_reference=True,
        tolerance=30,
        version=2,
    ),
    _offset(
        name="av_offset_change",
        label="Offset against real",
        summary="How much later the sound is against the lips than in the real video; positive is later",
        inputs=(LagCurve(), Maybe(RealOffset())),
        measure=_with_lips,
        pool=partial(
            _pool,
            WITH_LIPS,
            "How well the generated lips fit the real lips at each shift. "
            "One tall peak at 0 means that both move at the same moments.",
        ),
        tolerance=20,
        version=2,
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
