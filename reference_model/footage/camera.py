"""A pinhole camera that moves around a fixed head.

The camera's frame has x right, y down and z ahead. The head's has x right, y away from the camera in the
mean pose, and z up. A pose is the 3 x 4 matrix from the first to the second. Pixel centres lie at halves.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from tfgeval.arrays import Array
from tfgeval.errors import InputError

FACE_WIDTH = 0.7
"""In scene units, so that a head fills the box of [-1, 1] x [-0.5, 0.5] x [-1, 1] with room for hair."""
DISTANCE = 4.0
BOX = (1.0, 0.5, 1.0)
CELLS = 128
"""Along each side of the box, in the head's rough shape and the occupancy grid."""
MOST_DEGREES = {"yaw": 45, "pitch": 30}
FRONTAL = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


@dataclass(frozen=True)
class Camera:
    size: int
    focal: float

    @cached_property
    def all_directions(self) -> Array:
        """Unit vectors through the pixels, row by row, in the camera's frame."""
        y, x = np.indices((self.size, self.size)).reshape(2, -1)
        return self.directions(np.stack([x, y], -1) + 0.5)

    def directions(self, places: Array) -> Array:
        """Unit vectors through places (n, 2) of the picture."""
        plane = (places - self.size / 2) / self.focal
        rays = np.concatenate([plane, np.ones_like(plane[..., :1])], -1)
        return (rays / np.linalg.norm(rays, axis=-1, keepdims=True)).astype(np.float32)

    def project(self, pose: Array, points: Array) -> Array:
        """Points (n, 3) of the head as x and y in pixels, and z ahead of the camera."""
        seen = (points - pose[..., None, :, 3]) @ pose[..., :3]
        seen[..., :2] = seen[..., :2] / seen[..., 2:] * self.focal + self.size / 2
        return seen


@dataclass(frozen=True)
class View:
    """How far the head is turned from a frame's own pose, in degrees: to the picture's right, and upwards."""

    yaw: float = 0.0
    pitch: float = 0.0

    def __post_init__(self) -> None:
        for name, most in MOST_DEGREES.items():
            if not abs(angle := getattr(self, name)) <= most:
                raise InputError(
                    f"A {name} of {angle:g} degrees shows what the footage never did. Give -{most} to {most}."
                )

    def of(self, poses: Array) -> Array:
        """Poses (..., 3, 4) whose cameras have gone round the middle of the head."""
        turn = Rotation.from_euler("xz", [self.pitch, -self.yaw], degrees=True).as_matrix()
        return (turn @ poses).astype(np.float32)


AHEAD = View()


def cell_centres(half: float = 1.0) -> Array:
    return (np.arange(CELLS) + 0.5) * (2 * half / CELLS) - half
