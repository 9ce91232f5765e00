"""The share of frames in which the generated face and its mouth show, of those in which the real ones do.

Without a reference that matches frame by frame, it is the share of all frames. Landmark metrics skip
faceless frames, which would reward a system's worst failures; this shows them.
"""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Maybe
from tfgeval.features.face.mouth_view import Mouth, MouthView
from tfgeval.features.timeline import FramePairs, Pairing
from tfgeval.metrics.base import Metric, Rows


def face_coverage(reference: Array | None, generated: Array) -> float:
    """From one boolean per frame and side: whether a face was found."""
    return float(np.nanmean(_covered(reference, generated)))


def _covered(reference: Array | None, generated: Array) -> Array:
    expected = np.ones(np.shape(generated), bool) if reference is None else np.asarray(reference, bool)
    if expected.shape != np.shape(generated) or not expected.size:
        raise InputError(f"Give one flag per frame, not shapes {expected.shape} and {np.shape(generated)}.")
    if not expected.any():
        raise Unmeasurable("the reference shows no face")
    return np.where(expected, np.asarray(generated, bool), np.nan)


def _measure(made: MouthView, real: MouthView | None, pairs: FramePairs | None) -> Rows:
    if real is None or pairs is None:
        return Rows(made.time, _covered(None, made.shows))
    return Rows(pairs.time, _covered(real.shows[pairs.reference], made.shows[pairs.generated]))


METRICS = (
    Metric(
        name="face_coverage",
        label="Face found",
        aspect="picture",
        summary="Share of frames in which the generated face is found, with its mouth uncovered",
        direction="higher",
        inputs=(Mouth(GENERATED), Maybe(Mouth(REFERENCE)), Maybe(Pairing())),
        measure=_measure,
        tolerance=0.01,
        bounds=(0, 1),
    ),
)
