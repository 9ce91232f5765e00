"""The head's rough shape: a depth for each point of the x-z plane, from the mean face and the outlines.

It tells the occupancy grid where to look first, and gives pose refinement a surface to track.
It is an array (3, z, x): its depth y; the share of frames in which the point shows head; 1 on the face.
"""

import numpy as np

from reference_model.footage.camera import CELLS, Camera, cell_centres
from reference_model.footage.depth import z_buffer
from reference_model.footage.masks import HEAD, JAW, inpainted
from reference_model.footage.pose import SIDES
from tfgeval.arrays import Array


def rough_shape(vertices: Array, triangles: Array, mean: Array, views: "Outlines") -> Array:
    """The face where there is one, sloping back to the plane of the ears at the head's outline."""
    flat = np.column_stack([(vertices[:, [0, 2]] + 1) * CELLS / 2, vertices[:, 1]])
    depth = z_buffer(flat, triangles, CELLS)
    face = np.isfinite(depth)
    ears = mean[SIDES, 1].mean()
    beyond = (views.cover(np.where(face, depth, ears)) < 0.5) & ~face
    beyond &= cell_centres()[:, None] > mean[JAW[0], 2]
    depth = inpainted(np.where(face, depth, ears), face | beyond)
    return np.stack([depth, views.cover(depth), face]).astype(np.float32)


def shape_points(depth: Array) -> Array:
    x, z = np.meshgrid(cell_centres(), cell_centres())
    return np.stack([x, depth, z], -1)


class Outlines:
    """The head's mask in some frames."""

    def __init__(self, camera: Camera, poses: Array, regions: Array) -> None:
        self._camera, self._poses = camera, poses
        self._masks = np.pad(regions >= HEAD, ((0, 0), (1, 1), (1, 1)))

    def cover(self, depth: Array) -> Array:
        points, count = shape_points(depth).reshape(-1, 3), np.zeros(depth.size)
        for pose, mask in zip(self._poses, self._masks, strict=True):
            x, y = (self._camera.project(pose, points)[:, :2] + 1).clip(0, len(mask) - 1).astype(int).T
            count += mask[y, x]
        return count.reshape(depth.shape) / len(self._poses)
