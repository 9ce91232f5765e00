"""Refining poses on the pictures themselves.

Landmarks wander by a pixel or so with expression, and the field would learn that error as blur. Each pose is
moved until the upper head matches its mean appearance. The mouth and the eyes take no part.
"""

from dataclasses import dataclass
from typing import Self

import numba
import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from reference_model.footage.camera import Camera
from reference_model.footage.head_shape import shape_points
from reference_model.footage.pose import NOSE_TIP
from tfgeval.arrays import Array, Image

EYES = np.array([159, 386])
EYE_RADIUS = 0.1
BLUR = 0.004
"""As a share of the picture's side."""
ITERATIONS = 5
OUTLIER = 20.0
"""A difference of this many grey levels counts half."""
TRUST = 10.0
"""What it costs, in squared grey levels at every point, to stray from the landmarks' pose by 0.03."""


@dataclass(frozen=True)
class Template:
    camera: Camera
    points: Array
    shades: Array

    @classmethod
    def of(cls, camera: Camera, head_shape: Array, mean: Array, pictures: Array, poses: Array) -> Self:
        points = shape_points(head_shape[0])[head_shape[1] > 0.9]
        from_eyes = np.linalg.norm(points[:, None, ::2] - mean[EYES, ::2], axis=-1).min(1)
        points = points[(points[:, 2] > mean[NOSE_TIP, 2]) & (from_eyes > EYE_RADIUS)]
        views = zip(pictures, poses, strict=True)
        shades = [_sampled(_grey(picture), camera.project(pose, points))[:, 0] for picture, pose in views]
        return cls(camera, points, np.median(shades, axis=0))

    def refined(self, picture: Image, pose: Array) -> Array:
        """Gauss-Newton steps on a turn and a shift of the head."""
        grey, pose, strayed = _grey(picture), pose.astype(float), np.zeros(6)
        prior = TRUST * len(self.points) / 0.03**2
        for _ in range(ITERATIONS if len(self.points) else 0):
            seen = self.camera.project(pose, self.points)
            sampled = _sampled(grey, seen)
            error, slope = sampled[:, 0] - self.shades, sampled[:, 1:]
            along_z = -(slope * (seen[:, :2] - self.camera.size / 2)).sum(1)
            by_shift = (np.column_stack([slope * self.camera.focal, along_z]) / seen[:, 2:]) @ pose[:, :3].T
            jacobian = np.column_stack([np.cross(self.points, by_shift), by_shift])
            weighted = jacobian.T / (1 + (error / OUTLIER) ** 2)
            step = -np.linalg.solve(
                weighted @ jacobian + prior * np.eye(6), weighted @ error + prior * strayed
            )
            strayed += step
            pose[:, 3] -= step[3:]
            pose = Rotation.from_rotvec(-step[:3]).as_matrix() @ pose
        return pose


def _grey(picture: Image) -> Array:
    return gaussian_filter(picture @ np.array([0.3, 0.59, 0.11], np.float32), BLUR * len(picture))


@numba.njit(cache=True, nogil=True)
def _sampled(grey: Array, places: Array) -> Array:
    """The bilinear value at each place, and its slopes in x and y; all 0 outside the picture."""
    result = np.zeros((len(places), 3))
    for index in range(len(places)):
        x, y = places[index, 0] - 0.5, places[index, 1] - 0.5
        if min(x, y) >= 0 and max(x, y) < len(grey) - 1:
            column, row = int(x), int(y)
            u, v = x - column, y - row
            a, b, c, d = (
                grey[row, column],
                grey[row, column + 1],
                grey[row + 1, column],
                grey[row + 1, column + 1],
            )
            top, bottom = a + u * (b - a), c + u * (d - c)
            result[index] = top + v * (bottom - top), (b - a) * (1 - v) + (d - c) * v, bottom - top
    return result
