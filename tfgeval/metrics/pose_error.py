"""The mean absolute difference of yaw, pitch and roll between corresponding frames, in degrees.

Both heads are fitted to the real clip's mean face, and their angles are counted from its mean pose.
"""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.features.face.pose import angles, mean_turn, turns, upright_face
from tfgeval.features.timeline import FramePairs, Pairing
from tfgeval.metrics.base import Metric, Rows


def pose_error(reference: Array, generated: Array) -> Array:
    """One value per frame, for face meshes of shape (frames, 478, 3)."""
    upright = upright_face(reference)
    real, made = turns(reference, upright), turns(generated, upright)
    back = mean_turn(real).T
    return np.abs(angles(back @ made) - angles(back @ real)).mean(axis=1)


def _measure(pairs: FramePairs, real: FaceMeshes, made: FaceMeshes) -> Rows:
    if not (real.found[pairs.reference] & made.found[pairs.generated]).any():
        raise Unmeasurable("no frame shows a face in both the reference and the generated clip")
    return Rows(pairs.time, pose_error(real.shapes[pairs.reference], made.shapes[pairs.generated]))


METRICS = (
    Metric(
        name="pose_error",
        label="APD",
        aliases=("apd", "pose_distance"),
        aspect="motion",
        summary="How far the head's angles are from the real head's, frame by frame",
        unit="°",
        direction="lower",
        inputs=(Pairing(), Mesh(REFERENCE), Mesh(GENERATED)),
        measure=_measure,
        tolerance=0.2,
        relative_tolerance=0.1,
        bounds=(0, None),
        digits=2,
    ),
)
