"""What one training step looks at."""

from dataclasses import dataclass, replace

import numba
import numpy as np

from reference_model.avist.model import Drive, drive_of
from reference_model.footage.cues import MOUTH, lip_shape
from reference_model.footage.dataset import DEPTH_UNIT, Dataset
from reference_model.footage.masks import HEAD
from reference_model.settings import Settings
from tfgeval.arrays import Array
from tfgeval.errors import InputError

SMALLEST_PATCH = 32
LIP_SQUARE = 1.25
"""Its side, in mean widths of the mouth."""
HEAD_MARGIN = 0.03


@dataclass(frozen=True)
class Batch:
    rows: Array
    drive: Drive
    frames: Array
    """For each ray, its index into `rows`. A patch, where there is one, comes first."""
    origins: Array
    directions: Array
    offsets: Array
    colours: Array
    backdrop: Array
    depths: Array
    """0 where there is no label."""
    patch_rays: int = 0


class Sampler:
    """Draws from the training frames, which are the first rows."""

    def __init__(self, data: Dataset, settings: Settings, depth_bias: Array | None = None) -> None:
        self.data, self._settings = data, settings
        size = data.manifest.size
        self._camera = data.camera
        self._depth_bias = np.zeros((size, size)) if depth_bias is None else np.array(depth_bias, float)
        if self._depth_bias.shape != (size, size):
            raise InputError(
                f"The depth bias has the shape {self._depth_bias.shape}. Make it {size} x {size}."
            )
        self.count = len(data.rows("train"))
        lips = data.lips[: self.count]
        self.shapes = lip_shape(lips, size, settings.normalise_lips)
        self._mean = self.shapes.mean(0)
        mouths = lips[:, : len(MOUTH)]
        self.patch_side = min(
            max(round(LIP_SQUARE * np.ptp(mouths[..., 0], axis=1).mean()), SMALLEST_PATCH), size
        )
        corners = mouths.mean(1)[:, ::-1] - self.patch_side / 2
        self._lip_corners = corners.round().astype(int).clip(0, size - self.patch_side)
        heads = np.argwhere((data.regions[: self.count : max(self.count // 100, 1)] >= HEAD).any(0))
        margin = round(HEAD_MARGIN * size)
        self._low, self._high = (
            np.maximum(heads.min(0) - margin, 0),
            np.minimum(heads.max(0) + 1 + margin, size),
        )

    def drive(self, rows: Array, random: np.random.Generator) -> Drive:
        """True previous lips nearly give away the answer, so they come with noise, or not at all."""
        data, settings = self.data, self._settings
        noise = self.shapes[random.integers(self.count, size=(2, len(rows)))] - self._mean
        lips = self.shapes[rows - 1] + settings.feedback_noise * (noise[0] - noise[1]) / np.sqrt(2)
        lips[(random.random(len(rows)) < settings.feedback_dropout) | (rows == data.bounds[rows, 0])] = (
            self._mean
        )
        return drive_of(data, rows, lips)

    def coarse(self, random: np.random.Generator) -> Batch:
        rows = random.integers(self.count, size=self._settings.frames)
        return self._batch(rows, *self._scattered(rows, self._settings.rays, random), random)

    def fine(self, on_lips: bool, random: np.random.Generator) -> Batch:
        rows, side = random.integers(self.count, size=self._settings.frames), self.patch_side
        anywhere = random.integers(self._low, np.maximum(self._high - side, self._low) + 1)
        corner = self._lip_corners[rows[0]] if on_lips else np.minimum(anywhere, self._camera.size - side)
        patch = corner + np.indices((side, side)).reshape(2, -1).T
        frames, pixels = self._scattered(rows, self._settings.fine_rays, random)
        batch = self._batch(rows, np.pad(frames, (len(patch), 0)), np.concatenate([patch, pixels]), random)
        return replace(batch, patch_rays=len(patch))

    def _scattered(self, rows: Array, count: int, random: np.random.Generator) -> tuple[Array, Array]:
        frames = np.arange(count) % len(rows)
        pixels = random.integers(self._low, self._high, (count, 2))
        aimed = round(self._settings.mouth_share * count)
        pixels[:aimed] = self._lip_corners[rows[frames[:aimed]]] + random.integers(
            self.patch_side, size=(aimed, 2)
        )
        return frames, pixels

    def _batch(self, rows: Array, frames: Array, pixels: Array, random: np.random.Generator) -> Batch:
        data, row, (y, x) = self.data, rows[frames], pixels.T.copy()
        seen = (data.poses, self._camera.all_directions, data.pictures, data.depths, self._depth_bias)
        origins, directions, colours, depths = _gathered(row, y, x, *seen)
        offsets, backdrop = random.random(len(row), np.float32), data.backdrop.at(row, y, x) / 255
        return Batch(
            rows, self.drive(rows, random), frames, origins, directions, offsets, colours, backdrop, depths
        )


@numba.njit(cache=True, nogil=True)
def _gathered(
    rows: Array, ys: Array, xs: Array, poses: Array, ahead: Array, pictures: Array, labels: Array, bias: Array
) -> tuple[Array, Array, Array, Array]:
    """The origin, direction, colour and depth label of some pixels, each in its own frame."""
    vectors, depths = np.zeros((3, len(rows), 3), np.float32), np.zeros(len(rows), np.float32)
    for ray in range(len(rows)):
        row, y, x = rows[ray], ys[ray], xs[ray]
        for axis in range(3):
            vectors[0, ray, axis], vectors[2, ray, axis] = (
                poses[row, axis, 3],
                pictures[row, y, x, axis] / 255,
            )
            for other in range(3):
                vectors[1, ray, axis] += poses[row, axis, other] * ahead[y * len(bias) + x, other]
        depths[ray] = (labels[row, y, x] > 0) * (labels[row, y, x] * DEPTH_UNIT + bias[y, x])
    return vectors[0], vectors[1], vectors[2], depths
