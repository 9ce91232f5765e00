"""Depth labels (Eq. 9): the z-buffer of a face with teeth, as distances along the rays."""

from typing import Protocol

import numba
import numpy as np
from scipy.spatial import Delaunay

from reference_model.footage.camera import Camera
from tfgeval.arrays import Array
from tfgeval.features.face.landmarks import LIPS_INNER

TEETH_BEHIND = 0.03
TEETH_HEIGHT = 0.03
THROAT_BEHIND = 0.07
UPPER_LIP, LOWER_LIP = 13, 14


class Surface(Protocol):
    triangles: Array

    def vertices(self, shape: Array) -> Array:
        """The surface, in the head's frame, that fits one tracked mesh."""


class MeshSurface:
    """The tracked mesh, with a rigid row of teeth bound to each lip and a wall behind them."""

    def __init__(self, shapes: Array) -> None:
        gaps = shapes[:, UPPER_LIP, 2] - shapes[:, LOWER_LIP, 2]
        speaking = shapes[gaps >= np.quantile(gaps, 0.9)].mean(0)
        skin = Delaunay(speaking[:, [0, 2]]).simplices
        mouth = np.isin(skin, LIPS_INNER).all(1)
        count = len(speaking)
        teeth = np.array([(0, 1, 2), (1, 2, 3), (4, 5, 6), (5, 6, 7)])
        self.triangles = np.concatenate([skin[~mouth], skin[mouth] + count, teeth + 2 * count])
        half = 0.3 * np.ptp(speaking[LIPS_INNER, 0])
        self._teeth = np.array([(x, TEETH_BEHIND, z) for z in (0, TEETH_HEIGHT) for x in (-half, half)])

    def vertices(self, shape: Array) -> Array:
        upper, lower = shape[UPPER_LIP] + self._teeth * (1, 1, -1), shape[LOWER_LIP] + self._teeth
        return np.concatenate([shape, np.add(shape, (0, THROAT_BEHIND, 0)), upper, lower])


def distances(camera: Camera, pose: Array, vertices: Array, triangles: Array) -> Array:
    """For each pixel, how far its ray goes to the surface; infinite where it misses."""
    seen = camera.project(pose, vertices).astype(np.float64)
    seen[:, 2] = -1 / seen[:, 2]  # it is the reciprocal that varies linearly across the picture
    nearest = z_buffer(seen, triangles, camera.size)
    plane = np.square((np.arange(camera.size) + 0.5 - camera.size / 2) / camera.focal)
    return np.where(np.isfinite(nearest), -np.sqrt(1 + plane + plane[:, None]) / nearest, np.inf)


@numba.njit(cache=True, nogil=True)
def z_buffer(points: Array, triangles: Array, size: int) -> Array:
    """The least third coordinate over each pixel's centre."""
    nearest = np.full((size, size), np.inf)
    for a, b, c in triangles:
        ax, ay, az = points[a]
        bx, by, bz = points[b]
        cx, cy, cz = points[c]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if area == 0:
            continue
        for row in range(max(int(min(ay, by, cy) + 0.5), 0), min(int(max(ay, by, cy) + 0.5), size)):
            for column in range(max(int(min(ax, bx, cx) + 0.5), 0), min(int(max(ax, bx, cx) + 0.5), size)):
                x, y = column + 0.5 - ax, row + 0.5 - ay
                u, v = (x * (cy - ay) - y * (cx - ax)) / area, (y * (bx - ax) - x * (by - ay)) / area
                if min(u, v, 1 - u - v) >= -1e-9:
                    nearest[row, column] = min(nearest[row, column], az + u * (bz - az) + v * (cz - az))
    return nearest
