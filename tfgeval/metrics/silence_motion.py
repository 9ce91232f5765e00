"""What the mouth does while nobody speaks, in percent of the eye distance.

`silence_motion` is the mean speed of the mouth's height and width in pauses, and `silence_opening` the mean
gap between the lips. A pause keeps 160 ms away from any voice, since lips prepare for a word and settle after
it. Real speakers breathe and smile in pauses, so each is best near the real video's own value.
"""

from functools import partial

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED
from tfgeval.features.lips.motion import LipMotion, Lips
from tfgeval.features.lips.paths import LIP_SIGMA
from tfgeval.features.speech.acoustics import STEP
from tfgeval.features.speech.cues import Cues, SoundCues
from tfgeval.features.track import Track
from tfgeval.metrics.base import Metric, Rows

MARGIN = 0.16
LEAST_SECONDS = 0.2


def speed(shape: Track) -> Array:
    """Per second, from each frame's predecessor, after smoothing away the landmarks' noise."""
    steps = np.diff(shape.smoothed(LIP_SIGMA).values, axis=0, prepend=np.nan)
    return np.linalg.norm(steps, axis=1) * shape.rate


def in_pauses(quiet: Array, time: Array, values: Array) -> Rows:
    """The values at the times that lie deep in the `quiet` steps of the sound."""
    from scipy.ndimage import minimum_filter1d

    deep = np.append(minimum_filter1d(quiet, 2 * round(MARGIN / STEP) + 1, mode="nearest"), False)
    kept = deep[np.minimum(np.rint(time / STEP).astype(int), len(quiet))] & np.isfinite(values)
    if (seconds := kept.mean() * time[-1]) < LEAST_SECONDS:
        raise Unmeasurable(f"the lips show during only {seconds:.2f} s of pauses; it needs {LEAST_SECONDS} s")
    return Rows(time[kept], 100 * values[kept])


def _motion(lips: LipMotion, cues: SoundCues) -> Rows:
    shape = lips.measures("height", "width")
    return in_pauses(cues.quiet, shape.time, speed(shape))


def _opening(lips: LipMotion, cues: SoundCues) -> Rows:
    gap = lips.measures("gap")
    return in_pauses(cues.quiet, gap.time, np.maximum(gap.values[:, 0], 0))


_in_silence = partial(
    Metric,
    aspect="sync",
    direction="reference",
    inputs=(Lips(GENERATED), Cues(GENERATED)),
    beside_reference=True,
    relative_tolerance=0.2,
    bounds=(0, None),
    digits=1,
)

METRICS = (
    _in_silence(
        name="silence_motion",
        label="Motion in pauses",
        summary="Speed of the mouth in pauses",
        unit="%/s",
        measure=_motion,
        tolerance=2,
    ),
    _in_silence(
        name="silence_opening",
        label="Opening in pauses",
        summary="Gap between the lips in pauses",
        unit="%",
        measure=_opening,
        tolerance=0.5,
    ),
)
