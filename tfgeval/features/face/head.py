"""The head, the brows and the eyelids over time."""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.base import Feature, Side
from tfgeval.features.face.landmarks import BROWS, EYES, RIGID, eye_distance, openness
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.features.face.pose import angles, cuts, mean_turn, turns, upright_face
from tfgeval.features.face.stretches import LONGEST_STEP, SHORTEST_SECONDS, too_brief
from tfgeval.features.track import Track
from tfgeval.networks.runtime import Runtime


@dataclass(frozen=True)
class HeadMotion:
    """Its tracks share their rate and their gaps."""

    angles: Track
    """Yaw, pitch and roll in degrees, from the clip's mean pose."""
    place: Track
    """x and y in the picture, in percent of the eye distance."""
    brows: Track
    """The distance from brow to eye, in percent of the eye distance."""
    lids: Track
    """The eyes' `openness`."""


class Head(Feature[HeadMotion]):
    id = "head"
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return (Mesh(self.side),)

    def compute(self, runtime: Runtime, mesh: FaceMeshes) -> HeadMotion:
        return head_of(mesh.time, mesh.shapes)


def head_of(time: Array, points: Array) -> HeadMotion:
    """The value of `Head` for face meshes (frames x 478 x 3) at these times."""
    turned, unit = turns(points, upright_face(points)), eye_distance(points) / 100
    place = points[:, RIGID, :2].mean(axis=1, dtype=float) / np.nanmedian(unit)
    brows = np.linalg.norm(points[:, BROWS].mean(axis=2) - points[:, EYES[:, 0]].mean(axis=2), axis=2)
    columns = [angles(mean_turn(turned).T @ turned), place, brows.mean(axis=1) / unit, openness(points)]
    whole = Track.from_times(time, np.where(cuts(points)[:, None], np.nan, np.column_stack(columns)))
    whole = whole.by_run(lambda run: run if len(run) - 1 >= SHORTEST_SECONDS * whole.rate else run * np.nan)
    if not whole.known.any() or whole.rate < 1 / LONGEST_STEP:
        raise too_brief()
    return HeadMotion(*(Track(part, whole.rate) for part in np.hsplit(whole.values, [3, 5, 6])))
