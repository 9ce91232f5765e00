"""LPIPS as a loss."""

from typing import TYPE_CHECKING

import torch
from torch import nn

from tfgeval.networks import lpips
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights

if TYPE_CHECKING:
    from tfgeval.networks.lpips import Trunk


def best_trunk(weights: Weights) -> "Trunk":
    """AlexNet as in the papers, else VGG16."""
    if weights.has("alexnet"):
        return "alex"
    weights.path("vgg16")
    return "vgg"


def lpips_loss(trunk: "Trunk", runtime: Runtime) -> nn.Module:
    """It takes two batches of RGB planes in [-1, 1]."""

    def load() -> nn.Module:
        module = lpips.lpips_module(trunk, runtime.weights.path(lpips.WEIGHTS[trunk]))
        return module.to(runtime.device, memory_format=torch.channels_last)  # a third faster on a CPU

    return runtime.shared(("lpips-loss", trunk), load)
