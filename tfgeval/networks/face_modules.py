"""S3FD, FAN and SyncNet as torch modules that take uint8 RGB. Import it where a network is built."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from tfgeval.networks.upstream import definitions
from tfgeval.networks.weights import fill, load_state
from tfgeval.networks.winograd import tile_convolutions

_MEAN_BGR = (104.0, 117.0, 123.0)


def _filled(module: nn.Module, path: Path) -> Any:
    fill(module, load_state(path), path)
    return module.eval()


def _planes(pixels: Tensor) -> Tensor:
    return pixels.permute(0, 3, 1, 2).float()


def _head(classes: Tensor, offsets: Tensor) -> Tensor:
    """Five planes: the log-odds of a face against the likeliest background class, and the box's offsets."""
    return torch.cat([classes[:, -1:] - classes[:, :-1].amax(dim=1, keepdim=True), offsets], dim=1)


class FanDetector(nn.Module):
    """The S3FD of `face-alignment`, which takes BGR."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.net = _filled(definitions("face_alignment.detection.sfd.net_s3fd").s3fd(), path)
        tile_convolutions(self.net, (128, 256, 512))
        self.mean = nn.Buffer(torch.tensor(_MEAN_BGR).view(3, 1, 1))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        maps = self.net(_planes(pixels)[:, [2, 1, 0]] - self.mean)
        return tuple(map(_head, maps[::2], maps[1::2]))


class SyncDetector(nn.Module):
    """The S3FD of `syncnet-python`, which takes RGB. Its own `forward` decodes boxes in Python loops."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.net = _filled(definitions("syncnet_python.detectors.s3fd.nets").S3FDNet("cpu"), path)
        tile_convolutions(self.net, (128, 256))
        self.mean = nn.Buffer(torch.tensor(_MEAN_BGR[::-1]).view(3, 1, 1))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        net, x, levels = self.net, _planes(pixels) - self.mean, []
        taps = {15: net.L2Norm3_3, 22: net.L2Norm4_3, 29: net.L2Norm5_3, len(net.vgg) - 1: torch.clone}
        for number, layer in enumerate(net.vgg):
            x = layer(x)
            if number in taps:
                levels.append(taps[number](x))
        for narrow, halve in zip(net.extras[::2], net.extras[1::2], strict=True):
            x = halve(narrow(x).relu()).relu()
            levels.append(x)
        heads = zip(levels, net.conf, net.loc, strict=True)
        return tuple(_head(classes(level), offsets(level)) for level, classes, offsets in heads)


class Heatmaps(nn.Module):
    """2D-FAN with four hourglasses: 68 maps of 64 x 64 for a crop of 256 x 256."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.net = _filled(definitions("face_alignment.models.fan").FAN(4), path)
        tile_convolutions(self.net, (64, 128), any_size=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.net(_planes(pixels) / 255)[-1]


def _syncnet(path: Path) -> Any:
    return _filled(definitions("syncnet_python.SyncNetModel").S(), path)


class SyncLips(nn.Module):
    """SyncNet's picture branch, on five frames.

    Only its first layer spans time, and spans all five, so it is rebuilt from 2-D layers, which run faster.
    """

    def __init__(self, path: Path) -> None:
        super().__init__()
        net = _syncnet(path)
        self.layers = nn.Sequential(*map(_flat, net.netcnnlip), nn.Flatten(), net.netfclip)

    def forward(self, frames: Tensor) -> Tensor:
        return self.layers(frames.permute(0, 4, 1, 2, 3)[:, [2, 1, 0]].flatten(1, 2).float())


def _flat(layer: Any) -> nn.Module:
    flat: nn.Module = layer
    if isinstance(layer, nn.Conv3d):
        weight = layer.weight.flatten(1, 2)
        kernel, stride, padding = (
            tuple(form[1:]) for form in (weight.shape[1:], layer.stride, layer.padding)
        )
        flat = nn.Conv2d(weight.shape[1], len(weight), kernel, stride, padding)  # type: ignore[arg-type]
        flat.load_state_dict({"weight": weight, "bias": layer.bias})
    elif isinstance(layer, nn.BatchNorm3d):
        flat = nn.BatchNorm2d(layer.num_features)
        flat.load_state_dict(layer.state_dict())
    elif type(layer) is nn.MaxPool3d:
        flat = nn.MaxPool2d(3, 2, padding=1 if layer.padding else 0)
    return flat


class SyncSound(nn.Module):
    """SyncNet's sound branch, on 13 x 20 cepstra."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        net = _syncnet(path)
        self.layers = nn.Sequential(net.netcnnaud, nn.Flatten(), net.netfcaud)

    def forward(self, cepstra: Tensor) -> Tensor:
        return self.layers(cepstra[:, None])
