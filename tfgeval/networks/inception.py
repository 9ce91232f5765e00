"""Inception v3 as pytorch-fid runs it: bilinear to 299 without antialiasing, [-1, 1], 2048 features."""

from collections import OrderedDict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tfgeval.networks.backends import Network
from tfgeval.networks.weights import fill, load_state

if TYPE_CHECKING:
    import torch


def _trunk(tensorflow: bool) -> "torch.nn.Sequential":
    """pytorch-fid's own constructors download, so its blocks are put in place here."""
    import torch
    from pytorch_fid import inception as fid
    from torchvision.models import Inception3

    layers = OrderedDict(Inception3(aux_logits=False, init_weights=False).named_children())
    del layers["dropout"], layers["fc"]
    if tensorflow:
        for name, inputs, pooled in (("5b", 192, 32), ("5c", 256, 64), ("5d", 288, 64)):
            layers[f"Mixed_{name}"] = fid.FIDInceptionA(inputs, pooled)
        for name, channels in (("6b", 128), ("6c", 160), ("6d", 160), ("6e", 192)):
            layers[f"Mixed_{name}"] = fid.FIDInceptionC(768, channels)
        layers.update(Mixed_7b=fid.FIDInceptionE_1(1280), Mixed_7c=fid.FIDInceptionE_2(2048))
    return torch.nn.Sequential(layers)


def _fold_batch_norms(trunk: "torch.nn.Module") -> None:
    import torch
    from torchvision.models.inception import BasicConv2d

    for block in list(trunk.modules()):
        if isinstance(block, BasicConv2d):
            block.conv, block.bn = torch.nn.utils.fuse_conv_bn_eval(block.conv, block.bn), torch.nn.Identity()


def _embedder(tensorflow: bool, path: Path) -> "torch.nn.Module":
    import torch

    from tfgeval.networks.winograd import tile_convolutions

    class Embedder(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.trunk = _trunk(tensorflow)
            fill(self.trunk, load_state(path), path)
            _fold_batch_norms(self.trunk.eval())
            if torch.backends.cpu.get_cpu_capability() != "AVX512":  # there the plain form is the faster
                tile_convolutions(self.trunk, (64, 96, 128, 160, 192), any_size=False)

        def forward(self, pixels: torch.Tensor) -> torch.Tensor:
            planes = pixels.permute(0, 3, 1, 2).float()
            small = torch.nn.functional.interpolate(planes, (299, 299), mode="bilinear", align_corners=False)
            return self.trunk(small / 127.5 - 1).flatten(1)

    return Embedder()


NETWORKS = {
    name: Network(name, name, partial(_embedder, name == "inception"), (((64, 64, 3), "uint8"),), (0, 1))
    for name in ("inception", "inception_tv")
}
"""Each takes a uint8 RGB picture of any size."""
