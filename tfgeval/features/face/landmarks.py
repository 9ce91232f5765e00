"""Which points of the face mesh are which, and how to take the head's motion out of them.

Index with the arrays: `points[:, LIPS]`.
"""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.networks import face_mesh

LIPS_OUTER = np.array(
    [61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 409, 270, 269, 267, 0, 37, 39, 40, 185]
)
"""From the corner on the picture's left along the lower lip, and back along the upper."""
LIPS_INNER = np.array(
    [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308, 415, 310, 311, 312, 13, 82, 81, 80, 191]
)
LIPS = np.concatenate([LIPS_OUTER, LIPS_INNER])
EYE_CORNERS = np.array(face_mesh.EYE_CORNERS)
"""The outer corners; the one on the picture's left comes first."""
EYES = np.array(
    [[(33, 133), (160, 144), (159, 145), (158, 153)], [(263, 362), (387, 373), (386, 374), (385, 380)]]
)
"""For each eye, the corners and then three pairs of points across the lids."""
BROWS = np.array([[70, 63, 105, 66, 107], [300, 293, 334, 296, 336]])
FOREHEAD, UNDER_NOSE, CHIN = 10, 2, 152

_NOSE_RIDGE = [168, 6, 197, 195, 5, 122, 351, 196, 419]
_BESIDE_EYES = [243, 463, 244, 464, 245, 465, 226, 446, 35, 265, 143, 372]
_TEMPLES = [127, 356, 162, 389, 21, 251, 34, 264]
_HAIRLINE = [10, 109, 338, 67, 297, 103, 332]
RIGID = np.array(_NOSE_RIDGE + _BESIDE_EYES + _TEMPLES + _HAIRLINE)
"""Points on bone, which speech and blinks do not move."""


@dataclass(frozen=True)
class Similarity:
    """`scale * rotation @ point + translation`, for each item of a batch. Call it on (..., points, d)."""

    scale: Array
    """(...)"""
    rotation: Array
    """(..., d, d), never a reflection."""
    translation: Array
    """(..., d)"""

    def __call__(self, points: Array) -> Array:
        return self.scale[..., None, None] * (points @ self.rotation.mT) + self.translation[..., None, :]


def similarity_fit(source: Array, target: Array) -> Similarity:
    """The least-squares similarity that carries `source` onto `target` (Umeyama, 1991).

    Both are (..., points, d) with d = 2 or 3, and their leading axes broadcast. An item that holds a NaN,
    or whose source points all coincide, gets a fit of NaN.
    """
    source, target = np.asarray(source, float), np.asarray(target, float)
    source_mean, target_mean = source.mean(axis=-2, keepdims=True), target.mean(axis=-2, keepdims=True)
    covariance = (target - target_mean).mT @ (source - source_mean)
    spread = np.square(source - source_mean).sum(axis=(-2, -1))
    sound = np.isfinite(covariance).all(axis=(-2, -1)) & (spread > 0)
    left, singular, right = np.linalg.svd(np.where(sound[..., None, None], covariance, 0))
    signs = np.ones_like(singular)
    signs[..., -1] = np.sign(np.linalg.det(left @ right))
    signs[~sound] = np.nan
    rotation = (left * signs[..., None, :]) @ right
    scale = np.asarray((singular * signs).sum(axis=-1) / np.where(sound, spread, 1))
    moved = scale[..., None, None] * (source_mean @ rotation.mT)
    return Similarity(scale, rotation, (target_mean - moved)[..., 0, :])


def eye_distance(points: Array) -> Array:
    """The distance between the outer eye corners of meshes (..., 478, d), in all d dimensions."""
    return np.linalg.norm(points[..., EYE_CORNERS[1], :] - points[..., EYE_CORNERS[0], :], axis=-1)


def openness(points: Array) -> Array:
    """The gap between the lids over the eye's width, for both eyes of meshes (frames, 478, d)."""
    spans = np.linalg.norm(points[:, EYES[..., 0]] - points[:, EYES[..., 1]], axis=-1)
    return (spans[..., 1:].mean(axis=2) / spans[..., 0]).mean(axis=1)
