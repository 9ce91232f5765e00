"""The head's pose in each frame, and the face with that pose taken out. Give meshes as displayed."""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.face.landmarks import (
    EYE_CORNERS,
    FOREHEAD,
    RIGID,
    UNDER_NOSE,
    eye_distance,
    similarity_fit,
)

CUT = 0.25
"""A move of the head from one frame to the next, in eye distances, that may be a scene cut."""
CUT_CONTRAST = 5
"""A cut is this many times as large as the usual move near it. A shaking head is no series of cuts."""

_NEAR = 5
_SAMPLED = 500


def cuts(points: Array) -> Array:
    """For each frame, whether it is the first after a scene cut."""
    moves = np.linalg.norm(np.diff(points[:, RIGID], axis=0), axis=2).mean(axis=1) / eye_distance(points)[1:]
    moves, cut = np.nan_to_num(moves), np.zeros(len(points), bool)
    for at in np.flatnonzero(moves > CUT):
        cut[at + 1] = moves[at] > CUT_CONTRAST * np.median(moves[max(at - _NEAR, 0) : at + _NEAR + 1])
    return cut


def upright_face(points: Array) -> Array:
    """A clip's mean face, looking straight ahead, with its eyes one unit apart."""
    seen = np.flatnonzero(np.isfinite(points[:, 0, 0]))
    if not len(seen):
        raise Unmeasurable(f"no face was found in the clip's {len(points)} frames")
    faces = points[seen[:: max(1, len(seen) // _SAMPLED)]]
    face = similarity_fit(faces[:, RIGID], faces[len(faces) // 2, RIGID])(faces).mean(axis=0)
    left, right = face[EYE_CORNERS]
    across, down = right - left, face[UNDER_NOSE] - face[FOREHEAD]
    ahead = np.cross(across, down)
    axes = np.stack([across, np.cross(ahead, across), ahead], axis=1)
    return (face - (left + right) / 2) @ (axes / np.linalg.norm(axes, axis=0)) / np.linalg.norm(across)


def without_pose(points: Array, upright: Array, chosen: Array) -> Array:
    """The chosen points of each frame, carried onto the upright face."""
    return similarity_fit(points[:, RIGID], upright[RIGID])(points[:, chosen])


def turns(points: Array, upright: Array) -> Array:
    """Frames x 3 x 3: the rotation that carries the upright face onto each mesh."""
    return similarity_fit(upright[RIGID], points[:, RIGID]).rotation


def mean_turn(turns: Array) -> Array:
    left, _, right = np.linalg.svd(np.nanmean(turns, axis=0))
    return left @ right


def angles(turns: Array) -> Array:
    """Frames x 3: yaw, pitch and roll in degrees, for rotations about y, then the new x, then the new z."""
    yaw, roll = np.arctan2(turns[:, 0, 2], turns[:, 2, 2]), np.arctan2(turns[:, 1, 0], turns[:, 1, 1])
    return np.degrees(np.column_stack([yaw, -np.arcsin(turns[:, 1, 2].clip(-1, 1)), roll]))
