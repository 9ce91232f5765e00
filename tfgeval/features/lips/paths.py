"""The lips' path, as coarticulation is measured on it.

Noise in landmarks lengthens a path, which would reward flicker. A video's path is therefore smoothed, brought
to one rate and projected onto the reference's leading components. A mesh sequence is taken as it is.
"""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.face.landmarks import LIPS
from tfgeval.features.lips.motion import LipMotion
from tfgeval.features.track import Track

LIP_SIGMA = 0.04
VIDEO_RATE = 25.0
COMPONENTS = 3
DRIFT_SIGMA = 0.2


def treated(lips: LipMotion, basis: LipMotion) -> Track:
    """The path to measure, on the components of `basis`."""
    if not lips.is_video:
        return lips.path
    axes = leading_components(basis.path.smoothed(LIP_SIGMA))
    path = lips.path
    return Track(path.values @ axes, path.rate).smoothed(LIP_SIGMA).resampled(VIDEO_RATE)


def motion(path: Track) -> float:
    """How far a lip point strays from its drift, as the RMS over the liveliest quarter of frames."""
    squares = np.square(path.values - path.smoothed(DRIFT_SIGMA).values)[path.known].sum(axis=1)
    return (
        float(np.sqrt(np.sort(squares)[len(squares) * 3 // 4 :].mean() / len(LIPS))) if len(squares) else 0.0
    )


def leading_components(path: Track) -> Array:
    """Dimensions x `COMPONENTS`, the largest first."""
    known = path.values[path.known]
    known = known - known.mean(axis=0)
    return np.linalg.eigh(known.T @ known)[1][:, ::-1][:, :COMPONENTS]
