"""Lip landmark distance: centre each frame's lip points on their own mean, then take the mean distance.

`lmd` uses FAN's 20 lip points, as ER-NeRF does; `lmd_mesh` the face mesh's 40. `lmd_face` takes the whole
mesh. All three are in pixels.
`lmd_mesh_norm` is in percent of the distance between the reference's outer eye corners.
Frames in which either side shows no face are left out: read `face_coverage` beside them.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE
from tfgeval.features.face.fan_points import FanPoints
from tfgeval.features.face.landmarks import LIPS, eye_distance
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.features.face.mouth_view import Mouth, MouthView
from tfgeval.features.timeline import FramePairs, Pairing
from tfgeval.metrics.base import Metric, Rows
from tfgeval.networks import fan

_BLOCK = 1024


def lmd(reference: Array, generated: Array) -> Array:
    """One value per frame, for lip points of shape (..., points, 2)."""
    error = np.subtract(*_checked(reference, generated, 2), dtype=float)
    return np.linalg.norm(error - error.mean(axis=-2, keepdims=True), axis=-1).mean(axis=-1)


def lmd_mesh(reference: Array, generated: Array) -> Array:
    """The same for whole face meshes, (..., 478, 2) or (..., 478, 3). Depth is not used."""
    reference, generated = _checked(reference, generated, 2, 3)
    if reference.shape[-2] not in (468, 478):
        raise InputError(
            f"A face mesh has 468 or 478 points, not {reference.shape[-2]}. Use `lmd` for others."
        )
    return lmd(reference[..., LIPS, :2], generated[..., LIPS, :2])


def lmd_mesh_norm(reference: Array, generated: Array) -> Array:
    return 100 * lmd_mesh(reference, generated) / eye_distance(np.asarray(reference)[..., :2])


def lmd_face(reference: Array, generated: Array) -> Array:
    reference, generated = _checked(reference, generated, 2, 3)
    return lmd(reference[..., :468, :2], generated[..., :468, :2])


def _checked(reference: Array, generated: Array, *dimensions: int) -> tuple[Array, Array]:
    reference, generated = np.asarray(reference), np.asarray(generated)
    shape = reference.shape
    if shape != generated.shape or len(shape) < 2 or shape[-1] not in dimensions or not reference.size:
        raise InputError(f"Give two arrays of shape (..., points, 2), not {shape} and {generated.shape}.")
    return reference, generated


def _by_fan(pairs: FramePairs, real: Array, made: Array) -> Rows:
    return _rows(pairs, lmd(real[pairs.reference][:, fan.LIPS], made[pairs.generated][:, fan.LIPS]))


def _by_mesh(
    distance: Callable[[Array, Array], Array],
    pairs: FramePairs,
    real: FaceMeshes,
    made: FaceMeshes,
    real_mouth: MouthView,
    made_mouth: MouthView,
) -> Rows:
    real_shapes, made_shapes, edges = real.shapes, made.shapes, range(_BLOCK, len(pairs.time), _BLOCK)
    blocks = zip(np.split(pairs.reference, edges), np.split(pairs.generated, edges), strict=True)
    value = np.concatenate([distance(real_shapes[one], made_shapes[other]) for one, other in blocks])
    value[real_mouth.hidden[pairs.reference] | made_mouth.hidden[pairs.generated]] = np.nan
    return _rows(pairs, value)


def _rows(pairs: FramePairs, value: Array) -> Rows:
    if np.isnan(value).all():
        raise Unmeasurable("no frame shows a face and its mouth in both the reference and the generated clip")
    return Rows(pairs.time, value)


_metric = partial(Metric, aspect="sync", direction="lower", bounds=(0, None), relative_tolerance=0.05)
_MESHES = (Pairing(), Mesh(REFERENCE), Mesh(GENERATED), Mouth(REFERENCE), Mouth(GENERATED))

METRICS = (
    _metric(
        name="lmd",
        label="LMD",
        aliases=("m_lmd",),
        summary="Lip landmark distance, by FAN",
        unit="px",
        inputs=(Pairing(), FanPoints(REFERENCE), FanPoints(GENERATED)),
        measure=_by_fan,
        tolerance=0.1,
    ),
    _metric(
        name="lmd_mesh",
        label="LMD (mesh)",
        summary="Lip landmark distance, by the face mesh",
        unit="px",
        inputs=_MESHES,
        measure=partial(_by_mesh, lmd_mesh),
        tolerance=0.1,
    ),
    _metric(
        name="lmd_mesh_norm",
        label="LMD (mesh, relative)",
        summary="Lip landmark distance, relative to the distance between the eye corners",
        unit="%",
        inputs=_MESHES,
        measure=partial(_by_mesh, lmd_mesh_norm),
        tolerance=0.1,
    ),
    _metric(
        name="lmd_face",
        label="F-LMD (mesh)",
        aliases=("f_lmd",),
        aspect="motion",
        summary="Landmark distance over the whole face, by the face mesh",
        unit="px",
        inputs=_MESHES,
        measure=partial(_by_mesh, lmd_face),
        tolerance=0.1,
    ),
)
