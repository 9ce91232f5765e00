"""The frames in which the mouth shows. Lip metrics leave the others out."""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.base import GENERATED, Feature, Side
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.features.face.mouth_clarity import hidden_frames
from tfgeval.networks.runtime import Runtime
from tfgeval.notices import Notice

NOTICED_SHARE = 0.1


@dataclass(frozen=True)
class MouthView:
    time: Array
    shows: Array
    hidden: Array
    """The face shows, but its mouth does not."""


class Mouth(Feature[MouthView]):
    id = "mouth"
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return (Mesh(self.side),)

    def compute(self, runtime: Runtime, mesh: FaceMeshes) -> MouthView:
        hidden, found = np.zeros(len(mesh.time), bool), mesh.found
        if mesh.mouth is not None and found.any():
            hidden[found] = hidden_frames(mesh.time[found], mesh.mouth[found])
        return MouthView(mesh.time, found & ~hidden, hidden)

    def notices(self, view: MouthView) -> list[Notice]:
        if self.side != GENERATED or view.hidden.mean() <= NOTICED_SHARE:
            return []
        first, last = view.time[view.hidden][[0, -1]]
        message = (
            f"The mouth is covered or smeared in {view.hidden.mean():.0%} of the frames, between {first:.1f} "
            f"and {last:.1f} s. Those frames have no lip scores."
        )
        return [Notice(code="hidden_mouth", message=message)]
