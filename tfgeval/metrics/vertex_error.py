"""The two scores of speech-driven meshes, as in CodeTalker. Both are in the square of the meshes' unit.

`lve`: the largest squared error among the lip vertices of each frame, then the mean over frames.
`fdd`: for each upper-face vertex, the standard deviation over time of its squared displacement from the
template; reference minus generated, then the mean over vertices and over clips. Positive means too still.
"""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.meshes.vertex_errors import (
    LENGTH_RATIO,
    Dynamics,
    LipErrorRows,
    LipErrors,
    UpperDynamics,
)
from tfgeval.metrics.base import Metric, Rows
from tfgeval.notices import Notice


def measure_lips(errors: LipErrorRows) -> Rows:
    return Rows(errors.time, errors.error, notices=_lengths(errors.frames))


def measure_dynamics(upper: Dynamics) -> Rows:
    if upper.frames.min() < 2:
        raise Unmeasurable("one frame shows no motion")
    return Rows(np.zeros(1), np.array([upper.reference - upper.generated]), notices=_lengths(upper.frames))


def _lengths(frames: Array) -> list[Notice]:
    if frames.max() <= LENGTH_RATIO * frames.min():
        return []
    message = (
        f"The reference has {frames[0]} frames and the generated mesh {frames[1]}; only the first "
        f"{frames.min()} are scored. Check that both have one frame rate."
    )
    return [Notice(code="length_mismatch", message=message)]


METRICS = (
    Metric(
        name="lve",
        label="LVE",
        aspect="sync",
        summary="Lip vertex error: the largest squared error in each frame",
        unit="unit²",
        direction="lower",
        inputs=(LipErrors(),),
        measure=measure_lips,
        relative_tolerance=0.02,
        bounds=(0, None),
        digits=8,
    ),
    Metric(
        name="fdd",
        label="FDD",
        aspect="motion",
        summary="How much less the upper face moves than the real one; positive is too still",
        unit="unit²",
        direction="zero",
        inputs=(UpperDynamics(),),
        measure=measure_dynamics,
        relative_tolerance=0.05,
        digits=10,
    ),
)
