"""How far the generated head is turned from the real one, on average, in degrees.

It shows whether a novel view has the angle that was asked for. Yaw is positive to the picture's right, and
pitch upwards. Both heads are fitted to the real clip's mean face, so the frames need not correspond.
"""

from functools import partial

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.features.face.pose import angles, mean_turn, turns, upright_face
from tfgeval.metrics.base import Metric, Rows


def head_turn(reference: Array, generated: Array) -> Array:
    """Yaw and pitch (frames, 2) of the generated meshes, from the mean pose of the real ones."""
    upright = upright_face(reference)
    back = mean_turn(turns(reference, upright)).T
    return -angles(back @ turns(generated, upright))[:, :2]


def _measure(axis: int, real: FaceMeshes, made: FaceMeshes) -> Rows:
    if not made.found.any():
        raise Unmeasurable("no face was found in the generated clip")
    return Rows(made.time, head_turn(real.shapes, made.shapes)[:, axis])


METRICS = tuple(
    Metric(
        name=f"{name}_turn",
        label=f"{name.capitalize()} turn",
        aspect="motion",
        summary=f"How far the head is turned {way} from the real one, on average",
        unit="°",
        direction="none",
        inputs=(Mesh(REFERENCE), Mesh(GENERATED)),
        measure=partial(_measure, axis),
        tolerance=1,
        gate="change",
        digits=1,
    )
    for axis, (name, way) in enumerate({"yaw": "to the picture's right", "pitch": "upwards"}.items())
)
