"""Rectangles fixed in the head, cut from pictures or blended into them. The pose alone places them."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from reference_model.footage.camera import DISTANCE
from reference_model.footage.dataset import Dataset
from tfgeval.arrays import Array

LIPS_DEPTH = -0.26
"""The y of the plane in which a window lies."""
FEATHER = 0.06
"""Over what share of its sides a blended window fades in."""


@dataclass(frozen=True)
class Window:
    """In scene units of the head's frame."""

    half_width: float
    top: float
    bottom: float

    def cut(self, data: Dataset, rows: Array, planes: Tensor, shape: tuple[int, int] | None = None) -> Tensor:
        """From the planes of those frames. By default it keeps about their resolution."""
        scale = data.camera.focal / DISTANCE
        shape = shape or (round(scale * (self.top - self.bottom)), round(scale * 2 * self.half_width))
        return _resampled(planes, self._places(data, rows), shape)

    def cut_real(self, data: Dataset, rows: Array, shape: tuple[int, int]) -> Tensor:
        """Each pixel is the mean of four, since the window may hold more pixels than `shape`."""
        fine = self.cut(data, rows, as_planes(data.pictures[rows], "cpu"), (2 * shape[0], 2 * shape[1]))
        return nn.functional.avg_pool2d(fine, 2)

    def blended(self, data: Dataset, rows: Array, windows: Tensor) -> Tensor:
        """The real frames with `windows` in place. Their lower corners are rounded off, like a jaw."""
        real = as_planes(data.pictures[rows], windows.device)
        last_row = np.broadcast_to([0, 0, 1], (len(rows), 1, 3))
        back = np.linalg.inv(np.concatenate([self._places(data, rows), last_row], 1))[:, :2]
        places = nn.functional.affine_grid(real.new_tensor(back), list(real.shape), align_corners=False)
        x, y = places[:, None].unbind(-1)
        inside = torch.minimum(1 + y, 1 - torch.hypot(x, y.relu()))
        share = (inside / (2 * FEATHER)).clamp(0, 1)
        return real.lerp(_resampled(windows, back, (data.camera.size,) * 2, "bicubic"), share)

    def _places(self, data: Dataset, rows: Array) -> Array:
        """(frames, 2, 3): from the window to the picture, both from -1 to 1."""
        middle = (self.top + self.bottom) / 2
        points = np.array(
            [(self.half_width, LIPS_DEPTH, middle), (0, LIPS_DEPTH, self.bottom), (0, LIPS_DEPTH, middle)]
        )
        seen = 2 * data.camera.project(data.poses[rows], points)[..., :2].mT / data.camera.size - 1
        seen[..., :2] -= seen[..., 2:]
        return seen


MOUTH_WINDOW = Window(0.22, -0.2, -0.53)
JAW_WINDOW = Window(0.45, -0.05, -0.725)
"""All that speech moves, from the nose to the throat."""


def as_planes(pictures: Array, device: str | torch.device) -> Tensor:
    """From uint8 (frames, rows, columns, 3) to (frames, 3, rows, columns), from 0 to 1."""
    return torch.tensor(pictures, device=device).permute(0, 3, 1, 2) / 255


def as_pictures(planes: Tensor) -> Array:
    return (planes * 255).round().clamp(0, 255).byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()


def _resampled(planes: Tensor, matrices: Array, shape: tuple[int, int], mode: str = "bilinear") -> Tensor:
    size = [*planes.shape[:2], *shape]
    places = nn.functional.affine_grid(planes.new_tensor(matrices), size, align_corners=False)
    return nn.functional.grid_sample(planes, places, mode, "border", align_corners=False)
