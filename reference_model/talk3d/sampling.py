"""Where rays are sampled: in a shell around the bust's rough shape, in place of a generative prior."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn

from reference_model.footage.camera import BOX, DISTANCE, Camera, cell_centres
from tfgeval.arrays import Array

UPSCALE = 4
TORSO_TOP = -0.3
SEARCH_STEPS = 16
SEARCH_REACH = 0.9
"""How far before and behind the head's middle a ray looks for the rough shape."""


def rough_bust(head_shape: Array) -> Array:
    """(2, z, x): the depth y of the rough shape, and 1 where head or torso can be.

    Neck and shoulders lie as deep as the ears.
    """
    depth, cover, face = head_shape
    head, ears = ndimage.maximum_filter(cover, 9) > 0.02, np.quantile(depth[face > 0], 0.99)
    solid = head | (cell_centres() < TORSO_TOP)[:, None]
    return ndimage.gaussian_filter(np.stack([np.where(head, depth, ears), solid]), (0, 1, 1)).astype(
        np.float32
    )


def ray_side(size: int) -> int:
    return -(-size // UPSCALE)


def coarse_directions(camera: Camera) -> Array:
    """One ray through the middle of each block of 4 x 4 pixels."""
    y, x = np.indices((ray_side(camera.size),) * 2).reshape(2, -1)
    return camera.directions((np.stack([x, y], -1) + 0.5) * UPSCALE)


def on_bust(layer: Tensor, points: Tensor) -> Tensor:
    """A layer of the bust at points (frames, a, b, 3)."""
    layers, places = layer.expand(len(points), 1, -1, -1), points[..., ::2] / points.new_tensor(BOX[::2])
    return nn.functional.grid_sample(layers, places, padding_mode="border", align_corners=False)[:, 0]


def first_meeting(bust: Tensor, origins: Tensor, directions: Tensor) -> Tensor:
    """How far each ray (frames, rays, 3) goes until it is behind the bust. `origins` is (frames, 1, 3)."""
    middle = -(origins * directions).sum(-1).clamp(min=-2 * DISTANCE)
    step = 2 * SEARCH_REACH / (SEARCH_STEPS - 1)
    far = middle[..., None] + torch.linspace(-SEARCH_REACH, SEARCH_REACH, SEARCH_STEPS, device=bust.device)
    points = origins[..., None, :] + far[..., None] * directions[..., None, :]
    behind = points[..., 1] - on_bust(bust[0], points)
    behind[..., -1].clamp_(min=1e-6)
    after = (behind > 0).byte().argmax(-1, keepdim=True).clamp(min=1)
    over, under = behind.gather(-1, after), behind.gather(-1, after - 1)
    return (far.gather(-1, after) - step * (over / (over - under).clamp(min=1e-6)).clamp(0, 1))[..., 0]
