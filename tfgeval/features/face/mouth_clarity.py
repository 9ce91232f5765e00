"""Whether the mouth shows. The mesh draws closed lips on anything that covers it.

Going down over real lips, the picture darkens where they meet and then brightens again. Skin, a mask or a
smear has no such valley. Its depth is set against the mouth's brightness and against the same valley in the
eyes, so that it depends little on skin tone, light and focus. Blur can fill the valley under a moustache, so
a steep slope over the lips, or lips that the mesh finds apart, also count as a mouth.
"""

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.features.face.landmarks import EYE_CORNERS, LIPS
from tfgeval.networks.mesh_model import placement, rotation

FAINT = 0.07
SHORTEST_SECONDS = 1.0
"""Closed lips in a beard may be faint for a moment."""
FLAT = 0.02
"""A mouth with less than this share of the eyes' contrast has been painted over."""

_SIDE = 16
_EYES = np.array([(33, 133), (362, 263)])
_VOTE_SECONDS = 0.5
_SLOPE_WEIGHT, _GAP_WEIGHT = 0.2, 1.2


def mouth_clarity(image: Image, shape: Array, pixel_aspect: float = 1.0) -> float:
    """About 0.7 for real lips, near 0 for a cover, and NaN for a flat one. `shape` is a mesh as displayed."""
    from tfgeval.networks.sampling import sample_picture

    across = np.subtract(*shape[EYE_CORNERS[::-1]])
    turn, unit = rotation(across), float(np.linalg.norm(across))

    def strips(points: Array, width: float, height: float) -> Array:
        matrix = placement(turn, shape[points, :2].mean(axis=0), np.array([width, height]), _SIDE)
        patch = (
            sample_picture(image, matrix / [[pixel_aspect], [1]], _SIDE).reshape(_SIDE, 4, -1).mean(axis=2)
        )
        return (patch[1:] + patch[:-1]) / 2

    width, height, gap = np.linalg.norm(shape[[61, 0, 13], :2] - shape[[291, 17, 14], :2], axis=1)
    mouth = strips(LIPS, 2 / 3 * width, max(1.1 * height, unit / 5))
    eyes = np.hstack([strips(eye, unit / 7, unit / 3) for eye in _EYES])
    if np.ptp(mouth) <= FLAT * np.ptp(eyes):
        return np.nan
    valley = np.sort(_valleys(mouth))[1:3].mean() / np.sqrt(mouth.mean() * (_valleys(eyes).mean() + 1e-3))
    slope = np.ptp(mouth.mean(axis=1)) / mouth.mean()
    return float(max(valley, _SLOPE_WEIGHT * slope, _GAP_WEIGHT * gap / unit))


def _valleys(strips: Array) -> Array:
    """For each column, how far it sinks below the lower of its two shores."""
    above, below = np.maximum.accumulate(strips), np.maximum.accumulate(strips[::-1])[::-1]
    return (np.minimum(above, below) - strips).max(axis=0)


def hidden_frames(time: Array, clarity: Array) -> Array:
    """Of the frames that show a face, those whose mouth is flat, or mostly faint for a second or more."""
    first, last = np.searchsorted(time, [time - _VOTE_SECONDS, time + _VOTE_SECONDS])
    clear = np.append(0, np.cumsum(clarity >= FAINT))
    faint = 2 * (clear[last] - clear[first]) < last - first
    hidden = np.isnan(clarity)
    for start, stop in np.flatnonzero(np.diff(faint, prepend=False, append=False)).reshape(-1, 2):
        hidden[start:stop] |= time[stop - 1] - time[start] >= SHORTEST_SECONDS or faint.all()
    return hidden
