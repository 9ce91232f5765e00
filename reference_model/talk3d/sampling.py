"""Where rays are sampled: in a shell around the bust's rough shape, in place of a generative prior."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn

from reference_model.footage.camera import BOX, DISTANCE, Camera
from tfgeval.arrays import Array

UPSCALE = 4
SEARCH_STEPS = 16
SEARCH_REACH = 0.9
"""How far before and behind the head's middle a ray looks for the rough shape."""


def rough_bust(head_shape: Array) -> Array:
    """(z, x): the depth y of the head's rough shape. Neck, shoulders and all else lie beside the ears."""
    depth, cover, face = head_shape
    ears = np.quantile(depth[face > 0], 0.99)
    return ndimage.gaussian_filter(np.where(ndimage.maximum_filter(cover, 5) > 0.1, depth, ears), 1)


def ray_side(size: int) -> int:
    return -(-size // UPSCALE)


def coarse_directions(camera: Camera) -> Array:
    """One ray through the middle of each block of 4 x 4 pixels."""
    y, x = np.indices((ray_side(camera.size),) * 2).reshape(2, -1)
    return camera.directions((np.stack([x, y], -1) + 0.5) * UPSCALE)


def first_meeting(bust: Tensor, origins: Tensor, directions: Tensor) -> Tensor:
    """How far each ray (frames, rays, 3) goes until it is behind the bust. `origins` is (frames, 1, 3)."""
    middle = -(origins * directions).sum(-1).clamp(min=-2 * DISTANCE)
    step = 2 * SEARCH_REACH / (SEARCH_STEPS - 1)
    far = middle[..., None] + torch.linspace(-SEARCH_REACH, SEARCH_REACH, SEARCH_STEPS, device=bust.device)
    points = origins[..., None, :] + far[..., None] * directions[..., None, :]
    places = points[..., ::2] / points.new_tensor(BOX[::2])
    surface = nn.functional.grid_sample(
        bust.expand(len(points), 1, -1, -1), places, padding_mode="border", align_corners=False
    )
    behind = points[..., 1] - surface[:, 0]
    behind[..., -1].clamp_(min=1e-6)
    after = (behind > 0).byte().argmax(-1, keepdim=True).clamp(min=1)
    over, under = behind.gather(-1, after), behind.gather(-1, after - 1)
    return (far.gather(-1, after) - step * (over / (over - under).clamp(min=1e-6)).clamp(0, 1))[..., 0]
