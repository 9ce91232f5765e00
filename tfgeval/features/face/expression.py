"""The face's expression in each frame: where its moving parts lie once the head's pose is taken out."""

import numpy as np

from tfgeval.features.base import Feature, Side, Timed
from tfgeval.features.face.landmarks import BROWS, CHIN, EYES, LIPS
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.features.face.pose import upright_face, without_pose
from tfgeval.networks.runtime import Runtime

POINTS = np.concatenate([LIPS, BROWS.ravel(), EYES[:, 1:].ravel(), [CHIN]])


class Expression(Feature[Timed]):
    """x and y of the `POINTS`, in percent of the eye distance, NaN where no face shows."""

    id = "expression"
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return (Mesh(self.side),)

    def compute(self, runtime: Runtime, mesh: FaceMeshes) -> Timed:
        shapes = mesh.shapes
        points = 100 * without_pose(shapes, upright_face(shapes), POINTS)[..., :2]
        return Timed(mesh.time, points.reshape(len(points), -1).astype(np.float32))
