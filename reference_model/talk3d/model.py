"""Talk3D: the edited triplane is rendered small, as features, and then enlarged four times."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from reference_model.footage.dataset import Dataset
from reference_model.rendering.compositing import passing_light
from reference_model.talk3d.deltaplane import CHANNELS, LEAK, Deltaplane
from reference_model.talk3d.sampling import (
    UPSCALE,
    coarse_directions,
    first_meeting,
    on_bust,
    ray_side,
    rough_bust,
)
from reference_model.talk3d.settings import Settings
from reference_model.talk3d.sync import SyncNetwork
from reference_model.talk3d.tokens import Tokens
from reference_model.talk3d.triplane import AXES, features_at
from tfgeval.arrays import Array

HIDDEN = 64
USUAL_SAMPLES = 6
EXTENT = (0.9, 0.6, 0.9)
"""Half the volume's sides, in scene units."""


@dataclass(frozen=True)
class Rendering:
    """Pictures are (frames, channels, rows, columns), with colours from 0 to 1."""

    picture: Tensor
    small: Tensor
    """The colours of the rays."""
    opacity: Tensor
    """Of all but the back wall."""
    depth: Tensor
    points: Tensor
    """(frames, samples, rays, 3)"""
    thickness: Tensor


class SuperResolution(nn.Sequential):
    def __init__(self, width: int) -> None:
        wide, narrow = 3 * width // 2, width // 2
        last = nn.Conv2d(narrow, 3 * 4, 3, padding=1)
        nn.init.zeros_(last.weight)
        super().__init__(
            *(nn.Conv2d(CHANNELS, wide, 3, padding=1, padding_mode="replicate"), nn.LeakyReLU(LEAK)),
            *(nn.Conv2d(wide, 4 * narrow, 3, padding=1), nn.LeakyReLU(LEAK), nn.PixelShuffle(2)),
            *(last, nn.PixelShuffle(2)),
        )


class Talk3d(nn.Module):
    bust: Tensor
    directions: Tensor

    def __init__(self, settings: Settings, data: Dataset) -> None:
        super().__init__()
        self.settings, self.size = settings, data.manifest.size
        side = settings.plane_size
        self.identity = nn.Parameter(torch.randn(len(AXES), side, side, CHANNELS) / 50)
        self.wall = nn.Parameter(torch.zeros(ray_side(self.size), ray_side(self.size), CHANNELS))
        """The features of the volume's back wall, at which every ray ends. It turns with the camera."""
        self.decoder = nn.Sequential(nn.Linear(CHANNELS, HIDDEN), nn.ReLU())
        self.density, self.appearance = nn.Linear(HIDDEN, 1), nn.Linear(HIDDEN, CHANNELS)
        self.enlarge = SuperResolution(settings.width)
        self.tokens, self.deltaplane = Tokens(settings), Deltaplane(side, settings.width)
        self.sync = SyncNetwork()
        self.register_buffer("bust", torch.tensor(rough_bust(data.head_shape)), persistent=False)
        self.register_buffer("directions", torch.tensor(coarse_directions(data.camera)), persistent=False)
        for part in (self.enlarge, self.deltaplane):
            part.to(memory_format=torch.channels_last)

    def tensor(self, values: Array) -> Tensor:
        return self.tokens.tensor(values)

    def decode(self, planes: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
        """The hidden layer and the optical thickness at points (frames, samples, rays, 3)."""
        hidden = self.decoder(features_at(planes, points.flatten(1, 2) / points.new_tensor(EXTENT)))
        hidden = hidden.unflatten(1, points.shape[1:3])
        density = nn.functional.softplus(self.density(hidden)[..., 0]) * on_bust(self.bust[1], points)
        return hidden, density * (USUAL_SAMPLES / self.settings.samples)

    def render(self, planes: Tensor, poses: Array, offsets: Array) -> Rendering:
        """`offsets` says, from 0 to 1, where in its step each frame takes its samples."""
        placed, count = self.tensor(poses), self.settings.samples
        origins, directions = placed[:, None, :, 3], self.directions @ placed[..., :3].mT
        steps = (torch.arange(count, device=planes.device) + self.tensor(offsets)[:, None]) / count
        far = first_meeting(self.bust, origins, directions)[:, None]
        far = far + self.settings.shell * (2 * steps[..., None] - 1)
        points = origins[:, None] + far[..., None] * directions[:, None]
        hidden, thickness = self.decode(planes, points)

        light = passing_light(thickness.transpose(0, 1)).transpose(0, 1)
        weights, opacity = light[:, :-1] - light[:, 1:], 1 - light[:, -1]
        # The decoder's last layer is linear, so it can wait until the samples are mixed.
        features = self.appearance((weights[..., None] * hidden).sum(1))
        features = features + light[:, -1, :, None] * self.wall.flatten(0, 1)
        depth = (weights * far).sum(1) / opacity.clamp(min=1e-3)

        def square(values: Tensor) -> Tensor:
            return values.reshape(len(poses), *self.wall.shape[:2], -1).permute(0, 3, 1, 2)

        small = square(features)[:, :3] + 0.5
        smooth = nn.functional.interpolate(small.contiguous(), scale_factor=UPSCALE, mode="bilinear")
        picture = (smooth + self.enlarge(square(features)))[..., : self.size, : self.size]
        return Rendering(picture, small, square(opacity), square(depth), points, thickness)
