"""Lip motion too fast for speech: the mean distance that a lip point moves above 9 Hz.

It is in percent of the eye distance, after a zero-phase Butterworth filter. The tracker's own noise is part
of it, and a higher frame rate holds more of that, and a frozen mouth has none. So it is best near the real
video's own value.
"""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, Feature, Side, Timed
from tfgeval.features.lips.motion import LipMotion, Lips
from tfgeval.features.track import Track
from tfgeval.metrics.base import Metric, Rows
from tfgeval.networks.runtime import Runtime

CUT_OFF = 9.0
LOWEST_RATE = 20.0
FEWEST_FRAMES = 12


def lip_jitter(path: Track) -> Array:
    """For each frame of a path of 3-D points. NaN in gaps, and in stretches too short to filter."""
    from scipy.signal import butter, sosfiltfilt

    if path.rate < LOWEST_RATE:
        raise Unmeasurable(
            f"at {path.rate:.3g} fps no motion above {CUT_OFF:g} Hz shows; it needs {LOWEST_RATE:g}"
        )
    sections = butter(2, CUT_OFF, "highpass", fs=path.rate, output="sos")

    def fast(run: Array) -> Array:
        return sosfiltfilt(sections, run, axis=0) if len(run) >= FEWEST_FRAMES else run * np.nan

    points = np.hsplit(path.values, path.values.shape[1] // 3)
    return np.mean([np.linalg.norm(Track(p, path.rate).by_run(fast).values, axis=1) for p in points], axis=0)


class Jitter(Feature[Timed]):
    """Cached, because loading the filter would be half of a warm run."""

    id = "jitter"
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return (Lips(self.side),)

    def compute(self, runtime: Runtime, lips: LipMotion) -> Timed:
        lips.require_video()
        return Timed(lips.path.time, lip_jitter(lips.path))


def _measure(found: Timed) -> Rows:
    if np.isnan(found.value).all():
        raise Unmeasurable(f"the face never shows for {FEWEST_FRAMES} frames in a row")
    return Rows(found.time, 100 * found.value)


METRICS = (
    Metric(
        name="lip_jitter",
        label="Lip jitter",
        aspect="motion",
        summary="Lip motion too fast for speech, in percent of the eye distance",
        unit="%",
        direction="reference",
        inputs=(Jitter(GENERATED),),
        measure=_measure,
        beside_reference=True,
        tolerance=0.02,
        relative_tolerance=0.15,
        bounds=(0, None),
    ),
)
