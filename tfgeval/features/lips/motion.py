"""The lips over time, with the head's motion taken out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.base import Feature, Maybe, Option, Side
from tfgeval.features.face.landmarks import CHIN, LIPS, RIGID, UNDER_NOSE, similarity_fit
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.features.face.mouth_view import Mouth, MouthView
from tfgeval.features.face.pose import cuts, upright_face
from tfgeval.features.inputs import MeshFile
from tfgeval.features.meshes.vertices import read_region, read_vertices
from tfgeval.features.track import Track
from tfgeval.networks.runtime import Runtime
from tfgeval.options import Options

POSE_SIGMA = 0.12
MEASURES = ("gap", "root gap", "width", "height", "jaw", "upper lip", "lower lip", "pout")

_BLOCK = 4096
_CHIN = [CHIN, 175, 199]
_USED = np.concatenate([LIPS, RIGID, [UNDER_NOSE], _CHIN])
_COLUMN = np.zeros(478, int)
_COLUMN[_USED] = np.arange(len(_USED))


@dataclass(frozen=True)
class LipMotion:
    path: Track
    """Three columns for each lip point.

    A video's are in eye distances: x along the eyes, y down the face. A mesh's are as in its file.
    """
    shape: Track | None = None
    """The `MEASURES`. A mesh sequence has none."""

    @property
    def is_video(self) -> bool:
        return self.shape is not None

    def measures(self, *names: str) -> Track:
        """The named `MEASURES`, else all."""
        shape = self.require_video()
        return Track(shape.values[:, list(map(MEASURES.index, names or MEASURES))], shape.rate)

    def require_video(self) -> Track:
        if self.shape is None:
            raise Unmeasurable("it needs a video: a mesh sequence does not say which vertex is which")
        return self.shape


class Lips(Feature[LipMotion]):
    id = "lips"
    side: Side
    lip_vertices: Option[Path | None] = None
    fps: Option[float | None] = None

    def configured(self, options: Options) -> Self:
        return super().configured(options) if options.lip_vertices else self

    def inputs(self) -> tuple[Feature, ...]:
        return Maybe(Mesh(self.side)), Maybe(Mouth(self.side)), Maybe(MeshFile(self.side))

    def compute(
        self, runtime: Runtime, mesh: FaceMeshes | None, mouth: MouthView | None, file: Path | None
    ) -> LipMotion:
        if file:
            return _from_file(file, self.lip_vertices, self.fps)
        if mesh is None or mouth is None:
            raise Unmeasurable(f"it needs a {self.side} video or mesh sequence")
        return from_mesh(mesh.time, mesh.shapes, mouth.hidden)


def require_alike(real: LipMotion, made: LipMotion) -> None:
    if real.is_video != made.is_video:
        raise Unmeasurable("one side is a video and the other a mesh sequence; their lips are not comparable")


def from_mesh(time: Array, points: Array, hidden: Array | bool = False) -> LipMotion:
    """The value of `Lips` for face meshes (frames x 478 x 3) at these times, less the `hidden` mouths."""
    upright, used = upright_face(points)[RIGID], points[:, _USED]
    used[cuts(points) | hidden] = np.nan
    face = Track.from_times(time, used.reshape(len(points), -1))
    if not face.known.any():
        raise Unmeasurable("the mouth is hidden" if np.any(hidden) else "the face shows in too few frames")
    moving, rigid = face.values.reshape(len(face.values), -1, 3), _COLUMN[RIGID]
    steady = Track(moving[:, rigid].reshape(len(moving), -1), face.rate).smoothed(POSE_SIGMA).values
    path = np.empty((len(moving), len(LIPS), 3), np.float32)
    measures = np.empty((len(moving), len(MEASURES)), np.float32)
    for block in (slice(start, start + _BLOCK) for start in range(0, len(moving), _BLOCK)):
        faces, pose = moving[block], steady[block].reshape(-1, len(RIGID), 3)
        path[block] = similarity_fit(pose, upright)(faces[:, _COLUMN[LIPS]])
        measures[block] = _measures(similarity_fit(faces[:, rigid], upright)(faces))
    return LipMotion(Track(path.reshape(len(path), -1), face.rate), Track(measures, face.rate))


def _measures(faces: Array) -> Array:
    def mean(axis: int, *points: int) -> Array:
        return faces[:, _COLUMN[list(points)], axis].mean(axis=1)

    gap = mean(1, 87, 14, 317) - mean(1, 82, 13, 312)
    top, bottom, chin, nose = mean(1, 37, 0, 267), mean(1, 84, 17, 314), mean(1, *_CHIN), mean(1, UNDER_NOSE)
    width, pout = mean(0, 291, 308) - mean(0, 61, 78), mean(2, 0, 17) - mean(2, 61, 291)
    root = np.sqrt(np.maximum(gap, 0) + 0.01)  # stretches the last millimetres of a closure
    return np.stack([gap, root, width, bottom - top, chin - nose, top - nose, bottom - chin, pout], axis=1)


def _from_file(file: Path, lip_vertices: Path | None, fps: float | None) -> LipMotion:
    if lip_vertices is None or fps is None:
        raise Unmeasurable(
            "a mesh sequence needs its lips and its rate; pass --lip-vertices FILE and --fps N"
        )
    try:
        vertices = read_vertices(file)
    except InputError as error:
        raise Unmeasurable(str(error)) from error
    path = vertices[:, read_region(lip_vertices, vertices.shape[1])].reshape(len(vertices), -1)
    path = path.astype(np.result_type(path, np.float32))
    path[~np.isfinite(path).all(axis=1)] = np.nan
    return LipMotion(Track(path, fps))
