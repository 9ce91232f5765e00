"""The face's height in pixels, from the top of the forehead to the chin. A nod does not shorten it."""

import numpy as np

from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED
from tfgeval.features.face.landmarks import CHIN, FOREHEAD
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.metrics.base import Metric, Rows


def _measure(mesh: FaceMeshes) -> Rows:
    if not mesh.found.any():
        raise Unmeasurable(f"no face was found in the clip's {len(mesh.time)} frames")
    shapes = mesh.shapes
    return Rows(mesh.time, np.linalg.norm(shapes[:, FOREHEAD] - shapes[:, CHIN], axis=1))


METRICS = (
    Metric(
        name="face_size",
        label="Face height",
        aspect="other",
        summary="Height of the face, from forehead to chin",
        unit="px",
        direction="none",
        inputs=(Mesh(GENERATED),),
        measure=_measure,
        gate="never",
        bounds=(0, None),
        digits=0,
    ),
)
