"""The losses that need a pretrained network: LPIPS, and DINOv2 for identity."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from reference_model.talk3d.settings import Settings
from reference_model.training.perception import lpips_loss
from tfgeval.networks import dinov2
from tfgeval.networks.on_torch import GraphModule
from tfgeval.networks.runtime import Runtime

if TYPE_CHECKING:
    from tfgeval.networks.lpips import Trunk

SMALLEST_SIDE = 32

Pair = tuple[Tensor, Tensor]
"""A made and a real picture, each (1, 3, rows, columns) from 0 to 1."""


class Judges:
    def __init__(self, settings: Settings, trunk: "Trunk | None", runtime: Runtime) -> None:
        self._most, self._lpips = settings.judged_pixels, trunk and lpips_loss(trunk, runtime)
        self._dino = None
        if settings.identity_weight:
            self._dino = GraphModule(dinov2.NETWORK, runtime.weights.path("dinov2")).to(runtime.device)

    def losses(self, whole: Pair, small: Pair, mouth: Pair, random: np.random.Generator) -> dict[str, Tensor]:
        losses = {}
        if self._lpips:
            side = min(self._most, whole[0].shape[-1])
            top, left = random.integers(whole[0].shape[-1] - side + 1, size=2)
            square = [picture[..., top : top + side, left : left + side] for picture in whole]
            distances = [self._lpips(*map(_for_lpips, pair)) for pair in (square, small, mouth)]
            losses["lpips"] = torch.stack(distances).sum()
        if self._dino:
            made, real = (self._dino(_for_dino(picture))[0] for picture in whole)
            losses["identity"] = 1 - nn.functional.cosine_similarity(made, real).mean()
        return losses


def _for_lpips(picture: Tensor) -> Tensor:
    size = [max(side, SMALLEST_SIDE) for side in picture.shape[-2:]]
    return nn.functional.interpolate(picture, size, mode="bilinear") * 2 - 1


def _for_dino(picture: Tensor) -> Tensor:
    pixels = 255 * nn.functional.interpolate(picture, dinov2.SIDE, mode="bilinear", antialias=True)
    mean, spread = (pixels.new_tensor(values)[:, None, None] for values in (dinov2.MEAN, dinov2.SPREAD))
    return (pixels - mean) / spread
